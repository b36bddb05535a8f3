"""Telling alpha from a channel by its values, where nothing reliable says which it is."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from panoloom.scene.arrays import Pixels
from panoloom.scene.pixels import PixelFormat

# Alpha is opaque in most of a photo, and lies between its two ends only along soft edges.
_LEAST_OPAQUE = 0.5
_MOST_SOFT = 0.2
# Measurements have noise, so they seldom have one value in this share of what is not zero.
_PLATEAU = 0.2
# A guess that hides more than this share of the photos is worth a warning.
_MUCH_HIDDEN = 0.1
# A grid of about a thousand pixels tells a photo's shares to a few percent, and costs no time.
_POINTS_A_SIDE = 32
# Resampling takes a float alpha a little past 1, and a channel goes further.
_MOST_OVERSHOOT = 1.5


class Guess(NamedTuple):
    alpha: bool
    doubt: str | None = None
    """What a wrong guess would do, if that is much."""


def guess_alpha(arrays: Sequence[Pixels]) -> Guess:
    """Of the last sample of arrays of one type, which are judged together to be read alike."""
    first = arrays[0]
    if first.dtype.kind != "u" or first.shape[2] not in (2, 4):
        return Guess(False)
    steps = (max(min(array.shape[:2]) // _POINTS_A_SIDE, 1) for array in arrays)
    grids = (np.asarray(a)[::s, ::s, -1].ravel() for a, s in zip(arrays, steps, strict=True))
    last, half = np.concatenate(list(grids)), np.iinfo(first.dtype).max // 2
    if last.max() <= half:
        return Guess(False)
    opaque, shown, hidden = np.mean(last == last.max()), np.mean(last > 0), np.mean(last <= half)
    alpha = bool(opaque >= _LEAST_OPAQUE and shown - opaque <= _MOST_SOFT)
    if hidden <= _MUCH_HIDDEN or opaque < _PLATEAU * shown:
        return Guess(alpha)
    taken = "alpha, which hides" if alpha else "data, though as alpha it would hide"
    return Guess(alpha, f"is taken for {taken} {hidden:.0%} of them")


def is_plainly_alpha(strips: Iterable[Pixels], pixels: int) -> bool:
    """Of one unsigned sample of a photo. It reads no further than it must."""
    opaque = soft = 0
    for strip in strips:
        full = int(np.count_nonzero(strip == np.iinfo(strip.dtype).max))
        opaque, soft = opaque + full, soft + int(np.count_nonzero(strip)) - full
        if soft > _MOST_SOFT * pixels:
            return False
    return opaque >= _LEAST_OPAQUE * pixels


def cannot_be_alpha(alpha: Pixels) -> bool:
    """Whether it is opaque nowhere, or far more than opaque. An even veil is still alpha."""
    top, full = np.fmax.reduce(alpha, axis=None), PixelFormat(alpha.dtype).full_scale
    if not full / 2 < top <= _MOST_OVERSHOOT * full:
        return True
    plateau = np.count_nonzero(alpha == (full if top > full else top))
    return bool(top != full and plateau < _PLATEAU * np.count_nonzero(alpha))
