"""The file of a 360° camera, whose two circles are a group by themselves."""

from collections.abc import Sequence

import numpy as np

from panoloom import _core
from panoloom.pipeline.align.groups import Group
from panoloom.pipeline.align.links import find_links
from panoloom.pipeline.align.surveys import Survey
from panoloom.pipeline.frames.cache import PhotoCache
from panoloom.runtime.workers import Workers
from panoloom.scene.composition import Unmatched
from panoloom.scene.errors import PhotoError

# How such a camera is built, and to what angle.
_BACK_FROM_FRONT = np.diag([-1.0, 1.0, -1.0])
_SIGMA = np.radians(1)
_RIM = 0.3  # In radii: the deepest that lenses back to back see the same.


def dual_group(
    circles: Sequence[Survey], cache: PhotoCache, workers: Workers | None = None
) -> Group | Unmatched:
    """Where the rims are blank, the circles are taken to stand back to back."""
    source = circles[0].frame.source
    try:
        linked = find_links(circles, [], cache, workers or Workers(cache.store))
    except PhotoError as error:
        return Unmatched.of(source, error.cause, unreadable=True)
    if not linked.links:
        return Group(circles, [], [_core.PosePrior.turning(1, _BACK_FROM_FRONT, _SIGMA, 0)])
    link = linked.links[0]
    valid = circles[link.a].valid.to_core()
    if np.linalg.norm(link.ties[:, :2] - valid.centre, axis=1).min() < (1 - _RIM) * valid.radius:
        return Unmatched.of(source, "its two circles look the same way, as a stereo pair's do")
    return Group(linked.surveys, linked.links, [])
