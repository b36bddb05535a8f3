"""Properties that hold for any lens, on seeded random ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scenes
from panoloom import _core

both_kinds = pytest.mark.parametrize("fisheye", [False, True], ids=["rectilinear", "fisheye"])


def cameras(fisheye, strength=1.0):
    """Cameras that look along z. With `strength` above one, they distort more than real ones."""
    rng = np.random.default_rng(0)
    for _ in range(100):
        width, height = rng.integers(100, 6000, size=2)
        radius = np.hypot(width, height) / 2
        focal = radius * np.exp(rng.uniform(-0.45, 0.5 if fisheye else 3))
        k1, k2 = strength * rng.uniform(-1, 1, 2) * (0.08, 0.02)
        lens = _core.Lens(width, height, focal, fisheye, k1, k2, rng.normal(0, 0.01 * radius, 2))
        yield _core.Camera(lens, np.eye(3))


def optical_centre(lens):
    return np.array([lens.width - 1, lens.height - 1]) / 2 + lens.shift


def rays_at(angles, direction):
    sideways = np.sin(angles)
    return np.c_[sideways * np.cos(direction), sideways * np.sin(direction), np.cos(angles)]


@both_kinds
def test_a_ray_lands_where_the_formula_says(fisheye):
    rng = np.random.default_rng(1)
    for camera in cameras(fisheye):
        lens = camera.lens
        p, direction = np.linspace(0, 1, 20), rng.uniform(0, 2 * np.pi, 20)
        ideal = p * lens.radius / lens.focal
        rays = rays_at(ideal if fisheye else np.arctan(ideal), direction)
        radii = lens.radius * p * (1 + lens.k1 * p**2 + lens.k2 * p**4)
        offsets = radii[:, None] * np.c_[np.cos(direction), np.sin(direction)]
        pixels = camera.to_pixel(rays * rng.uniform(0.01, 100, (20, 1)))
        assert_allclose(pixels, optical_centre(lens) + offsets, rtol=0, atol=1e-6)


@both_kinds
def test_pixels_in_and_around_the_photo_come_back(fisheye):
    rng = np.random.default_rng(2)
    for camera in cameras(fisheye):
        lens = camera.lens
        pixels = rng.uniform(-0.1, 1.1, (50, 2)) * (lens.width, lens.height)
        pixels[0] = optical_centre(lens)
        assert_allclose(camera.to_pixel(camera.to_world(pixels)), pixels, rtol=0, atol=1e-6)


@both_kinds
@pytest.mark.parametrize("strength", [1, 8])
def test_the_picture_never_folds_back_and_rays_come_back(fisheye, strength):
    rays = rays_at(np.radians(np.linspace(0, 160 if fisheye else 88, 500)), 0.7)
    for camera in cameras(fisheye, strength):
        pixels = camera.to_pixel(rays)
        assert np.all(np.diff(pixels, axis=0) > 0)
        back = camera.to_world(pixels)
        assert_allclose(back / np.linalg.norm(back, axis=1, keepdims=True), rays, atol=1e-8)


@both_kinds
def test_a_ray_behind_the_lens_has_no_pixel(fisheye):
    rays = rays_at(np.radians([170, 180] if fisheye else [90, 120, 180]), 2.0)
    assert np.isnan(next(cameras(fisheye)).to_pixel(rays)).all()


@both_kinds
def test_a_turned_camera_sees_what_the_scenes_show(fisheye):
    view = scenes.View(yaw=40, pitch=-25, roll=10, hfov=100, fisheye=fisheye)
    camera = _core.Camera(_core.Lens(*view.size, view.focal, fisheye), view.rotation)
    pixels = np.random.default_rng(3).random((50, 2)) * view.size
    assert_allclose(camera.to_pixel(view.rays(pixels)), pixels, atol=1e-6)


def test_pixels_come_back_through_a_local_warp():
    rng = np.random.default_rng(4)
    lens, pixels = _core.Lens(640, 480, 500), rng.uniform(-20, (660, 500), (200, 2))
    warped = _core.Camera(lens, np.eye(3), rng.normal(0, 5, (6, 7, 2)))
    rays = warped.to_world(pixels)
    assert np.abs(_core.Camera(lens, np.eye(3)).to_pixel(rays) - pixels).max() > 3
    assert_allclose(warped.to_pixel(rays), pixels, atol=1e-3)
