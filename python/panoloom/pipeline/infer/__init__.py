"""Priors for photos with nothing to match, from a gimbal's tags or a motorised head's pattern."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from panoloom import _core
from panoloom.pipeline.align.gimbal import gimbal_poses
from panoloom.pipeline.align.groups import Group, align_options, solve_group
from panoloom.pipeline.align.links import Linked
from panoloom.pipeline.align.poses import Poses
from panoloom.pipeline.align.surveys import Survey
from panoloom.pipeline.frames.cache import PhotoCache
from panoloom.pipeline.graph import Component, split
from panoloom.pipeline.infer.claims import Claim, Patch, claim
from panoloom.pipeline.infer.likeness import Likeness
from panoloom.pipeline.infer.pattern import FEWEST_TIED, pattern_poses
from panoloom.pipeline.infer.shoots import Shoot, find_shoots, numberings
from panoloom.runtime.workers import Workers
from panoloom.scene.errors import PhotoError
from panoloom.scene.options import LensKind, Motion


def with_inferred(
    linked: Linked, motion: Motion, lens: LensKind, cache: PhotoCache, workers: Workers
) -> Linked:
    surveys, likeness = linked.surveys, Likeness(linked.surveys)
    parts = split(len(surveys), linked.links, linked.priors)
    part_of = {i: k for k, part in enumerate(parts) for i in part.photos}
    options = align_options(motion, lens, rough=True)

    @functools.cache  # Links may join several shoots.
    def patches_of(k: int) -> list[Patch]:
        return list(_patches(parts[k], surveys, options, cache, workers))

    claims: list[Claim] = []
    for shoot in find_shoots(surveys):
        own = sorted({part_of[i] for i in shoot.photos})
        if _is_promising(shoot, [parts[k] for k in own], surveys, likeness):
            patches = [one for k in own for one in patches_of(k)]
            claims += _share_out(shoot, patches, surveys, likeness)
    # Whatever linked these has proved false.
    lone = {i for one in claims for piece in one.pieces if len(piece) == 1 for i in piece}
    return replace(
        linked,
        links=[link for link in linked.links if link.a not in lone and link.b not in lone],
        priors=[*linked.priors, *(prior for one in claims for prior in one.priors())],
    )


def _is_promising(
    shoot: Shoot, parts: Sequence[Component], surveys: Sequence[Survey], likeness: Likeness
) -> bool:
    """It spares ordinary piles the solving of their cameras."""
    if len(parts) < 2 or any(part.priors for part in parts):  # Those follow a stage.
        return False
    if any(surveys[i].header.gimbal for i in shoot.photos):
        return True
    large = [part for part in parts if len(part.photos) >= FEWEST_TIED]
    others = {i for part in parts if any(one is not part for one in large) for i in part.photos}
    return any(likeness.is_plain(i) for i in shoot.photos if i in others)


def _patches(
    part: Component,
    surveys: Sequence[Survey],
    options: _core.AlignOptions,
    cache: PhotoCache,
    workers: Workers,
) -> Iterator[Patch]:
    if not part.links:
        return
    group = Group([surveys[i] for i in part.photos], part.links, ())
    try:
        solved = solve_group(group, options, cache, workers)
    except PhotoError:  # Aligning will meet it again, and say so.
        return
    for found in solved.reconstructions:
        photos = [part.photos[member.photo] for member in found.members]
        cameras = {i: one.camera for i, one in zip(photos, found.members, strict=True)}
        pairs = [(photos[link.sample.a], photos[link.sample.b]) for link in found.links]
        yield Patch(cameras, pairs, turning=found.motion == _core.Motion.ROTATION)


def _share_out(
    shoot: Shoot, patches: Sequence[Patch], surveys: Sequence[Survey], likeness: Likeness
) -> list[Claim]:
    """A shoot may hold several panoramas. A photo that suits two goes to the nearer in time."""
    claims: list[Claim] = []
    free = set(shoot.photos)
    # The ground comes first, though clouds may link more photos.
    for patch in sorted(patches, key=lambda one: (one.is_plain(likeness), -len(one.cameras))):
        if patch.turning and all(one.photos.isdisjoint(patch.cameras) for one in claims):
            free -= patch.cameras.keys()
            if best := _best_claim(shoot, patch, sorted(free), patches, surveys, likeness):
                claims.append(best)

    def owner(photo: int) -> Claim:
        rivals = [one for one in claims if photo in one.photos]
        if len(rivals) == 1:
            return rivals[0]
        return min(rivals, key=lambda one: shoot.separation(photo, one.patch.cameras))

    shares = [[i for i in sorted(one.photos) if owner(i) is one] for one in claims]
    return [
        one
        if len(share) == len(one.photos)
        else claim(one.patch, one.stated, share, patches, likeness)
        for one, share in zip(claims, shares, strict=True)
    ]


def _best_claim(
    shoot: Shoot,
    patch: Patch,
    free: Sequence[int],
    patches: Sequence[Patch],
    surveys: Sequence[Survey],
    likeness: Likeness,
) -> Claim | None:
    best, most = None, 0
    for stated in _readings(shoot, patch, surveys, likeness):
        if sum(i in stated for i in free) > most:
            found = claim(patch, stated, free, patches, likeness)
            if len(found.photos) > most:
                best, most = found, len(found.photos)
        if most == len(free):
            break
    return best


def _readings(
    shoot: Shoot, patch: Patch, surveys: Sequence[Survey], likeness: Likeness
) -> Iterator[Poses]:
    tags = {i: gimbal for i in shoot.photos if (gimbal := surveys[i].header.gimbal)}
    if stated := gimbal_poses(tags, patch.poses):
        yield stated
        return
    black = {i for i in shoot.photos if i not in patch.poses and likeness.is_black(i)}
    # Without tags, the blank shots of a bracket stay apart, and would count as so many views.
    merged = any(surveys[i].frame.source.bracket for i in patch.poses)
    if merged and any(surveys[i].header.exif.exposure is None for i in patch.poses):
        rest = set(shoot.photos) - patch.poses.keys() - black
        if not all(surveys[i].frame.source.bracket for i in rest):
            return
    for numbers in numberings(shoot, surveys, black):
        yield from pattern_poses(numbers, patch.poses, patch.pairs, patch.radius)
