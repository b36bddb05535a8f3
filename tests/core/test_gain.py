"""Brown and Lowe's gain equation, against least squares on the same terms."""

import itertools

import numpy as np
from numpy.testing import assert_allclose

import scenes
from gains import SIGMA_G, SIGMA_N, shared_part, solved_gains


def paper_gains(photos, views):
    """Minimises the sum of N_ij ((g_i I_ij - g_j I_ji)² / σN² + (1 - g_i)² / σg²) over i ≠ j."""
    pairs = list(itertools.permutations(range(len(views)), 2))
    parts = {(i, j): shared_part(photos[i], views[i], views[j]) for i, j in pairs}
    unit, rows, targets = np.eye(len(views)), [], []
    for i, j in pairs:
        (count, own), (_, other) = parts[i, j], parts[j, i]
        weight = np.sqrt(count)
        rows += [weight * (own * unit[i] - other * unit[j]) / SIGMA_N, weight * unit[i] / SIGMA_G]
        targets += [0, weight / SIGMA_G]
    return np.linalg.lstsq(np.array(rows), np.array(targets), rcond=None)[0]


def test_gains_solve_the_papers_equation():
    # Overlaps of unlike size, which also count unlike numbers of pixels in their two photos.
    views = [
        scenes.View(yaw=-40, stops=-1),
        scenes.View(yaw=0, stops=0.6, size=(320, 240)),
        scenes.View(yaw=20, pitch=20, hfov=45),
        scenes.View(yaw=48, stops=-0.5, tint=(1.2, 1, 0.8)),
    ]
    photos = scenes.shoot_all(scenes.world(), views)
    expected = paper_gains(photos, views)
    assert expected.max() > 1.3 * expected.min()
    assert_allclose(solved_gains(photos, views), np.tile(expected[:, None], 3), rtol=0.003)


def test_a_photo_without_overlaps_keeps_its_brightness():
    views = [*scenes.row(2), scenes.View(yaw=180)]
    photos = [np.full((360, 480, 3), level, np.uint8) for level in (80, 160, 30)]
    gains = solved_gains(photos, views)
    assert gains[0, 0] > 1 > gains[1, 0]
    assert_allclose(gains[2], 1)
