"""What a photo's EXIF tags say about its camera. Any of it may be absent or wrong."""

import math
import re
from dataclasses import dataclass

import pyvips

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_INCH = 2
_UNIT_MM: dict[float, float] = {_INCH: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
_SANE_SENSOR_MM = (2.0, 60.0)
_SANE_EQUIVALENT_MM = (4.0, 5000.0)


@dataclass(frozen=True)
class Exif:
    focal: float | None = None
    """Focal length in pixels of the decoded photo: a guess, which the matches may overrule."""
    lens: str = ""
    """Equal for photos of one camera, lens and zoom setting. Empty if unknown."""


def read_exif(image: pyvips.Image) -> Exif:
    return Exif(focal=_focal_px(image), lens=_lens(image))


def _focal_px(image: pyvips.Image) -> float | None:
    # Comparing diagonals holds for any aspect ratio, and survives resizing and turning.
    px_per_equivalent_mm = math.hypot(image.width, image.height) / _FULL_FRAME_DIAGONAL_MM
    least, most = (mm * px_per_equivalent_mm for mm in _SANE_EQUIVALENT_MM)
    guesses = (
        _number(image, "FocalLengthIn35mmFilm") * px_per_equivalent_mm,
        _focal_px_from_sensor(image),
    )
    return next((focal for focal in guesses if least <= focal <= most), None)


def _focal_px_from_sensor(image: pyvips.Image) -> float:
    """The focal length by the size of the sensor, or 0."""
    resolution = _number(image, "FocalPlaneXResolution")
    if not resolution:
        return 0.0
    unit_mm = _UNIT_MM.get(_number(image, "FocalPlaneResolutionUnit") or _INCH, 0.0)
    side_px: int = max(image.width, image.height)
    shot_side_px = max(_number(image, "PixelXDimension"), _number(image, "PixelYDimension"))
    sensor_mm = (shot_side_px or side_px) / resolution * unit_mm
    least, most = _SANE_SENSOR_MM
    if not least <= sensor_mm <= most:
        return 0.0
    return _number(image, "FocalLength") / sensor_mm * side_px


def _lens(image: pyvips.Image) -> str:
    focal_mm = _number(image, "FocalLength")
    equivalent_mm = _number(image, "FocalLengthIn35mmFilm")
    if not (focal_mm or equivalent_mm):
        return ""
    zoom = _number(image, "DigitalZoomRatio") or 1.0
    names = (_text(image, tag) for tag in ("ifd0-Make", "ifd0-Model", "ifd2-LensModel"))
    return " ".join([*filter(None, names), f"{focal_mm:g}mm ({equivalent_mm:g}mm) {zoom:g}x"])


def _number(image: pyvips.Image, tag: str) -> float:
    """A whole or rational tag. Absent and malformed ones give 0, which means unknown in EXIF."""
    match = re.match(r"(\d{1,10})(?:/(\d{1,10}))? ", _field(image, f"ifd2-{tag}"))
    if not match:
        return 0.0
    numerator, denominator = map(int, match.groups("1"))
    return numerator / denominator if denominator else 0.0


def _text(image: pyvips.Image, tag: str) -> str:
    return _field(image, tag).partition(" (")[0].strip()


def _field(image: pyvips.Image, tag: str) -> str:
    """A tag as libvips gives it: "value (description, type, size)"."""
    name = f"exif-{tag}"
    return str(image.get(name)) if image.get_typeof(name) else ""
