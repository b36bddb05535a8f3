"""Decoding photos and masks. Thread-safe."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from panoloom.io.decoders import open_photo
from panoloom.io.decoders.base import Decoded
from panoloom.io.marks import Original, marks_of_picture
from panoloom.io.vips import compute, image_of
from panoloom.scene.arrays import Flags
from panoloom.scene.pixels import Samples

__all__ = ["Decoded", "read_mask", "read_photo", "resize"]


def read_photo(path: Path, white_balance: Sequence[float] | None = None) -> Decoded:
    """Decode a photo, or raise PhotoError. `white_balance` is for RAW, as in its `Header`."""
    with open_photo(path) as decoder:
        return decoder.decode(white_balance)


def read_mask(path: Path, original: Original = lambda: None) -> Flags:
    """What a picture marks. Raises PhotoError or MaskError."""
    return marks_of_picture(*_read_with_alpha(path), original)


def resize(pixels: Samples, width: int, height: int) -> Samples:
    """Reduce with a Lanczos filter. A point at x moves to (x + 0.5) * scale - 0.5."""
    image = image_of(pixels)
    across, down = width / image.width, height / image.height
    if pixels.dtype == np.uint8:
        return compute(image.resize(across, vscale=down))
    # libvips' integer weights are only good to about 9 bits.
    return compute(image.cast("float").resize(across, vscale=down).rint().cast("ushort"))


def _read_with_alpha(path: Path) -> tuple[Samples, Samples | None]:
    """A decoder keeps only whether alpha is over half, so its levels are taken from the strips."""
    with open_photo(path) as decoder:
        if not decoder.layout.alpha:
            return decoder.decode(None).pixels, None
        alpha, assemble = np.empty(decoder.size[::-1], decoder.layout.dtype), decoder.assemble

        def noting_alpha(strips: Iterable[Samples]) -> Iterator[Samples]:
            rows = decoder.as_stored(alpha)
            for strip in strips:
                rows[: len(strip)] = strip[..., decoder.layout.channels - 1]
                rows = rows[len(strip) :]
                yield strip

        decoder.assemble = lambda strips: assemble(noting_alpha(strips))  # type: ignore[method-assign]
        return decoder.decode(None).pixels, alpha
