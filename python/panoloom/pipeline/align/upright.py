"""Which way is down for two lenses back to back, whose poses hardly tell."""

from collections.abc import Sequence

import numpy as np

from panoloom import _core
from panoloom.pipeline.align.lines import find_lines
from panoloom.pipeline.align.sky import sky_of_sphere
from panoloom.pipeline.align.surveys import Survey
from panoloom.pipeline.align.verticals import down_from_lines, support
from panoloom.scene.arrays import Floats

# Against the sky's evidence, which is up to 1: that the circles are stored upright and not on their
# sides or heads, and that all straight lines stand upright.
_AS_STORED = 0.15
_ALL_LINES = 0.5
# So small that it only keeps a few chance lines from counting as all.
_FEW_LINES = 5
# A camera in the hand is level to about this. As information, it is sure: lines must outvote it.
_TILT = np.radians(1.2)


def down_of_sphere(surveys: Sequence[Survey], cameras: Sequence[_core.Camera]) -> Floats:
    """One of the four sides of the frames, which upright lines then correct."""
    first, second = (camera.camera_from_world for camera in cameras)
    right, stored, _ = first
    sky = sky_of_sphere(surveys, cameras)
    lines = find_lines([survey.features for survey in surveys], cameras)
    sides = []
    for side in (stored, right):
        information = (np.eye(3) - np.outer(side, side)) / _TILT**2
        down = down_from_lines(lines, side, information)[0]
        upright = support(lines, down) / (lines.weights.sum() + _FEW_LINES)
        for way in (down, -down):
            usual = way @ (stored + second[1]) / 2
            sides.append((_AS_STORED * usual + _ALL_LINES * upright - sky @ way, way))
    return max(sides, key=lambda side: side[0])[1]
