"""JPEG, PNG and WebP, through libvips."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyvips

from panoloom.files.decoders.base import STRIP_ROWS, Damaged, Decoded, Decoder, Refusal
from panoloom.files.directories import Directories, parse_block
from panoloom.files.layout import Layout, Samples
from panoloom.files.vips import SAMPLE_TYPES, compute

_FOREIGN_SPACES = ("cmyk", "labq")  # Each is stored in four bands, and converted to sRGB.
_PROFILES_BYTES = 24 << 20


class CommonDecoder(Decoder):
    """Decodes what libvips has opened. That is all that PNG needs."""

    def __init__(self, image: pyvips.Image) -> None:
        self._image = image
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
        self.work_bytes = self._library_bytes(stored) + _PROFILES_BYTES * self.converts

    def directories(self) -> Directories:
        return parse_block(self._field("exif-data"))

    def decode(self, white_balance: Sequence[float] | None) -> Decoded:
        image = self._image
        if self.converts:
            return self.assemble(fetch_strips(_as_srgb(image)))
        if self.orientation == 1 and self.layout.channels == image.bands == 3:
            return Decoded(compute(image))
        return self.assemble(fetch_strips(image))

    def _extra_is_alpha(self) -> bool:
        return True

    def _library_bytes(self, stored: int) -> int:
        return stored if self._field("interlaced") else 0

    def _field(self, name: str) -> Any:
        return self._image.get(name) if self._image.get_typeof(name) else None


class JpegDecoder(CommonDecoder):
    def __init__(self, path: Path) -> None:
        super().__init__(load(source_of(path), "jpeg", "warning"))
        self._path = path

    def decode(self, white_balance: Sequence[float] | None) -> Decoded:
        """libjpeg only warns, both of lost data and of the harmless quirks of some cameras."""
        with suppress(pyvips.Error):
            return super().decode(None)
        self._image = load(source_of(self._path), "jpeg")
        decoded = super().decode(None)
        if self.converts or _has_filler(self.as_stored(decoded.pixels)):
            raise Damaged
        return decoded

    def _library_bytes(self, stored: int) -> int:
        if not self._field("jpeg-multiscan"):
            return 0
        # A progressive file's coefficients are all held, at two bytes each.
        # libvips reports any subsampling as 4:2:0, so allow for 4:2:2.
        subsampled = self._field("jpeg-chroma-subsample") == "4:2:0"
        return stored * 4 // 3 if subsampled and self._image.bands == 3 else stored * 2


class WebpDecoder(CommonDecoder):
    def __init__(self, path: Path) -> None:
        super().__init__(load(source_of(path), "webp"))
        self.work_bytes = 10 * self.layout.width * self.layout.height + path.stat().st_size


def source_of(path: Path) -> pyvips.Source:
    """A descriptor has no name in which libvips would look for options."""
    with path.open("rb") as file:
        return pyvips.Source.new_from_descriptor(file.fileno())


def load(source: pyvips.Source, loader: str, fail_on: str = "error", **more: bool) -> pyvips.Image:
    """Naming the loader keeps users' files away from all the other parsers in libvips."""
    name = f"{loader}load_source"
    return pyvips.Operation.call(name, source, access="sequential", fail_on=fail_on, **more)


def fetch_strips(image: pyvips.Image) -> Iterator[Samples]:
    width, height = image.width, image.height
    for top in range(0, height, STRIP_ROWS):
        yield compute(image.crop(0, top, width, min(STRIP_ROWS, height - top)))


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
