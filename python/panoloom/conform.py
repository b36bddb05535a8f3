"""Bringing the photos of one panorama to one look."""

from collections.abc import Sequence
from functools import partial

from panoloom import _core
from panoloom.look import Look
from panoloom.photo import Photo, Thumbnail
from panoloom.workers import Workers


def conform(
    photos: Sequence[Photo], workers: Workers
) -> tuple[Look, list[Photo], list[_core.Reduced]]:
    """Their look, the photos that decode to it, and the proxies of those."""
    whites = [thumbnail.white for thumbnail in _thumbnails(photos, workers)]
    look = Look.of([photo.header for photo in photos], whites)
    photos = [photo.conformed(look) for photo in photos]
    return look, photos, [thumbnail.proxy for thumbnail in _thumbnails(photos, workers)]


def _thumbnails(photos: Sequence[Photo], workers: Workers) -> list[Thumbnail]:
    if unread := [photo for photo in photos if not photo.thumbnail]:
        job = partial(_thumbnail, again=workers.executor is None)
        for photo, thumbnail in zip(unread, workers.spread("Reading", job, unread), strict=True):
            photo.thumbnail = thumbnail
    return [photo.thumbnail for photo in photos if photo.thumbnail]


def _thumbnail(photo: Photo, again: bool) -> Thumbnail:
    return photo.study(again=again and not photo.header.deep)[0]
