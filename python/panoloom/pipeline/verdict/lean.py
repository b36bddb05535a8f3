"""A sweep about a leaning axis, which runs aslant through its level picture."""

from collections.abc import Sequence

import numpy as np

from panoloom import _core

# The x axes must spread over about 45° to tell an axis, and be square to it as those of one sweep.
_LEAST_SPREAD = 0.05
_MOST_ROLL = np.radians(3)
# Further from the vertical, it is the axis of a sweep up and down.
_MOST_LEAN = np.radians(45)
# The share of a photo's height by which a sweep may climb before the crop is much the worse for it.
_MOST_CLIMB = 0.4


def costly_lean(cameras: Sequence[_core.Camera]) -> float | None:
    """The lean in degrees, if it makes a clean crop leave out much of the photos."""
    rights, _, views = np.array([camera.camera_from_world for camera in cameras]).swapaxes(0, 1)
    spreads, axes = np.linalg.eigh(rights.T @ rights / len(rights))
    axis = axes[:, 0] * np.sign(axes[1, 0])
    lean = np.arccos(min(axis[1], 1))
    if spreads[1] < _LEAST_SPREAD or spreads[0] > _MOST_ROLL**2 or lean > _MOST_LEAN:
        return None
    climb = np.ptp(np.arcsin(views[:, 1].clip(-1, 1)) - np.arcsin((views @ axis).clip(-1, 1)))
    lens = cameras[0].lens
    height = 2 * np.arctan(lens.height / 2 / lens.focal)
    return float(np.degrees(lean)) if climb > _MOST_CLIMB * height else None
