"""Whether a panorama goes all the way round, and whether links hold it there."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import degrees, pi, remainder

import numpy as np

from panoloom import _core
from panoloom.scene.angles import widest_gap
from panoloom.scene.arrays import Floats
from panoloom.scene.reconstruction import Link

_NEARLY_DEG = 40
_WIDEST_STEP_DEG = 150


@dataclass(frozen=True)
class Ring:
    closed: bool
    missing_deg: float = 0.0
    """Zero if the ends overlap."""
    ends: tuple[int, int] = (0, 0)
    """The places of the two photos that should have met."""


def find_ring(cameras: Sequence[_core.Camera], links: Sequence[Link]) -> Ring | None:
    """Round the horizon, or else through the zenith. None if it is not nearly a ring."""
    axes = np.array([camera.camera_from_world[2] for camera in cameras])
    ring = _ring_in(np.eye(3), cameras, axes, links)
    normal, second, first = np.linalg.eigh(axes.T @ axes)[1].T
    if ring is None and np.abs(axes @ normal).max() < 0.3:
        frame = np.transpose([first, np.cross(second, first), second])
        return _ring_in(frame, cameras, axes, links)
    return ring


def _ring_in(
    frame: Floats, cameras: Sequence[_core.Camera], axes: Floats, links: Sequence[Link]
) -> Ring | None:
    surface = _core.Surface(_core.Projection.spherical, frame)
    yaws, dips = surface.places(axes).T
    lefts, _, rights, _ = surface.bounds(cameras).T
    # A photo of a pole lies at every yaw, and a way over it is no way round.
    sided = rights - lefts < 2 * pi - 1e-9
    members = np.flatnonzero(sided | (np.abs(dips) < pi / 6)).tolist()
    if _winds({i: float(yaws[i]) for i in members}, links):
        return Ring(closed=True)
    # Near a pole photos span most yaws, though they may all look in two opposite directions.
    if sided.sum() < 3 or degrees(widest_gap(yaws[sided], yaws[sided])[0]) > _WIDEST_STEP_DEG:
        return None
    missing, opposite = widest_gap(lefts[sided], rights[sided])
    if degrees(missing) > _NEARLY_DEG:
        return None
    members = np.flatnonzero(sided).tolist()
    if missing > 0:
        along = {i: remainder(yaws[i] - opposite, 2 * pi) for i in members}
    else:
        along = _unrolled({i: float(yaws[i]) for i in members}, links)
    ends = min(members, key=along.__getitem__), max(members, key=along.__getitem__)
    return Ring(False, max(degrees(missing), 0), ends)


def _winds(yaws: dict[int, float], links: Sequence[Link]) -> bool:
    """Whether some link joins photos that the other links put a whole turn apart."""
    along = _unrolled(yaws, links)
    return any(abs(along[k.a] - along[k.b]) > pi + 1e-6 for k in links if {k.a, k.b} <= yaws.keys())


def _unrolled(yaws: dict[int, float], links: Sequence[Link]) -> dict[int, float]:
    """The yaws as a walk along the links counts them, on past a whole turn."""
    neighbours: dict[int, list[int]] = {photo: [] for photo in yaws}
    for link in links:
        if link.a in yaws and link.b in yaws:
            neighbours[link.a].append(link.b)
            neighbours[link.b].append(link.a)
    along: dict[int, float] = {}
    for first in yaws:
        pending = [(first, yaws[first])]
        while pending:
            photo, near = pending.pop()
            if photo not in along:
                along[photo] = near + remainder(yaws[photo] - near, 2 * pi)
                pending += [(other, along[photo]) for other in neighbours[photo]]
    return along
