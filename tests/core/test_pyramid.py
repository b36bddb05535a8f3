"""Reduce and Expand on patches, against matrices that hold Burt and Adelson's filter."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from panoloom import _core

kernels = _core.load_kernels()
PERIOD = 24
# Left, top, width, height and period.
PATCHES = [
    (0, 0, 1, 1, 0),
    (0, 0, 8, 6, 0),
    (3, 5, 9, 7, 0),
    (-7, -4, 10, 3, 0),
    (5, 1, 7, 4, PERIOD),
    (19, -3, 9, 5, PERIOD),  # Across the repeat.
    (-4, 0, 9, 5, PERIOD),
    (0, 3, PERIOD, 6, PERIOD),  # A ring.
]


def binomial(coarse, fine, period=0):
    """The weight of each fine node in each coarse one."""
    gaps = fine - 2 * coarse[:, None]
    if period:
        gaps = (gaps + period // 2) % period - period // 2
    return np.array([6, 4, 1, 0])[np.minimum(np.abs(gaps), 3)] / 16


def nodes(patch):
    (left, top), (height, width) = patch.corner, patch.values.shape
    return left + np.arange(width), top + np.arange(height)


def random_patch(left, top, width, height, period):
    values = np.random.default_rng(0).uniform(1, 2, (height, width))
    return kernels.Patch(np.float32(values), left, top, period)


@pytest.mark.parametrize("place", PATCHES, ids=str)
def test_reduce(place):
    fine = random_patch(*place)
    coarse = fine.reduce()
    (x, y), (u, v) = nodes(fine), nodes(coarse)
    expected = binomial(v, y) @ fine.values @ binomial(u, x, fine.period).T
    assert_allclose(coarse.values, expected, atol=1e-6)
    assert coarse.period == fine.period // 2
    # The coarse patch holds all that the fine one reaches, and holds it once.
    assert 4 * coarse.values.sum() == pytest.approx(fine.values.sum(), rel=1e-5)


@pytest.mark.parametrize("place", PATCHES, ids=str)
@pytest.mark.parametrize("rect", [(0, 0, 48, 20), (-19, -11, 81, 38), (1, 1, 1, 1)], ids=str)
def test_expand(place, rect):
    coarse = random_patch(*place)
    fine = coarse.expand(*rect)
    assert (*fine.corner, *fine.values.shape[::-1], fine.period) == (*rect, 2 * coarse.period)
    (x, y), (u, v) = nodes(fine), nodes(coarse)
    expected = 4 * binomial(v, y).T @ coarse.values @ binomial(u, x, fine.period)
    assert_allclose(fine.values, expected, atol=1e-6)


def test_a_ring_stays_even_down_to_one_node():
    ring = kernels.Patch(np.ones((64, 8), np.float32), 0, -32, 8)
    for period in 4, 2, 1:
        ring = ring.reduce()
        assert_allclose(ring.values[-ring.corner[1]], np.ones(period))
        assert_allclose(ring.expand(0, 0, 2 * period, 1).values, 1)
