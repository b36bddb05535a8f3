"""Making ICC profiles, for colour spaces that files only name."""

import struct
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Chromaticities = tuple[float, ...]
"""The x and y of white, red, green and blue."""

D65 = (0.3127, 0.329)
PRIMARIES: dict[str, Chromaticities] = {
    "sRGB": (*D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06),
    "Display P3": (*D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    "Adobe RGB": (*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06),
    "BT.2020": (*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
}
LEVELS = np.linspace(0, 1, 1024)
"""The samples at which a tone curve gives the light."""
SRGB_CURVE = np.where(LEVELS <= 0.04045, LEVELS / 12.92, ((LEVELS + 0.055) / 1.055) ** 2.4)

# From XYZ to the cone responses in which ICC adapts one white to another.
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)
_D50 = (0.9642, 1.0, 0.8249)
_ADOBE_GAMMA = 563 / 256
_HEADER_BYTES = 128

_Elements = dict[tuple[bytes, ...], bytes]
"""A profile's data, by the tags that share each piece."""


def space_of(profile: bytes | None) -> bytes:
    """b"RGB ", b"GRAY" and so on; empty for what is plainly not a whole profile."""
    if not profile or profile[36:40] != b"acsp":
        return b""
    whole = _HEADER_BYTES < int.from_bytes(profile[:4], "big") <= len(profile)
    return profile[16:20] if whole else b""


def named_profile(name: str) -> bytes:
    """sRGB, Display P3, Adobe RGB or BT.2020."""
    light = LEVELS**_ADOBE_GAMMA if name == "Adobe RGB" else SRGB_CURVE
    return rgb_profile(f"Compatible with {name}", PRIMARIES[name], light)


def rgb_profile(title: str, primaries: Chromaticities, light: NDArray[np.float64]) -> bytes:
    """`light` is the tone curve, from 0 to 1."""
    red, green, blue = map(_xyz, _colorants(primaries).T)
    colours: _Elements = {(b"rXYZ",): red, (b"gXYZ",): green, (b"bXYZ",): blue}
    return _profile(title, b"RGB ", colours | {(b"rTRC", b"gTRC", b"bTRC"): _curve(light)})


def grey_profile(title: str, light: NDArray[np.float64]) -> bytes:
    return _profile(title, b"GRAY", {(b"kTRC",): _curve(light)})


def _colorants(primaries: Chromaticities) -> NDArray[np.float64]:
    """The XYZ of red, green and blue as columns, adapted to D50."""
    x, y = np.reshape(primaries, (4, 2)).T
    cones = _BRADFORD @ np.array([x, y, 1 - x - y])
    white, colours = cones[:, 0], cones[:, 1:]
    balanced = colours * np.linalg.solve(colours, white) / white[:, None]
    return np.asarray(np.linalg.solve(_BRADFORD, balanced * (_BRADFORD @ _D50)[:, None]), float)


def _profile(title: str, space: bytes, colours: _Elements) -> bytes:
    """A version 2 display profile."""
    name = title.encode() + b"\0"
    elements: _Elements = {
        (b"desc",): struct.pack(">4s4xI", b"desc", len(name)) + name + bytes(78),
        (b"cprt",): b"text\0\0\0\0No copyright\0",
        (b"wtpt",): _xyz(_D50),
        **colours,
    }
    count = sum(map(len, elements))
    start = _HEADER_BYTES + 4 + 12 * count
    index, body = struct.pack(">I", count), b""
    for tags, data in elements.items():
        index += b"".join(struct.pack(">4sII", tag, start + len(body), len(data)) for tag in tags)
        body += data + bytes(-len(data) % 4)
    header = struct.pack(">I4xI12s", start + len(body), 0x02100000, b"mntr" + space + b"XYZ ")
    header += struct.pack(">6H4s28x", 2000, 1, 1, 0, 0, 0, b"acsp") + _fixed(_D50)
    return header.ljust(_HEADER_BYTES, b"\0") + index + body


def _curve(light: NDArray[np.float64]) -> bytes:
    table: bytes = np.rint(light.clip(0, 1) * 65535).astype(">u2").tobytes()
    return struct.pack(">4s4xI", b"curv", len(light)) + table


def _xyz(xyz: Iterable[float]) -> bytes:
    return b"XYZ \0\0\0\0" + _fixed(xyz)


def _fixed(xyz: Iterable[float]) -> bytes:
    return struct.pack(">3i", *(round(value * 65536) for value in xyz))
