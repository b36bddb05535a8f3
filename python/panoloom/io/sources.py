"""Files and arrays as sources of headers and pixels. Nothing here caches or converts."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from panoloom.io import header, read
from panoloom.io.formats import MAX_PIXELS
from panoloom.io.read import Decoded
from panoloom.scene.arrays import Pixels
from panoloom.scene.errors import PhotoError
from panoloom.scene.frame import Source
from panoloom.scene.header import Header
from panoloom.scene.pixels import SAMPLE_TYPES, PixelFormat

PhotoLike = str | os.PathLike[str] | Pixels

# Alpha has its highest value in at least this share of what shows. A measurement has noise.
_OPAQUE_SHARE = 0.2
_SAMPLES_A_SIDE = 32


def sources_of(photos: Sequence[PhotoLike], indices: Sequence[int] | None = None) -> list[Source]:
    """Raises ValueError for anything but a path or an array of pixels."""
    given = list(zip(indices or range(len(photos)), photos, strict=True))
    arrays = {i: _checked(one, i) for i, one in given if not isinstance(one, str | os.PathLike)}
    alike: dict[object, list[Pixels]] = {}
    for array in arrays.values():
        alike.setdefault(_kind(array), []).append(array)
    alpha = {kind: _end_in_alpha(group) for kind, group in alike.items()}
    return [
        Source(i, Path(one).absolute())
        if isinstance(one, str | os.PathLike)
        else Source(i, None, arrays[i], alpha[_kind(arrays[i])])
        for i, one in given
    ]


def read_header(source: Source) -> Header:
    """Raises PhotoError."""
    if source.path:
        return header.read_header(source.path, source.plane, source.series)
    array = _array_of(source)
    height, width, bands = array.shape
    own = PixelFormat.of(array.dtype, bands - source.alpha, source.alpha)
    return Header(width, height, own, decode_bytes=array.nbytes + 2 * width * height)


def read_pixels(source: Source, white_balance: Sequence[float] | None = None) -> Decoded:
    """Raises PhotoError. `white_balance` is for RAW, as in a `PixelFormat`."""
    if source.path:
        return read.read_photo(source.path, white_balance, source.plane, source.series)
    array = _array_of(source)
    colour, native = array[..., : array.shape[2] - source.alpha], array.dtype.newbyteorder("=")
    return Decoded(np.require(colour, native, ["C", "A"]), array[..., -1] if source.alpha else None)


def is_plain(source: Source) -> bool:
    """Whether it is an array that the core can read where it lies."""
    array = source.array
    if array is None or source.alpha:
        return False
    return array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative


def version_of(source: Source) -> object:
    """Changes when a file does."""
    try:
        status = source.path.stat() if source.path else None
    except OSError:
        return None
    return status and (status.st_ino, status.st_size, status.st_mtime_ns)


def _array_of(source: Source) -> Pixels:
    if source.array is None:
        raise PhotoError(source.name, "it was an array, whose pixels a project does not store")
    return source.array


def _checked(array: object, index: int) -> Pixels:
    if not isinstance(array, np.ndarray):
        raise ValueError(f"photo {index} must be a path or an array, not {type(array).__name__}")
    known = array.dtype.kind in "uif" and array.dtype.newbyteorder("=") in SAMPLE_TYPES
    if not (known and array.ndim in (2, 3) and array.size):
        raise ValueError(
            f"photo {index} must be a height × width array, with or without channels, of uint8, "
            f"int8, uint16, int16 or float32, not {array.dtype} of shape {array.shape}"
        )
    if len(array) * array.shape[1] > MAX_PIXELS:
        raise ValueError(f"photo {index} is over the limit of {MAX_PIXELS // 10**6} megapixels")
    return np.atleast_3d(np.asarray(array))


def _kind(array: Pixels) -> object:
    return array.dtype.char, array.shape[2]


def _end_in_alpha(arrays: Sequence[Pixels]) -> bool:
    """An array cannot say whether the last of two or four bands is alpha or one more channel.

    So all of one kind are looked at together, and are read alike.
    """
    first = arrays[0]
    if first.dtype.kind != "u" or first.shape[2] not in (2, 4):
        return False
    steps = (max(min(array.shape[:2]) // _SAMPLES_A_SIDE, 1) for array in arrays)
    last = np.concatenate([a[::s, ::s, -1].ravel() for a, s in zip(arrays, steps, strict=True)])
    if not last.any():  # Instruments have empty channels, and write 16 bits.
        return first.itemsize == 1
    opaque = last.max() > np.iinfo(first.dtype).max // 2
    return bool(opaque and (last == last.max()).sum() >= _OPAQUE_SHARE * np.count_nonzero(last))
