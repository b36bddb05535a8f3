"""Bringing the photos of one panorama to one pixel format."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from panoloom.io.colour import common_profile, convert, same_space
from panoloom.scene.arrays import Pixels
from panoloom.scene.errors import PhotoError
from panoloom.scene.frame import Source
from panoloom.scene.pixels import UINT16, PixelFormat


def common_format(sources: Sequence[Source], formats: Sequence[PixelFormat]) -> PixelFormat:
    """The least that loses nothing of any photo. Raises PhotoError if there is none."""
    dtype = np.result_type(*{one.dtype for one in formats})
    channels, alpha = max(one.channels for one in formats), any(one.alpha for one in formats)
    # 16-bit grey is data by itself, but beside photographs it is one more of them.
    if any(not one.linear for one in formats) and all(map(_may_be_photograph, formats)):
        profile = common_profile([one.profile for one in formats])
        balances = [one.white_balance for one in formats if one.white_balance]
        balance = tuple(map(median, zip(*balances, strict=True))) or None
        return PixelFormat(dtype, channels, alpha, False, profile, balance)
    for source, own in zip(sources, formats, strict=True):
        if own.channels != channels:
            raise PhotoError(
                str(source), f"others have {channels} channels, but it has {own.channels}"
            )
    # Of the types that panoloom draws, only float holds both signs of 16 bits.
    dtype = dtype if dtype.itemsize < 4 else np.dtype(np.float32)
    shared = len({one.profile for one in formats}) == 1
    return PixelFormat(dtype, channels, alpha, True, formats[0].profile if shared else None)


def conforms(own: PixelFormat, wanted: PixelFormat) -> bool:
    """Whether a photo's pixels are already as they are wanted."""
    return (
        (own.dtype, own.channels, own.linear) == (wanted.dtype, wanted.channels, wanted.linear)
        and not wanted.stored_white
        and own.white_balance in (None, wanted.white_balance)
        and (wanted.linear or same_space(own.profile, wanted.profile))
    )


def conformed(pixels: Pixels, own: PixelFormat, wanted: PixelFormat) -> Pixels:
    """Data keeps its numbers, and a photograph its look."""
    if wanted.linear:
        return pixels.astype(wanted.dtype, copy=False)
    if own.dtype != wanted.dtype:
        pixels = np.multiply(pixels, wanted.full_scale // own.full_scale, dtype=wanted.dtype)
    if white := wanted.stored_white:
        scaled = np.arange(white + 1) * wanted.full_scale // white
        pixels = scaled.astype(UINT16).take(pixels, mode="clip")
    if own.channels != wanted.channels:
        pixels = pixels.repeat(wanted.channels, axis=2)
    return convert(pixels, own.profile, wanted.profile)


def _may_be_photograph(own: PixelFormat) -> bool:
    return not own.linear or (own.dtype, own.channels) == (UINT16, 1)
