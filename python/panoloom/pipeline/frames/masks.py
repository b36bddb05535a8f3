"""Masks from what users paint."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panoloom.io.marks import Original, marks_of_array
from panoloom.io.read import read_mask
from panoloom.scene.arrays import Flags
from panoloom.scene.errors import MaskError, PhotoError
from panoloom.scene.mask import Mask, make_mask

MaskLike = str | os.PathLike[str] | NDArray[Any]


def given_mask(source: MaskLike, width: int, height: int, photo: str, original: Original) -> Mask:
    """A user's mask, which must mark something."""
    try:
        marks = _marks(source, photo, original)
    except (PhotoError, MaskError) as error:
        raise MaskError(f"the mask of {photo}: {error}") from error
    if mask := make_mask(marks, width, height, photo):
        return mask
    advice = "paint white or a colour on black, or on an empty layer"
    raise MaskError(f"the mask of {photo} selects nothing; {advice}")


def _marks(source: MaskLike, photo: str, original: Original) -> Flags:
    if isinstance(source, str | os.PathLike):
        return read_mask(Path(source), original)
    if not (
        isinstance(source, np.ndarray)
        and source.dtype.kind in "buif"
        and source.size
        and (source.ndim == 2 or (source.ndim == 3 and source.shape[2] <= 4))
    ):
        raise ValueError(
            f"the mask of {photo} must be a path or a height × width array of numbers, "
            "with up to four channels"
        )
    return marks_of_array(source, original)
