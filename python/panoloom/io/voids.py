"""Samples that hold no data. However they are marked, they are drawn as NaN among floats."""

import numpy as np

from panoloom.io.decoders.base import Decoded, strips_of
from panoloom.scene.arrays import Pixels
from panoloom.scene.pixels import FLOAT32, PixelFormat, Voids

VOID_BELOW = -3.39e38
"""GDAL and others mark voids with the lowest float, which some round to -3.4e38."""


def voids_as_nan(decoded: Decoded, voids: Voids, has_alpha: bool) -> Decoded:
    pixels = decoded.pixels.astype(FLOAT32)
    for strip in strips_of(pixels):
        strip[strip == voids.value] = np.nan
    return Decoded(pixels, float_alpha(decoded.alpha) if has_alpha else None)


def float_alpha(alpha: Pixels | None) -> Pixels | None:
    if alpha is None:
        return None
    return np.divide(alpha, PixelFormat(alpha.dtype).full_scale, dtype=FLOAT32)


def store_with_voids(drawn: Pixels, out: Pixels, voids: Voids) -> None:
    """From floats to integers, and to alpha if `out` has one more sample."""
    limits, known = np.iinfo(voids.dtype), np.isfinite(drawn)
    values = np.rint(drawn).clip(limits.min, limits.max)
    # A value that was measured must not pass for a void.
    values[values == voids.value] += 1 if voids.value < limits.max else -1
    channels = drawn.shape[2]
    out[..., :channels] = np.where(known, values, voids.value)
    out[..., channels:] = known.any(axis=2, keepdims=True) * limits.max
