"""The output transform: from the format that is drawn in to the one that is asked for."""

from dataclasses import replace
from typing import Any

import numpy as np

from panoloom.pipeline.draw.planning import Plan, Window
from panoloom.scene.options import Depth
from panoloom.scene.pixels import FLOAT32, UINT8, UINT16, PixelFormat

_TYPES: dict[int, np.dtype[Any]] = {8: UINT8, 16: UINT16, 32: FLOAT32}


def output_format(own: PixelFormat, alpha: bool, depth: Depth | None) -> PixelFormat:
    """Signed or float data that is asked for in fewer bits becomes a picture to look at."""
    own = replace(own, alpha=alpha)
    if depth in (None, 8 * own.dtype.itemsize):
        return own
    if own.dtype.kind == "u" or depth == 32:
        return replace(own, dtype=_TYPES[depth or 8])
    if depth == 16 and own.dtype.itemsize == 1:
        return replace(own, dtype=np.dtype(np.int16))
    return PixelFormat(_TYPES[depth or 8], 1 if own.channels == 1 else 3, alpha)


def window_for(plan: Plan, out: PixelFormat) -> Window | None:
    """None if the values stay as they are."""
    own = plan.format
    if own.linear and not out.linear:
        blacks, gains = plan.levels
        return blacks, [gain * out.full_scale / 255 for gain in gains]
    if own.stored_white and out.dtype == own.dtype:
        return [0.0] * own.channels, [own.stored_white / own.full_scale] * own.channels
    keeps_numbers = out.dtype == own.dtype or (own.linear and np.can_cast(own.dtype, out.dtype))
    if keeps_numbers and out.channels == own.channels:
        return None
    gain = 1.0 if keeps_numbers else out.full_scale / own.full_scale
    return [0.0] * own.channels, [gain] * own.channels


def what_is_lost(plan: Plan, out: PixelFormat) -> str | None:
    """In words, if data is shown by a range of its own or with its channels mixed."""
    own, (blacks, gains) = plan.format, plan.levels
    if not own.linear or out.linear:
        return None
    if own.channels > 1:
        return f"its {own.channels} channels are shown as red, green and blue in turn"
    white = blacks[0] + 255 / gains[0]
    if blacks[0] == 0 and np.isclose(white, own.full_scale):
        return None
    return f"its values from {blacks[0]:.6g} to {white:.6g} are shown as black to white"
