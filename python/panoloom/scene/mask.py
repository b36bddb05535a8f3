"""A marked part of a photo, in cells that are small enough to keep in a project file."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from panoloom import _core
from panoloom.scene.arrays import Flags
from panoloom.scene.errors import MaskError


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


def make_mask(cells: Flags, width: int, height: int, photo: str) -> Mask | None:
    """From marks of any size with the photo's shape. None if nothing is marked."""
    if abs(cells.shape[1] * height - cells.shape[0] * width) > 0.01 * width * len(cells) + width:
        size = f"{cells.shape[1]} × {cells.shape[0]}"
        raise MaskError(f"the mask of {photo} is {size}, but the photo is {width} × {height}")
    factor = _core.working_factor(width, height)
    for axis, side in enumerate((height, width)):
        edges = np.append(np.arange(0, side, factor), side) * cells.shape[axis]
        firsts, lasts = edges[:-1] // side, (edges[1:] - 1) // side
        cells = np.logical_or.reduceat(cells, firsts, axis) | cells.take(lasts, axis)
    return Mask(np.ascontiguousarray(cells), factor) if cells.any() else None
