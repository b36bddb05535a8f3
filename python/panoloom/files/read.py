"""Decoding photos and masks. Thread-safe."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from panoloom.files.decoders import open_photo
from panoloom.files.decoders.base import Decoded, strips_of
from panoloom.files.layout import Samples
from panoloom.files.vips import compute, image_of

__all__ = ["Decoded", "read_mask", "read_photo", "resize"]


def read_photo(path: Path, white_balance: Sequence[float] | None = None) -> Decoded:
    """Decode a photo, or raise PhotoError. `white_balance` is for RAW, as in its `Header`."""
    with open_photo(path) as decoder:
        return decoder.decode(white_balance)


def read_mask(path: Path) -> NDArray[np.bool_]:
    """Where a picture is bright and opaque; or just opaque, if all that shows is one colour."""
    mask = read_photo(path)
    if mask.opaque is None:
        return _bright(mask.pixels)
    if not mask.opaque.all() and _one_colour(mask.pixels, mask.opaque):
        return mask.opaque
    return _bright(mask.pixels) & mask.opaque


def resize(pixels: Samples, width: int, height: int) -> Samples:
    """Reduce with a Lanczos filter. A point at x moves to (x + 0.5) * scale - 0.5."""
    image = image_of(pixels)
    across, down = width / image.width, height / image.height
    if pixels.dtype == np.uint8:
        return compute(image.resize(across, vscale=down))
    # libvips' integer weights are only good to about 9 bits.
    return compute(image.cast("float").resize(across, vscale=down).rint().cast("ushort"))


def _bright(pixels: Samples) -> NDArray[np.bool_]:
    half = 3 * np.iinfo(pixels.dtype).max // 2
    sums = (s[..., 0].astype(np.uint32) + s[..., 1] + s[..., 2] for s in strips_of(pixels))
    return np.concatenate([total > half for total in sums])


def _one_colour(pixels: Samples, where: NDArray[np.bool_]) -> bool:
    first = pixels.reshape(-1, 3)[where.argmax()]
    return not any(((pixels[..., channel] != first[channel]) & where).any() for channel in range(3))
