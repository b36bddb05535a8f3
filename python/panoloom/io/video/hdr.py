"""Bringing HDR video, as phones shoot it by default, into the range of a photograph."""

from functools import cache

import numpy as np

from panoloom.io import icc
from panoloom.scene.arrays import Floats, Pixels

_PQ, _HLG = HDR_CURVES = 16, 18  # Their code points in ITU-T H.273.
# In cd/m², after ITU-R BT.2408: white paper, and the peak of the display that HLG assumes.
_PAPER, _PEAK = 203, 1000
_KNEE = 0.5  # Of paper's light. Brighter tones are pressed together, to make room for highlights.


def to_srgb_curve(pixels: Pixels, curve: int) -> Pixels:
    """16 bits in and out. The primaries stay."""
    return np.asarray(_table(curve)[pixels])


@cache
def _table(curve: int) -> Pixels:
    signal = np.linspace(0, 1, 2**16)
    light = (_pq(signal) if curve == _PQ else _hlg(signal)) / _PAPER
    # Reinhard's curve, which leaves the knee at the same slope and reaches white at the peak.
    over, peak = ((one - _KNEE) / (1 - _KNEE) for one in (light.clip(_KNEE), _PEAK / _PAPER))
    eased = light.clip(0, _KNEE) + (1 - _KNEE) * over * (1 + over / peak**2) / (1 + over)
    return np.asarray(np.rint(np.interp(eased, icc.SRGB_CURVE, icc.LEVELS) * 65535), np.uint16)


def _pq(signal: Floats) -> Floats:
    """The light that is shown, as in ITU-R BT.2100."""
    root = signal ** (1 / 78.84375)
    ratio = (root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)
    return np.asarray(10_000 * ratio ** (1 / 0.1593017578125))


def _hlg(signal: Floats) -> Floats:
    """The same, but with the display's gamma on each channel, so that one table will do."""
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.asarray(_PEAK * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2)
