"""Passing pixels between NumPy and libvips without copies."""

import numpy as np
import pyvips

from panoloom.scene.pixels import Samples

SAMPLE_TYPES = {"uchar": np.uint8, "ushort": np.uint16}

# We never repeat an operation, and the cache would keep the files and buffers of past ones open.
pyvips.cache_set_max(0)


def image_of(pixels: Samples) -> pyvips.Image:
    """View H×W×C pixels as an image."""
    height, width, bands = pixels.shape
    kind = "ushort" if pixels.dtype == np.uint16 else "uchar"
    return pyvips.Image.new_from_memory(np.ascontiguousarray(pixels), width, height, bands, kind)


def compute(image: pyvips.Image) -> Samples:
    """Compute an image straight into an array, for which NumPy asks for huge pages."""
    samples = np.empty((image.height, image.width, image.bands), SAMPLE_TYPES[image.format])
    single_threaded(image).write(image_of(samples))
    return samples


def single_threaded(image: pyvips.Image) -> pyvips.Image:
    """Our workers take an image each, so libvips' own threads would only contend with them."""
    image.set_type(pyvips.GValue.gint_type, "concurrency", 1)
    return image
