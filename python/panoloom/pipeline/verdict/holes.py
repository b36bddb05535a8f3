"""The blank areas that photos enclose, found on a grid whatever the picture's projection."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil, inf, pi, sqrt
from statistics import median
from typing import NamedTuple

import numpy as np

from panoloom import _core
from panoloom.pipeline.graph import Components
from panoloom.scene.arrays import Flags, Floats

Run = tuple[int, int, int]
"""A row of the grid, its first blank column, and the column after its last."""

_CELLS_ACROSS_A_PHOTO = 36
_MOST_CELLS_A_PHOTO = 30_000
# From these shares of the sphere on, a blank area was not meant to be shot: at a pole, elsewhere.
_OUTSIDE = (0.05, 0.2)


class Hole(NamedTuple):
    share: float
    """Its area over that of what was shot."""
    camera: int
    """The place of the nearest."""
    nadir: bool


def find_holes(cameras: Sequence[_core.Camera], *, flat: bool) -> list[Hole]:
    """The largest first."""
    surface = _core.Surface(_core.Projection.planar if flat else _core.Projection.spherical)
    bounds = surface.bounds(cameras)
    if not np.isfinite(bounds).all():
        return []
    grid, step, corner, shape = _grid(surface, bounds, flat)
    covered = _covered(grid, cameras, (bounds.reshape(-1, 2, 2) - corner) / step, shape)

    # The area of one cell in each row. The first and last rows stand for all that lies beyond.
    edges = corner[1] + step * np.arange(1, len(covered))
    if flat:
        areas = np.diff(np.concatenate([[-inf], edges, [inf]]))
    else:
        heights = np.sin(edges.clip(-pi / 2, pi / 2))
        areas = np.diff(np.concatenate([[-1], heights, [1]])) / (2 * shape[1])
    shot = float(covered[1:-1].sum(1) @ areas[1:-1])

    holes = []
    for runs in _blank_areas(covered):
        area = sum(float(areas[row]) * (end - first) for row, first, end in runs)
        polar = runs[0][0] == 0 or runs[-1][0] == len(covered) - 1
        real = [run for run in runs if flat or abs(corner[1] + step * (run[0] + 0.5)) < pi / 2]
        if shot and area < (inf if flat else _OUTSIDE[not polar]) and _is_solid(real):
            row, first, end = runs[len(runs) // 2]
            ray = grid.to_world([[(first + end - 1) / 2, row]])
            nadir = not flat and runs[-1][0] == len(covered) - 1
            holes.append(Hole(area / shot, _nearest(cameras, ray), nadir))
    return sorted(holes, reverse=True)


def _grid(
    surface: _core.Surface, bounds: Floats, flat: bool
) -> tuple[_core.Canvas, float, Floats, tuple[int, int]]:
    """Its right edge joins its left, and it has a row to spare above and below the photos."""
    low, high = bounds[:, :2].min(0), bounds[:, 2:].max(0)
    width, height = high[0] - low[0] if flat else 2 * pi, high[1] - low[1]
    photo = sqrt(median((bounds[:, 2:] - bounds[:, :2]).prod(1).tolist()))
    finest = sqrt(width * height / (_MOST_CELLS_A_PHOTO * len(bounds)))
    columns = ceil(width / max(photo / _CELLS_ACROSS_A_PHOTO, finest))
    step = width / columns
    corner, shape = low - step, (ceil(height / step) + 2, columns + 2 * flat)
    return _core.Canvas(surface, 1 / step, corner / step, *shape[::-1]), step, corner, shape


def _covered(
    grid: _core.Canvas, cameras: Sequence[_core.Camera], boxes: Floats, shape: tuple[int, int]
) -> Flags:
    covered = np.zeros(shape, bool)
    for camera, ((left, top), (right, bottom)) in zip(
        cameras, boxes.round().astype(int).tolist(), strict=True
    ):
        columns = np.arange(left, right) % shape[1]
        y, x = np.nonzero(~covered[top:bottom, columns])
        y, x = y + top, columns[x]
        covered[y, x] = camera.sees(grid.to_world(np.column_stack([x, y])))
    return covered


def _blank_areas(covered: Flags) -> list[list[Run]]:
    """The runs of blank cells that touch, if only at a corner, from top to bottom."""
    rows, columns = np.nonzero(np.diff(covered, axis=1, prepend=True, append=True))
    runs: list[Run] = list(
        zip(rows[::2].tolist(), columns[::2].tolist(), columns[1::2].tolist(), strict=True)
    )
    parts, above, row_start = Components(len(runs)), 0, 0
    for k, (row, first, end) in enumerate(runs):
        while (runs[above][0], runs[above][2]) < (row - 1, first):
            above += 1
        other = above
        while runs[other][:2] <= (row - 1, end):
            parts.join(other, k)
            other += 1
        row_start = row_start if runs[row_start][0] == row else k
        if end == covered.shape[1] and runs[row_start][1] == 0:
            parts.join(row_start, k)
    areas = defaultdict(list)
    for label, run in zip(parts.labels(), runs, strict=True):
        areas[label].append(run)
    return list(areas.values())


def _is_solid(runs: Sequence[Run]) -> bool:
    """The tip of a notch in the outline falls apart into cells, but never into a 2 × 2 block."""
    pairs = {(row, column) for row, first, end in runs for column in range(first, end - 1)}
    return any((row + 1, column) in pairs for row, column in pairs)


def _nearest(cameras: Sequence[_core.Camera], ray: Floats) -> int:
    def off_centre(i: int) -> float:
        lens = cameras[i].lens
        x, y = (cameras[i].to_pixel(ray)[0] - lens.view_middle) / (lens.width, lens.height)
        return inf if np.isnan(x) else float(max(abs(x), abs(y)))

    return min(range(len(cameras)), key=off_centre)
