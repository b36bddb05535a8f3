"""The vertical from the vanishing point of a scene's upright lines."""

from collections.abc import Sequence

import numpy as np

from panoloom import _core
from panoloom.scene.arrays import Floats

# The error of a segment's direction.
_TOLERANCE = np.radians(1.0)
# In tolerances: a line that agrees with a vertical, and one that is roughly upright.
_AGREEING = 1.5
_UPRIGHT = 12
# Fewer lines, or a smaller share of the upright ones, may agree by chance. More only take time.
_FEWEST_LINES = 7
_LEAST_SHARE = 0.4
_MOST_LINES = 600
# Photos that are searched for lines: to find the vertical, and to check that of sure cameras.
_MOST_PHOTOS = 12
_MOST_PHOTOS_TO_CHECK = 3
# The cameras leave the vertical open when they tell it less surely than this.
_UNCERTAIN = np.radians(1.3)
# The verticals that are then tried: far along the way that is open, and a little across.
_ALONG = np.radians(np.arange(-60, 61, 1.5))
_ACROSS = np.radians(np.arange(-7, 8))
# Otherwise they are the crossings of so many long lines, within the lean of a careless sweep.
# Further out lie the vanishing points of roofs and stairs.
_CROSSING_LINES = 24
_MOST_LEAN = np.radians(33)
# Sure cameras give way only to a lean that shows, with this many times the support of their own.
_LEAST_LEAN = np.radians(2)
_OUTVOTES = 2.5
# A line is evidence if it would no longer agree with a pitch this much further.
_OTHER_PITCH = np.radians(12)
# A line within 8° of the vanishing point passes near it whatever its direction.
_LEAST_SQUARED_SINE = 0.02
# Cauchy's loss for leaving the cameras' vertical: its scale in sigmas, and its weight in lines.
_DOUBT_SIGMAS = 2
_DOUBT_WEIGHT = 2
# A line of this length, in half diagonals, counts once. No single line may decide.
_UNIT_LENGTH = 0.2
_MOST_WEIGHT = 2
_REWEIGHTINGS = 4  # Later ones change nothing that shows.


def down_from_lines(
    photos: Sequence[_core.Features],
    cameras: Sequence[_core.Camera],
    down: Floats,
    information: Floats,
) -> Floats:
    """Improve on the cameras' `down` and `information`, if enough lines agree on one direction."""
    certainties, axes = np.linalg.eigh(information)
    _, free, firm = axes.T
    sure = certainties[1] > _UNCERTAIN**-2
    step = -(-len(photos) // (_MOST_PHOTOS_TO_CHECK if sure else _MOST_PHOTOS))
    normals, middles, weights = _lines(photos[::step], cameras[::step])
    if len(weights) < _FEWEST_LINES:
        return down

    def misses(downs: Floats) -> Floats:
        """The angle between each line and the way from its middle to each vanishing point."""
        sines = np.sqrt(np.maximum(1 - (downs @ middles.T) ** 2, _LEAST_SQUARED_SINE))
        return np.asarray(downs @ normals.T / sines / _TOLERANCE)

    def support(downs: Floats) -> Floats:
        return np.asarray(np.maximum(1 - (misses(downs) / _AGREEING) ** 2, 0) @ weights)

    if sure:
        tried = _crossings(normals, down)
    else:
        along, across = (grid.reshape(-1, 1) for grid in np.meshgrid(_ALONG, _ACROSS))
        tried = np.cos(along) * down + np.sin(along) * free + np.sin(across) * firm
    # People tip all their photos alike, so the cameras may be much further off than they seem.
    doubt = _DOUBT_WEIGHT * np.log1p(np.sum(tried @ information * tried, 1) / _DOUBT_SIGMAS**2)
    found: Floats = tried[(support(tried) - doubt).argmax()]
    agree = np.abs(misses(found)) < _AGREEING
    if sure:
        if found @ down > np.cos(_LEAST_LEAN) or support(found) < _OUTVOTES * support(down):
            return down
        # The cameras are wrong, so the lines must tell the vertical alone, in every direction.
        information = np.zeros((3, 3))
        free = np.linalg.eigh(normals[agree].T @ normals[agree])[1][:, 1]

    # Lines straight ahead suit any pitch. Only those that speak for this one are evidence.
    choosy = np.abs(normals @ free) * _OTHER_PITCH > _AGREEING * _TOLERANCE
    upright = np.abs(misses(found)) < _UPRIGHT
    share = weights[agree].sum() / max(weights[upright].sum(), 1e-9)
    if (agree & choosy).sum() < _FEWEST_LINES or share < _LEAST_SHARE:
        return down
    for _ in range(_REWEIGHTINGS):
        trust = weights / (1 + misses(found) ** 2) ** 2 / _TOLERANCE**2
        best = np.linalg.eigh(information + (normals.T * trust) @ normals)[1][:, 0]
        found = best if best @ found > 0 else -best
    return found


def _crossings(normals: Floats, down: Floats) -> Floats:
    """`down`, and the points near it where two of the longest lines meet."""
    near = normals[np.abs(normals @ down) < np.sin(_MOST_LEAN)][:_CROSSING_LINES]
    first, second = np.triu_indices(len(near), 1)
    points = np.cross(near[first], near[second])
    points = points[np.abs(points @ down) > np.cos(_MOST_LEAN) * np.linalg.norm(points, axis=1)]
    return np.vstack([down, _unit(points) * np.sign(points @ down)[:, None]])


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
    weights = np.minimum(length[longest] / _UNIT_LENGTH, _MOST_WEIGHT)
    return _unit(np.cross(starts, ends)), _unit(starts + ends), weights


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
