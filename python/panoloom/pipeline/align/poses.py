"""Comparing the poses that ties give with those that something else states.

A pose here is a rotation from a camera to a world. Stated and solved poses have different worlds.
"""

from collections.abc import Mapping

import numpy as np

from panoloom.scene.arrays import Floats

Poses = Mapping[int, Floats]
"""By a photo's place among the surveys."""

# A compass errs by a few degrees from one heading to the next.
_MOST_MISS = np.radians(4)
# Of the angle that the photos span. Poses that are all the same miss by a quarter of it or more.
_MOST_SHARE = 0.1
_OUTLIER = 3  # In median misses.
_EXACT = 1e-4  # In radians: no median miss counts as smaller.


def angles(rotations: Floats) -> Floats:
    """By how much each turns."""
    return np.asarray(np.arccos(((np.einsum("...ii", rotations) - 1) / 2).clip(-1, 1)))


def nearest_rotation(matrices: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return np.asarray(left @ right)


def robust_mean(rotations: Floats) -> tuple[Floats, Floats]:
    """Also gives the weight that each was found to deserve."""
    weights = np.ones(len(rotations))
    for _ in range(4):
        mean = nearest_rotation(np.tensordot(weights, rotations, 1))
        off = angles(rotations @ mean.T)
        weights = 1 / (1 + (off / (_OUTLIER * max(np.median(off), _EXACT))) ** 2) ** 2
    return mean, weights


def worlds(stated: Poses, solved: Poses) -> Floats:
    """From the stated world to the solved one, by each photo that is in both."""
    return np.array([pose @ stated[i].T for i, pose in solved.items() if i in stated])


def misses(stated: Poses, solved: Poses) -> Floats:
    each = worlds(stated, solved)
    return angles(each @ robust_mean(each)[0].T)


def agree(stated: Poses, solved: Poses) -> bool:
    """Whether the stated poses say how these photos lie to each other."""
    both = np.array([pose for i, pose in solved.items() if i in stated])
    if len(both) < 2:
        return False
    span = angles(both @ both[0].T).max()
    return bool(np.median(misses(stated, solved)) < min(_MOST_MISS, _MOST_SHARE * span))
