"""Passing pixels between NumPy and libvips without copies."""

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

# We never repeat an operation, and the cache would keep the files and buffers of past ones open.
pyvips.cache_set_max(0)


def image_of(pixels: Pixels) -> pyvips.Image:
    """View H×W×C pixels as an image."""
    height, width, bands = pixels.shape
    kind = _FORMATS[pixels.dtype]
    return pyvips.Image.new_from_memory(np.ascontiguousarray(pixels), width, height, bands, kind)


def compute(image: pyvips.Image) -> Pixels:
    """Compute an image straight into an array, for which NumPy asks for huge pages."""
    samples = np.empty((image.height, image.width, image.bands), DTYPES[image.format])
    single_threaded(image).write(image_of(samples))
    return samples


def single_threaded(image: pyvips.Image) -> pyvips.Image:
    """Our workers take an image each, so libvips' own threads would only contend with them."""
    image.set_type(pyvips.GValue.gint_type, "concurrency", 1)
    return image
