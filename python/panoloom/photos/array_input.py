"""A photo that is given as an array, of any layout, in grey or colour, with or without alpha."""

import numpy as np

from panoloom.arrays import Flags, Pixels
from panoloom.files.formats import MAX_PIXELS
from panoloom.files.header import Header


def checked(array: object, index: int) -> Pixels:
    """As height × width × channels."""
    if not isinstance(array, np.ndarray):
        raise ValueError(f"photo {index} must be a path or an array, not {type(array).__name__}")
    layered = array[..., None] if array.ndim == 2 else array
    if array.dtype.kind != "u" or array.itemsize > 2 or layered.ndim != 3 or not array.size:
        layered = np.empty((0, 0, 0))
    if not 1 <= layered.shape[2] <= 4:
        raise ValueError(
            f"photo {index} must be a height × width × 3 array of uint8 or uint16, or its like in "
            f"grey or with alpha, not {array.dtype} of shape {array.shape}"
        )
    if len(layered) * layered.shape[1] > MAX_PIXELS:
        raise ValueError(f"photo {index} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    return layered


def header_of(array: Pixels) -> Header:
    height, width, channels = array.shape
    return Header(
        width,
        height,
        deep=array.itemsize == 2,
        grey=channels < 3,
        alpha=channels % 2 == 0,
        decode_bytes=(3 * array.itemsize + 2) * width * height,
    )


def is_plain(array: Pixels) -> bool:
    """Whether the core can read it where it lies."""
    flags = array.flags
    return array.shape[2] == 3 and flags.c_contiguous and flags.aligned and array.dtype.isnative


def unpack(array: Pixels) -> tuple[Pixels, Flags | None]:
    """Its plain RGB, and where it is opaque if it has alpha."""
    channels = array.shape[2]
    colour = array[..., :3] if channels > 2 else array[..., :1].repeat(3, axis=2)
    opaque = array[..., -1] > np.iinfo(array.dtype).max // 2 if channels % 2 == 0 else None
    return np.require(colour, array.dtype.newbyteorder("="), ["C", "A"]), opaque
