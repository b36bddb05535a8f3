"""JPEG, PNG, TIFF and WebP, through libvips."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyvips

from panoloom.files.decoders.base import STRIP_ROWS, Damaged, Decoded, Decoder, Refusal
from panoloom.files.directories import Directories, Tag, number, parse_block, read_directories
from panoloom.files.layout import Layout, Samples
from panoloom.files.vips import SAMPLE_TYPES, compute

_FOREIGN_SPACES = ("cmyk", "labq")  # Each is stored in four bands, and converted to sRGB.
# None, the three for faxes, LZW, JPEG, deflate by both its numbers, PackBits and WebP.
_TIFF_COMPRESSIONS = (0, 1, 2, 3, 4, 5, 7, 8, 32946, 32773, 50001)


class CommonDecoder(Decoder):
    """Decodes PNG and WebP as it is. The other two formats add to it."""

    def __init__(self, path: Path, loader: str, **options: Any) -> None:
        self._image = image = load(path, loader, **options)
        if image.format not in SAMPLE_TYPES:
            raise Refusal("only unsigned samples of up to 16 bits are supported")
        self.converts = image.interpretation in _FOREIGN_SPACES
        grey = image.interpretation in ("b-w", "grey16") or image.bands < 3
        alpha = image.bands > (1 if grey else 3) + self.converts and self._extra_is_alpha()
        channels = (1 if grey else 3) + alpha
        self.layout = Layout(image.width, image.height, channels, image.format == "ushort")
        orientation = self._field("orientation")
        self.orientation = orientation if orientation in range(1, 9) else 1
        self.profile = self._field("icc-profile-data")
        stored = image.width * image.height * image.bands * self.layout.dtype.itemsize
        self.work_bytes = self._library_bytes(path, stored) + stored * self.converts

    def directories(self) -> Directories:
        return parse_block(self._field("exif-data"))

    def decode(self, white_balance: Sequence[float] | None) -> Decoded:
        image = self._image
        if self.converts:
            # libvips caches conversions, and would keep the file open if they read from it.
            stored = compute(image)
            return self.assemble(fetch_strips(_as_srgb(stored.image)))
        if self.orientation == 1 and self.layout.channels == image.bands == 3:
            return Decoded(compute(image).samples)
        return self.assemble(fetch_strips(image))

    def _extra_is_alpha(self) -> bool:
        return True

    def _library_bytes(self, path: Path, stored: int) -> int:
        if self._field("vips-loader").startswith("webp"):
            return 9 * self.layout.width * self.layout.height + path.stat().st_size
        return stored if self._field("interlaced") else 0

    def _field(self, name: str) -> Any:
        return self._image.get(name) if self._image.get_typeof(name) else None


class JpegDecoder(CommonDecoder):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "jpeg", fail_on="warning")
        self._path = path

    def decode(self, white_balance: Sequence[float] | None) -> Decoded:
        """libjpeg only warns, both of lost data and of the harmless quirks of some cameras."""
        with suppress(pyvips.Error):
            return super().decode(None)
        self._image = load(self._path, "jpeg")
        decoded = super().decode(None)
        if self.converts or _has_filler(self.as_stored(decoded.pixels)):
            raise Damaged
        return decoded

    def _library_bytes(self, path: Path, stored: int) -> int:
        if not self._field("jpeg-multiscan"):
            return 0
        # A progressive file's coefficients are all held, at two bytes each.
        # libvips reports any subsampling as 4:2:0, so allow for 4:2:2.
        subsampled = self._field("jpeg-chroma-subsample") == "4:2:0"
        return stored * 4 // 3 if subsampled and self._image.bands == 3 else stored * 2


class TiffDecoder(CommonDecoder):
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._directories = read_directories(file)
        compression = number(self._directories.main, Tag.COMPRESSION)
        if compression not in _TIFF_COMPRESSIONS:
            raise Refusal(f"TIFF compression {compression:g} is not supported; use deflate or LZW")
        # libtiff's own memory limit would refuse large photos that are stored in one strip.
        super().__init__(path, "tiff", unlimited=True)

    def directories(self) -> Directories:
        return self._directories

    def _extra_is_alpha(self) -> bool:
        """Editors store saved selections as extra channels of no stated meaning."""
        return self._directories.main.get(Tag.EXTRA_SAMPLES, (1,))[0] != 0

    def _library_bytes(self, path: Path, stored: int) -> int:
        main, height = self._directories.main, self.layout.height
        rows = number(main, Tag.TILE_HEIGHT) or number(main, Tag.ROWS_PER_STRIP) or height
        return int(stored * min(4 * rows / height, 3))


def load(path: Path, loader: str, fail_on: str = "error", **options: object) -> pyvips.Image:
    """Naming the loader keeps users' files away from all the other parsers in libvips."""
    # libvips does not cache what it loads from a descriptor, and has no name to find options in.
    with path.open("rb") as file:
        source = pyvips.Source.new_from_descriptor(file.fileno())
    name = f"{loader}load_source"
    return pyvips.Operation.call(name, source, access="sequential", fail_on=fail_on, **options)


def fetch_strips(image: pyvips.Image) -> Iterator[Samples]:
    region = pyvips.Region.new(image)
    width, height, bands = image.width, image.height, image.bands
    for top in range(0, height, STRIP_ROWS):
        data = region.fetch(0, top, width, min(STRIP_ROWS, height - top))
        yield np.frombuffer(data, SAMPLE_TYPES[image.format]).reshape(-1, width, bands)


def _as_srgb(image: pyvips.Image) -> pyvips.Image:
    if image.interpretation != "cmyk":
        return image.colourspace("srgb")
    depth = 16 if image.format == "ushort" else 8
    return image.icc_transform("srgb", embedded=True, input_profile="cmyk", depth=depth)


def _has_filler(samples: Samples) -> bool:
    """Find the mid-grey that libjpeg puts for lost blocks, at the end or in a run of eight."""
    whole = samples.shape[1] // 64 * 64
    runs = ((row[:whole] == 128).reshape(-1, 64 * 3).all(axis=1).any() for row in samples[::8])
    return bool((samples[-2:, -2:] == 128).all() or any(runs))
