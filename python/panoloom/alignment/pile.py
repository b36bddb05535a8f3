"""From a pile of photos to aligned groups, and a reason for each photo left out."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from panoloom import _core, options
from panoloom.alignment.describe import Group
from panoloom.alignment.given import Matches, given_links, given_priors
from panoloom.alignment.graph import Component, split
from panoloom.alignment.groups import align_group, align_options
from panoloom.alignment.linking import find_links, why_unlinked
from panoloom.alignment.shots import Shot, Stray, read_shots
from panoloom.errors import PhotoError
from panoloom.photos.mask import MaskLike
from panoloom.photos.photo import Photo
from panoloom.workers import Workers


def align_pile(
    photos: Sequence[Photo],
    exclude: Mapping[int, MaskLike],
    keep: Mapping[int, MaskLike],
    motion: options.Motion,
    lens: options.Lens,
    workers: Workers,
    matches: Matches | None = None,
    priors: Sequence[_core.PosePrior] = (),
) -> Iterator[Group | Stray]:
    """Matches and priors name photos by their places in the list."""
    shots, strays = read_shots(photos, exclude, keep, workers)
    yield from strays
    priors = given_priors(shots, priors, len(photos))
    if matches is None:
        links, misses = find_links(shots, priors, workers)
    else:
        links, misses = given_links(shots, matches, len(photos)), [None] * len(shots)
    groups = []
    for part in split(len(shots), links, priors):
        first, *others = part.photos
        if others:
            groups.append(([shots[i] for i in part.photos], part))
        else:
            yield Stray(shots[first].photo.index, why_unlinked(shots, first, misses[first]))
    del links  # The parts have copies.
    settings = align_options(motion, lens)
    if workers.executor:
        job = partial(_align_elsewhere, settings=settings)
        for found in workers.spread("Adjusting", job, groups):
            yield from found
    else:
        for group in groups:
            yield from _align_alone(*group, settings, workers)


def _align_elsewhere(
    group: tuple[list[Shot], Component], settings: _core.AlignOptions
) -> list[Group | Stray]:
    shots, part = group
    return _align_alone(shots, part, settings, Workers(shots[0].photo.store))


def _align_alone(
    shots: list[Shot], part: Component, settings: _core.AlignOptions, workers: Workers
) -> list[Group | Stray]:
    """One group's failure does not lose the others."""
    try:
        return list(align_group(shots, part.links, part.priors, settings, workers))
    except PhotoError as error:
        return [Stray(shot.photo.index, f"its panorama failed: {error}") for shot in shots]
