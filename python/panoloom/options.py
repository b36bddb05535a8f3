"""The choices that users have, and their defaults. Light to import: the command's help reads it."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, TypedDict, get_args

Motion = Literal["auto", "rotation", "flat"]
Lens = Literal["auto", "rectilinear", "fisheye"]
Projection = Literal["auto", "planar", "cylindrical", "spherical"]
Crop = Literal["auto", "none"]
Exposure = Literal["auto", "gain", "none"]
Seams = Literal["graphcut", "dp", "nearest"]
Blend = Literal["multiband", "linear", "none"]

DEFAULT_QUALITY = 92
MAX_BANDS = 10


class PictureOptions(TypedDict, total=False):
    """Keywords that change how a panorama is drawn: any of the fields of `Picture`."""

    projection: Projection
    crop: Crop
    scale: float
    max_size: int | None
    exposure: Exposure
    seams: Seams
    blend: Blend
    bands: int | None


@dataclass(frozen=True)
class Picture:
    """How a panorama is drawn."""

    projection: Projection = "auto"
    crop: Crop = "auto"
    scale: float = 1.0
    """Size relative to the photos' own resolution."""
    max_size: int | None = None
    """The longest side in pixels. A larger picture is reduced to fit."""
    exposure: Exposure = "auto"
    seams: Seams = "graphcut"
    blend: Blend = "multiband"
    bands: int | None = None
    """Bands of the multi-band blend. None takes the number from the photos' size."""

    def __post_init__(self) -> None:
        check_choice("projection", self.projection, Projection)
        check_choice("crop", self.crop, Crop)
        check_choice("exposure", self.exposure, Exposure)
        check_choice("seams", self.seams, Seams)
        check_choice("blend", self.blend, Blend)
        if not (isinstance(self.scale, Real) and 0 < self.scale < math.inf):
            raise ValueError(f"scale must be a number above 0, not {self.scale!r}")
        if self.max_size is not None:
            check_whole("max_size", self.max_size, 16, 2**31 - 1)
        if self.bands is not None:
            check_whole("bands", self.bands, 1, MAX_BANDS)


def check_choice(name: str, value: object, choices: object) -> None:
    if value not in get_args(choices):
        raise ValueError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")


def check_whole(name: str, value: object, least: int, most: int) -> None:
    if not (isinstance(value, Integral) and least <= int(value) <= most):
        raise ValueError(f"{name} must be a whole number from {least} to {most}, not {value!r}")
