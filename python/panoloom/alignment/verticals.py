"""The vertical from the vanishing point of a scene's upright lines."""

from collections.abc import Sequence

import numpy as np

from panoloom import _core
from panoloom.arrays import Floats

_TOLERANCE = np.radians(1.0)
_FEWEST_LINES = 7
_MOST_LINES = 600


def down_from_lines(
    photos: Sequence[_core.Features], cameras: Sequence[_core.Camera], down: Floats, belief: Floats
) -> Floats:
    """Improve on the cameras' `down` and `belief`, if enough lines agree on one direction."""
    normals, middles, weights = _lines(photos, cameras)
    if len(weights) < _FEWEST_LINES:
        return down

    def misses(downs: Floats) -> Floats:
        """The angle between each line and the way from its middle to each vanishing point."""
        sines = np.sqrt(np.maximum(1 - (downs @ middles.T) ** 2, 0.02))
        return np.asarray(downs @ normals.T / sines / _TOLERANCE)

    _, free, firm = np.linalg.eigh(belief)[1].T
    along, across = (
        grid.reshape(-1, 1)
        for grid in np.meshgrid(np.radians(np.arange(-60, 61, 1.5)), np.radians(np.arange(-7, 8)))
    )
    tried = np.cos(along) * down + np.sin(along) * free + np.sin(across) * firm
    support = np.maximum(1 - (misses(tried) / 1.5) ** 2, 0) @ weights
    # People tip all their photos alike, so the cameras may be much further off than they seem.
    doubt = 2 * np.log1p(np.sum(tried @ belief * tried, 1) / 4)
    found: Floats = tried[(support - doubt).argmax()]

    # Lines straight ahead suit any pitch. Only those that speak for this one are evidence.
    agree = np.abs(misses(found)) < 1.5
    choosy = np.abs(normals @ free) * np.radians(12) > 1.5 * _TOLERANCE
    upright = np.abs(misses(found)) < 12
    share = weights[agree].sum() / max(weights[upright].sum(), 1e-9)
    if (agree & choosy).sum() < _FEWEST_LINES or share < 0.4:
        return down
    for _ in range(4):
        trust = weights / (1 + misses(found) ** 2) ** 2 / _TOLERANCE**2
        best = np.linalg.eigh(belief + (normals.T * trust) @ normals)[1][:, 0]
        found = best if best @ found > 0 else -best
    return found


def _lines(
    photos: Sequence[_core.Features], cameras: Sequence[_core.Camera]
) -> tuple[Floats, Floats, Floats]:
    """For the longest segments: the normal of its plane, the ray to its middle, and a weight."""
    rays, lengths = [], []
    for features, camera in zip(photos, cameras, strict=True):
        segments = _core.find_segments(features)
        rays.append(camera.to_world(segments.reshape(-1, 2)).reshape(-1, 2, 3))
        lengths.append(np.hypot(*(segments[:, 2:] - segments[:, :2]).T) / camera.lens.radius)
    length = np.concatenate(lengths)
    longest = np.argsort(-length, kind="stable")[:_MOST_LINES]
    starts, ends = _unit(np.concatenate(rays)[longest]).swapaxes(0, 1)
    return _unit(np.cross(starts, ends)), _unit(starts + ends), np.minimum(length[longest] / 0.2, 2)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
