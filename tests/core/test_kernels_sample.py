"""Sampling a photo of each format in each way, against NumPy on every CPU target."""

import functools
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from panoloom._core import Interpolation
from panoloom.scene.pixels import SAMPLE_TYPES
from simd import CHANNELS, fenced, kernels, random_photo, sample_range, target  # noqa: F401

TILE = kernels.TILE
ROWS, COLUMNS = np.indices(TILE)
SIZES = (1, 1), (3, 2), (6, 4), (29, 17)
NOWHERE = np.nan, np.inf, -np.inf, 3e9, -3e9
CUBIC, LINEAR, NEAREST = Interpolation.cubic, Interpolation.linear, Interpolation.nearest

each_way = pytest.mark.parametrize("way", [CUBIC, LINEAR, NEAREST], ids=lambda way: way.name)
each_type = pytest.mark.parametrize("dtype", SAMPLE_TYPES, ids=str)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def plane(rng, low, high):
    return np.float32(rng.uniform(low, high, TILE))


def taps(positions, size, way, a=-0.75):
    """The pixels around each position, with the edge repeated, and their weights."""
    if way == NEAREST:
        return np.floor(positions[..., None] + 0.5).clip(0, size - 1).astype(int), np.ones(1)
    pixels = np.floor(positions)[..., None] + np.arange(-1, 3)
    t = np.abs(positions[..., None] - pixels)
    keys = np.where(t < 1, ((a + 2) * t - (a + 3)) * t * t + 1, a * (((t - 5) * t + 8) * t - 4))
    return pixels.clip(0, size - 1).astype(int), keys if way == CUBIC else np.maximum(1 - t, 0)


def sampled(photo, way, x, y):
    height, width = photo.shape[:2]
    reach = kernels.SAMPLE_REACH
    near = (x >= -reach) & (x < width - 1 + reach) & (y >= -reach) & (y < height - 1 + reach)
    columns, across = taps(np.where(near, x, 0), width, way)
    rows, down = taps(np.where(near, y, 0), height, way)
    neighbours = np.float64(photo).transpose(2, 0, 1)[:, rows[..., None], columns[..., None, :]]
    weights = down[..., None] * across[..., None, :]
    return np.where(near, np.einsum("...ij,...ij->...", neighbours, weights), 0)


def tolerance(photo, way):
    """8-bit RGB is filtered with weights of 14 bits, and all else in single precision."""
    if way == NEAREST:
        return 0
    if (photo.dtype, photo.shape[2]) == (np.uint8, 3):
        return 0.05
    return 2e-6 * np.ptp(sample_range(photo.dtype))


def positions(rng, width, height):
    scattered = plane(rng, -5, width + 4), plane(rng, -5, height + 4)
    scattered[0][3, :5] = scattered[1][4, :5] = NOWHERE
    # Whole vectors inside take another path. These creep over the last pixels that may take it.
    creeping = width - 7 + COLUMNS / 8, height - 5 + ROWS / 4
    from_the_corner = COLUMNS / 8 - 4, ROWS / 4 - 4
    inside = plane(rng, 0, 1) * (width - 5) + 1, plane(rng, 0, 1) * (height - 3) + 1
    return np.float32([scattered, creeping, from_the_corner, inside])


@functools.cache
def cases(dtype, way):
    """Worked out once for all targets. A channel's samples do not depend on the other channels."""
    rng, found = np.random.default_rng(0), []
    for width, height in SIZES:
        photo = random_photo(rng, (height, width, max(CHANNELS)), dtype)
        found += [
            (photo, x, y, sampled(photo, way, x, y)) for x, y in positions(rng, width, height)
        ]
    return found


@each_way
@each_type
def test_in_and_around_the_photo(dtype, way):
    for (whole, x, y, expected), channels in itertools.product(cases(dtype, way), CHANNELS):
        photo = fenced(whole[..., :channels], dtype)
        error = np.abs(kernels.sample(photo, way, x, y) - expected[:channels]).max()
        assert error <= tolerance(photo, way), photo.shape


@each_way
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_samples_are_zero_nowhere_near(rng, dtype, way):
    photo = random_photo(rng, (17, 29, 3), dtype)
    for nowhere in NOWHERE:
        x, y = plane(rng, 2, 20), plane(rng, 2, 12)
        x[rng.random(TILE) < 0.05] = y[rng.random(TILE) < 0.05] = x[3] = nowhere
        found, expected = kernels.sample(photo, way, x, y), sampled(photo, way, x, y)
        assert_allclose(found, expected, rtol=0, atol=tolerance(photo, way))


@each_type
def test_whole_positions_give_the_samples_exactly(rng, dtype):
    x, y = np.float32([COLUMNS, ROWS])
    for channels, way in itertools.product(CHANNELS, (CUBIC, LINEAR, NEAREST)):
        photo = random_photo(rng, (*TILE, channels), dtype)
        assert_array_equal(kernels.sample(photo, way, x, y), photo.transpose(2, 0, 1))


@each_way
@pytest.mark.parametrize("nothing", [np.nan, np.inf])
def test_a_hole_does_not_grow_or_reach_other_channels(rng, way, nothing):
    whole = random_photo(rng, (17, 29, max(CHANNELS)), np.float32)
    whole[rng.random(whole.shape) < 0.02] = whole[6:9, 10:14, 0] = whole[-1, -1] = nothing
    for x, y in positions(rng, 29, 17):
        with np.errstate(invalid="ignore"):
            filtered = sampled(whole, way, x, y)
        expected = np.where(np.isfinite(filtered), filtered, sampled(whole, NEAREST, x, y))
        for channels in CHANNELS:
            found = kernels.sample(fenced(whole[..., :channels], np.float32), way, x, y)
            assert_allclose(found, expected[:channels], rtol=0, atol=tolerance(whole, way))
