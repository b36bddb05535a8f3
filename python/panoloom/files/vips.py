"""Passing pixels between NumPy and libvips without copies."""

import numpy as np
import pyvips
from numpy.typing import NDArray


def image_of(pixels: NDArray[np.uint8]) -> pyvips.Image:
    """View H×W×3 pixels as an image."""
    height, width, bands = pixels.shape
    return pyvips.Image.new_from_memory(np.ascontiguousarray(pixels), width, height, bands, "uchar")


def pixels_of(image: pyvips.Image) -> NDArray[np.uint8]:
    """Compute an 8-bit image straight into an array, for which NumPy asks for huge pages."""
    pixels = np.empty((image.height, image.width, image.bands), np.uint8)
    single_threaded(image).write(image_of(pixels))
    return pixels


def single_threaded(image: pyvips.Image) -> pyvips.Image:
    """Our workers take an image each, so libvips' own threads would only contend with them."""
    image.set_type(pyvips.GValue.gint_type, "concurrency", 1)
    return image
