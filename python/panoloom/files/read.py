"""Decoding photos to upright 8-bit RGB. Thread-safe."""

import stat
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvips
from numpy.typing import NDArray

from panoloom.errors import PhotoError
from panoloom.files.exif import Exif, read_exif
from panoloom.files.formats import UNSUPPORTED_SUFFIXES
from panoloom.files.vips import SAMPLE_TYPES, Computed, compute, image_of

MAX_PIXELS = 500_000_000

# Naming the loader keeps users' files away from all the other parsers in libvips.
_SIGNATURES = {
    "JPEG": (b"\xff\xd8\xff",),
    "PNG": (b"\x89PNG",),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_SUPPORTED = "JPEG, PNG or TIFF"
_TURN_ROWS = 128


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
            stored = _load_jpeg(path) if kind == "JPEG" else _load(path, kind, fail_on="error")
            image = stored.image
            orientation = image.get("orientation") if image.get_typeof("orientation") else 1
            return Decoded(_upright(_rgb(stored), orientation), read_exif(image))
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
    return compute(image.resize(width / image.width, vscale=height / image.height)).samples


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


def _load_jpeg(path: Path) -> Computed:
    """libjpeg only warns, both of lost data and of the harmless quirks of some cameras."""
    try:
        return _load(path, "JPEG", fail_on="warning")
    except pyvips.Error:
        stored = _load(path, "JPEG", fail_on="error")
        if _has_filler(stored.samples):
            raise
        return stored


def _has_filler(samples: NDArray[np.uint8]) -> bool:
    """Find the mid-grey that libjpeg puts for lost blocks, at the end or in a run of eight."""
    mid_grey = 127 if samples.shape[2] == 4 else 128  # CMYK is stored inverted.
    grey = (samples[::8] == mid_grey).all(axis=2)
    runs = grey[:, : grey.shape[1] // 64 * 64].reshape(-1, 64)
    return bool((samples[-2:, -2:] == mid_grey).all() or runs.all(axis=1).any())


def _load(path: Path, kind: str, *, fail_on: str) -> Computed:
    """Decode before converting, because libvips caches conversions with their open files."""
    # libvips does not cache what it loads from a descriptor, and has no name to find options in.
    with path.open("rb") as file:
        source = pyvips.Source.new_from_descriptor(file.fileno())
    loader = f"{kind.lower()}load_source"
    image = pyvips.Operation.call(loader, source, access="sequential", fail_on=fail_on)
    if image.width * image.height > MAX_PIXELS:
        size = f"{image.width} × {image.height} pixels"
        raise PhotoError(str(path), f"{size} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    if image.format not in SAMPLE_TYPES:
        raise PhotoError(str(path), "only unsigned samples of up to 16 bits are supported")
    return compute(image)


def _rgb(stored: Computed) -> NDArray[np.uint8]:
    image = stored.image
    if image.interpretation == "cmyk":
        image = image.icc_transform("srgb", embedded=True, input_profile="cmyk", depth=8)
    elif image.interpretation != "srgb":
        image = image.colourspace("srgb")
    if image.bands > 3:
        image = image.extract_band(0, n=3)
    return stored.samples if image is stored.image else compute(image).samples


def _upright(pixels: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    if not 2 <= orientation <= 8:
        return pixels
    view = pixels.swapaxes(0, 1) if orientation >= 5 else pixels
    if orientation in (2, 3, 6, 7):
        view = view[:, ::-1]
    if orientation in (3, 4, 7, 8):
        view = view[::-1]
    # By channel, and in blocks that stay in the cache, NumPy turns twice as fast as libvips.
    upright = np.empty(view.shape, np.uint8)
    for block in range(0, len(pixels), _TURN_ROWS):
        span = slice(block, block + _TURN_ROWS)
        part = (slice(None), span) if orientation >= 5 else (span, slice(None))
        for channel in range(3):
            upright[part][..., channel] = view[part][..., channel]
    return upright
