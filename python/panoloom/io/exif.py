"""What a photo's EXIF tags say. Any of it may be absent or wrong."""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta

from panoloom.io.directories import Directories, Gps, Tag, number, text
from panoloom.io.ifd import Values
from panoloom.scene.header import Exif
from panoloom.scene.metadata import Bearing, Location, Tags

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_INCH = 2
_UNIT_MM: dict[float, float] = {_INCH: 25.4, 3: 10.0, 4: 1.0, 5: 0.001}
_SANE_SENSOR_MM = (2.0, 60.0)
_SANE_EQUIVALENT_MM = (4.0, 5000.0)
_SANE_ALTITUDE_M = 100_000


def read_exif(main: Values, width: int, height: int) -> Exif:
    flash = number(main, Tag.FLASH) % 2 == 1  # The other bits tell its mode.
    return Exif(_focal_px(main, width, height), _lens(main), _exposure(main), flash)


def _exposure(main: Values) -> float | None:
    """A manual lens tells no aperture, but keeps it through a bracket."""
    if not (seconds := number(main, Tag.EXPOSURE_TIME)):
        return None
    iso, aperture = number(main, Tag.ISO) or 100, number(main, Tag.F_NUMBER) or 1
    return math.log2(seconds) + math.log2(iso / 100) - 2 * math.log2(aperture)


def _focal_px(main: Values, width: int, height: int) -> float | None:
    # Comparing diagonals holds for any aspect ratio, and survives resizing and turning.
    px_per_equivalent_mm = math.hypot(width, height) / _FULL_FRAME_DIAGONAL_MM
    least, most = (mm * px_per_equivalent_mm for mm in _SANE_EQUIVALENT_MM)
    guesses = (
        number(main, Tag.FOCAL_LENGTH_35MM) * px_per_equivalent_mm,
        _focal_px_from_sensor(main, max(width, height)),
    )
    return next((focal for focal in guesses if least <= focal <= most), None)


def _focal_px_from_sensor(main: Values, side_px: int) -> float:
    """The focal length by the size of the sensor, or 0."""
    resolution = number(main, Tag.FOCAL_PLANE_RESOLUTION)
    if not resolution:
        return 0.0
    unit_mm = _UNIT_MM.get(number(main, Tag.FOCAL_PLANE_UNIT) or _INCH, 0.0)
    shot_side_px = max(number(main, Tag.PIXEL_WIDTH), number(main, Tag.PIXEL_HEIGHT))
    sensor_mm = (shot_side_px or side_px) / resolution * unit_mm
    least, most = _SANE_SENSOR_MM
    if not least <= sensor_mm <= most:
        return 0.0
    return number(main, Tag.FOCAL_LENGTH) / sensor_mm * side_px


def _lens(main: Values) -> str:
    focal_mm = number(main, Tag.FOCAL_LENGTH)
    equivalent_mm = number(main, Tag.FOCAL_LENGTH_35MM)
    if not (focal_mm or equivalent_mm):
        return ""
    zoom = number(main, Tag.DIGITAL_ZOOM) or 1.0
    names = (text(main, tag) for tag in (Tag.MAKE, Tag.MODEL, Tag.LENS_MODEL))
    return " ".join([*filter(None, names), f"{focal_mm:g}mm ({equivalent_mm:g}mm) {zoom:g}x"])


def read_tags(directories: Directories) -> Tags:
    main = directories.main
    date = _date(text(main, Tag.DATE))
    return Tags(
        date=date,
        offset=_offset(text(main, Tag.DATE_OFFSET)) if date else None,
        make=text(main, Tag.MAKE),
        model=text(main, Tag.MODEL),
        artist=text(main, Tag.ARTIST),
        copyright=text(main, Tag.COPYRIGHT),
        location=_location(directories.gps),
        bearing=_bearing(directories.gps),
    )


def _date(written: str) -> datetime | None:
    with suppress(ValueError):
        year, month, day, hour, minute, second = map(int, re.findall("[0-9]{2,4}", written)[:6])
        return datetime(year, month, day, hour, minute, second)
    return None


def _offset(written: str) -> timedelta | None:
    match = re.fullmatch("([+-])([01][0-9]):([0-5][0-9])", written)
    if not match:
        return None
    sign, hours, minutes = match.groups()
    return timedelta(hours=int(sign + hours), minutes=int(sign + minutes))


def _location(gps: Values) -> Location | None:
    north, east = _degrees(gps, Gps.LATITUDE), _degrees(gps, Gps.LONGITUDE)
    # Cameras without a fix write zeros.
    if not (0 <= north <= 90 and 0 <= east <= 180 and (north or east)):
        return None
    metres = number(gps, Gps.ALTITUDE)
    altitude = -metres if number(gps, Gps.BELOW_SEA) == 1 else metres
    return Location(
        -north if text(gps, Gps.NORTH_OR_SOUTH) == "S" else north,
        -east if text(gps, Gps.EAST_OR_WEST) == "W" else east,
        altitude if Gps.ALTITUDE in gps and metres < _SANE_ALTITUDE_M else None,
    )


def _bearing(gps: Values) -> Bearing | None:
    degrees = _degrees(gps, Gps.DIRECTION)
    if not 0 <= degrees <= 360:
        return None
    return Bearing(degrees % 360, magnetic=text(gps, Gps.TRUE_OR_MAGNETIC) == "M")


def _degrees(gps: Values, tag: int) -> float:
    parts = gps.get(tag)
    if not isinstance(parts, tuple):
        return math.nan
    return float(sum(part / 60**place for place, part in enumerate(parts)))
