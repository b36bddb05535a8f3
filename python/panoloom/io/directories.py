"""The numbers of TIFF and EXIF tags, and their values in a photo."""

import math
from dataclasses import dataclass, field
from enum import IntEnum

from panoloom.io.ifd import Values, unpack_directory
from panoloom.scene.metadata import plain

EXIF_MARK = b"Exif\0\0"


class Tag(IntEnum):
    WIDTH = 256
    HEIGHT = 257
    BITS_PER_SAMPLE = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    MAKE = 271
    MODEL = 272
    ORIENTATION = 274
    SAMPLES_PER_PIXEL = 277
    X_RESOLUTION = 282
    Y_RESOLUTION = 283
    PLANAR_CONFIGURATION = 284
    RESOLUTION_UNIT = 296
    SOFTWARE = 305
    ARTIST = 315
    PREDICTOR = 317
    TILE_WIDTH = 322
    TILE_HEIGHT = 323
    TILE_OFFSETS = 324
    TILE_BYTE_COUNTS = 325
    EXTRA_SAMPLES = 338
    SAMPLE_FORMAT = 339
    YCBCR_POSITIONING = 531
    XMP = 700
    COPYRIGHT = 33432
    EXPOSURE_TIME = 33434
    F_NUMBER = 33437
    EXIF_DIRECTORY = 34665
    ICC_PROFILE = 34675
    GPS_DIRECTORY = 34853
    ISO = 34855
    GDAL_NO_DATA = 42113
    EXIF_VERSION = 0x9000
    DATE = 0x9003
    DATE_OFFSET = 0x9011
    COMPONENTS = 0x9101
    FLASH = 0x9209
    FOCAL_LENGTH = 0x920A
    FLASHPIX_VERSION = 0xA000
    COLOUR_SPACE = 0xA001
    PIXEL_WIDTH = 0xA002
    PIXEL_HEIGHT = 0xA003
    INTEROP_DIRECTORY = 0xA005
    FOCAL_PLANE_RESOLUTION = 0xA20E
    FOCAL_PLANE_UNIT = 0xA210
    DIGITAL_ZOOM = 0xA404
    FOCAL_LENGTH_35MM = 0xA405
    LENS_MODEL = 0xA434


class Gps(IntEnum):
    VERSION = 0
    NORTH_OR_SOUTH = 1
    LATITUDE = 2
    EAST_OR_WEST = 3
    LONGITUDE = 4
    BELOW_SEA = 5
    ALTITUDE = 6
    TRUE_OR_MAGNETIC = 16
    DIRECTION = 17


@dataclass(frozen=True)
class Directories:
    main: Values = field(default_factory=dict)
    """The first directory and the EXIF one together, as RAW files put tags in either."""
    gps: Values = field(default_factory=dict)
    interop: Values = field(default_factory=dict)


def parse_block(block: bytes | None) -> Directories:
    data = (block or b"").removeprefix(EXIF_MARK)

    def child(parent: Values, tag: int) -> Values:
        at = number(parent, tag)
        return unpack_directory(data, int(at)) if 1 <= at < len(data) else {}

    first = unpack_directory(data)
    main = child(first, Tag.EXIF_DIRECTORY) | first
    return Directories(main, child(main, Tag.GPS_DIRECTORY), child(main, Tag.INTEROP_DIRECTORY))


def orientation_of(directories: Directories) -> int:
    stated = number(directories.main, Tag.ORIENTATION)
    return int(stated) if stated in range(1, 9) else 1


def number(values: Values, tag: int) -> float:
    """Absent and malformed tags give 0, which means unknown in EXIF."""
    value = values.get(tag)
    return value[0] if isinstance(value, tuple) and 0 < value[0] < math.inf else 0


def text(values: Values, tag: int) -> str:
    value = values.get(tag)
    if not isinstance(value, bytes):
        return ""
    # Only a copyright has a second part. Other tags may have leftovers of the camera's memory.
    value = b" ".join(value.split(b"\0")[: 2 if tag == Tag.COPYRIGHT else 1])
    try:
        return plain(value.decode())
    except UnicodeDecodeError:
        return plain(value.decode("latin-1"))
