"""Hugin's polygons as cells of a mask, and back."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from panoloom import _core
from panoloom.projects.hugin.photos import HuginPhoto
from panoloom.projects.hugin.script import Line, format_line
from panoloom.scene.arrays import Flags, Floats
from panoloom.scene.mask import Mask

EXCLUDE, INCLUDE = 0, 1

Polygon = tuple[float, ...]
"""x and y of each corner in turn, in the stored photo."""

# The types of a mask that covers other photos too, and the field that links those.
_SHARED_BY = {2: "j", 3: "j", 4: "v"}


def read_polygons(
    masks: Sequence[Line], images: Sequence[Line]
) -> Iterator[tuple[tuple[Polygon, ...], tuple[Polygon, ...]]]:
    """For each image, those that exclude and those that include."""

    def group(image: int, kind: int) -> tuple[int, int]:
        return kind, images[image].sources.get(_SHARED_BY.get(kind, ""), image)

    groups: dict[tuple[int, int], list[Polygon]] = {}
    for line in masks:
        polygon = tuple(line.numbers("p"))
        if len(polygon) < 6 or len(polygon) % 2:
            raise line.wrong("p", "x and y of three corners or more")
        key = group(line.whole("i", most=len(images) - 1), line.whole("t", EXCLUDE, most=4))
        groups.setdefault(key, []).append(polygon)
    for image in range(len(images)):
        found = [groups.get(group(image, kind), []) for kind in range(5)]
        yield (*found[0], *found[2], *found[4]), (*found[1], *found[3])


def to_mask(
    photo: HuginPhoto, polygons: Sequence[Polygon], marks: Callable[[Floats], Flags] | None = None
) -> Mask | None:
    """The cells with a corner pixel in a polygon, or among the upright pixels that `marks`."""
    factor = _core.working_factor(photo.width, photo.height)
    x, y = (
        np.add.outer(np.arange(0, side, factor), [0, factor - 1]).ravel().clip(0, side - 1.0)
        for side in (photo.width, photo.height)
    )
    marked = marks(np.stack(np.meshgrid(x, y), -1)) if marks else np.zeros((len(y), len(x)), bool)
    for polygon in polygons:
        _fill(marked, x, y, photo.to_upright(np.reshape(polygon, (-1, 2))))
    cells = marked[::2, ::2] | marked[::2, 1::2] | marked[1::2, ::2] | marked[1::2, 1::2]
    return Mask(cells, factor) if cells.any() else None


def mask_lines(mask: Mask | None, kind: int, image: int, photo: HuginPhoto) -> Iterator[str]:
    if mask is None:
        return
    for outline in _outlines(mask.cells):
        corners = photo.to_stored(outline * mask.factor - 0.5)
        numbers = " ".join(f"{value:.1f}" for value in corners.ravel())
        yield format_line("k", {"i": image, "t": kind, "p": f'"{numbers}"'})


def _fill(marked: Flags, x: Floats, y: Floats, corners: Floats) -> None:
    """Mark the places of a grid round which the polygon winds."""
    (left, top), (right, bottom) = corners.min(0), corners.max(0)
    columns, rows = slice(*x.searchsorted([left, right])), slice(*y.searchsorted([top, bottom]))
    x, y = x[columns], y[rows]
    crossings = np.zeros((len(y), len(x) + 1), np.int32)
    for (x0, y0), (x1, y1) in pairwise([*corners, corners[0]]):
        met = np.arange(*y.searchsorted(sorted([y0, y1])))
        if len(met):
            at = x.searchsorted(x0 + (y[met] - y0) / (y1 - y0) * (x1 - x0))
            crossings[met, at] += 1 if y1 > y0 else -1
    marked[rows, columns] |= crossings.cumsum(1, np.int32)[:, :-1] != 0


def _outlines(cells: Flags) -> Iterator[Floats]:
    """Polygons that tile the marked cells. Each has one run of cells a row, and so no hole."""
    stacks: list[list[tuple[int, int, int]]] = []
    growing: list[list[tuple[int, int, int]]] = []
    for y, row in enumerate(cells):
        above, growing = growing, []
        for start, end in np.flatnonzero(np.diff(row, prepend=False, append=False)).reshape(-1, 2):
            while above and above[0][-1][2] <= start:
                above.pop(0)
            if above and above[0][-1][1] < end:
                growing.append(above.pop(0))
            else:
                stacks.append([])
                growing.append(stacks[-1])
            growing[-1].append((y, start, end))
    for stack in stacks:
        down = [(end, y + edge) for y, _, end in stack for edge in (0, 1)]
        up = [(start, y + edge) for y, start, _ in reversed(stack) for edge in (1, 0)]
        corners = np.array(down + up, np.float64)
        across = corners[:, 0]
        yield corners[(across != np.roll(across, 1)) | (across != np.roll(across, -1))]
