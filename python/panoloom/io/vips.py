"""Passing pixels between NumPy and libvips.

Pixels are only ever pulled through regions, on the calling thread. Every other way of running
libvips uses its pool of threads, for which a forked child would wait for ever.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyvips

from panoloom.scene.arrays import Pixels

DTYPES: dict[str, np.dtype[Any]] = {
    "uchar": np.dtype(np.uint8),
    "char": np.dtype(np.int8),
    "ushort": np.dtype(np.uint16),
    "short": np.dtype(np.int16),
    "float": np.dtype(np.float32),
}
_FORMATS = {dtype: name for name, dtype in DTYPES.items()}
_FETCH_ROWS = 32  # Enough to hide the cost of a call, and few enough to stay in the cache.

# We never repeat an operation, and the cache would keep the files and buffers of past ones open.
pyvips.cache_set_max(0)


def image_of(pixels: Pixels) -> pyvips.Image:
    """View H×W×C pixels as an image."""
    height, width, bands = pixels.shape
    kind = _FORMATS[pixels.dtype]
    return pyvips.Image.new_from_memory(np.ascontiguousarray(pixels), width, height, bands, kind)


def compute(image: pyvips.Image) -> Pixels:
    return next(compute_strips(image, image.height))


def compute_strips(image: pyvips.Image, rows: int) -> Iterator[Pixels]:
    """From the top down, as a loader cannot go back."""
    region, dtype = pyvips.Region.new(image), DTYPES[image.format]
    width, height, bands = image.width, image.height, image.bands
    for top in range(0, height, rows):
        strip = np.empty((min(rows, height - top), width, bands), dtype)
        for at in range(0, len(strip), _FETCH_ROWS):
            part = strip[at : at + _FETCH_ROWS]
            fetched = region.fetch(0, top + at, width, len(part))
            part[:] = np.frombuffer(fetched, dtype).reshape(part.shape)
        yield strip


def cached_rows() -> int:
    """How many past rows a loader keeps: more with more cores, although only one works."""
    cores: int = pyvips.concurrency_get()
    return 2048 + 256 * cores
