"""Fitting the core's quadratic B-splines (base/spline.h) to a field over a photo."""

import numpy as np

from panoloom.projects.hugin.photos import HuginPhoto
from panoloom.scene.arrays import Floats

_SAMPLES_PER_CELL = 3


def sample_places(photo: HuginPhoto, cells: int) -> Floats:
    """Where a field must be known, for a spline with that many cells along the longer side."""
    cell = max(photo.width, photo.height) / cells
    counts = (max(round(side / cell), 1) for side in (photo.width, photo.height))
    return photo.grid(*(_SAMPLES_PER_CELL * count + 1 for count in counts))


def fit_spline(values: Floats) -> Floats:
    """The nodes for values at `sample_places`. On a grid, each axis can be fitted alone."""
    down, across = (np.linalg.pinv(_basis(samples)) for samples in values.shape[:2])
    return np.ascontiguousarray((down @ values.transpose(2, 0, 1) @ across.T).transpose(1, 2, 0))


def _basis(samples: int) -> Floats:
    cells = samples // _SAMPLES_PER_CELL
    distance = abs(np.linspace(0, cells, samples)[:, None] - (np.arange(cells + 2) - 0.5))
    return np.where(distance < 0.5, 0.75 - distance**2, 0.5 * (1.5 - distance).clip(0) ** 2)
