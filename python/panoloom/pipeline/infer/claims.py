"""Which other photos of its shoot a patch takes in, and where they then lie."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import atan

import numpy as np

from panoloom import _core
from panoloom.pipeline.align.poses import (
    Poses,
    agree,
    misses,
    nearest_rotation,
    robust_mean,
    worlds,
)
from panoloom.pipeline.infer.likeness import Cameras, Likeness
from panoloom.scene.arrays import Floats

# A compass errs by heading, and a head's errors add up, so photos of like heading tell most.
_LIKE_HEADING = np.radians(10)
_LEAST_SIGMA = np.radians(0.05)  # Stated poses may fit the few that are solved by chance.


@dataclass(frozen=True, eq=False)
class Patch:
    """Photos that links hold together, with their rough cameras."""

    cameras: Cameras
    pairs: Sequence[tuple[int, int]]
    turning: bool
    """If not, the subject seems flat, and the poses are no rotations."""

    @cached_property
    def radius(self) -> float:
        """Half a photo's diagonal, in radians."""
        lens = next(iter(self.cameras.values())).lens
        return lens.radius / lens.focal if lens.fisheye else atan(lens.radius / lens.focal)

    @cached_property
    def poses(self) -> Poses:
        return {i: camera.camera_from_world.T for i, camera in self.cameras.items()}

    def is_plain(self, likeness: Likeness) -> bool:
        return all(map(likeness.is_plain, self.cameras))


@dataclass(frozen=True)
class Claim:
    patch: Patch
    stated: Poses
    """What the tags or the pattern say, in their own world."""
    pieces: Sequence[Poses]
    """What it takes in, in the patch's world: single photos, and other patches."""

    @cached_property
    def photos(self) -> set[int]:
        return {i for piece in self.pieces for i in piece}

    def priors(self) -> list[_core.PosePrior]:
        """A step to each photo from the patch's nearest. Lone photos then pull on nothing."""
        tied, poses = list(self.patch.poses), np.array(list(self.patch.poses.values()))
        sigma = max(float(np.median(misses(self.stated, self.patch.poses))), _LEAST_SIGMA)
        found = []
        for piece in self.pieces:
            for photo, pose in piece.items():
                k = int((poses[:, :, 2] @ pose[:, 2]).argmax())
                found.append(_core.PosePrior.turning(photo, pose.T @ poses[k], sigma, tied[k]))
        return found


def claim(
    patch: Patch, stated: Poses, free: Iterable[int], others: Sequence[Patch], likeness: Likeness
) -> Claim:
    """Grows outwards, so that each piece is checked against photos that are placed already."""
    poses = _in_world_of(patch, stated, [i for i in free if i in stated])
    lens = next(one.lens for i, one in patch.cameras.items() if i in stated)
    placed = {i: likeness.camera(i, one.lens, patch.poses[i]) for i, one in patch.cameras.items()}
    cameras = {i: likeness.camera(i, lens, pose) for i, pose in poses.items()}
    neighbours = _neighbours(poses, {**patch.poses, **poses}, patch.radius)
    waiting, taken = _pieces(poses, others, likeness), []
    fresh = set(placed)
    while fresh:
        fitting = [
            piece
            for piece in waiting
            if any(not fresh.isdisjoint(neighbours[i]) for i in piece)
            and likeness.fits({i: cameras[i] for i in piece}, placed, neighbours)
        ]
        fresh = {i for piece in fitting for i in piece}
        placed |= {i: cameras[i] for i in fresh}
        waiting = [piece for piece in waiting if piece[0] not in fresh]
        taken += [{i: poses[i] for i in piece} for piece in fitting]
    return Claim(patch, stated, taken)


def _in_world_of(patch: Patch, stated: Poses, photos: Sequence[int]) -> dict[int, Floats]:
    if not photos:
        return {}
    each = worlds(stated, patch.poses)
    trust = robust_mean(each)[1]
    rights = np.array([stated[i][:, 0] for i in patch.poses if i in stated])
    poses = {}
    for i in photos:
        weights = trust / (((rights - stated[i][:, 0]) ** 2).sum(1) + _LIKE_HEADING**2)
        poses[i] = nearest_rotation(np.tensordot(weights, each, 1)) @ stated[i]
    return poses


def _pieces(poses: Poses, others: Sequence[Patch], likeness: Likeness) -> list[list[int]]:
    """Links between plain photos may come from dust or drifting clouds, and then give way."""
    pieces, bound = [], set[int]()
    for other in others:
        if other.turning and other.poses.keys() <= poses.keys() and agree(poses, other.poses):
            pieces.append(list(other.poses))
        elif other.is_plain(likeness):
            continue
        bound |= other.poses.keys()
    return pieces + [[i] for i in poses if i not in bound]


def _neighbours(photos: Poses, poses: Poses, radius: float) -> Mapping[int, list[int]]:
    """Those that are near enough to overlap."""
    reach = np.cos(min(2 * radius, np.pi))
    numbers, views = np.array(list(poses)), np.array([pose[:, 2] for pose in poses.values()])
    return {i: numbers[views @ pose[:, 2] >= reach].tolist() for i, pose in photos.items()}
