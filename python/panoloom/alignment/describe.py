"""The finished cameras of a group: level and evenly lit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from panoloom import _core
from panoloom.alignment.level import level
from panoloom.alignment.mosaic import upright_homographies
from panoloom.alignment.shots import Shot
from panoloom.camera import Camera, Light, Link, rounded
from panoloom.photos.conform import conform
from panoloom.workers import Workers


@dataclass(frozen=True)
class Group:
    cameras: list[Camera]
    """In the order in which the photos were given."""
    links: list[Link]
    rms: float
    placed_by: list[_core.PlacedBy]
    """How each camera was placed."""


def finish_group(
    shots: Sequence[Shot], found: _core.Reconstruction, lens_groups: list[int], workers: Workers
) -> Group:
    """There is a shot and a lens group for each of the reconstruction's members."""
    cameras, members = _cameras(shots, found, lens_groups, workers), found.members
    order = np.argsort([camera.index for camera in cameras])
    places = order.argsort().tolist()
    return Group(
        [cameras[i] for i in order],
        sorted((_link(link, places) for link in found.links), key=lambda link: (link.a, link.b)),
        found.rms_px,
        [members[i].placed_by for i in order],
    )


def _cameras(
    shots: Sequence[Shot], found: _core.Reconstruction, lens_groups: list[int], workers: Workers
) -> list[Camera]:
    members, flat = found.members, found.motion != _core.Motion.ROTATION
    cameras, drawn = [member.camera for member in members], [member.drawn for member in members]
    _, _, proxies = conform([shot.photo for shot in shots], workers)
    workers.report("Evening light")
    exposures = _core.solve_exposures(proxies, cameras, lens_groups, drawn, workers.context())
    workers.report("Levelling")
    poses = upright_homographies(cameras) if flat else level(shots, cameras)
    return [
        Camera(
            index=shot.photo.index,
            path=shot.photo.path,
            width=shot.width,
            height=shot.height,
            rotation=None if flat else poses[i],
            focal=None if flat else camera.lens.focal,
            homography=poses[i] if flat else None,
            fisheye=camera.lens.fisheye,
            distortion=(camera.lens.k1, camera.lens.k2),
            shift=tuple(camera.lens.shift.tolist()),
            warp=rounded(camera.warp, 3),
            light=Light.of(exposures[i]),
            sharpness=members[i].sharpness,
            drawn=drawn[i],
            excluded=shot.excluded,
            kept=shot.kept,
        )
        for i, (shot, camera) in enumerate(zip(shots, cameras, strict=True))
    ]


def _link(link: _core.LinkSummary, places: list[int]) -> Link:
    a, b = places[link.sample.a], places[link.sample.b]
    ties = link.sample.ties if a < b else link.sample.ties[:, [2, 3, 0, 1]]
    return Link(min(a, b), max(a, b), link.ties, round(link.rms_px, 3), ties.round(2))
