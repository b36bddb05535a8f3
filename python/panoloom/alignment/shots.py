"""Reading each photo once, and what alignment keeps of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from panoloom import _core
from panoloom.errors import PhotoError
from panoloom.memory import needs
from panoloom.photos.mask import Mask, MaskLike, make_mask, to_core, union
from panoloom.photos.photo import Photo, Thumbnail
from panoloom.workers import Workers


@dataclass(eq=False)
class Shot:
    photo: Photo
    width: int
    height: int
    features: _core.Features
    proxy: _core.Reduced
    excluded: Mask | None
    kept: Mask | None


@dataclass(frozen=True)
class Stray:
    index: int
    reason: str
    unreadable: bool = False


def read_shots(
    photos: Sequence[Photo],
    exclude: Mapping[int, MaskLike],
    keep: Mapping[int, MaskLike],
    workers: Workers,
) -> tuple[list[Shot], list[Stray]]:
    """The shots come sorted by their content, so that no result depends on the input's order."""
    strays = list(filter(None, workers.map("Checking", _check, photos)))
    refused = {stray.index for stray in strays}
    photos = [photo for photo in photos if photo.index not in refused]
    # Last time's result overlaps all of its photos, and would be drawn in their place.
    if len(taken := [photo for photo in photos if not photo.header.stitched]) > 1:
        reason = "it is a panorama that panoloom made"
        strays += [Stray(photo.index, reason) for photo in photos if photo.header.stitched]
        photos = taken
    if not photos:
        return [], strays
    headers = [photo.header for photo in photos]
    workers.store.check(needs.to_align(headers), needs.to_plan(headers), needs.to_draw_any(headers))
    workers.make_room(needs.to_align(headers))
    jobs = [(photo, _mask(photo, exclude)) for photo in photos]
    kept = [_mask(photo, keep) for photo in photos]
    read = partial(_read, again=not workers.executor and needs.fit_the_disk_cache(headers))
    shots = []
    for k, result in enumerate(workers.spread("Reading", read, jobs)):
        if isinstance(result, Stray):
            strays.append(result)
            continue
        photo, excluded = jobs[k]
        features, photo.thumbnail = result
        excluded = union(excluded, photo.thumbnail.transparent)
        size = photo.header.width, photo.header.height
        shots.append(Shot(photo, *size, features, photo.thumbnail.proxy, excluded, kept[k]))
    return sorted(shots, key=_content), strays


def fine_features(shot: Shot) -> _core.Features:
    pixels = shot.photo.shallow_pixels(again=False)
    return _core.detect_fine_features(pixels, to_core(shot.excluded))


def photo_infos(shots: Sequence[Shot]) -> list[_core.PhotoInfo]:
    """Photos of one size whose EXIF names the same lens, or none, share a lens."""
    groups: dict[tuple[str, int, int], int] = {}
    return [
        _core.PhotoInfo(
            _core.Lens(shot.width, shot.height, 1),
            groups.setdefault((shot.photo.header.exif.lens, shot.width, shot.height), i),
            shot.photo.header.exif.focal or None,
            _core.exposure_quality(shot.proxy),
            to_core(shot.excluded),
            to_core(shot.kept),
        )
        for i, shot in enumerate(shots)
    ]


def _check(photo: Photo) -> Stray | None:
    try:
        width, height = photo.header.width, photo.header.height
    except PhotoError as error:
        return Stray(photo.index, error.cause, unreadable=True)
    if min(width, height) < _core.SMALLEST_SIDE:
        return Stray(photo.index, f"at {width} × {height} pixels it is too small to match")
    return None


def _mask(photo: Photo, masks: Mapping[int, MaskLike]) -> Mask | None:
    return make_mask(masks.get(photo.index), photo.header.width, photo.header.height, photo.name)


def _read(job: tuple[Photo, Mask | None], again: bool) -> tuple[_core.Features, Thumbnail] | Stray:
    photo, excluded = job
    try:
        thumbnail, working = photo.study(again=again)
    except PhotoError as error:
        return Stray(photo.index, error.cause, unreadable=True)
    size = photo.header.width, photo.header.height
    mask = to_core(union(excluded, thumbnail.transparent))
    return _core.detect_features(working, *size, _core.SiftOptions(), mask), thumbnail


def _content(shot: Shot) -> tuple[int, str, float]:
    exif = shot.photo.header.exif
    return _core.fingerprint(shot.proxy), exif.lens, exif.focal or 0
