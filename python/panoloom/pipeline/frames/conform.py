"""Bringing the photos of one panorama to one look."""

from collections.abc import Sequence
from functools import partial
from math import log2
from statistics import median

from panoloom.photos.look import Look
from panoloom.photos.photo import Photo, Thumbnail

from panoloom import _core
from panoloom.runtime.workers import Workers


def conform(
    photos: Sequence[Photo], workers: Workers
) -> tuple[Look, list[Photo], list[_core.Reduced]]:
    """Their look, the photos that decode to it, and the proxies of those."""
    thumbnails = thumbnails_of(photos, workers)
    look = Look.of([photo.header for photo in photos], [t.white for t in thumbnails])
    shifts = _shifts(photos, thumbnails, look)
    photos = [photo.conformed(look, shift) for photo, shift in zip(photos, shifts, strict=True)]
    return look, photos, [thumbnail.proxy for thumbnail in thumbnails_of(photos, workers)]


def _shifts(photos: Sequence[Photo], thumbnails: Sequence[Thumbnail], look: Look) -> list[int]:
    """A photo that leaves its top bits unused has fewer bits than the rest, or just no highlights.

    Its values are moved up if that brings its brightness nearer to theirs.
    """
    unused = [
        look.white.bit_length() - thumbnail.white.bit_length() if photo.header.deep else 0
        for photo, thumbnail in zip(photos, thumbnails, strict=True)
    ]
    if not any(unused):
        return unused
    # A proxy fills the range of its own photo.
    both = [(log2(t.proxy.pixels.mean() + 1), k) for t, k in zip(thumbnails, unused, strict=True)]
    usual = median(level for level, bits in both if not bits)
    return [bits if level - usual < bits / 2 else 0 for level, bits in both]


def thumbnails_of(photos: Sequence[Photo], workers: Workers) -> list[Thumbnail]:
    """Reads only the photos that have none yet."""
    if unread := [photo for photo in photos if not photo.thumbnail]:
        job = partial(_thumbnail, again=workers.executor is None)
        for photo, thumbnail in zip(unread, workers.spread("Reading", job, unread), strict=True):
            photo.thumbnail = thumbnail
    return [photo.thumbnail for photo in photos if photo.thumbnail]


def _thumbnail(photo: Photo, again: bool) -> Thumbnail:
    return photo.study(again=again and not photo.header.deep)[0]
