"""OME-XML. tifffile reads it too, but only by opening every file that it names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from math import prod
from statistics import mode
from xml.etree.ElementTree import Element, ParseError, fromstring

from panoloom.io.decoders.base import Damaged, Refusal
from panoloom.io.decoders.microscopy import (
    MICROMETRES,
    SECONDS,
    Contents,
    StagePosition,
    finite,
    step,
)
from panoloom.scene.metadata import Acquisition, Channel, plain

_ROOT = re.compile(r"<(?:\w+:)?OME\s[^<>]*")
_UUID = re.compile(r"""\sUUID\s*=\s*["']([^"']*)["']""")
_ANY_FILE = ""

_Place = tuple[int, ...]
"""A time point, a z slice and a channel."""
_Runs = dict[Element, list[Element]]
"""Each Image with those of its TiffData, or runs of pages, that are in one file."""
_Tiles = list[tuple[Element, list[Element]]]


def ome_contents(xml: str, name: str, pages: int, series: int) -> Contents | None:
    """Of the file with this name and number of pages. None if the XML says nothing about it."""
    if "<!DOCTYPE" in xml:  # Only there can entities be declared, which may expand without end.
        raise Refusal("its OME-XML has a DOCTYPE, which is not allowed; save it again without")
    own = _ANY_FILE
    if (root := _ROOT.search(xml)) and (uuid := _UUID.search(xml, *root.span())):
        own, xml = uuid[1], xml[: uuid.start()] + xml[uuid.end() :]
    files = _by_file(xml)
    # The name comes second, since files are renamed. If only one is described, it is this one.
    found = files.get(own) or files.get(name) or files.get(_ANY_FILE)
    if not found and len({id(tiles) for tiles in files.values()}) == 1:
        found = next(iter(files.values()))
    if not found:
        return None
    try:
        return _contents(*found[series], pages)._replace(series=len(found))
    except (LookupError, ValueError) as error:
        raise Damaged from error


@lru_cache(maxsize=2)
def _by_file(xml: str) -> dict[str, _Tiles]:
    """By UUID and by name. But for its own UUID, each tile may carry the same XML of a scan."""
    try:
        root = fromstring(xml)
    except ParseError:
        return {}
    files: dict[str, _Runs] = defaultdict(lambda: defaultdict(list))
    aliases = {}
    for image in root.iterfind("{*}Image"):
        for run in image.iterfind("{*}Pixels/{*}TiffData"):
            uuid = run.find("{*}UUID")
            keys = [] if uuid is None else [(uuid.text or "").strip(), uuid.get("FileName")]
            first, *others = [key for key in keys if key] or [_ANY_FILE]
            files[first][image].append(run)
            aliases.update(dict.fromkeys(others, first))
    tiles = {key: _tiles(runs) for key, runs in files.items()}
    return {name: tiles[key] for name, key in aliases.items()} | tiles


def _tiles(runs: _Runs) -> _Tiles:
    """The images of the most common size. Others are a slide's label, overview and the like."""
    sizes = [(_pixels(image).get("SizeX"), _pixels(image).get("SizeY")) for image in runs]
    usual = mode(sizes)
    return [tile for tile, size in zip(runs.items(), sizes, strict=True) if size == usual]


def _pixels(image: Element) -> Element:
    return next(image.iterfind("{*}Pixels"))


def _contents(image: Element, runs: Sequence[Element], pages: int) -> Contents:
    pixels = _pixels(image)
    held = dict(_pages(pixels, runs, pages))
    times, slices, channels = (sorted({place[axis] for place in held}) for axis in range(3))
    if not held or len(held) < len(times) * len(slices) * len(channels):
        raise Refusal("some planes of the OME-TIFF file are not in it; save them all in one file")

    def stated(name: str, unit: str, units: dict[str, float]) -> float | None:
        return step(pixels.get(name), pixels.get(f"{name}Unit", unit), units)

    x, y, z = (stated(f"PhysicalSize{axis}", "µm", MICROMETRES) for axis in "XYZ")
    described = pixels.findall("{*}Channel")
    acquisition = Acquisition(
        tuple(_channel(described[c]) for c in channels if c < len(described)),
        (x, y or x) if x else None,
        z,
        stated("TimeIncrement", "s", SECONDS),
    )
    return Contents(
        [[[held[t, z, c] for c in channels] for z in slices] for t in times],
        acquisition,
        _position(image, acquisition.pixel_size),
    )


def _pages(pixels: Element, runs: Sequence[Element], pages: int) -> Iterator[tuple[_Place, int]]:
    sizes = {axis: int(pixels.attrib[f"Size{axis}"]) for axis in "TZC"}
    if (channel := pixels.find("{*}Channel")) is not None:  # RGB counts as three, in one page.
        sizes["C"] = max(sizes["C"] // max(int(channel.get("SamplesPerPixel", 1)), 1), 1)
    order = pixels.attrib["DimensionOrder"][2:]
    strides = {axis: prod(sizes[a] for a in order[: order.index(axis)]) for axis in "TZC"}
    total, left = prod(sizes.values()), pages
    for run in runs:
        page = int(run.get("IFD", 0))
        first = sum(int(run.get(f"First{axis}", 0)) * strides[axis] for axis in "TZC")
        count = run.get("PlaneCount", run.get("NumPlanes", 1 if "IFD" in run.attrib else total))
        planes = range(first, min(first + int(count), total))
        left -= len(planes)
        if min(left, page, pages - page - len(planes)) < 0:
            raise Refusal("some planes of the OME-TIFF file are not in it; it may be cut short")
        for index, plane in enumerate(planes, page):
            yield tuple(plane // strides[axis] % sizes[axis] for axis in "TZC"), index


def _channel(channel: Element) -> Channel:
    rgba = finite(channel.get("Color"))
    colour = None if rgba is None else int(rgba) >> 8 & 0xFFFFFF
    return Channel(plain(channel.get("Name") or channel.get("Fluor", "")), colour)


def _position(image: Element, pixel_size: tuple[float, float] | None) -> StagePosition:
    planes = product(image.iterfind("{*}Pixels/{*}Plane"), ["Position"])
    for element, prefix in [*planes, *product(image.iterfind("{*}StageLabel"), [""])]:
        x, y = (finite(element.get(prefix + axis)) for axis in "XY")
        if x is None or y is None:
            continue
        x_unit, y_unit = (element.get(f"{prefix}{axis}Unit", "") for axis in "XY")
        if x_unit not in MICROMETRES or y_unit not in MICROMETRES:
            return StagePosition((x, y), x_unit == y_unit == "pixel")
        width, height = pixel_size or (1, 1)
        xy = x * MICROMETRES[x_unit] / width, y * MICROMETRES[y_unit] / height
        return StagePosition(xy, pixel_size is not None)
    return StagePosition()
