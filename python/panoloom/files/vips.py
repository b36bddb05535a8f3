"""Passing pixels between NumPy and libvips without copies."""

from typing import Any, NamedTuple

import numpy as np
import pyvips
from numpy.typing import NDArray

SAMPLE_TYPES = {"uchar": np.uint8, "ushort": np.uint16}


class Computed(NamedTuple):
    samples: NDArray[Any]
    """Height × width × bands."""
    image: pyvips.Image
    """The same memory, with the metadata."""


def image_of(pixels: NDArray[np.uint8]) -> pyvips.Image:
    """View H×W×3 pixels as an image."""
    height, width, bands = pixels.shape
    return pyvips.Image.new_from_memory(np.ascontiguousarray(pixels), width, height, bands, "uchar")


def compute(image: pyvips.Image) -> Computed:
    """Compute an image straight into an array, for which NumPy asks for huge pages."""
    samples = np.empty((image.height, image.width, image.bands), SAMPLE_TYPES[image.format])
    view = pyvips.Image.new_from_memory(
        samples, image.width, image.height, image.bands, image.format
    )
    single_threaded(image).write(view)
    return Computed(samples, view)


def single_threaded(image: pyvips.Image) -> pyvips.Image:
    """Our workers take an image each, so libvips' own threads would only contend with them."""
    image.set_type(pyvips.GValue.gint_type, "concurrency", 1)
    return image
