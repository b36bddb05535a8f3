"""A solve that fails says so, gives no cameras, and prints nothing."""

import numpy as np
import pytest

import panoloom
import scenes
from aligned import core_inputs
from panoloom import _core
from panoloom._core import Motion, Termination

CONTEXT = _core.Context(1)
HERE = np.random.default_rng(0).uniform((300, 0), (640, 480), (20, 2))
SHIFTED = np.c_[HERE, HERE - (300, 0)]


@pytest.fixture(autouse=True)
def in_silence(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def model(motion=Motion.ROTATION, focal=600):
    return _core.Model(motion, [_core.LensPrior(0, focal, False)] * 2, True, True, False)


def adjust(ties, model, focal=600, k1=0, pose=None):
    lens = _core.Lens(640, 480, focal, k1=k1)
    cameras = [_core.Camera(lens, np.eye(3)), _core.Camera(lens, np.array(pose or np.eye(3)))]
    return _core.adjust_bundle(cameras, [_core.Link(0, 1, ties)], model, CONTEXT)


@pytest.mark.parametrize(
    "problem",
    [
        pytest.param((SHIFTED * 1e200, model()), id="ties overflow"),
        pytest.param((SHIFTED, model(focal=np.inf)), id="endless prior"),
        pytest.param((SHIFTED, model(), 1e-200), id="derivatives overflow"),
        pytest.param((SHIFTED, model(), 600, np.nan), id="no lens"),
        pytest.param(
            (SHIFTED, model(Motion.HOMOGRAPHY), 400, 0, [[0, 0, 1.0], [0, 1, 0], [-1, 0, 0]]),
            id="edge on",
        ),
    ],
)
def test_numbers_that_are_not_finite_fail(problem):
    adjusted = adjust(*problem)
    assert adjusted.summary.termination == Termination.NOT_FINITE
    assert not adjusted.summary.usable
    assert adjusted.cameras == []


def test_a_lens_that_no_camera_has_fails():
    adjusted = adjust(SHIFTED, model(focal=1e9), focal=1e9)
    assert adjusted.summary.termination == Termination.RAN_AWAY
    assert adjusted.cameras == []
    lenses, links = [_core.Lens(640, 480, 1)] * 2, [_core.Link(0, 1, SHIFTED)]
    solution = _core.solve_cameras(lenses, links, model(focal=1e12), CONTEXT)
    assert not solution.summary.usable
    assert solution.cameras == []


@pytest.mark.parametrize("motion", [Motion.ROTATION, Motion.SIMILARITY, Motion.HOMOGRAPHY])
def test_singular_equations_are_solved(motion):
    """One tie leaves the turn about it open."""
    adjusted = adjust(SHIFTED[:1], model(motion))
    a, b = adjusted.cameras
    assert b.to_pixel(a.to_world(SHIFTED[:1, :2])) == pytest.approx(SHIFTED[:1, 2:], abs=0.1)


def test_wild_problems_end_with_finite_cameras_or_none():
    rng = np.random.default_rng(1)
    usable = set()
    for k in range(200):
        ties = rng.normal(size=(rng.integers(1, 6), 4)) * 10 ** rng.uniform(0, rng.choice([4, 160]))
        focal = 10 ** rng.uniform(2, rng.choice([4, 90]))
        adjusted = adjust(ties, model(Motion(k % len(Motion.__members__)), focal), focal)
        usable.add(adjusted.summary.usable)
        assert len(adjusted.cameras) == 2 * adjusted.summary.usable
        assert all(np.isfinite(camera.camera_from_world).all() for camera in adjusted.cameras)
    assert usable == {False, True}


def test_photos_whose_solves_all_fail_are_left_out():
    photos = [scenes.sheet(seed, 200, 150) for seed in range(2)]
    features, infos, _ = core_inputs(photos)
    links, options = [_core.Link(0, 1, SHIFTED * 1e200)], _core.AlignOptions(Motion.ROTATION)
    inputs = features, infos, links, [], options, photos.__getitem__
    found = _core.align_group(*inputs, lambda *_: None, CONTEXT)
    assert not found.reconstructions
    assert [one.cause for one in found.left_out] == [_core.Cause.UNSOLVED] * 2


def test_photos_that_no_model_fits_are_left_out():
    """Each photo would be a mere point of the next."""
    photos = [scenes.sheet(seed, 200, 150) for seed in range(40)]
    spread = np.array([[0, 0], [9e8, 0], [0, 9e8]])
    matches = {(i, i + 1): np.c_[spread, spread * 0] for i in range(39)}
    project = panoloom.align(photos, matches=matches, motion="flat")
    assert not project.panoramas
    assert len(project.unmatched) == len(photos)
