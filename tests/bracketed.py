"""Brackets of a world of 13 stops, through a camera whose curve is not that of sRGB."""

import functools
from dataclasses import replace

import numpy as np
import pyvips

import scenes

WALKER = (0.4, 0.01, 0.4)
WALKER_RADIUS = 14
PIXELS = np.stack(np.meshgrid(np.arange(480), np.arange(360)), -1)


def stops_in(view):
    """Windows and deep shade with sharp edges, all the way round."""
    x, y, z = np.moveaxis(view.rays(PIXELS), -1, 0)
    wave = np.sin(9 * np.arctan2(x, z)) * np.cos(8 * y)
    return 4.5 * (80 * (wave - 0.55)).clip(0, 1) - 3.5 * (80 * (-wave - 0.55)).clip(0, 1)


@functools.cache
def light(view):
    """What the view sees, where 1 is the white of its middle exposure."""
    plain = scenes.shoot(scenes.world(), replace(view, stops=0, vignette=0)) / 255
    return np.float32(0.5 * (0.01 + plain**2.2) * 2 ** stops_in(view)[..., None])


def develop(radiance, stops, seed=0):
    exposed = radiance * np.float32(2.0**stops)
    grain = np.random.default_rng(seed).standard_normal((*exposed.shape[:2], 1), "f4")
    level = (exposed + grain * np.sqrt(exposed / 2e4 + 4e-8)).clip(0, 1) ** (1 / 2.2)
    return np.uint8(255 * (level + 0.3 * level * (1 - level) * (2 * level - 1)) + 0.5)


def shaken(views, stops=(0, -3, 3), degrees=0.4):
    """A view for each shot, in the order of shooting."""
    rng = np.random.default_rng(1)
    return [
        replace(view, stops=view.stops + up, yaw=view.yaw + yaw, pitch=pitch, roll=roll)
        for view in views
        for up, (yaw, pitch, roll) in zip(stops, rng.normal(0, degrees, (9, 3)), strict=False)
    ]


def shoot(views, walkers=()):
    """`walkers` are pixels, one for each view."""
    lights = [light(view).copy() for view in views]
    for radiance, place in zip(lights, walkers, strict=False):
        radiance[np.hypot(*(PIXELS - place).T).T < WALKER_RADIUS] = WALKER
    return [develop(lights[k], view.stops, k) for k, view in enumerate(views)]


def save(folder, photos, views):
    """With exposure times, under names in the order of shooting."""
    paths = [folder / f"{k:02}.jpg" for k in range(len(photos))]
    for path, photo, view in zip(paths, photos, views, strict=True):
        image = pyvips.Image.new_from_array(photo, interpretation="srgb").copy()
        time = f"{round(1000 * 2.0**view.stops)}/64000"
        image.set_type(pyvips.GValue.gstr_type, "exif-ifd2-ExposureTime", time)
        path.write_bytes(image.jpegsave_buffer(Q=95))
    return paths


def seen_by(panorama, picture, camera, xy):
    """The picture's nearest pixels to those of a photo, or NaN."""
    x, y = np.rint(panorama.to_canvas(camera, xy.reshape(-1, 2))).astype(int).T
    inside = (x >= 0) & (x < panorama.width) & (y >= 0) & (y < panorama.height)
    values = picture[y * inside, x * inside, :3].astype("f4")
    return np.where(inside[:, None], values, np.nan).reshape(*xy.shape[:-1], 3)


def in_blocks(values, side=8):
    rows, columns = (length // side for length in values.shape[:2])
    return values[: rows * side, : columns * side].reshape(rows, side, columns, side).mean((1, 3))
