"""A gimbal's angles, from the XMP that DJI's drones write."""

import re

from panoloom.scene.header import Gimbal

# Drones write attributes, and editors rewrite them as elements, at times under another prefix.
_ANGLE = re.compile(
    rb":(Gimbal(?:Yaw|Pitch|Roll)|FlightYaw)Degree\s*(?:=\s*[\"']|>)\s*"
    rb"([-+]?\d{1,3}(?:\.\d*)?)\s*[\"'<]"
)


def read_gimbal(xmp: object) -> Gimbal | None:
    found = _ANGLE.findall(xmp) if isinstance(xmp, bytes) else []
    angles = {name: float(value) for name, value in found}
    if b"GimbalYaw" not in angles or b"GimbalPitch" not in angles:
        return None
    roll = angles.get(b"GimbalRoll", 0.0)
    return Gimbal(angles[b"GimbalYaw"], angles[b"GimbalPitch"], roll, angles.get(b"FlightYaw"))
