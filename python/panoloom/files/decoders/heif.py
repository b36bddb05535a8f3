"""HEIC and AVIF, which share a container. pi-heif decodes the one, and libvips the other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pi_heif

from panoloom.files.decoders.base import Damaged, Decoded, Decoder, Refusal, strips_of
from panoloom.files.decoders.common import fetch_strips, load, source_of
from panoloom.files.directories import Directories, parse_block
from panoloom.files.icc import named_profile
from panoloom.files.layout import Layout, Samples

# Code points of ITU-T H.273. The other primaries in use are sRGB's, or all but.
_WIDE_PRIMARIES = {9: "BT.2020", 12: "Display P3"}
_HDR_CURVES = {16: "PQ", 18: "HLG"}


class HeifDecoder(Decoder):
    """libheif turns the pixels as the container says, so the EXIF orientation does not apply."""

    def __init__(self, path: Path, kind: str) -> None:
        self._path, self._kind = path, kind
        with _as_damaged():
            self._file = pi_heif.open_heif(path.read_bytes(), convert_hdr_to_8bit=False)
            info, (width, height) = self._file.info, self._file.size
        self._bits: int = info["bit_depth"]
        channels = (3 if self._file.mode.startswith("RGB") else 1) + self._file.has_alpha
        self.layout = Layout(width, height, channels, self._bits > 8)
        named = info.get("nclx_profile", {})
        if curve := _HDR_CURVES.get(named.get("transfer_characteristics")):
            raise Refusal(f"HDR photos ({curve}) are not supported; export it without HDR")
        primaries = _WIDE_PRIMARIES.get(named.get("color_primaries"))
        self.profile = named_profile(primaries) if primaries else info.get("icc_profile")
        per_pixel = (15 if kind == "AVIF" else 8) * self.layout.dtype.itemsize
        self.work_bytes = per_pixel * width * height + 3 * path.stat().st_size

    def directories(self) -> Directories:
        return parse_block(self._file.info["exif"])

    def decode(self, white_balance: Sequence[float] | None) -> Decoded:
        strips = self._avif_strips() if self._kind == "AVIF" else self._heic_strips()
        if self.layout.deep:
            # Both libraries only shift, which leaves white short of 65535.
            strips = (strip | strip >> self._bits for strip in strips)
        return self.assemble(strips)

    def _avif_strips(self) -> Iterator[Samples]:
        image = load(source_of(self._path), "heif")
        if (image.width, image.height) != self.size or image.hasalpha() != self.layout.alpha:
            raise Damaged
        strips = fetch_strips(image)
        # libvips gives grey as RGB.
        return (strip[..., 2:] for strip in strips) if self.layout.grey else strips

    def _heic_strips(self) -> Iterator[Samples]:
        with _as_damaged():
            samples = np.atleast_3d(np.asarray(self._file))
        if samples.shape[1::-1] != self.size:
            raise Damaged
        return strips_of(samples)


@contextmanager
def _as_damaged() -> Iterator[None]:
    try:
        yield
    except (EOFError, IndexError, RuntimeError, SyntaxError, ValueError) as error:
        raise Damaged from error
