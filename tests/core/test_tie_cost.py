"""The residuals that bundle adjustment minimises, and their analytic derivatives."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scenes
from panoloom import _core

kernels = _core.load_kernels()
HUBER_PX, NOISE_PX = 2.0, 0.5
# Moves of log focal, k1, k2 and the shift, which leave a lens that could be built.
LENS_STEPS = np.array([1, 0.3, 0.05, 300, 300])


def camera_pair(kind):
    fisheye = kind in ("fisheye", "rays")
    poses = [scenes.View(pitch=5).rotation, scenes.View(yaw=20, roll=15).rotation]
    if kind == "flat":
        poses[1] = np.array([[1.1, 0.1, -0.3], [-0.05, 0.9, 0.1], [0.08, -0.04, 1]])
    lenses = [
        _core.Lens(480, 360, 400, fisheye, -0.06, 0.01, (3, -2)),
        _core.Lens(400, 500, 450, fisheye, 0.04, -0.02, (-1, 4)),
    ]
    return [_core.Camera(lens, pose) for lens, pose in zip(lenses, poses, strict=True)]


def transfer(source, target, pixels):
    return target.to_pixel(source.to_world(pixels))


def noisy_ties(rng, a, b):
    """Ties that miss by anything from far less than Huber's threshold to far more."""
    pixels = rng.uniform(0, (480, 360), (30, 2))
    misses = rng.normal(size=(30, 2)) * np.geomspace(0.1, 40, 30)[:, None]
    return np.c_[pixels, transfer(a, b, pixels) + misses]


@pytest.mark.parametrize("kind", ["rotation", "fisheye", "flat"])
def test_residuals_square_to_hubers_loss_of_the_errors_both_ways(kind):
    a, b = camera_pair(kind)
    ties = noisy_ties(np.random.default_rng(0), a, b)
    size = 8 if kind == "flat" else 4
    unknowns = [kernels.Unknowns(c, kind == "flat", np.ones(size), np.ones(5)) for c in (a, b)]
    blocks = [np.zeros(n) for n in (size, size, 5, 5)]
    link = _core.Link(0, 1, ties)
    residuals, _ = kernels.evaluate_ties(link, *unknowns, blocks, HUBER_PX, NOISE_PX)
    misses = np.c_[
        transfer(a, b, ties[:, :2]) - ties[:, 2:], transfer(b, a, ties[:, 2:]) - ties[:, :2]
    ]
    errors = np.linalg.norm(misses.reshape(-1, 2), axis=1)
    assert 0.2 < np.mean(errors > HUBER_PX) < 0.8
    loss = np.where(errors > HUBER_PX, HUBER_PX * (2 * errors - HUBER_PX), errors**2)
    assert_allclose(np.sum(residuals.reshape(-1, 2) ** 2, axis=1), loss / NOISE_PX**2, rtol=1e-6)


def test_ray_residuals_are_distances_between_unit_rays_times_the_focal_length():
    a, b = camera_pair("fisheye")
    ties = noisy_ties(np.random.default_rng(0), a, b)
    unknowns = [kernels.Unknowns(camera, False, np.ones(4), np.ones(5)) for camera in (a, b)]
    blocks = [np.zeros(n) for n in (4, 4, 5, 5)]
    residuals, _ = kernels.evaluate_rays(_core.Link(0, 1, ties), *unknowns, blocks, 1e9, 2**0.5)
    gaps = a.to_world(ties[:, :2]) - b.to_world(ties[:, 2:])
    assert_allclose(residuals, (400 * 450) ** 0.5 * gaps.ravel(), atol=1e-6)


@pytest.mark.parametrize("kind", ["rotation", "fisheye", "flat", "rays"])
@pytest.mark.parametrize("lenses", [1, 2], ids=["shared", "separate"])
@pytest.mark.parametrize(("moved", "held"), [(0, 0), (0.003, 0), (0.1, 0), (0.003, 0.4)], ids=str)
def test_jacobians_are_the_slopes_of_the_residuals(kind, lenses, moved, held):
    rng = np.random.default_rng(1)
    cameras = camera_pair(kind)
    link = _core.Link(0, 1, noisy_ties(rng, *cameras))
    size = 8 if kind == "flat" else 4
    unknowns = [
        kernels.Unknowns(camera, kind == "flat", rng.random(size) >= held, rng.random(5) >= held)
        for camera in cameras
    ]
    lens_steps = (
        np.full(5, 0.1) if kind == "flat" else LENS_STEPS
    )  # A mount's tilt is not in pixels.
    steps = np.concatenate([np.ones(2 * size), *[lens_steps] * lenses])

    def evaluate(x):
        blocks = np.split(x * steps, [size, 2 * size, 2 * size + 5][: 1 + lenses])
        cost = kernels.evaluate_rays if kind == "rays" else kernels.evaluate_ties
        return cost(link, *unknowns, blocks, HUBER_PX, NOISE_PX)

    x = rng.normal(0, moved, len(steps))
    numeric = [(evaluate(x + dx)[0] - evaluate(x - dx)[0]) / 2e-7 for dx in 1e-7 * np.eye(len(x))]
    assert_allclose(np.hstack(evaluate(x)[1]) * steps, np.transpose(numeric), rtol=1e-5, atol=1e-3)
