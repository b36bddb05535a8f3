"""The Python interface, and the canvas that it chooses."""

from dataclasses import replace

import numpy as np
import pytest
import pyvips
from numpy.testing import assert_allclose

import panoloom
import scenes
from aligned import is_ring, whole
from given import changed, depths, drawing_only, given, plain, psnr
from scenes import View

VIEWS = scenes.row(3, step=25, pitch=5)


@pytest.fixture(scope="module")
def photos():
    return scenes.shoot_all(scenes.world(), VIEWS)


@pytest.fixture(scope="module")
def panorama(photos):
    return whole(photos)


def grey(views, **options):
    return given(views, plain(views, 128), **options)


def test_paths_and_arrays_keep_their_places(tmp_path, photos, panorama):
    first, last = (scenes.save(tmp_path / f"{i}.png", photos[i]) for i in (0, 2))
    stray, missing = scenes.sheet()[:360, :480], tmp_path / "missing.jpg"
    project = panoloom.align(iter([str(last), stray, photos[1], missing, first]))
    (found,) = project.panoramas
    assert [(c.index, c.path) for c in found.cameras] == [(0, last), (2, None), (4, first)]
    left_out = [(photo.index, photo.path, photo.unreadable) for photo in project.unmatched]
    assert left_out == [(1, None, False), (3, missing, True)]
    assert psnr(found.render(), panorama.render()) > 50


def test_stitch_returns_every_picture_largest_first(photos, panorama):
    others = scenes.shoot_all(scenes.world(1), scenes.row(2, step=12))
    large, small = panoloom.stitch(others + photos)
    assert (large.dtype, large.shape) == (np.uint8, (panorama.height, panorama.width, 3))
    assert psnr(large, panorama.render()) > 50
    assert small.size < large.size
    with pytest.warns(panoloom.LeftOutWarning):
        assert panoloom.stitch([]) == panoloom.stitch(photos[:1]) == []


def test_arrays_may_be_strided_and_are_left_alone(photos, panorama):
    strided = [np.asfortranarray(photo) for photo in photos]
    stack = np.stack(photos)
    for pile in (strided, stack):
        assert np.array_equal(panoloom.stitch(pile)[0], panorama.render())
    assert np.array_equal(stack, scenes.shoot_all(scenes.world(), VIEWS))


def test_cameras_are_world_to_camera_in_pixels(panorama):
    for camera, view in zip(panorama.cameras, VIEWS, strict=True):
        assert_allclose(camera.rotation, view.rotation, atol=0.005)
        assert camera.focal == pytest.approx(view.focal, rel=0.005)
    assert 0 < panorama.rms < 0.3


def test_points_are_pixel_centres_of_the_upright_photo_and_of_the_picture(tmp_path, photos):
    marked = [photo.copy() for photo in photos]
    marked[0][150:157, 60:67] = 255
    paths = [scenes.save(tmp_path / f"{i}.jpg", p, orientation=6) for i, p in enumerate(marked)]
    found = whole(paths, scale=2)
    middle = np.argwhere(found.render().min(axis=2) > 235).mean(axis=0)[::-1]
    assert_allclose(found.to_canvas(0, [[63, 153]]), [middle], atol=0.3)


@pytest.mark.parametrize("projection", ["planar", "cylindrical", "spherical"])
def test_points_come_back_also_from_just_outside_a_photo(panorama, projection):
    panorama = panorama.with_options(projection=projection, scale=0.7)
    xy = np.random.default_rng(0).uniform(-20, (500, 380), (200, 2))
    assert not VIEWS[0].contains(xy).all()
    for i, view in enumerate(VIEWS):
        there = panorama.to_canvas(i, xy)
        assert_allclose(panorama.to_photo(i, there), xy, atol=1e-3)
        assert_allclose(panorama.to_photo(1, there), VIEWS[1].pixels(view.rays(xy)), atol=0.5)
    assert panorama.to_canvas(0, np.empty((0, 2))).shape == (0, 2)


def test_x_wraps_on_a_full_circle():
    views = scenes.ring(8)
    ring = grey(views)
    xy = np.stack([np.arange(480), np.full(480, 100)], axis=1)
    there = ring.to_canvas(4, xy)
    assert -0.5 <= there[:, 0].min() < 1
    assert ring.width - 2 < there[:, 0].max() <= ring.width - 0.5
    for turns in (-1, 0, 1):
        assert_allclose(ring.to_photo(4, there + (turns * ring.width, 0)), xy, atol=1e-3)
    assert np.isnan(ring.to_photo(0, there)).all()


@pytest.mark.parametrize(("suffix", "least_db"), [(".png", 100), (".tif", 100), (".jpg", 33)])
def test_write_stores_what_render_draws(tmp_path, panorama, suffix, least_db):
    path = tmp_path / f"pano{suffix}"
    panorama.write(str(path), scale=0.8)
    written = pyvips.Image.new_from_buffer(path.read_bytes(), "").numpy()
    assert psnr(written, panorama.render(scale=0.8)) > least_db
    assert list(tmp_path.iterdir()) == [path]


def test_write_harms_no_file(tmp_path, photos):
    paths = [scenes.save(tmp_path / f"{i}.jpg", photo) for i, photo in enumerate(photos)]
    found, old = whole(paths[:2]), [path.read_bytes() for path in paths]
    with pytest.raises(panoloom.OutputError, match="is an input"):
        found.write(paths[0])
    with pytest.raises(panoloom.OutputError, match="already exists"):
        found.write(paths[2], overwrite=False)
    assert [path.read_bytes() for path in paths] == old


def test_write_never_replaces_an_input_that_was_left_out(tmp_path, photos):
    pile = [*photos, scenes.sheet()[:360, :480]]
    paths = [scenes.save(tmp_path / f"{i}.jpg", photo) for i, photo in enumerate(pile)]
    (found,) = panoloom.align(paths).panoramas
    with pytest.raises(panoloom.OutputError, match="is an input"):
        found.write(paths[3])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[(name, "best") for name in ("motion", "lens", "projection", "crop", "exposure")],
        *[(name, None) for name in ("seams", "blend", "scale")],
        *[("scale", value) for value in (0, -1, 2e6, np.nan, np.inf, "2")],
        *[(name, value) for name in ("yaw", "pitch", "roll", "fov") for value in (400, np.nan)],
        *[("memory", value) for value in (-1, "lots")],
        *[("max_size", value) for value in (0, 100.5)],
        *[("bands", value) for value in (0, 99)],
        *[("threads", value) for value in (0, 1.5, "2")],
    ],
)
def test_a_wrong_option_is_named(photos, name, value):
    with pytest.raises(ValueError, match=f"{name} must be .*, not {value!r}"):
        panoloom.stitch(photos, **{name: value})


@pytest.mark.parametrize(
    "wrong",
    [
        *[np.zeros((9, 9, 3), kind) for kind in (float, bool, np.int32, np.uint32)],
        *[np.zeros(shape, np.uint8) for shape in [(), (9,), (9, 9, 0), (0, 9, 3), (2, 9, 9, 3)]],
    ],
)
def test_a_wrong_array_is_named(photos, wrong):
    with pytest.raises(ValueError, match="photo 1 must be"):
        panoloom.align([photos[0], wrong])


@pytest.mark.parametrize("wrong", [None, 7, [[[0, 0, 0]]]])
def test_what_is_neither_path_nor_array_is_named(photos, wrong):
    with pytest.raises(ValueError, match="photo 1 must be"):
        panoloom.align([photos[0], wrong])


def test_other_wrong_arguments(tmp_path, photos, panorama):
    for single in ("photo.jpg", tmp_path, photos[0]):
        with pytest.raises(ValueError, match="not a single one"):
            panoloom.align(single)
    for convert in (panorama.to_canvas, panorama.to_photo):
        for points in ([1, 2], [[1, 2, 3]]):
            with pytest.raises(ValueError, match="N × 2"):
                convert(0, points)
    with pytest.raises(ValueError, match="quality must be"):
        panorama.write(tmp_path / "pano.jpg", quality=101)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("views", "projection"),
    [
        (scenes.row(2), "planar"),
        (scenes.column(2), "planar"),
        (scenes.row(5), "cylindrical"),
        (scenes.ring(8), "spherical"),
        (scenes.ring(10) + scenes.ring(10, pitch=40), "spherical"),
        (scenes.sphere(), "spherical"),
    ],
)
def test_the_projection_suits_the_field(views, projection):
    assert grey(views).projection == projection


def test_a_cylinder_cannot_hold_a_pole():
    with pytest.raises(panoloom.CanvasError, match="use spherical"):
        grey(scenes.sphere(), projection="cylindrical").render()


@pytest.mark.parametrize("views", [scenes.row(4, roll=5), scenes.ring(8, roll=5)])
def test_the_crop_is_clean_and_cannot_grow(views):
    cropped, uncropped = grey(views), grey(views, crop="none")
    assert cropped.render().min() == 128
    assert is_ring(cropped) == (len(views) == 8)
    seen = np.pad(depths(uncropped, views).max(axis=0), 4, constant_values=-1)
    assert all(edge.max() > -1 for edge in (seen[4], seen[-5], seen[:, 4], seen[:, -5]))
    x = cropped.canvas.left - uncropped.canvas.left + 4
    y = cropped.canvas.top - uncropped.canvas.top + 4
    right, bottom = x + cropped.width, y + cropped.height
    rows, columns = seen[y:bottom], seen[:, x:right]
    for beyond in (columns[y - 4], columns[bottom + 3], rows[:, x - 4], rows[:, right + 3]):
        assert beyond.min() < 0


@pytest.mark.parametrize("scale", [0.25, 1, 2])
def test_the_scale_counts_from_the_median_focal_length(scale):
    views = [View(yaw=-30, hfov=40), View(), View(yaw=30, hfov=70)]
    left, right = grey(views, scale=scale).to_canvas(1, views[1].centre + [[0, 0], [1, 0]])
    assert right[0] - left[0] == pytest.approx(scale, rel=1e-3)


@pytest.mark.parametrize("views", [scenes.row(3), scenes.column(3), scenes.ring(8)])
def test_max_size_reduces_and_never_enlarges(views):
    full = grey(views)
    for limit in (16, 101, 500):
        picture = full.render(max_size=limit)
        assert limit - 4 < max(picture.shape) <= limit
        assert picture.min() == 128
    assert full.with_options(max_size=10_000).canvas == full.canvas


@pytest.mark.parametrize("scale", [100, 1e6])
def test_an_absurd_canvas_is_refused(tmp_path, panorama, scale):
    with pytest.raises(panoloom.CanvasError, match="smaller scale"):
        panorama.render(scale=scale)
    with pytest.raises(panoloom.CanvasError, match="smaller scale"):
        panorama.write(tmp_path / "pano.tif", scale=scale)
    assert not any(tmp_path.iterdir())
    assert panorama.render(scale=scale, max_size=300, crop="none").shape[1] in (299, 300)


def test_a_picture_does_not_depend_on_what_a_variant_drew_before():
    chosen = given(scenes.row(2))
    fixed = changed(chosen, canvas=replace(chosen.canvas, width=100))  # As a project may have it.
    reframed = fixed.with_options(scale=0.5).with_options(scale=1.0)
    assert fixed.render(blend="none").shape[1] == 100
    assert reframed.render(blend="none").shape[1] == chosen.width


def test_a_copy_with_other_cameras_gets_its_own_plan():
    both = given(scenes.row(2))
    assert set(np.unique(both.owners())) == {0, 1}
    one = drawing_only(both, [True, False])
    assert set(np.unique(one.owners())) == {-1, 0}
