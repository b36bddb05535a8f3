"""Profiles for the colour spaces that PNG, HEIC and AVIF state in numbers. None is sRGB."""

import numpy as np
from numpy.typing import NDArray

from panoloom.io import icc
from panoloom.io.decoders.base import Refusal

_SRGB = icc.PRIMARIES["sRGB"]
_NAMES = {icc.PRIMARIES[name]: name for name in ("sRGB", "Display P3", "BT.2020")}
"""The spaces with sRGB's curve."""
_ILLUMINANT_C = (0.31, 0.316)

# The code points of ITU-T H.273. The others are sRGB's, unspecified or reserved.
_PRIMARIES: dict[int, icc.Chromaticities] = {
    4: (*_ILLUMINANT_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),  # NTSC of 1953
    5: (*icc.D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),  # PAL
    **dict.fromkeys((6, 7), (*icc.D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)),  # SMPTE C
    8: (*_ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),  # Film
    9: icc.PRIMARIES["BT.2020"],
    10: (1 / 3, 1 / 3, 1, 0, 0, 1, 0, 0),  # XYZ
    11: (0.314, 0.351, *icc.PRIMARIES["Display P3"][2:]),  # The P3 of cinemas
    12: icc.PRIMARIES["Display P3"],
    22: (*icc.D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),  # EBU 3213
}
# BT.709 and its kin describe a video camera, whose pictures are meant to be shown as they are.
_CURVES: dict[int, NDArray[np.float64]] = {
    4: icc.LEVELS**2.2,
    5: icc.LEVELS**2.8,
    8: icc.LEVELS,
    9: 10 ** (2 * (icc.LEVELS - 1)),
    10: 10 ** (2.5 * (icc.LEVELS - 1)),
    17: icc.LEVELS**2.6 * 52.37 / 48,
}
_HDR_CURVES = {16: "PQ", 18: "HLG"}
UNSPECIFIED = 2


def profile_of_code_points(primaries: int, curve: int, *, grey: bool) -> bytes | None:
    if name := _HDR_CURVES.get(curve):
        raise Refusal(f"HDR photos ({name}) are not supported; export it without HDR")
    return profile_of(_PRIMARIES.get(primaries), _CURVES.get(curve), grey=grey)


def profile_of(
    primaries: icc.Chromaticities | None, light: NDArray[np.float64] | None, *, grey: bool
) -> bytes | None:
    """What is not given is as in sRGB."""
    title, primaries = "As the photos state", primaries or _SRGB
    if grey:
        return None if light is None else icc.grey_profile(title, light)
    if light is None and primaries in _NAMES:
        return None if primaries == _SRGB else icc.named_profile(_NAMES[primaries])
    return icc.rgb_profile(title, primaries, icc.SRGB_CURVE if light is None else light)
