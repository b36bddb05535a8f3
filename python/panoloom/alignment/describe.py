"""The finished cameras of a group: level, evenly lit, and drawn only where they add something."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from panoloom import _core
from panoloom.alignment.level import level
from panoloom.alignment.models import Fit
from panoloom.alignment.mosaic import upright_homographies
from panoloom.alignment.shots import Shot
from panoloom.camera import Camera, Light, Link, rounded
from panoloom.photos.conform import conform
from panoloom.photos.fingerprint import fingerprint
from panoloom.photos.mask import to_core
from panoloom.workers import Workers

_TIES_KEPT = 16


@dataclass(frozen=True)
class Group:
    cameras: list[Camera]
    """In the order in which the photos were given."""
    links: list[Link]
    rms: float


def describe(shots: Sequence[Shot], fit: Fit, lens_groups: list[int], workers: Workers) -> Group:
    cameras = _cameras(shots, fit, lens_groups, workers)
    order = np.argsort([camera.index for camera in cameras])
    places = order.argsort().tolist()
    links = [_link(link, fit.cameras, places) for link in fit.links]
    return Group(
        [cameras[i] for i in order],
        sorted(links, key=lambda link: (link.a, link.b)),
        _core.root_mean_square(fit.cameras, fit.links),
    )


def _cameras(
    shots: Sequence[Shot], fit: Fit, lens_groups: list[int], workers: Workers
) -> list[Camera]:
    _, _, proxies = conform([shot.photo for shot in shots], workers)
    workers.report("Evening light")
    sharpness = np.array(_core.sharpness(len(shots), fit.links))
    qualities = 3 * sharpness + [4 * _exposure_quality(proxy) for proxy in proxies]
    masked = [
        camera.masked(to_core(shot.excluded), to_core(shot.kept), 0)
        for shot, camera in zip(shots, fit.cameras, strict=True)
    ]
    drawn = _core.choose_drawn(masked, qualities.tolist())
    exposures = _core.solve_exposures(proxies, masked, lens_groups, drawn, workers.context())
    workers.report("Levelling")
    poses = upright_homographies(fit.cameras) if fit.flat else level(shots, fit.cameras)
    return [
        Camera(
            index=shot.photo.index,
            path=shot.photo.path,
            width=shot.width,
            height=shot.height,
            rotation=None if fit.flat else poses[i],
            focal=None if fit.flat else camera.lens.focal,
            homography=poses[i] if fit.flat else None,
            fisheye=camera.lens.fisheye,
            distortion=(camera.lens.k1, camera.lens.k2),
            shift=tuple(camera.lens.shift.tolist()),
            warp=rounded(camera.warp, 3),
            light=Light.of(exposures[i]),
            sharpness=float(sharpness[i]),
            drawn=drawn[i],
            excluded=shot.excluded,
            kept=shot.kept,
            fingerprint=fingerprint(shot.proxy.pixels),
        )
        for i, (shot, camera) in enumerate(zip(shots, fit.cameras, strict=True))
    ]


def _link(link: _core.Link, cameras: Sequence[_core.Camera], places: list[int]) -> Link:
    error, ties = _core.summarise_link(cameras[link.a], cameras[link.b], link, _TIES_KEPT)
    a, b = places[link.a], places[link.b]
    ties = ties if a < b else ties[:, [2, 3, 0, 1]]
    return Link(min(a, b), max(a, b), len(link), round(error, 3), ties.round(2))


def _exposure_quality(proxy: _core.Reduced) -> float:
    """Highest for mid-tones, and lowest where black or clipped."""
    values = proxy.pixels[::4, ::4, 1].astype(np.float32)
    return float(np.mean(1 - ((values - 120) / 135) ** 2))
