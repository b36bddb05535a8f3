"""From a pile of photos to aligned groups, and a reason for each photo left out."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from panoloom import _core, options
from panoloom.alignment.describe import Group
from panoloom.alignment.given import Matches, given_links
from panoloom.alignment.graph import split
from panoloom.alignment.groups import align_group
from panoloom.alignment.linking import Linker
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
) -> Iterator[Group | Stray]:
    shots, strays = read_shots(photos, exclude, keep, workers)
    yield from strays
    linker = Linker(shots, workers)
    if matches is None:
        linker.run()
    links = linker.links if matches is None else given_links(shots, matches, len(photos))
    parts = split(len(shots), links)
    alone = [members[0] for members, links in parts if not links]
    for photo, reason in zip(alone, linker.reasons(alone), strict=True):
        yield Stray(shots[photo].photo.index, reason)
    groups = [([shots[i] for i in members], links) for members, links in parts if links]
    if workers.executor:
        job = partial(_align_elsewhere, motion=motion, lens=lens)
        for found in workers.spread("Adjusting", job, groups):
            yield from found
    else:
        for group in groups:
            yield from _align_alone(group, motion, lens, workers)


def _align_elsewhere(
    group: tuple[list[Shot], list[_core.Link]], motion: options.Motion, lens: options.Lens
) -> list[Group | Stray]:
    return _align_alone(group, motion, lens, Workers(group[0][0].photo.store))


def _align_alone(
    group: tuple[list[Shot], list[_core.Link]],
    motion: options.Motion,
    lens: options.Lens,
    workers: Workers,
) -> list[Group | Stray]:
    """One group's failure does not lose the others."""
    try:
        return list(align_group(*group, motion, lens, workers))
    except PhotoError as error:
        return [Stray(shot.photo.index, f"its panorama failed: {error}") for shot in group[0]]
