"""Decoding photos to upright 8-bit RGB. Thread-safe."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvips
from numpy.typing import NDArray

from panoloom.errors import PhotoError
from panoloom.files.exif import Exif, read_exif
from panoloom.files.formats import UNSUPPORTED_SUFFIXES
from panoloom.files.vips import image_of, pixels_of

MAX_PIXELS = 500_000_000

# Naming the loader keeps users' files away from all the other parsers in libvips.
_SIGNATURES = {
    "JPEG": (b"\xff\xd8\xff",),
    "PNG": (b"\x89PNG",),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_SUPPORTED = "JPEG, PNG or TIFF"


@dataclass(frozen=True)
class Decoded:
    pixels: NDArray[np.uint8]
    """Upright, C-contiguous, H×W×3."""
    exif: Exif


def read_photo(path: Path) -> Decoded:
    """Decode a JPEG, PNG or TIFF file, or raise PhotoError."""
    try:
        kind = _identify(path)
        try:
            return _decode_jpeg(path) if kind == "JPEG" else _decode(path, kind, fail_on="error")
        except pyvips.Error as error:
            # libvips has one error buffer for all threads, so its text may be about another file.
            raise PhotoError(str(path), f"the {kind} file is damaged or cut short") from error
    except FileNotFoundError as error:
        raise PhotoError(str(path), "no such file") from error
    except OSError as error:
        raise PhotoError(str(path), (error.strerror or "cannot be read").lower()) from error


def resize(pixels: NDArray[np.uint8], width: int, height: int) -> NDArray[np.uint8]:
    """Reduce with a Lanczos filter. A point at x moves to (x + 0.5) * scale - 0.5."""
    image = image_of(pixels)
    return pixels_of(image.resize(width / image.width, vscale=height / image.height))


def _identify(path: Path) -> str:
    if not stat.S_ISREG(path.stat().st_mode):
        raise PhotoError(str(path), "not a file")
    with path.open("rb") as file:
        start = file.read(4)
    kind = next((kind for kind, marks in _SIGNATURES.items() if start.startswith(marks)), None)
    unsupported = UNSUPPORTED_SUFFIXES.get(path.suffix.lower())
    # Most RAW files are TIFF files too, whose first picture is only a thumbnail.
    if unsupported and kind in (None, "TIFF"):
        raise PhotoError(str(path), f"{unsupported} is not supported; convert it to {_SUPPORTED}")
    if kind is None:
        raise PhotoError(str(path), f"not a {_SUPPORTED} file" if start else "the file is empty")
    return kind


def _decode_jpeg(path: Path) -> Decoded:
    """libjpeg only warns, both of lost data and of the harmless quirks of some cameras."""
    try:
        return _decode(path, "JPEG", fail_on="warning")
    except pyvips.Error:
        with _opened(path, "JPEG", fail_on="error") as image:
            if _has_filler(pixels_of(image)):
                raise
        return _decode(path, "JPEG", fail_on="error")


def _has_filler(samples: NDArray[np.uint8]) -> bool:
    """Find the mid-grey that libjpeg puts for lost blocks, at the end or in a run of eight."""
    grey = (np.abs(samples[4::8].astype(np.int16) - 127.5) < 1).all(axis=2)  # CMYK is inverted.
    runs = grey[:, : grey.shape[1] // 64 * 64].reshape(-1, 64)
    return bool(grey[-1:, -4:].all() or runs.all(axis=1).any())


def _decode(path: Path, kind: str, *, fail_on: str) -> Decoded:
    with _opened(path, kind, fail_on=fail_on) as image:
        pixels = pixels_of(_as_rgb(image))
        orientation = image.get("orientation") if image.get_typeof("orientation") else 1
        return Decoded(_upright(pixels, orientation), read_exif(image))


@contextmanager
def _opened(path: Path, kind: str, *, fail_on: str) -> Iterator[pyvips.Image]:
    # libvips does not cache what it loads from a descriptor, and has no name to find options in.
    with path.open("rb") as file:
        source = pyvips.Source.new_from_descriptor(file.fileno())
    load = f"{kind.lower()}load_source"
    image = pyvips.Operation.call(load, source, access="sequential", fail_on=fail_on)
    if image.width * image.height > MAX_PIXELS:
        size = f"{image.width} × {image.height} pixels"
        raise PhotoError(str(path), f"{size} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    if image.format not in ("uchar", "ushort"):
        raise PhotoError(str(path), "only unsigned samples of up to 16 bits are supported")
    try:
        yield image
    finally:
        image.invalidate()  # Cached conversions would keep the file and its decoder open.


def _as_rgb(image: pyvips.Image) -> pyvips.Image:
    if image.interpretation == "cmyk":
        image = image.icc_transform("srgb", embedded=True, input_profile="cmyk", depth=8)
    elif image.interpretation != "srgb":
        image = image.colourspace("srgb")
    return image if image.bands == 3 else image.extract_band(0, n=3)


def _upright(pixels: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    if orientation == 1:
        return pixels
    image = image_of(pixels)
    image.set_type(pyvips.GValue.gint_type, "orientation", orientation)
    return pixels_of(image.autorot())
