"""The kernels that draw a tile, against NumPy on every CPU target."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from simd import SLACK, bilinear, fenced, kernels, output, target  # noqa: F401

TILE = kernels.TILE
ROWS, COLUMNS = np.indices(TILE)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def plane(rng, low, high):
    return np.float32(rng.uniform(low, high, TILE))


def colours(rng, low=0, high=255):
    return np.stack([plane(rng, low, high) for _ in range(3)])


def keys_weights(positions, size, a=-0.75):
    """The weight of each of `size` pixels at each position, with the edge repeated."""
    taps = np.floor(positions)[..., None] + np.arange(-1, 3)
    t = np.abs(positions[..., None] - taps)
    weights = np.where(
        t < 1, (a + 2) * t**3 - (a + 3) * t**2 + 1, a * (t**3 - 5 * t**2 + 8 * t - 4)
    )
    return np.sum(weights[..., None] * (taps.clip(0, size - 1)[..., None] == range(size)), axis=-2)


def bicubic(photo, x, y):
    height, width = photo.shape[:2]
    reach = kernels.BICUBIC_REACH
    near = (x >= -reach) & (x < width - 1 + reach) & (y >= -reach) & (y < height - 1 + reach)
    across = keys_weights(np.where(near, x, 0), width)
    down = keys_weights(np.where(near, y, 0), height)
    return near * np.einsum("rcj,rcjk->krc", across, np.tensordot(down, photo, 1))


@pytest.mark.parametrize(("width", "height"), [(1, 1), (3, 2), (6, 4), (29, 17)])
def test_bicubic_in_and_around_the_photo(rng, width, height):
    photo = fenced(rng.integers(256, size=(height, width, 3)), np.uint8)
    scattered = plane(rng, -5, width + 4), plane(rng, -5, height + 4)
    # Whole vectors inside take another path. These creep over the last pixels that may take it.
    creeping = width - 7 + COLUMNS / 8, height - 5 + ROWS / 4
    from_the_corner = COLUMNS / 8 - 4, ROWS / 4 - 4
    inside = plane(rng, 0, 1) * (width - 5) + 1, plane(rng, 0, 1) * (height - 3) + 1
    for x, y in map(np.float32, (scattered, creeping, from_the_corner, inside)):
        assert_allclose(kernels.sample_bicubic(photo, x, y), bicubic(photo, x, y), atol=0.05)


@pytest.mark.parametrize("nowhere", [np.nan, np.inf, -np.inf, 3e9, -3e9])
def test_bicubic_is_black_nowhere_near(rng, nowhere):
    photo = fenced(rng.integers(256, size=(17, 29, 3)), np.uint8)
    x, y = plane(rng, 2, 20), plane(rng, 2, 12)
    x[rng.random(TILE) < 0.05] = y[rng.random(TILE) < 0.05] = x[3] = nowhere
    assert_allclose(kernels.sample_bicubic(photo, x, y), bicubic(photo, x, y), atol=0.05)


@pytest.mark.parametrize("white", [4095, 65535])
@pytest.mark.parametrize(("width", "height"), [(1, 1), (3, 2), (6, 4), (29, 17)])
def test_deep_bicubic_in_and_around_the_photo(rng, width, height, white):
    photo = fenced(rng.integers(white + 1, size=(height, width, 3)), np.uint16)
    scattered = plane(rng, -5, width + 4), plane(rng, -5, height + 4)
    scattered[0][3, :5] = scattered[1][4, :5] = np.nan, np.inf, -np.inf, 3e9, -3e9
    creeping = width - 7 + COLUMNS / 8, height - 5 + ROWS / 4
    from_the_corner = COLUMNS / 8 - 4, ROWS / 4 - 4
    inside = plane(rng, 0, 1) * (width - 5) + 1, plane(rng, 0, 1) * (height - 3) + 1
    for x, y in map(np.float32, (scattered, creeping, from_the_corner, inside)):
        found = kernels.sample_deep_bicubic(photo, 255 / white, x, y) * (white / 255)
        assert_allclose(found, bicubic(photo, x, y), atol=0.25)


def corrected(values, gains, toe, white, peak, clipped):
    ease = ((values - 225) / 28).clip(0, 1) ** 2
    most = gains.max(axis=0)
    gains = gains + ease * np.reshape(clipped, (3, 1, 1)) * np.maximum(1 - gains, 0)
    if white:
        gains = gains + ease.min(axis=0) * (most + white * np.maximum(1 - most, 0) - gains)
    lit = values + (gains - 1) * (values + np.minimum(values, toe))
    over, span = np.maximum(lit - 235, 0), np.maximum(gains * (peak + toe) - toe - 235, 20)
    return np.minimum(lit, 235) + over / (1 + over * (1 / 20 - 1 / span))


@pytest.mark.parametrize("tone", [(0, 0, 255), (14, 0, 200), (14, 0.4, 255), (14, 1, 255)])
@pytest.mark.parametrize("levels", [(0, 100), (0, 255), (215, 255)])
def test_correct(rng, tone, levels):
    tone = (*tone, (0, 0.3, tone[1]))
    values, gains, offsets = colours(rng, *levels), colours(rng, 0.5, 2), colours(rng, -9, 9)
    found = kernels.correct(gains, *tone, offsets, values)
    assert_allclose(found, corrected(values, gains, *tone) + offsets, atol=1e-3)


def test_correct_keeps_what_has_no_gain_and_takes_the_peak_to_white(rng):
    values, ones = colours(rng), np.ones((3, *TILE), np.float32)
    assert_allclose(
        kernels.correct(ones, 14, 1, 255, (1, 1, 1), 0 * ones, values), values, atol=1e-4
    )
    gains = colours(rng, 1.3, 3)
    assert_allclose(
        kernels.correct(gains, 14, 0, 200, (0, 0, 0), 0 * ones, 200 * ones), 255, atol=1e-3
    )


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


def test_accumulate(rng):
    added, weights, sums, total = colours(rng), plane(rng, 0, 1), colours(rng), plane(rng, 0, 3)
    new_sums, new_total = kernels.accumulate(added, weights, sums, total)
    assert_allclose(new_sums, sums + added * weights, rtol=1e-6)
    assert_array_equal(new_total, total + weights)


def test_normalise(rng):
    means, total = colours(rng), 10 ** plane(rng, -12, 2)
    total[rng.random(TILE) < 0.1] = 0
    assert_allclose(kernels.normalise(total, means * total), means * (total > 0), rtol=1e-6)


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
