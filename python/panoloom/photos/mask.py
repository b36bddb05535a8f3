"""A marked part of a photo, in cells that are small enough to keep in a project file."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panoloom import _core
from panoloom.arrays import Flags
from panoloom.errors import MaskError, PhotoError
from panoloom.files.read import read_mask

MaskLike = str | os.PathLike[str] | NDArray[Any]


@dataclass(frozen=True, eq=False)
class Mask:
    cells: Flags
    """True where any of the cell's pixels is marked."""
    factor: int
    """The side of a cell in pixels."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Mask, (self.cells, self.factor)

    @cached_property
    def _distances(self) -> _core.Mask:
        return _core.Mask(self.cells.view(np.uint8), self.factor)


def to_core(mask: Mask | None) -> _core.Mask:
    return mask._distances if mask else _core.Mask()


def union(a: Mask | None, b: Mask | None) -> Mask | None:
    return Mask(a.cells | b.cells, a.factor) if a and b else a or b


def make_mask(source: MaskLike | None, width: int, height: int, photo: str) -> Mask | None:
    """From a picture of any size with the photo's shape. None if nothing is marked."""
    if source is None:
        return None
    cells = _marked(source, photo)
    if abs(cells.shape[1] * height - cells.shape[0] * width) > 0.01 * width * len(cells) + width:
        size = f"{cells.shape[1]} × {cells.shape[0]}"
        raise MaskError(f"the mask of {photo} is {size}, but the photo is {width} × {height}")
    factor = _core.working_factor(width, height)
    for axis, side in enumerate((height, width)):
        edges = np.append(np.arange(0, side, factor), side) * cells.shape[axis]
        firsts, lasts = edges[:-1] // side, (edges[1:] - 1) // side
        cells = np.logical_or.reduceat(cells, firsts, axis) | cells.take(lasts, axis)
    return Mask(np.ascontiguousarray(cells), factor) if cells.any() else None


def _marked(source: MaskLike, photo: str) -> Flags:
    if isinstance(source, str | os.PathLike):
        try:
            return read_mask(Path(source))
        except PhotoError as error:
            raise MaskError(f"the mask of {photo}: {error}") from error
    if not (isinstance(source, np.ndarray) and source.ndim == 2 and source.size):
        raise ValueError(f"the mask of {photo} must be a path or a height × width array")
    return source.astype(bool, copy=False)
