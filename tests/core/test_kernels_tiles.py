"""The kernels that draw a tile, against NumPy on every CPU target."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from simd import CHANNELS, SLACK, bilinear, fenced, kernels, output, sample_range, target  # noqa: F401

TILE = kernels.TILE
ROWS, COLUMNS = np.indices(TILE)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def plane(rng, low, high):
    return np.float32(rng.uniform(low, high, TILE))


def colours(rng, low=0, high=255, channels=3):
    return np.stack([plane(rng, low, high) for _ in range(channels)])


def corrected(values, gains, toe, white, peak, clipped):
    ease = ((values - 225) / 28).clip(0, 1) ** 2
    most = gains.max(axis=0)
    resists = ease * np.reshape(clipped[: len(values)], (-1, 1, 1))
    gains = gains + resists * np.maximum(1 - gains, 0)
    if white:
        gains = gains + ease.min(axis=0) * (most + white * np.maximum(1 - most, 0) - gains)
    lit = values + (gains - 1) * (values + np.minimum(values, toe))
    over, span = np.maximum(lit - 235, 0), np.maximum(gains * (peak + toe) - toe - 235, 20)
    return np.minimum(lit, 235) + over / (1 + over * (1 / 20 - 1 / span))


@pytest.mark.parametrize("tone", [(0, 0, 255), (14, 0, 200), (14, 0.4, 255), (14, 1, 255)])
@pytest.mark.parametrize("levels", [(0, 100), (0, 255), (215, 255)])
def test_correct_tones(rng, tone, levels):
    for channels, unit in itertools.product((1, 3), (1, 257)):
        whole = (*tone, (0, 0.3, tone[1])[-channels:] * (3 // channels))
        values, gains, offsets = (colours(rng, *r, channels) for r in (levels, (0.5, 2), (-9, 9)))
        found = kernels.correct_tones(gains, *whole, unit, unit * offsets, unit * values)
        assert_allclose(found / unit, corrected(values, gains, *whole) + offsets, atol=1e-3)


def test_correct_tones_keeps_what_has_no_gain_and_takes_the_peak_to_white(rng):
    values, ones = colours(rng), np.ones((3, *TILE), np.float32)
    kept = kernels.correct_tones(ones, 14, 1, 255, (1, 1, 1), 1, 0 * ones, values)
    assert_allclose(kept, values, atol=1e-4)
    gains = colours(rng, 1.3, 3)
    peak = kernels.correct_tones(gains, 14, 0, 200, (0, 0, 0), 1, 0 * ones, 200 * ones)
    assert_allclose(peak, 255, atol=1e-3)


@pytest.mark.parametrize("black", [0, 300])
def test_correct_linear(rng, black):
    values, gains, offsets = plane(rng, -1000, 1000), plane(rng, 0.5, 2), plane(rng, -9, 9)
    values[rng.random(TILE) < 0.05] = np.nan
    expected = values * gains + (gains - 1) * values.clip(0, black) + offsets
    assert_allclose(kernels.correct_linear(gains, black, offsets, values), expected, atol=1e-3)


def test_correct_linear_without_a_gain_changes_no_bit(rng):
    values, ones = plane(rng, -1, 1) * 10 ** plane(rng, -30, 30), np.ones(TILE, np.float32)
    assert_array_equal(kernels.correct_linear(ones, 300, 0 * ones, values), values)


@pytest.mark.parametrize("step", [0.01, 0.125, 0.37, 0.985, 0.995, 1, 1.6, 4])
def test_enlarge(rng, step):
    for width, height in (1, 1), (2, 3), (21, 13), (75, 40):
        nodes = fenced(rng.uniform(-100, 100, (height, width + SLACK)), np.float32)
        for x, y in (0, 0), (-2.3, -1.6), (0.97, 0.4), (width - 1.5, height - 1.5), (500, -500):
            expected = bilinear(nodes[:, :width], x + step * COLUMNS, y + step * ROWS)
            assert_allclose(kernels.enlarge(nodes, width, x, y, step), expected, atol=0.005)


def test_insets(rng):
    x, y = plane(rng, -20, 120), plane(rng, -20, 70)
    x[rng.random(TILE) < 0.05] = y[rng.random(TILE) < 0.05] = np.nan
    expected = np.min([x, y, 100 - x, 49 - y], axis=0) + 0.5
    insets, known = kernels.insets(x, y, 101, 50), ~np.isnan(expected)
    assert_allclose(insets[known], expected[known], atol=1e-4)
    assert np.all(insets[~known] < -50)


@pytest.mark.parametrize("channels", CHANNELS)
def test_accumulate(rng, channels):
    added, sums = colours(rng, channels=channels), colours(rng, channels=channels)
    weights, total = plane(rng, 0, 1), plane(rng, 0, 3)
    new_sums, new_total = kernels.accumulate(added, weights, sums, total)
    assert_allclose(new_sums, sums + added * weights, rtol=1e-6)
    assert_array_equal(new_total, total + weights)


def test_accumulate_passes_on_nan_only_where_it_has_weight(rng):
    weights, sums = np.maximum(plane(rng, -1, 1), 0), colours(rng)
    found, _ = kernels.accumulate(np.full_like(sums, np.nan), weights, sums, weights)
    assert_array_equal(found, np.where(weights > 0, np.nan, sums))


@pytest.mark.parametrize("channels", CHANNELS)
def test_normalise(rng, channels):
    means, total = colours(rng, -255, 255, channels), 10 ** plane(rng, -12, 2)
    total[rng.random(TILE) < 0.1] = 0
    assert_allclose(kernels.normalise(total, means * total), means * (total > 0), rtol=1e-6)


def quantised(values, dtype, linear):
    samples = output((*TILE, 1), dtype)
    kernels.quantise(np.float32(values), linear, samples)
    return samples[..., 0]


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.uint16, np.int16])
def test_quantise_rounds_and_clips_data_and_makes_nan_zero(rng, dtype):
    least, most = sample_range(dtype)
    values = plane(rng, least - 40, most + 40)
    values[0, :8] = -1e5, 1e5, -3e9, 3e9, -np.inf, np.inf, np.nan, -np.nan
    expected = np.nan_to_num(np.rint(values)).clip(least, most)
    assert_array_equal(quantised(values, dtype, linear=True), expected)


def test_quantise_keeps_floats_as_they_are(rng):
    values = plane(rng, -1, 1) * 10 ** plane(rng, -30, 30)
    values[0, :3] = np.nan, np.inf, -np.inf
    assert_array_equal(quantised(values, np.float32, linear=True), values)


def test_quantise_dithers_only_the_bytes_of_a_photograph(rng):
    values = colours(rng)
    assert_array_equal(quantised(values[0], np.uint8, linear=False), stored(values)[0])
    assert_array_equal(quantised(values[0], np.uint16, linear=False), np.rint(values[0]))


def stored(values):
    """The bytes of a tile, written into a wider picture whose other pixels must stay."""
    picture = output((TILE[0], TILE[1] + 5, 3), np.uint8)
    beside = picture[:, TILE[1] :].copy()
    kernels.store(np.float32(values), picture)
    assert_array_equal(picture[:, TILE[1] :], beside)
    return np.moveaxis(picture[:, : TILE[1]], -1, 0)


def test_store_keeps_whole_values_and_clips(rng):
    values = np.rint(colours(rng, -40, 300))
    values[:, 0, :2] = -1e5, 1e5
    assert_array_equal(stored(values), values.clip(0, 255))


def test_store_dithers_between_the_two_nearest_bytes(rng):
    values = colours(rng)
    assert np.abs(stored(values) - values).max() < 1
    for level in 100.3, 100.5, 100.7:
        assert stored(np.full((3, *TILE), level)).mean() == pytest.approx(level, abs=0.06)
