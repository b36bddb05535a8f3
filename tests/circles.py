"""Photos of circular fisheyes and 360° cameras."""

import numpy as np

import scenes
from scenes import View

BLACK = 4


def circle(world, view, size, centre, soft=4):
    """The round part of a square fisheye `view`, on a black frame, with its middle at `centre`."""
    side = view.size[0]
    y, x = np.indices((side, side), np.float32) - (side - 1) / 2
    lit = ((side / 2 - np.hypot(x, y)) / soft).clip(0, 1)[..., None]
    disc = BLACK + (scenes.shoot(world, view) - np.float32(BLACK)) * lit
    frame = np.full((size[1] + 2 * side, size[0] + 2 * side, 3), BLACK, np.uint8)
    left, top = np.add(corner(view, centre), side)
    frame[top : top + side, left : left + side] = disc.round()
    return np.ascontiguousarray(frame[side:-side, side:-side])


def corner(view, centre):
    """Where the view's first pixel lies in the frame."""
    return np.subtract(centre, view.size[0] // 2)


def back_to_back(side=600, field=200, roll=0.0, pitch=0.0):
    """Two views as a 360° camera has them, which are never quite opposite."""
    lens = {"hfov": field, "size": (side, side), "fisheye": True}
    return [View(0, pitch, roll, **lens), View(181, 0.6 - pitch, 0.8 - roll, **lens)]


def dual(world, views):
    """A 360° camera's file, and the centres of its circles."""
    half = views[0].size[0] * 52 // 50
    centres = (half // 2 - 3, half // 2 + 4), (half // 2 + 5, half // 2 - 2)
    halves = [circle(world, v, (half, half), c) for v, c in zip(views, centres, strict=True)]
    return np.hstack(halves), [centres[0], (centres[1][0] + half, centres[1][1])]
