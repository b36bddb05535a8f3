"""Turning, sizing and placing the plane of a flat subject."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from panoloom import _core
from panoloom.scene.arrays import Floats
from panoloom.scene.lens import Lens, ValidRegion

_MOST_COMPARED = 64  # Enough to find the typical photo, in linear time.


def upright_homographies(cameras: Sequence[_core.Camera]) -> list[Floats]:
    """From each photo to a mosaic that has the angle and the pixel size of a typical photo."""
    maps: list[Any] = [
        np.linalg.inv(_pixel_from_ray(c.lens) @ c.camera_from_world) for c in cameras
    ]
    middles = [np.array([c.lens.width - 1, c.lens.height - 1]) / 2 for c in cameras]
    similarities = np.array([_similarity(*both) for both in zip(maps, middles, strict=True)])
    typical = int(
        np.abs(
            np.log(similarities[:, None] / similarities[:: -(-len(similarities) // _MOST_COMPARED)])
        )
        .sum(1)
        .argmin()
    )
    back = 1 / similarities[typical]
    upright = np.array([[back.real, -back.imag, 0], [back.imag, back.real, 0], [0, 0, 1]])

    # That photo's pixels fall on the mosaic's, so it is not even resampled.
    upright[:2, 2] = middles[typical] - _apply(upright @ maps[typical], middles[typical])
    back_from_upright = np.linalg.inv(upright)
    placed = [
        _core.Camera(c.lens, c.camera_from_world @ back_from_upright, c.warp) for c in cameras
    ]
    left, top = _core.Surface(_core.Projection.planar).bounds(placed).min(0)[:2]
    if np.isfinite(left):
        upright[:2, 2] -= np.ceil([left, top])
    return [upright @ matrix for matrix in maps]


def _pixel_from_ray(lens: _core.Lens) -> Floats:
    return Lens.of(lens, ValidRegion(), flat=False).pixel_from_ray


def _apply(matrix: Floats, point: Floats) -> Floats:
    mapped: Floats = matrix @ [*point, 1]
    return mapped[:2] / float(mapped[2])


def _similarity(matrix: Floats, point: Floats) -> complex:
    """The scale and angle of a homography at a point."""
    here, right, below = (
        complex(*_apply(matrix, point + d)) for d in np.array([[0, 0], [1, 0], [0, 1]])
    )
    return (right - here - 1j * (below - here)) / 2
