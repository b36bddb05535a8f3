"""Making ICC profiles, for colour spaces that files only name."""

import struct

import numpy as np
from numpy.typing import NDArray

# The XYZ of red, green and blue, adapted to D50.
_PRIMARIES = {
    "sRGB": ((0.43607, 0.22249, 0.01392), (0.38515, 0.71687, 0.09708), (0.14307, 0.06061, 0.7141)),
    "Display P3": (
        (0.51512, 0.2412, -0.00105),
        (0.29198, 0.69225, 0.04189),
        (0.1571, 0.06657, 0.78407),
    ),
    "Adobe RGB": (
        (0.60974, 0.31111, 0.01947),
        (0.20528, 0.62567, 0.06087),
        (0.14919, 0.06322, 0.74457),
    ),
    "BT.2020": (
        (0.67348, 0.27904, -0.00193),
        (0.16567, 0.67534, 0.02998),
        (0.12505, 0.04561, 0.79684),
    ),
}
_D50 = (0.9642, 1.0, 0.8249)
_ADOBE_GAMMA = 563 / 256
_HEADER_BYTES = 128
LEVELS = 1024
"""How many points describe a tone curve."""


def space_of(profile: bytes | None) -> bytes:
    """b"RGB ", b"GRAY" and so on; empty for what is plainly not a whole profile."""
    if not profile or profile[36:40] != b"acsp":
        return b""
    whole = _HEADER_BYTES < int.from_bytes(profile[:4], "big") <= len(profile)
    return profile[16:20] if whole else b""


def named_profile(name: str) -> bytes:
    """sRGB, Display P3, Adobe RGB or BT.2020."""
    level = np.linspace(0, 1, LEVELS)
    srgb = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    light = level**_ADOBE_GAMMA if name == "Adobe RGB" else srgb
    return rgb_profile(f"Compatible with {name}", name, light)


def rgb_profile(title: str, primaries: str, light: NDArray[np.float64]) -> bytes:
    """A version 2 display profile. `light` is its tone curve, from 0 to 1."""
    name = title.encode() + b"\0"
    table = np.rint(light.clip(0, 1) * 65535).astype(">u2")
    curve = struct.pack(">4s4xI", b"curv", len(table)) + table.tobytes()
    red, green, blue = (b"XYZ \0\0\0\0" + _fixed(xyz) for xyz in _PRIMARIES[primaries])
    elements = {
        (b"desc",): struct.pack(">4s4xI", b"desc", len(name)) + name + bytes(78),
        (b"cprt",): b"text\0\0\0\0No copyright\0",
        (b"wtpt",): b"XYZ \0\0\0\0" + _fixed(_D50),
        (b"rXYZ",): red,
        (b"gXYZ",): green,
        (b"bXYZ",): blue,
        (b"rTRC", b"gTRC", b"bTRC"): curve,
    }
    count = sum(map(len, elements))
    start = _HEADER_BYTES + 4 + 12 * count
    index, body = struct.pack(">I", count), b""
    for tags, data in elements.items():
        index += b"".join(struct.pack(">4sII", tag, start + len(body), len(data)) for tag in tags)
        body += data + bytes(-len(data) % 4)
    header = struct.pack(">I4xI12s", start + len(body), 0x02100000, b"mntrRGB XYZ ")
    header += struct.pack(">6H4s28x", 2000, 1, 1, 0, 0, 0, b"acsp") + _fixed(_D50)
    return header.ljust(_HEADER_BYTES, b"\0") + index + body


def _fixed(xyz: tuple[float, float, float]) -> bytes:
    return struct.pack(">3i", *(round(value * 65536) for value in xyz))
