"""Arcs of longitude."""

import numpy as np

from panoloom.arrays import Floats


def widest_gap(lefts: Floats, rights: Floats) -> tuple[float, float]:
    """The width of the widest gap between arcs, and the angle opposite its middle, within ±π.

    The width is zero or less if the arcs cover the circle.
    """
    order = np.argsort(lefts % (2 * np.pi))
    starts = lefts[order] % (2 * np.pi)
    ends = starts + (rights - lefts)[order]
    reached = np.maximum(np.maximum.accumulate(ends), ends.max() - 2 * np.pi)
    gaps = np.append(starts[1:], starts[0] + 2 * np.pi) - reached
    widest = gaps.argmax()
    return float(gaps[widest]), float((reached[widest] + gaps[widest] / 2) % (2 * np.pi) - np.pi)
