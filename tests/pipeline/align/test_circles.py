"""Circular fisheyes and 360° cameras, and what only looks like them."""

import functools
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import bracketed
import circles
import panoloom
import scenes
from panoloom import _core
from panoloom.scene.lens import ValidRegion
from scenes import View

ROUND = scenes.ring(4, hfov=190, size=(520, 520), fisheye=True)
FRAMES = {"whole": ((800, 560), (409, 274)), "cut": ((400, 560), (196, 284))}


@functools.cache
def world():
    """Brighter above, as a sky is."""
    scene = scenes.world()
    return (scene * np.linspace(1, 0.5, len(scene), dtype=np.float32)[:, None, None]).astype("u1")


@functools.cache
def dual(roll=0, field=200):
    views = circles.back_to_back(roll=roll, field=field)
    return views, *circles.dual(world(), views)


def found_in(photo):
    size = photo.shape[1::-1]
    return _core.find_circles(_core.shrink(photo, _core.working_factor(*size)), *size)


def errors(panorama, views, centres):
    """In degrees: the worst place after the best turn of the sphere, and that turn's tilt."""
    true, found = [], []
    for k, (view, centre) in enumerate(zip(views, centres, strict=True)):
        xy = np.mgrid[: view.size[0] : 20, : view.size[0] : 20].reshape(2, -1).T
        corner = circles.corner(view, centre)
        xy = xy[panorama.cameras[k].valid.to_core().insets(xy + corner) > 0]
        true.append(view.rays(xy))
        found.append(panorama.canvas.to_world(panorama.to_canvas(k, xy + corner)))
    true, found = np.vstack(true), np.vstack(found)
    found /= np.linalg.norm(found, axis=1, keepdims=True)
    left, _, right = np.linalg.svd(found.T @ true)
    turn = left @ right
    return np.degrees([np.linalg.norm(found @ turn - true, axis=1).max(), np.arccos(turn[1, 1])])


def assert_whole_sphere(panorama):
    assert panorama.width == 2 * panorama.height and panorama.verdict.closed
    assert panorama.verdict.grade in ("good", "fair") and not panorama.verdict.gaps
    assert (panorama.render().max(2) < 2 * circles.BLACK).mean() < 1e-3


@pytest.mark.parametrize("frame", FRAMES)
def test_four_circles_make_a_sphere(frame):
    size, centre = FRAMES[frame]
    photos = [circles.circle(world(), view, size, centre) for view in ROUND]
    [panorama] = panoloom.align(photos).panoramas
    [(x, y, radius)] = {camera.valid.circle for camera in panorama.cameras}
    assert np.hypot(x + 0.5 - centre[0], y + 0.5 - centre[1]) < 1.5 and 248 < radius < 256
    assert errors(panorama, ROUND, [centre] * 4)[0] < 0.3
    assert_whole_sphere(panorama)


@pytest.mark.parametrize(("roll", "field"), [(0, 200), (90, 190), (-90, 215)])
def test_one_file_of_two_circles_is_a_level_sphere(roll, field):
    views, photo, centres = dual(roll, field)
    [panorama] = panoloom.align([photo]).panoramas
    assert [camera.index for camera in panorama.cameras] == [0, 0]
    worst, tilt = errors(panorama, views, centres)
    assert worst < 0.8 and tilt < 3
    assert_whole_sphere(panorama)


def test_the_two_circles_may_come_as_two_files_or_one_above_the_other():
    views, photo, centres = dual()
    halves = np.split(photo, 2, axis=1)
    x, y = np.subtract(centres[1], (len(photo), 0))
    for photos, second in (halves, (x, y)), ([np.vstack(halves)], (x, y + len(photo))):
        [panorama] = panoloom.align(photos).panoramas
        assert errors(panorama, views, [centres[0], second])[0] < 1


def test_each_file_gives_its_own_sphere_also_on_a_cluster_and_from_a_project(tmp_path):
    paths = [tmp_path / f"{roll}.png" for roll in (0, 90)]
    for path, roll in zip(paths, (0, 90), strict=True):
        scenes.save(path, dual(roll, 190)[1])
    project = panoloom.align(paths)
    pictures = [panorama.render() for panorama in project.panoramas]
    assert sorted(panorama.cameras[1].path for panorama in project.panoramas) == paths
    project.save(tmp_path / "p.json")
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        remote = panoloom.align(paths, executor=executor)
    for other in panoloom.Project.load(tmp_path / "p.json"), remote:
        for panorama, picture in zip(other.panoramas, pictures, strict=True):
            assert np.array_equal(panorama.render(), picture)
    project.panoramas[0].write(tmp_path / "sphere.jpg")
    assert b"GPano:FullPanoWidthPixels" in (tmp_path / "sphere.jpg").read_bytes()
    project.panoramas[0].write_layers(tmp_path / "layers")
    assert len(list((tmp_path / "layers").glob("*.tif"))) == 4


def test_the_files_of_a_bracket_give_one_sphere_if_their_tags_or_the_user_say_so(tmp_path):
    views = [View(stops=up) for up in (-2, 0, 2)]
    photos = [bracketed.develop(np.float32((dual()[1] / 255) ** 2.2), v.stops) for v in views]
    assert len(panoloom.align(photos[:2]).panoramas) == 2
    assert len(panoloom.align(photos[:2], hdr="always").panoramas) == 1
    paths = bracketed.save(tmp_path, photos, views)
    (project := panoloom.align(paths)).save(tmp_path / "p.json")
    [panorama], [loaded] = project.panoramas, panoloom.Project.load(tmp_path / "p.json").panoramas
    assert loaded.brackets == panorama.brackets == [[0, 2, 4], [1, 3, 5]]
    assert_whole_sphere(loaded)
    assert np.array_equal(loaded.render(), panorama.render())
    with pytest.raises(ValueError, match="same photo twice"):
        panorama.with_photos(2 * paths)


def test_blank_rims_are_taken_to_stand_back_to_back_and_are_unchecked():
    photo, _ = circles.dual(np.full((64, 128, 3), 150, np.uint8), circles.back_to_back())
    [panorama] = panoloom.align([photo]).panoramas
    assert panorama.width == 2 * panorama.height and panorama.verdict.grade == "unchecked"


def test_a_stereo_pair_is_no_sphere():
    front = circles.back_to_back()[0]
    [left_out] = panoloom.align([circles.dual(world(), [front, front])[0]]).unmatched
    assert "stereo" in left_out.reason


def test_a_host_in_cpp_gets_the_sphere_of_one_photo():
    cameras, _, _, picture = _core.load_kernels().align_as_host([dual()[1]])
    assert _core.are_back_to_back(cameras)
    assert picture.shape[1] == pytest.approx(2 * len(picture), abs=3)


@pytest.mark.parametrize("reach", [200, 260, 300])
def test_vignetting_is_no_circle(reach):
    y, x = np.mgrid[-180:180, -240:240]
    light = (1 - (np.hypot(x, y) / reach) ** 4).clip(0)[..., None]
    assert not found_in((scenes.shoot(world(), View()) * light).astype(np.uint8))


def test_a_night_scene_is_no_circle():
    photo = scenes.shoot(world(), View())
    photo[:120] = photo[-60:] = photo[:, :40] = 3
    assert not found_in(photo)


def test_a_moon_moves_from_photo_to_photo_and_keeps_its_whole_frames():
    y, x = np.mgrid[-400:400, -400:400]
    moon = scenes.sheet(3, 800, 800, 40) * (np.hypot(x, y) < 230)[..., None].astype(np.uint8)
    photos = [np.ascontiguousarray(moon[150:650, left : left + 600]) for left in (55, 145)]
    assert all(map(found_in, photos))
    [panorama] = panoloom.align(photos).panoramas
    assert panorama.motion == "flat"
    assert {camera.valid for camera in panorama.cameras} == {ValidRegion()}


def test_tiles_through_an_eyepiece_stay_flat():
    y, x = np.mgrid[-200:200, -240:240]
    sheet, lit = scenes.sheet(), (np.hypot(x, y) < 195)[..., None].astype(np.uint8)
    photos = [sheet[100:500, left : left + 480] * lit for left in (0, 170, 340)]
    [panorama] = panoloom.align(photos).panoramas
    assert panorama.motion == "flat" and all(camera.valid.circle for camera in panorama.cameras)
