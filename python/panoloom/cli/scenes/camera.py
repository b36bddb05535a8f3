"""A hand-held camera standing inside a painted cylinder."""

import numpy as np
import pyvips

from panoloom.cli.scenes.paint import Floats, floats, sample

# A scene is part of a cylinder this many pixels round, with the horizon this far from its top.
CIRCUMFERENCE = 4800
HORIZON = 470
HEIGHT = 750

_PHOTO_WIDTH, _PHOTO_HEIGHT = 900, 675
_FOCAL_35MM = 30
_FOCAL_PX = _FOCAL_35MM * np.hypot(_PHOTO_WIDTH, _PHOTO_HEIGHT) / np.hypot(36, 24)


def photograph(rng: np.random.Generator, scene: Floats, yaw_deg: float) -> bytes:
    """A JPEG taken `yaw_deg` right of the scene's middle, with a real camera's small flaws."""
    yaw, pitch, roll = np.radians(rng.uniform(-1, 1, 3) + np.array([yaw_deg, 5.5, 0]))
    x = floats(np.arange(_PHOTO_WIDTH) - (_PHOTO_WIDTH - 1) / 2) / floats(_FOCAL_PX)
    y = floats(np.arange(_PHOTO_HEIGHT) - (_PHOTO_HEIGHT - 1) / 2)[:, None] / floats(_FOCAL_PX)
    exposure = floats(255 * rng.uniform(0.93, 1.03) * (1 - 0.14 * (x * x + y * y)))

    x, y = x * np.cos(roll) - y * np.sin(roll), x * np.sin(roll) + y * np.cos(roll)
    y, z = y * np.cos(pitch) - np.sin(pitch), y * np.sin(pitch) + np.cos(pitch)
    radius = CIRCUMFERENCE / (2 * np.pi)
    column = scene.shape[1] / 2 + radius * (yaw + np.arctan2(x, z))
    row = HORIZON + radius * y / np.hypot(x, z)

    pixels = (sample(scene, column, row) * exposure[..., None]).clip(0, 255).astype(np.uint8)
    image = pyvips.Image.new_from_array(pixels, interpretation="srgb").copy()
    image.set_type(pyvips.GValue.gstr_type, "exif-ifd2-FocalLengthIn35mmFilm", str(_FOCAL_35MM))
    return bytes(image.jpegsave_buffer(Q=93))
