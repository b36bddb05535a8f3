"""Drawing 16-bit photos with light from a project of format 1.

That light was measured as if the photos had only the 8, 10, 12 or 16 bits that their values used,
and as if grey ones were photographs. The file does not say how many bits that was.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import expm1, log, log2
from statistics import median
from typing import NamedTuple

import numpy as np

from panoloom.pipeline.frames.cache import PhotoCache
from panoloom.runtime.workers import Workers
from panoloom.scene.frame import Frame, Source
from panoloom.scene.photometry import Light, Photometry
from panoloom.scene.pixels import UINT16, PixelFormat

_DEPTHS = 8, 10, 12, 16
_LARGEST_LOG_GAIN = 4  # The core applies no more.


class _Usage(NamedTuple):
    bits: int
    """An 8-bit photo counts as 16, since it is scaled to fill them."""
    brightness: float
    """In stops, of its mean within those bits."""


def restated(
    lights: Photometry,
    frames: Sequence[Frame],
    common: PixelFormat,
    cache: PhotoCache,
    workers: Workers,
) -> tuple[Photometry, PixelFormat]:
    """The same corrections for the values as they are stored, and the format to draw those in."""
    guessed = any(light.guessed_depth for light in lights)
    if not (guessed and common.dtype == UINT16 and common.channels in (1, 3)):
        return lights, common
    job = partial(_usage, cache=cache, again=workers.executor is None)
    usages = list(workers.spread("Reading", job, [frame.source for frame in frames]))
    bits = max(usage.bits for usage in usages)
    usual = median(usage.brightness for usage in usages if usage.bits == bits)

    def light_for(light: Light, usage: _Usage) -> Light:
        # A photo with fewer bits was moved up, if that made it more like the others in brightness.
        unused = bits - usage.bits
        if unused and usage.brightness - usual < unused / 2:
            light = _moved_up(light, unused)
        return replace(light, linear=True)

    common = replace(common, linear=False, stored_white=2**bits - 1 if bits < 16 else None)
    return list(map(light_for, lights, usages)), common


def _moved_up(light: Light, bits: int) -> Light:
    """A gain lifts values by (gain - 1) × toe. That lift must not grow with the gain."""
    gain = tuple(one + bits * log(2) for one in light.gain)
    green = min(light.gain[1], _LARGEST_LOG_GAIN)
    share = expm1(green) / (expm1(green + bits * log(2)) or 1)
    return replace(light, gain=gain, toe=light.toe * float(np.clip(share, -1, 1)))


def _usage(source: Source, cache: PhotoCache, again: bool) -> _Usage:
    pixels = cache.pixels(source, again=again)
    if pixels.dtype != UINT16:
        return _Usage(16, log2(pixels.mean() + 1))
    used = int(pixels.max()).bit_length()
    bits = next(depth for depth in _DEPTHS if used <= depth)
    return _Usage(bits, log2(pixels.mean() / 2 ** (bits - 8) + 1))
