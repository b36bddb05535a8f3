"""The tags of TIFF files and of most RAW files, as tifffile reads them."""

from collections.abc import Iterable, Mapping
from typing import Any

from tifffile import TIFF, TiffPage, TiffTagRegistry

from panoloom.io.directories import Directories, Gps, Tag
from panoloom.io.ifd import Values, ratios


def directories_of(page: TiffPage) -> Directories:
    first = {tag: page.tags.valueof(tag) for tag in Tag}
    exif = _by_number(first[Tag.EXIF_DIRECTORY], TIFF.EXIF_TAGS, Tag)
    gps = _by_number(first[Tag.GPS_DIRECTORY], TIFF.GPS_TAGS, Gps)
    return Directories(_values(exif) | _values(first), _values(gps))


def _by_number(named: object, names: TiffTagRegistry, tags: Iterable[int]) -> dict[int, object]:
    if not isinstance(named, dict):  # It is absent or damaged.
        return {}
    return {tag: named.get(names.get(tag, None)) for tag in tags}


def _values(tags: Mapping[Any, Any]) -> Values:
    values: Values = {}
    for tag, value in tags.items():
        match value:
            case str():
                values[tag] = value.encode()
            case int() | float():
                values[tag] = (value,)
            case bytes() if len(value) == 1:
                values[tag] = (value[0],)
            case bytes() if tag == Tag.XMP:
                values[tag] = value
            case (int(), int(), *_):  # The only lists that we use are of rationals.
                values[tag] = ratios(value)
    return values
