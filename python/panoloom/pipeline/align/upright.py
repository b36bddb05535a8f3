"""Which way is down for two lenses back to back, whose poses hardly tell."""

from collections.abc import Sequence

import numpy as np

from panoloom import _core
from panoloom.pipeline.align.horizon import find_horizon
from panoloom.pipeline.align.lines import find_lines
from panoloom.pipeline.align.sky import blues_along, sky_of_sphere
from panoloom.pipeline.align.surveys import Survey
from panoloom.pipeline.align.verticals import down_from_lines, support
from panoloom.scene.arrays import Floats

# Against the sky's evidence, which is up to 1: that the circles are stored upright and not on their
# sides or heads, that all straight lines stand upright, and that the camera's body shows there.
_AS_STORED = 0.15
_ALL_LINES = 0.5
_BODY = 1.5
_FEW_LINES = 8  # Rocks and trees give some vertical this much support by chance.
# As information on the vertical this is sure, so lines or a horizon have to outvote it.
_TILT = np.radians(1.2)
# Where the body is looked for: round a side, and either way across the rims.
_ALONG, _ACROSS = np.radians(np.meshgrid(np.linspace(-20, 20, 21), np.linspace(-12, 12, 25)))


def down_of_sphere(surveys: Sequence[Survey], cameras: Sequence[_core.Camera]) -> Floats:
    """One of the four sides of the frames, which upright lines or a horizon then correct."""
    first, second = (camera.camera_from_world for camera in cameras)
    sky, stored = sky_of_sphere(surveys, cameras), (first[1] + second[1]) / 2
    # A warp that follows something near bends the lines behind it.
    unwarped = [_core.Camera(camera.lens, camera.camera_from_world) for camera in cameras]
    lines = find_lines([survey.features for survey in surveys], unwarped, bent=True)
    sides = []
    for axis in first[:2]:
        information = (np.eye(3) - np.outer(axis, axis)) / _TILT**2
        down, by_lines = down_from_lines(lines, axis, information)
        sure = support(lines, down) > _FEW_LINES
        down, information = (down, by_lines) if sure else (axis, information)
        upright = _ALL_LINES * support(lines, down) / (lines.weights.sum() + _FEW_LINES)
        for way in (1, -1):
            body = _BODY * _discord(way * axis, surveys, cameras)
            score = upright + body + way * down @ (_AS_STORED * stored - sky)
            sides.append((score, way * down, information))
    _, down, information = max(sides, key=lambda side: side[0])
    horizon = find_horizon(lines, surveys, cameras, down, information, steady=False)
    return horizon.down if horizon and horizon.trusted else down


def _discord(side: Floats, surveys: Sequence[Survey], cameras: Sequence[_core.Camera]) -> float:
    """From 0 to 1, how the lenses differ at one side. Each has the body in its own rim."""
    ahead = cameras[0].camera_from_world[2]
    rays = side + np.outer(_ALONG, np.cross(ahead, side)) + np.outer(_ACROSS, ahead)
    a, b = (blues_along(rays, *photo) for photo in zip(surveys, cameras, strict=True))
    both = a + b > 0
    return float(abs(a - b)[both].sum() / (a + b)[both].sum()) if both.any() else 0
