"""What the tests of Brown and Lowe's gain equation share."""

import numpy as np

from panoloom import _core

SIGMA_N, SIGMA_G = 10, 0.1


def solved_gains(photos, views):
    proxies = [_core.make_proxy(_core.shrink(photo, 1)) for photo in photos]
    cameras = [_core.Camera(_core.Lens(*v.size, v.focal), v.rotation) for v in views]
    exposures = _core.solve_gains(proxies, cameras, _core.Context(2))
    return np.exp([exposure.log_gain for exposure in exposures])


def shared_part(photo, view, other):
    """The number and the mean of the pixels that the other view sees too."""
    pixels = np.moveaxis(np.indices(view.size), 0, -1).swapaxes(0, 1)
    values = photo[other.contains(other.pixels(view.rays(pixels)))]
    return len(values), values.mean() if len(values) else 0
