"""Cameras that a caller brings, which lack only what their photos can tell."""

from collections.abc import Sequence
from dataclasses import replace

from panoloom import _core
from panoloom.camera import Camera, Light, core_cameras
from panoloom.memory import needs
from panoloom.photos.conform import conform, thumbnails_of
from panoloom.photos.fingerprint import fingerprint
from panoloom.photos.mask import union
from panoloom.photos.photo import Photo
from panoloom.workers import Workers


def with_light(
    pile: Sequence[Photo], cameras: Sequence[Camera], workers: Workers
) -> tuple[Camera, ...]:
    """Evenly lit, and with their photos' places, paths, transparency and fingerprints."""
    # Sorted by place, so that the order in which the photos came leaves no trace in their light.
    poses = [camera.camera_from_world.tolist() for camera in core_cameras(cameras)]
    order = sorted(range(len(pile)), key=poses.__getitem__)
    lit = _lit([pile[i] for i in order], [cameras[i] for i in order], workers)
    return tuple(sorted(lit, key=lambda camera: camera.index))


def _lit(pile: Sequence[Photo], cameras: Sequence[Camera], workers: Workers) -> list[Camera]:
    workers.make_room(needs.to_align([photo.header for photo in pile]))
    _, _, proxies = conform(pile, workers)
    cameras = [
        replace(
            camera,
            index=photo.index,
            path=photo.path,
            excluded=union(camera.excluded, thumbnail.transparent),
            fingerprint=fingerprint(thumbnail.proxy.pixels),
        )
        for camera, photo, thumbnail in zip(
            cameras, pile, thumbnails_of(pile, workers), strict=True
        )
    ]
    lenses = [(camera.width, camera.height, camera.focal) for camera in cameras]
    groups, drawn = list(map(lenses.index, lenses)), [camera.drawn for camera in cameras]
    found = _core.solve_exposures(proxies, core_cameras(cameras), groups, drawn, workers.context())
    return [replace(c, light=Light.of(e)) for c, e in zip(cameras, found, strict=True)]
