"""Flat subjects: scans, tiles and pages."""

import numpy as np
import pytest

import scenes
from aligned import whole


def shifted(x, y):
    return np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]])


def mapped(matrix, xy):
    points = np.c_[xy, np.ones(len(xy))] @ matrix.T
    return points[:, :2] / points[:, 2:]


def corners(panorama, sheet_from_photos):
    """Every photo's corners on the sheet, and in the mosaic."""
    true, found = [], []
    for i, (camera, matrix) in enumerate(zip(panorama.cameras, sheet_from_photos, strict=True)):
        xy = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (camera.width - 1, camera.height - 1)
        true.append(mapped(matrix, xy))
        found.append(panorama.to_canvas(i, xy))
    return np.concatenate(true), np.concatenate(found)


def misfit(true, found):
    """The largest error that the best homography between the two leaves."""
    a, b = ((xy - xy.mean(0)) / 1000 for xy in (true, found))
    ones, zeros = np.c_[a, np.ones(len(a))], np.zeros((len(a), 3))
    rows = np.block([[ones, zeros, -b[:, :1] * ones], [zeros, ones, -b[:, 1:] * ones]])
    return 1000 * np.abs(mapped(np.linalg.svd(rows)[2][-1].reshape(3, 3), a) - b).max()


@pytest.mark.parametrize(("columns", "rows"), [(5, 6), (15, 1), (1, 2)])
def test_tiles_of_grass_give_their_source_back(columns, rows):
    size = (400 + 260 * (columns - 1), 300 + 195 * (rows - 1))
    source = scenes.sheet(0, *size, coarsest=12)
    photos, places = scenes.tiles(source, columns, rows)
    panorama = whole(photos)
    assert (panorama.motion, panorama.projection) == ("flat", "planar")
    assert all(c.rotation is None and c.focal is None for c in panorama.cameras)
    true, found = corners(panorama, [shifted(*place) for place in places])
    assert np.abs(found - true).max() < 0.5
    picture = panorama.render()
    assert picture.shape == source.shape
    assert np.abs(picture - source.astype(int)).mean() < 1


@pytest.mark.parametrize(
    "spread",
    [
        pytest.param((0.1, 0, 0), id="similarity"),
        pytest.param((0.03, 0.02, 0), id="affine"),
        pytest.param((0.03, 0.02, 1.5e-4), id="homography"),
    ],
)
def test_a_mosaic_neither_drifts_nor_shrinks(spread):
    rng = np.random.default_rng(0)
    matrices = []
    for place in [(320 + 280 * i, 280 + 210 * j) for i in range(7) for j in range(2)]:
        zoom, turn, stretch, shear, *keystone = np.repeat(spread, 2) * rng.uniform(-1, 1, 6)
        change = [[zoom + stretch, shear - turn, 0], [shear + turn, zoom - stretch, 0]]
        matrices.append(shifted(*place) @ (np.eye(3) + [*change, [*keystone, 0]]))
    matrices = [matrix @ shifted(-239.5, -179.5) for matrix in matrices]
    panorama = whole([scenes.warped(scenes.sheet(0, 2400, 800), matrix) for matrix in matrices])
    assert panorama.motion == "flat"
    true, found = corners(panorama, matrices)
    assert misfit(true, found) < 0.5
    # The photos at both ends are drawn at the same scale, which is about their own.
    scales = np.std(found.reshape(-1, 4, 2), axis=1) / np.std(true.reshape(-1, 4, 2), axis=1)
    assert scales.mean() == pytest.approx(1, abs=0.05)
    assert scales[:2].mean() == pytest.approx(scales[-2:].mean(), rel=0.05)


def test_a_page_of_text_with_keystone():
    keystone = np.array([[1, 0.03, 0], [0, 1, 0], [2e-4, 1e-4, 1]])
    matrices = [shifted(60, 200), shifted(720, 440) @ keystone @ shifted(-320, -240)]
    panorama = whole([scenes.warped(scenes.page(), matrix, (640, 480)) for matrix in matrices])
    shared = np.array([(x, y) for x in range(420, 690, 30) for y in range(230, 650, 30)])
    first, second = (
        panorama.to_canvas(i, mapped(np.linalg.inv(matrix), shared))
        for i, matrix in enumerate(matrices)
    )
    assert np.abs(first - second).max() < 0.5
    assert panorama.projection == "planar"
    assert panorama.width < 1300


def test_the_motion_can_be_chosen():
    turned = scenes.shoot_all(scenes.world(), scenes.row(2, step=20))
    assert whole(turned).motion == "rotation"
    flat = whole(turned, motion="flat")
    assert flat.motion == "flat"
    assert flat.cameras[0].homography.shape == (3, 3)
    assert np.percentile(scenes.tie_errors(flat, scenes.row(2, step=20)), 95) < 0.3

    slid, _ = scenes.tiles(scenes.sheet(), 2, 1)
    turning = whole(slid, motion="rotation")
    assert turning.motion == "rotation"
    assert turning.width == pytest.approx(660, abs=5)


@pytest.mark.parametrize("columns", [3, 24])
def test_tiles_that_sag_a_little_are_not_taken_for_a_long_lens(columns):
    rng = np.random.default_rng(0)
    sheet = scenes.sheet(0, 300 * columns + 300, 480)
    bends = np.eye(3) + rng.normal(size=(columns, 3, 3)) * [
        [2e-3, 2e-3, 5],
        [2e-3, 2e-3, 5],
        [5e-6, 5e-6, 0],
    ]
    photos = [scenes.warped(sheet, shifted(20 + 300 * i, 50) @ bends[i]) for i in range(columns)]
    assert whole(photos).motion == "flat"
