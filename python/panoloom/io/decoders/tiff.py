"""TIFF, through libvips. Only the first picture of a file is read."""

import math
import mmap
from collections.abc import Iterator
from pathlib import Path

import pyvips

from panoloom.io.decoders.base import Damaged, Refusal, strips_of
from panoloom.io.decoders.common import ONLY_UNSIGNED, CommonDecoder, load, source_of
from panoloom.io.directories import Directories, Tag, number, read_directories
from panoloom.io.ifd import Reader, Values
from panoloom.io.vips import compute
from panoloom.scene.arrays import Pixels

# Absent, none, the three for faxes, LZW, JPEG, deflate by both its numbers, PackBits and WebP.
_COMPRESSIONS = (0, 1, 2, 3, 4, 5, 7, 8, 32946, 32773, 50001)
_JPEG = 7

# Tags and values that only reading needs.
_SUBFILE_TYPE, _INK_SET = 254, 332
_REDUCED, _PLANAR, _OTHER_INKS = 1, 2, 2

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _INKS, _YCBCR = 0, 1, 2, 3, 5, 6
_COLOURS = {_WHITE_IS_ZERO: 1, _BLACK_IS_ZERO: 1, _RGB: 3, _PALETTE: 1, _INKS: 4, _YCBCR: 3}
"""How many channels hold the colour, by photometric interpretation."""
_OTHER_MODELS = {
    **dict.fromkeys((8, 9, 10), "Lab"),
    **dict.fromkeys((32803, 34892), "camera RAW"),
    **dict.fromkeys((32844, 32845), "LogLuv"),
}

# libvips takes a tile for an attack if it is larger than this, or far larger than the picture.
_MOST_TILE_PX = 8192
_MOST_TILE_BYTES = 100_000_000
_SMALL_TILE_PX = 256


class TiffDecoder(CommonDecoder):
    def __init__(self, path: Path) -> None:
        self._mapped: mmap.mmap | None = None
        with path.open("rb") as file:
            self._directories = read_directories(file)
            # A flaw in a later picture, such as GIMP's thumbnail, would fail the first as well.
            if link := Reader(file).link:
                self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
                self._mapped[link] = bytes(link.stop - link.start)
        main = self._directories.main
        if Tag.WIDTH not in main or Tag.HEIGHT not in main:
            raise Damaged
        _check_samples(main)
        _check_storage(main)
        source = pyvips.Source.new_from_memory(self._mapped) if self._mapped else source_of(path)
        # To libvips, a lost tile is only a warning, and a lost strip an error.
        fail_on = "warning" if Tag.TILE_WIDTH in main else "error"
        # libtiff's own memory limit would refuse large photos that are stored in one strip.
        super().__init__(_without_selections(load(source, "tiff", fail_on, unlimited=True), main))

    def directories(self) -> Directories:
        return self._directories

    def _strips(self, image: pyvips.Image) -> Iterator[Pixels]:
        """In one go, as the file's strips may be of any height, and libvips cannot go back.

        A `pyvips.Region` would stream them, but with many cores its cache outgrows the picture.
        """
        return strips_of(compute(image))

    def _library_bytes(self, stored: int) -> int:
        main, height = self._directories.main, self.layout.height
        rows = number(main, Tag.TILE_HEIGHT) or number(main, Tag.ROWS_PER_STRIP) or height
        copies = min(4 * rows / height, 2) + (not self._is_plain)
        return int(stored * copies) + len(self._mapped or b"")


def _check_samples(main: Values) -> None:
    """Refuse what libvips would call damaged, or pass on as if it were grey or RGB."""
    model, channels = int(number(main, Tag.PHOTOMETRIC)), number(main, Tag.SAMPLES_PER_PIXEL) or 1
    bits = number(main, Tag.BITS_PER_SAMPLE) or 8  # Unread if there are many channels.
    if int(number(main, _SUBFILE_TYPE)) & _REDUCED:
        raise Refusal("the TIFF file starts with a preview; save its full picture alone")
    if model not in _COLOURS:
        name = _OTHER_MODELS.get(model, f"colour model {model}")
        raise Refusal(f"TIFF in {name} is not supported; convert it to RGB")
    if bits > 16:
        raise Refusal(ONLY_UNSIGNED)
    if model == _YCBCR and number(main, Tag.COMPRESSION) != _JPEG:
        raise Refusal("TIFF in YCbCr is supported only with JPEG compression; convert it to RGB")
    if model == _INKS and (channels < _COLOURS[_INKS] or number(main, _INK_SET) == _OTHER_INKS):
        raise Refusal("TIFF in inks other than CMYK is not supported; convert it to RGB")
    if bits not in ((1, 2, 4, 8, 16) if channels == 1 else (8, 16)):
        raise Refusal(f"TIFF with packed {bits:g}-bit samples is not supported; use 8 or 16 bits")
    # Beside grey, channels of no stated meaning are a microscope's data, which must not be dropped.
    if _COLOURS[model] == 1 and channels > 1 + len(_alphas(main, 1)):
        raise Refusal(f"TIFF with {channels:g} grey channels is not supported; save each alone")


def _check_storage(main: Values) -> None:
    if (compression := number(main, Tag.COMPRESSION)) not in _COMPRESSIONS:
        raise Refusal(f"TIFF compression {compression:g} is not supported; use deflate or LZW")
    channels = number(main, Tag.SAMPLES_PER_PIXEL) or 1
    planar = number(main, Tag.PLANAR_CONFIGURATION) == _PLANAR and channels > 1
    # libvips fails on planes of tiles, and scrambles those of grey and alpha.
    if planar and (Tag.TILE_WIDTH in main or channels == 2):
        raise Refusal("TIFF in planes is supported only as colour in strips; save it interleaved")
    width, height = number(main, Tag.TILE_WIDTH), number(main, Tag.TILE_HEIGHT)
    twice = 2 * max(number(main, Tag.WIDTH), number(main, Tag.HEIGHT))
    most = min(math.ceil(twice / _SMALL_TILE_PX) * _SMALL_TILE_PX, _MOST_TILE_PX)
    tile_bytes = width * height * channels * number(main, Tag.BITS_PER_SAMPLE) / 8
    if max(width, height) > most or tile_bytes > _MOST_TILE_BYTES:
        raise Refusal(f"TIFF tiles of {width:g} × {height:g} are too large; use smaller or strips")


def _without_selections(image: pyvips.Image, main: Values) -> pyvips.Image:
    """Editors store saved selections as extra channels of no stated meaning, around any alpha."""
    colours = _COLOURS[int(number(main, Tag.PHOTOMETRIC))]
    alphas = _alphas(main, colours)
    if colours == 1 or image.bands <= colours + len(alphas):
        return image
    return image[:colours].bandjoin(image[alphas[0]]) if alphas else image[:colours]


def _alphas(main: Values, colours: int) -> list[int]:
    """The channel that is alpha, if any. A single extra one is, unless the file says otherwise."""
    channels = int(number(main, Tag.SAMPLES_PER_PIXEL))
    stated = main.get(Tag.EXTRA_SAMPLES, (channels == colours + 1,))
    extras = zip(range(colours, channels), stated, strict=False)
    return [channel for channel, is_alpha in extras if is_alpha][:1]
