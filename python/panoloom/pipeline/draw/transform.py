"""The output transform: from the format that is drawn in to the one that is asked for."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from panoloom.io.colour import linear_profile
from panoloom.io.voids import store_with_voids
from panoloom.pipeline.draw.planning import Plan, Window
from panoloom.scene.arrays import Pixels
from panoloom.scene.errors import LossWarning
from panoloom.scene.options import Depth
from panoloom.scene.pixels import FLOAT32, UINT8, UINT16, PixelFormat, Voids

_TYPES: dict[int, np.dtype[Any]] = {8: UINT8, 16: UINT16, 32: FLOAT32}
# 16-bit photographs that stay below this share of their range are nearly black in 8 bits.
_DARK = 0.25
_MOST_RANGES = 4  # That a warning lists.


def output_format(own: PixelFormat, alpha: bool, depth: Depth | None) -> PixelFormat:
    """Data that is asked for in fewer bits becomes a picture to look at."""
    if own.is_radiance and depth == 32:
        return PixelFormat(FLOAT32, own.channels, alpha, True, linear_profile(own.profile))
    own = replace(own.stored, alpha=alpha)
    if depth is None or depth == 8 * own.dtype.itemsize:
        return own
    dtype = _TYPES[depth]
    if depth == 32 or not own.linear:
        return replace(own, dtype=dtype, voids=None)
    if depth > 8 * own.dtype.itemsize:
        dtype = dtype if own.dtype.kind == "u" else np.dtype(np.int16)
        return replace(own, dtype=dtype, voids=own.voids and Voids(dtype, own.voids.value))
    if own.dtype.kind == "u" and own.channels not in (1, 3):
        return replace(own, dtype=dtype, voids=None)
    return PixelFormat(dtype, 1 if own.channels == 1 else 3, alpha)


@contextmanager
def through_floats(
    out: Pixels, voids: Voids, channels: int
) -> Iterator[tuple[Pixels, PixelFormat]]:
    """An array to draw into and its format, from which integers with voids are then stored."""
    drawn = np.empty((*out.shape[:2], channels), FLOAT32)
    yield drawn, PixelFormat(FLOAT32, channels, linear=True)
    store_with_voids(drawn, out, voids)


def window_for(plan: Plan, out: PixelFormat) -> Window | None:
    """None if the values stay as they are."""
    own = plan.format
    if _is_shown(own, out):
        blacks, gains = _levels(plan)
        return blacks, [gain * out.full_scale / 255 for gain in gains]
    if own.stored_white and out.dtype == own.dtype:
        return [0.0] * own.channels, [own.stored_white / own.full_scale] * own.channels
    keeps_numbers = out.dtype == own.dtype or (own.linear and np.can_cast(own.dtype, out.dtype))
    if keeps_numbers and out.channels == own.channels:
        return None
    gain = 1.0 if keeps_numbers else out.full_scale / own.full_scale
    return [0.0] * own.channels, [gain] * own.channels


def warn_of_loss(name: str, plan: Plan, out: PixelFormat, stacklevel: int) -> None:
    """`stacklevel` counts from the caller."""
    if lost := what_is_lost(plan, out):
        warnings.warn(f"{name}: {lost}", LossWarning, stacklevel=stacklevel + 1)


def what_is_lost(plan: Plan, out: PixelFormat) -> str | None:
    """In words and with advice, if values are stretched or crushed, or channels mixed."""
    own = plan.format
    if own.is_radiance:
        return None
    ranges = [(black, black + 255 / gain) for black, gain in zip(*_levels(plan), strict=True)]
    full = own.stored.full_scale
    narrow = [(low, high) for low, high in ranges if low or not np.isclose(high, full)]
    if not own.linear:
        top = max((high for _, high in narrow), default=full)
        if out.dtype != UINT8 or top > _DARK * full:
            return None
        return (
            f"the photos' values reach only about {top:.0f} of {full}, so in 8 bits it is nearly "
            "black; keep 16 bits (in TIFF or PNG), or first scale the photos up to fill them"
        )
    if not _is_shown(own, out):
        return None
    losses = []
    if narrow:
        spans = [f"from {low:.6g} to {high:.6g}" for low, high in ranges]
        listed = ", ".join(spans[:_MOST_RANGES]) + (" and so on" if spans[_MOST_RANGES:] else "")
        losses.append(
            f"its values {listed} are shown as black to white"
            if own.channels == 1
            else f"each channel is stretched to full brightness over its own range ({listed})"
        )
    if own.channels > 1 and not out.linear:
        how = "shown as" if own.channels == 3 else "mixed into"
        losses.append(f"its {own.channels} channels are {how} red, green and blue")
    advice = "an array or a TIFF (.tif) in the photos' own depth keeps the values"
    return f"{', and '.join(losses)}; {advice}" if losses else None


def _is_shown(own: PixelFormat, out: PixelFormat) -> bool:
    """Whether data gives up its numbers, to be looked at."""
    return own.linear and (not out.linear or out.dtype.itemsize < own.stored.dtype.itemsize)


def _levels(plan: Plan) -> Window:
    """Bytes are shown as they are, even if their voids have them drawn as floats."""
    own = plan.format
    if own.stored.dtype == UINT8:
        return [0.0] * own.channels, [1.0] * own.channels
    return plan.levels
