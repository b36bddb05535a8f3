"""Every projection against the textbook and the true scene, and reframing."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import panoloom
import scenes
from aligned import whole
from given import given, plain, psnr, rays, truth
from scenes import View

CURVED = ["mercator", "transverse-mercator", "panini", "stereographic", "fisheye"]
SPHERE = scenes.sphere()


@functools.cache
def globe():
    return given(SPHERE, scenes.shoot_all(scenes.waves(), SPHERE))


def grey(views, **options):
    return given(views, plain(views, 128), **options)


def direction(panorama, x, y):
    """Yaw and pitch at a place that is given in shares of the picture's width and height."""
    place = [[x * panorama.width - 0.5, y * panorama.height - 0.5]]
    x, y, z = panorama.canvas.to_world(np.array(place))[0]
    return np.degrees([np.arctan2(x, z), np.arctan2(-y, np.hypot(x, z))])


@pytest.mark.parametrize("projection", ["planar", "cylindrical", "spherical", *CURVED])
def test_the_picture_is_the_scene(projection):
    views = scenes.row(3, step=25, pitch=8, roll=3)
    panorama = whole(scenes.shoot_all(scenes.world(), views), projection=projection)
    assert panorama.projection == projection
    assert psnr(panorama.render(), truth(panorama, views)) > 40


@pytest.mark.parametrize("projection", ["spherical", *CURVED, "cube"])
@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"yaw": 180, "pitch": 0, "scale": 0.8}, id="across the back"),
        pytest.param({"yaw": -40, "pitch": 80, "roll": 25, "scale": 0.8}, id="over a pole"),
    ],
)
def test_any_view_of_a_sphere(projection, options):
    fov = 150 if projection in ("fisheye", "stereographic", "panini") else None
    panorama = globe().with_options(projection=projection, fov=fov, **options)
    picture, true = panorama.render(), truth(panorama, SPHERE, scenes.waves())
    assert psnr(picture, true) > 40
    assert abs(np.int16(picture) - true).max() < 16


@pytest.mark.parametrize("projection", [*CURVED, "cube"])
def test_a_small_picture_is_the_scene_without_a_gap(projection):
    panorama = globe().with_options(projection=projection, scale=0.4, pitch=0)
    picture, true = panorama.render(alpha=True), truth(panorama, SPHERE, scenes.waves())
    assert picture[..., 3].all()
    assert psnr(picture[..., :3], true) > 30


@pytest.mark.parametrize("projection", [*CURVED, "cube"])
def test_points_go_to_the_picture_and_back(projection):
    panorama = globe().with_options(projection=projection, yaw=20, pitch=-10, roll=5, scale=0.2)
    xy = np.random.default_rng(0).integers((panorama.width, panorama.height), size=(500, 2))
    directions = rays(panorama, SPHERE)[xy[:, 1], xy[:, 0]]
    for i, view in enumerate(SPHERE):
        there = view.pixels(directions)
        seen = view.contains(there)
        assert_allclose(panorama.to_photo(i, xy[seen]), there[seen], atol=1e-3)
        assert_allclose(panorama.to_canvas(i, there[seen]), xy[seen], atol=1e-3)


def test_a_transverse_mercator_may_go_all_the_way_round():
    views = scenes.column(12, step=30, size=(240, 180))
    panorama = given(
        views, scenes.shoot_all(scenes.waves(), views), projection="transverse-mercator"
    )
    assert panorama.height == pytest.approx(2 * np.pi * views[0].focal, abs=1)
    assert psnr(panorama.render(), truth(panorama, views, scenes.waves())) > 40


def test_the_faces_of_a_cube_meet_at_their_edges():
    cube = np.int16(globe().render(projection="cube"))
    assert cube.shape == (400, 2400, 3)
    right, left, up, down, front, back = np.hsplit(cube, 6)
    edges = [(a[:, -1], b[:, 0]) for a, b in [(front, right), (right, back), (back, left)]]
    edges += [(left[:, -1], front[:, 0]), (up[-1], front[0]), (down[0], front[-1])]
    edges += [(up[0, ::-1], back[0]), (up[:, 0], left[0]), (up[::-1, -1], right[0])]
    edges += [(down[-1, ::-1], back[-1]), (down[::-1, 0], left[-1]), (down[:, -1], right[-1])]
    for a, b in edges:
        assert abs(a - b).mean() < 8 < abs(a - b[::-1]).mean() / 4


def test_a_little_planet_has_the_ground_in_its_middle_and_sky_all_round():
    planet = globe().with_options(projection="stereographic")
    assert planet.width == planet.height
    assert direction(planet, 0.5, 0.5)[1] == pytest.approx(-90, abs=0.5)
    assert direction(planet, 0.5, 0) == pytest.approx((0, 40), abs=1)
    assert psnr(planet.render(), truth(planet, SPHERE, scenes.waves())) > 36


def test_a_planet_without_its_nadir_keeps_its_ring():
    views = scenes.ring(8, hfov=80, size=(240, 240))
    shot = grey(views, projection="stereographic").render(alpha=True)[..., 3] > 0
    assert shot.shape[0] == shot.shape[1] and not shot[len(shot) // 2, len(shot) // 2]
    assert shot[[0, -1]].all() and shot[:, [0, -1]].all()


@pytest.mark.parametrize("projection", ["auto", "planar", "cylindrical", "spherical", *CURVED])
def test_yaw_pitch_and_fov_aim_the_view(projection):
    options = {"projection": projection, "yaw": 130, "fov": 80, "crop": "none"}
    views = scenes.ring(10)
    level = grey(views, **options, pitch=0)
    sides = [direction(level, x, 0.5) for x in (0, 0.5, 1)]
    assert_allclose(sides, [(90, 0), (130, 0), (170, 0)], atol=0.2)
    if projection != "cylindrical":
        raised = globe().with_options(**options, pitch=35)
        assert_allclose(direction(raised, 0.5, 0.5), (130, 35), atol=0.3)


def test_a_view_like_a_camera_is_that_cameras_photo():
    view = View(yaw=-100, pitch=20, roll=15, hfov=90, size=(400, 300))
    picture = globe().render(yaw=-100, pitch=20, roll=15, fov=90)
    assert psnr(picture, scenes.shoot(scenes.waves(), view)) > 40


@pytest.mark.parametrize("crop", ["auto", "none"])
@pytest.mark.parametrize("projection", ["auto", "planar", "spherical", "panini", "fisheye"])
def test_a_view_of_nothing_is_refused(projection, crop):
    panorama = grey(scenes.row(2), projection=projection, crop=crop, yaw=180, pitch=0, fov=60)
    with pytest.raises(panoloom.CanvasError, match="none of the photos"):
        panorama.render()


@pytest.mark.parametrize(("projection", "fov"), [("planar", 170), ("stereographic", 350)])
def test_too_wide_a_view_is_refused(projection, fov):
    with pytest.raises(panoloom.CanvasError, match="narrower field"):
        globe().render(projection=projection, fov=fov)


@pytest.mark.parametrize(
    "views",
    [scenes.column(4), scenes.column(4, pitch=35), scenes.column(7, pitch=84)],
    ids=["level", "tower", "through the zenith"],
)
def test_a_vertical_sweep_is_upright_and_not_bent(views):
    panorama = whole(scenes.shoot_all(scenes.world(), views))
    assert panorama.projection == "transverse-mercator"
    x, y = np.concatenate([panorama.to_canvas(i, [v.centre]) for i, v in enumerate(views)]).T
    assert_allclose(x, (panorama.width - 1) / 2, atol=2)
    assert_allclose(np.diff(y), -np.radians(28) * views[0].focal, rtol=0.01)
    assert panorama.width > 420 and y[-1] > 150 and y[0] < panorama.height - 150
    assert psnr(panorama.render(), truth(panorama, views)) > 40


@pytest.mark.parametrize("views", [scenes.ring(9), scenes.row(7), scenes.ring(10, pitch=-20)])
def test_a_wide_sweep_is_not_stood_on_its_head(views):
    panorama = grey(views, projection="transverse-mercator")
    (yaw, above), (_, below) = (direction(panorama, 0.5, y) for y in (0.4, 0.6))
    assert abs(yaw) < 1 and above > below
