"""Cameras from made-up ties, against the cameras that made them."""

import itertools

import numpy as np
import pytest

import scenes
from panoloom import _core

CONTEXT = _core.Context(2)
SIZE = (1600, 1200)


def shaken(views, seed=0):
    """The views as a hand would hold them."""
    rng = np.random.default_rng(seed)
    angles = [(v.yaw, v.pitch, v.roll) + rng.normal(0, 0.03 * v.hfov, 3) for v in views]
    return [scenes.View(*a, hfov=v.hfov, size=SIZE) for a, v in zip(angles, views, strict=True)]


def links_of(views, noise_px=0.3, outliers=0.0):
    rng = np.random.default_rng(0)
    links = []
    for (i, a), (j, b) in itertools.combinations(enumerate(views), 2):
        here = rng.random((2000, 2)) * a.size
        there = b.pixels(a.rays(here))
        ties = np.c_[here, there][b.contains(there)][:60]
        if len(ties) == 60:
            ties += rng.normal(0, noise_px, ties.shape)
            # All wrong the same way, as on something that moved, so they do not average out.
            ties[rng.random(60) < outliers, 2:] += (25, 15)
            links.append(_core.Link(i, j, ties))
    return links


def model_of(count, focal, trusted=False, zoom=False, motion=_core.Motion.ROTATION):
    priors = [_core.LensPrior(0, focal, trusted)] * count
    return _core.Model(motion, priors, distortion=False, shift=False, zoom=zoom)


def solve(views, links, focal=1400, **settings):
    lenses = [_core.Lens(*view.size, 1) for view in views]
    return _core.solve_cameras(lenses, links, model_of(len(views), focal, **settings), CONTEXT)


def adjust(cameras, links, model):
    adjusted = _core.adjust_bundle(cameras, links, model, CONTEXT)
    assert adjusted.summary.usable
    assert adjusted.summary.final_cost <= adjusted.summary.initial_cost
    return adjusted.cameras


def errors(cameras, views):
    """The worst rotation between two cameras, in degrees, and the worst focal length, in %."""
    worlds = [c.camera_from_world.T @ v.rotation for c, v in zip(cameras, views, strict=True)]
    chord = max(np.linalg.norm(a - b) for a, b in itertools.combinations(worlds, 2))
    focal = max(abs(c.lens.focal / v.focal - 1) for c, v in zip(cameras, views, strict=True))
    return np.degrees(2 * np.arcsin(chord / np.sqrt(8))), 100 * focal


def assert_near(cameras, views, degrees, percent):
    rotation, focal = errors(cameras, views)
    assert rotation < degrees
    assert focal < percent


def disturbed(views):
    rng = np.random.default_rng(1)
    lens = _core.Lens(*SIZE, 1.1 * views[0].focal)
    return [
        _core.Camera(lens, scenes.View(*rng.normal(0, 2, 3)).rotation @ v.rotation) for v in views
    ]


def two_rows():
    return shaken(scenes.row(4, pitch=14) + scenes.row(4, pitch=-14))


def test_exact_ties_give_the_exact_cameras_and_one_keeps_its_place():
    views = two_rows()
    start = disturbed(views)
    cameras = adjust(start, links_of(views, noise_px=0), model_of(len(views), 1000))
    assert_near(cameras, views, degrees=0.01, percent=0.01)
    np.testing.assert_allclose(cameras[0].camera_from_world, start[0].camera_from_world)


def test_outliers_hardly_move_the_cameras():
    views = two_rows()
    model = model_of(len(views), 1400)
    cameras = adjust(disturbed(views), links_of(views, outliers=0.15), model)
    # Least squares would leave the true ties 15% of the outliers' 29 pixels off.
    assert _core.root_mean_square(cameras, links_of(views, noise_px=0)) < 0.6


@pytest.mark.parametrize("hfov", [20, 60, 100])
def test_a_row_is_solved_from_a_poor_guess_of_the_focal_length(hfov):
    views = shaken(scenes.row(5, step=0.55 * hfov, hfov=hfov))
    solution = solve(views, links_of(views))
    assert all(solution.kept)
    assert_near(solution.cameras, views, degrees=0.6, percent=1.5)


@pytest.mark.parametrize(("wrong_by", "trusted"), [(0.5, False), (2, False), (1.1, True)])
def test_a_ring_closes(wrong_by, trusted):
    views = shaken(scenes.ring(12, hfov=45))
    links = links_of(views)
    assert len(links) == 12
    solution = solve(views, links, wrong_by * views[0].focal, trusted=trusted)
    assert all(solution.kept)
    assert_near(solution.cameras, views, degrees=0.15, percent=0.03)


@pytest.mark.parametrize("pair", [(0, 3), (0, 7), (1, 7)])
def test_a_false_link_is_dropped(pair):
    views = two_rows()
    links = links_of(views)
    assert pair not in [(link.a, link.b) for link in links]
    # As between two like windows: the ties fit a rotation perfectly, but not the other links.
    solution = solve(views, [links[0].between(*pair), *links])
    assert solution.kept == [False] + [True] * len(links)
    assert_near(solution.cameras, views, degrees=0.15, percent=0.15)


def test_photos_at_different_zooms_each_get_their_focal_length():
    places = [(0, 80), (30, 50), (-25, 35), (45, 25), (-55, 65), (8, 22)]
    views = shaken([scenes.View(yaw=yaw, hfov=hfov) for yaw, hfov in places])
    links = links_of(views)
    solution = solve(views, links, zoom=True)
    assert all(solution.kept)
    assert_near(solution.cameras, views, degrees=0.3, percent=0.5)


def test_distortion_and_the_optical_centre_are_recovered():
    views = two_rows()
    lens = _core.Lens(*SIZE, views[0].focal, k1=-0.06, k2=0.01, shift=(12, -8))
    truth = [_core.Camera(lens, view.rotation) for view in views]
    links = []
    for link in links_of(views, noise_px=0):
        rays = views[link.a].rays(link.ties[:, :2])
        ties = np.c_[truth[link.a].to_pixel(rays), truth[link.b].to_pixel(rays)]
        links.append(_core.Link(link.a, link.b, ties))
    priors = [_core.LensPrior(0, 1400, False)] * len(views)
    model = _core.Model(_core.Motion.ROTATION, priors, distortion=True, shift=True, zoom=False)
    cameras = adjust(disturbed(views), links, model)
    # The first pass weighs the priors by the errors of its start, which are large.
    found = adjust(cameras, links, model)[0].lens
    assert (found.k1, found.k2) == pytest.approx((lens.k1, lens.k2), abs=1e-3)
    assert found.shift == pytest.approx(lens.shift, abs=0.1)


@pytest.mark.parametrize("motion", ["SIMILARITY", "AFFINE", "HOMOGRAPHY"])
def test_a_long_flat_strip_neither_shrinks_nor_curls(motion):
    rng = np.random.default_rng(0)
    count, step = 20, np.array([1000, 0])
    links = []
    for i in range(count - 1):
        here = rng.uniform(step, SIZE, (60, 2))
        links.append(_core.Link(i, i + 1, np.c_[here, here - step] + rng.normal(0, 0.3, (60, 4))))
    model = model_of(count, 1400, motion=getattr(_core.Motion, motion))
    cameras = _core.solve_cameras([_core.Lens(*SIZE, 1)] * count, links, model, CONTEXT).cameras
    corners = np.array([(0, 0), SIZE], float)
    places = np.array([camera.to_world(corners) for camera in cameras])
    places = (places[..., :2] / places[..., 2:]) @ (1, 1j)
    diagonals = places[:, 1] - places[:, 0]
    assert np.abs(diagonals / diagonals[0] - 1).max() < 0.01


@pytest.mark.parametrize(
    ("link", "message"),
    [
        (_core.Link(0, 2, np.ones((4, 4))), "two of the photos"),
        (_core.Link(1, 1, np.ones((4, 4))), "two of the photos"),
        (_core.Link(0, 1), "no ties"),
        (_core.Link(0, 1, np.full((4, 4), np.nan)), "not finite"),
    ],
)
def test_a_bad_link_is_refused_before_ceres_can_abort(link, message):
    with pytest.raises(ValueError, match=message):
        solve(scenes.row(2), [link])
