"""Reading each photo once, and what alignment keeps of it."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from panoloom import _core
from panoloom.arrays import Pixels
from panoloom.errors import PhotoError
from panoloom.memory import needs
from panoloom.photos.mask import Mask, MaskLike, given_mask, to_core, union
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
    looked_harder: bool = False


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


def look_harder(shot: Shot) -> _core.Features:
    """More features: fainter ones, and at twice the resolution."""
    factor = _core.working_factor(shot.width, shot.height)
    options = _core.SiftOptions()
    options.max_features *= 4
    options.min_contrast /= 3
    if factor == 1:
        options.double_below_pixels = float("inf")
    finer = _core.shrink(shot.photo.shallow_pixels(again=False), (factor + 1) // 2)
    return _core.detect_features(finer, shot.width, shot.height, options, to_core(shot.excluded))


def _check(photo: Photo) -> Stray | None:
    try:
        width, height = photo.header.width, photo.header.height
    except PhotoError as error:
        return Stray(photo.index, error.cause, unreadable=True)
    if min(width, height) < _core.SMALLEST_SIDE:
        return Stray(photo.index, f"at {width} × {height} pixels it is too small to match")
    return None


def _mask(photo: Photo, masks: Mapping[int, MaskLike]) -> Mask | None:
    def original() -> Pixels | None:
        try:
            return photo.shallow_pixels(again=False)
        except PhotoError:  # Reading it will leave it out, and say why.
            return None

    if (source := masks.get(photo.index)) is None:
        return None
    return given_mask(source, photo.header.width, photo.header.height, photo.name, original)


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
    return zlib.crc32(np.ascontiguousarray(shot.proxy.pixels[::3]).data), exif.lens, exif.focal or 0
