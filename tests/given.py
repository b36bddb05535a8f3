"""Panoramas whose cameras are given, and the true picture to hold a drawn one against."""

from dataclasses import replace

import numpy as np

import scenes
from panoloom import Camera, Panorama
from panoloom.api.camera import frame_of, reconstruction_of
from panoloom.api.panorama import drawing_of
from panoloom.io.sources import sources_of
from panoloom.pipeline.draw.drawing import Drawing
from panoloom.pipeline.frames.cache import PhotoCache
from panoloom.scene.composition import Composition
from panoloom.scene.frame import Source
from panoloom.scene.options import Picture


def given(views, photos=None, **options):
    """A panorama with the views' true cameras, and no correction of light."""
    photos = photos or scenes.shoot_all(scenes.world(), views)
    cameras = [Camera(i, None, *v.size, v.rotation, v.focal) for i, v in enumerate(views)]
    return panorama_of(cameras, photos, **options)


def panorama_of(cameras, photos=None, links=(), rms=0, **options):
    """With exactly these cameras, and their own paths unless there are photos."""
    sources = sources_of(photos) if photos else [Source(c.index, c.path) for c in cameras]
    composition = Composition(
        list(map(frame_of, cameras, sources)),
        replace(reconstruction_of(cameras), links=tuple(links), rms=rms),
        [camera.light for camera in cameras],
        Picture(**options),
    )
    return Panorama(Drawing(composition, PhotoCache()))


def changed(panorama, **parts):
    """With other parts in its composition, and all that it has worked out so far."""
    drawing = drawing_of(panorama)
    return Panorama(replace(drawing, composition=replace(drawing.composition, **parts)))


def drawing_only(panorama, drawn):
    """On the same canvas."""
    reconstruction = replace(drawing_of(panorama).composition.reconstruction, drawn=drawn)
    return changed(panorama, reconstruction=reconstruction, canvas=panorama.canvas)


def plain(views, levels):
    """Photos of one grey each."""
    greys = zip(views, np.broadcast_to(levels, len(views)), strict=True)
    return [np.full((*view.size[::-1], 3), grey, np.uint8) for view, grey in greys]


def rays(panorama, views):
    """The true direction of every pixel of the picture, by the textbook's projections."""
    canvas, camera = panorama.canvas, panorama.cameras[0]
    y, x = np.indices((canvas.height, canvas.width)) + 0.5
    u, v = (x + canvas.left) / canvas.scale, (y + canvas.top) / canvas.scale
    seen = np.stack(_unprojected(canvas.projection, u, v), axis=-1)
    turned = scenes.View(canvas.yaw, canvas.pitch, canvas.roll).rotation
    return seen @ (turned @ camera.rotation.T @ views[camera.index].rotation)


def _unprojected(projection, u, v):
    """For the unit sphere, with the usual inverse formulas."""
    one, radius = np.ones_like(u), np.maximum(np.hypot(u, v), 1e-12)
    if projection == "planar":
        return u, v, one
    if projection == "cube":  # In the order of OpenGL: right, left, up, down, front, back.
        face, u = np.divmod(u + 1, 2)
        u = u - 1
        faces = (one, v, -u), (-one, v, u), (u, -one, v), (u, one, -v), (u, v, one), (-u, v, -one)
        return tuple(np.choose(face.astype(int), faces))
    if projection in ("stereographic", "fisheye"):
        angle = radius if projection == "fisheye" else 2 * np.arctan(radius / 2)
        return np.sin(angle) * u / radius, np.sin(angle) * v / radius, np.cos(angle)
    longitude, latitude = {
        "cylindrical": (u, np.arctan(v)),
        "spherical": (u, v),
        "mercator": (u, 2 * np.arctan(np.exp(v)) - np.pi / 2),
        "transverse-mercator": (
            np.arctan2(np.sinh(u), np.cos(v)),
            np.arcsin(np.sin(v) / np.cosh(u)),
        ),
        "panini": (2 * np.arctan(u / 2), np.arctan(v / (1 + u * u / 4))),
    }[projection]
    level = np.cos(latitude)
    return np.sin(longitude) * level, np.sin(latitude), np.cos(longitude) * level


def truth(panorama, views, world=None):
    """The picture that a perfect stitcher would draw."""
    world = scenes.world() if world is None else world
    x, y, z = np.moveaxis(rays(panorama, views), -1, 0)
    turns = np.stack([np.arctan2(x, z) / 2, np.arctan2(y, np.hypot(x, z))], axis=-1) / np.pi
    return scenes._sample(world, (turns + 0.5) * world.shape[1::-1] - 0.5, wrap=True).numpy()


def depths(panorama, views):
    """For each view, how many of its pixels every pixel of the picture lies inside its edge."""
    directions = rays(panorama, views)
    inside = [(v.centre + 0.5 - abs(v.pixels(directions) - v.centre)).min(-1) for v in views]
    return np.nan_to_num(inside, nan=-np.inf)


def psnr(picture, true):
    return 10 * np.log10(255**2 / max(np.mean((picture - np.float64(true)) ** 2), 1e-10))


def pooled(picture, side):
    """The means of squares of pixels."""
    rows, columns = picture.shape[0] // side, picture.shape[1] // side
    squares = picture[: rows * side, : columns * side].reshape(rows, side, columns, side, -1)
    return squares.mean(axis=(1, 3))
