"""The two ways in."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from panoloom.alignment.groups import Aligner, Group
from panoloom.arrays import Pixels
from panoloom.errors import CanvasError
from panoloom.options import Lens, Motion, Picture, PictureOptions, check_choice
from panoloom.panorama import Panorama
from panoloom.photo import Photo, PhotoLike
from panoloom.project import Project, Unmatched
from panoloom.workers import Progress, Workers

if TYPE_CHECKING:
    from typing_extensions import Unpack


def align(
    photos: Iterable[PhotoLike],
    *,
    motion: Motion = "auto",
    lens: Lens = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
    **options: "Unpack[PictureOptions]",
) -> Project:
    """Sort photos, as paths or RGB arrays in any order, into aligned panoramas.

    A photo that cannot be read or joined is in the project's `unmatched`, with the reason. Arrays
    are not copied, and must stay as they are until the pictures are drawn.
    """
    check_choice("motion", motion, Motion)
    check_choice("lens", lens, Lens)
    picture = Picture(**options)
    if isinstance(photos, str | os.PathLike) or (
        isinstance(photos, np.ndarray) and photos.ndim < 4
    ):
        raise ValueError("photos must be a list of paths or arrays, not a single one")
    pile = [Photo(index, source) for index, source in enumerate(photos)]

    panoramas, unmatched = [], []
    for found in Aligner(motion, lens, Workers(threads, progress)).align(pile):
        if isinstance(found, Group):
            panoramas.append(Panorama(found.photos, found.cameras, found.rms, picture))
        else:
            photo = found.photo
            photo.release()
            unmatched.append(Unmatched(photo.index, photo.path, found.reason, found.unreadable))
    panoramas.sort(key=_size, reverse=True)
    return Project(tuple(panoramas), tuple(sorted(unmatched, key=lambda photo: photo.index)))


def stitch(
    photos: Iterable[PhotoLike],
    *,
    motion: Motion = "auto",
    lens: Lens = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
    **options: "Unpack[PictureOptions]",
) -> list[Pixels]:
    """Every panorama among the photos as an RGB array, the largest first."""
    project = align(photos, motion=motion, lens=lens, threads=threads, progress=progress, **options)
    return [panorama.render(threads=threads, progress=progress) for panorama in project.panoramas]


def _size(panorama: Panorama) -> int:
    try:
        return panorama.width * panorama.height
    except CanvasError:
        return sum(camera.width * camera.height for camera in panorama.cameras)
