"""What a mask selects, however it was painted."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panoloom.io.decoders.base import strips_of
from panoloom.io.overpaint import find_overpaint
from panoloom.scene.arrays import Flags, Pixels
from panoloom.scene.errors import MaskError

Original = Callable[[], Pixels | None]
"""Gives the masked photo in its own format, if it can be had. Most masks are read without."""

# Shares of the full scale.
_WHITE_FROM = 5 / 8  # JPEG's ringing lifts no grey from under half bright to this.
_NOISE = 1 / 8  # JPEG leaves black darker than this, and grey less tinted.

# Of a layer's strongest opacity. One coat of a thin brush still counts where many coats cross.
_SHOWS_FROM = 1 / 8
# Of the picture. With less black than this, colours may be the background.
_BLACK_GROUND = 0.1
# Soft edges and JPEG's ringing make more levels than this.
_FEW_LEVELS = 16
# A level with fewer flat pixels than this may be flat by chance.
_FEWEST_FLAT = 16


def marks_of_picture(pixels: Pixels, alpha: Pixels | None, original: Original) -> Flags:
    """Of a file's pixels and alpha. Raises MaskError if the paint cannot be told."""
    if pixels.shape[2] not in (1, 3):
        raise MaskError(f"it has {pixels.shape[2]} channels; save it as grey or RGB")
    if pixels.dtype.kind != "u":  # These have no white, as the numbers of an array have none.
        return marks_of_array(pixels if alpha is None else np.dstack([pixels, alpha]), original)
    pixels = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
    shown = _shown(alpha)
    if shown is not None and _one_colour(pixels, shown):
        return shown
    if (painted := find_overpaint(pixels, shown, original)) is not None:
        return painted
    if shown is None:
        return _on_ground(pixels)
    paint = pixels * shown[..., None]
    return _on_ground(paint) if _has_white(paint) else shown


def marks_of_array(array: NDArray[Any], original: Original) -> Flags:
    """Of H×W numbers, or a picture of one to four channels."""
    if array.dtype == bool and array.ndim == 2:
        return array
    samples = np.atleast_3d(_as_samples(array))
    channels = samples.shape[2]
    pixels = np.broadcast_to(samples[..., : 3 if channels > 2 else 1], (*array.shape[:2], 3))
    if channels > 1:
        return marks_of_picture(pixels, None if channels % 2 else samples[..., -1], original)
    if (painted := find_overpaint(pixels, None, original)) is not None:
        return painted
    # Numbers have no white, so the label 1 counts beside the label 255.
    levels = samples[..., 0]
    return levels > 0 if levels.min() == levels.max() else _above_ground(levels)


def _as_samples(array: NDArray[Any]) -> Pixels:
    if array.dtype in (np.uint8, np.uint16):
        return array
    values = np.abs(array.astype(np.float32))
    if not np.isfinite(peak := values.max()):
        raise MaskError("it holds numbers that are not finite")
    full = 1 if peak <= 1 else max(peak, 255)
    samples: Pixels = np.ceil(values / full * 65535).astype(np.uint16)
    return samples


def _shown(alpha: Pixels | None) -> Flags | None:
    """Where a layer has paint. None if it is no layer, as all of it shows."""
    if alpha is None:
        return None
    low, high = int(alpha.min()), int(alpha.max())
    if 0 < low == high or low > np.iinfo(alpha.dtype).max // 2:
        return None
    return alpha > low + int(_SHOWS_FROM * (high - low))


def _one_colour(pixels: Pixels, where: Flags) -> bool:
    """But for the rounding of an editor that keeps its colours multiplied by alpha."""
    spreads = (np.ptp(pixels[..., channel][where]) for channel in range(3))
    return not where.any() or max(spreads) < _NOISE * np.iinfo(pixels.dtype).max


def _on_ground(pixels: Pixels) -> Flags:
    """What is half bright; and beside white, colours on black, or else all that stands out."""
    full = np.iinfo(pixels.dtype).max
    red, green, blue = pixels.transpose(2, 0, 1)
    value = np.maximum(np.maximum(red, green), blue)
    bright = np.concatenate([total > 3 * full // 2 for total in map(_sum, strips_of(pixels))])
    if not _has_white(pixels):
        return bright | _above_ground(value)
    if (value < int(_NOISE * full)).mean() < _BLACK_GROUND:
        return bright
    chroma = value - np.minimum(np.minimum(red, green), blue)
    coloured: Flags = _above_ground(chroma) & (chroma > int(_NOISE * full))
    return bright | coloured


def _has_white(pixels: Pixels) -> bool:
    white = 3 * _WHITE_FROM * np.iinfo(pixels.dtype).max
    return any(_sum(strip).max() > white for strip in strips_of(pixels))


def _sum(pixels: Pixels) -> NDArray[np.uint32]:
    return pixels[..., 0].astype(np.uint32) + pixels[..., 1] + pixels[..., 2]


def _above_ground(levels: Pixels) -> Flags:
    """Where the levels are over halfway from the background to the faintest paint."""
    used, flat = _used_and_flat(levels)
    low, high = used[0], used[-1]
    if len(used) <= _FEW_LEVELS or 2 * len(flat) > len(used):  # Labels, each of which is meant.
        ground, paints = low, used[1:]
    else:
        ground = flat[0] if flat and 2 * flat[0] < low + high else low
        paints = [level for level in flat if level > ground + _NOISE * (high - ground)]
    return levels > (ground + min(paints, default=high)) // 2


def _used_and_flat(levels: Pixels) -> tuple[list[int], list[int]]:
    """The levels that occur; and those that fill areas, as soft edges and ringing do not."""
    size = int(levels.max()) + 1
    counts, flat = np.zeros((2, size), np.int64)
    for strip in strips_of(levels):
        corner = strip[:-2, :-2]
        same = (corner == strip[2:, :-2]) & (corner == strip[:-2, 2:]) & (corner == strip[2:, 2:])
        counts += np.bincount(strip.ravel(), minlength=size)
        flat += np.bincount(corner[same], minlength=size)
    fills = (2 * flat > counts) & (flat >= _FEWEST_FLAT)
    return np.flatnonzero(counts).tolist(), np.flatnonzero(fills).tolist()
