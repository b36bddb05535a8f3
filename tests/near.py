"""Railings, poles and walkers in front of a far world, and panoramas with their seams settled.

Things stand on the plane z = 1, at (u, v) in pixels of a photo that faces it. A camera that stepped
aside sees them moved by its `parallax`.
"""

from dataclasses import replace

import numpy as np

import scenes
from given import changed, given
from panoloom.api.panorama import drawing_of
from panoloom.pipeline.seams import with_seams

SIZE = (800, 600)
PAIR = scenes.row(2, step=30, size=SIZE)
DARK = (20, 20, 25)


def rail(v, slope=0.0, half_width=4):
    return lambda u_, v_: half_width - abs(v_ - v - slope * u_)


def pole(u, half_width=3):
    return lambda u_, _: half_width - abs(u_ - u)


def box(u, v, half_width, half_height):
    return lambda u_, v_: np.minimum(half_width - abs(u_ - u), half_height - abs(v_ - v))


def walker(u, v=40):
    """Its parts, each with a colour."""
    head, coat, legs = box(u, v - 42, 9, 9), box(u, v - 8, 17, 25), box(u, v + 38, 12, 21)
    return [(head, (230, 180, 150)), (coat, (255, 0, 255)), (legs, (20, 30, 120))]


def shoot(view, things, parallax=(0, 0), contrast=0.25, seed=0):
    """`things` are shapes, which give a point's depth inside them, or shapes with colours."""
    photo = scenes.faded(scenes.shoot(scenes.world(seed), view), contrast) + np.float32(40)
    x, y, z = np.moveaxis(view.rays(scenes._pixel_grid(*view.size)), -1, 0)
    u, v = view.focal * x / z - parallax[0], view.focal * y / z - parallax[1]
    for thing in things:
        shape, colour = thing if isinstance(thing, tuple) else (thing, DARK)
        cover = (shape(u, v) / 1.5 + 0.5).clip(0, 1)[..., None]
        photo += cover * (colour - photo)
    return scenes._to_bytes(photo)


def mended(views, photos, sharpness=None, **options):
    """With the true cameras, so that all parallax is left to the seams."""
    panorama = given(views, photos, **options)
    if sharpness:
        found = replace(drawing_of(panorama).composition.reconstruction, sharpness=sharpness)
        panorama = changed(panorama, reconstruction=found)
    drawing = drawing_of(panorama)
    found = with_seams(drawing.composition, drawing.cache, drawing.workers({}))
    return changed(panorama, **vars(found))


def ink(picture):
    """How much of each pixel a dark thing covers."""
    return ((125 - picture[..., 1].astype(float)) / (125 - DARK[1])).clip(0, 1)


def centre_line(cover):
    """Where one line that runs from left to right lies in each column, and how thick it is."""
    thickness = cover.sum(0)
    return np.arange(len(cover)) @ cover / thickness, thickness


def sag(places, span):
    """The most that a line departs from its chords of so many pixels each way."""
    return abs(places[span:-span] - (places[: -2 * span] + places[2 * span :]) / 2).max()
