"""The crop and the size in every projection, and what viewers are told of them."""

import numpy as np
import pytest

import panoloom
import scenes
from command import pixels_of, run, save_all, tags_of
from given import given, plain, psnr
from scenes import View

SMALL = {"size": (240, 180), "roll": 4}
SHAPES = {
    "row": scenes.row(3, step=25, pitch=10, **SMALL),
    "column": scenes.column(3, step=22, **SMALL),
    "ring": scenes.ring(9, **SMALL),
}
PROJECTIONS = ["cylindrical", "spherical", "mercator", "transverse-mercator", "panini", "fisheye"]
CASES = [(shape, projection) for shape in SHAPES for projection in PROJECTIONS]
CASES += [(shape, name) for shape in ("row", "column") for name in ("planar", "stereographic")]


def grey(views, **options):
    return given(views, plain(views, 128), **options)


@pytest.mark.parametrize(("shape", "projection"), CASES)
def test_the_crop_is_clean_at_every_scale(shape, projection):
    panorama = grey(SHAPES[shape], projection=projection)
    for scale in (0.03, 0.1, 0.37, 0.81, 1, 2.3):
        assert np.unique(panorama.render(scale=scale)).tolist() == [128], scale


@pytest.mark.parametrize("crop", ["auto", "none"])
@pytest.mark.parametrize(("shape", "projection"), [*CASES, ("ring", "stereographic")])
def test_max_size_is_nearly_reached_and_never_exceeded(shape, projection, crop):
    panorama = grey(SHAPES[shape], projection=projection, crop=crop, scale=30)
    for limit in (16, 17, 99, 250, 1001, 4096):
        small = panorama.with_options(max_size=limit)
        assert limit - 4 < max(small.width, small.height) <= limit


def test_also_when_a_ring_is_only_16_pixels_wide():
    assert grey(SHAPES["ring"], max_size=16).render().min() == 128


def test_less_than_a_pixel_is_refused():
    with pytest.raises(panoloom.CanvasError, match="less than a pixel"):
        grey(SHAPES["row"], scale=1e-6).render()


def test_a_fisheye_of_the_whole_sphere_is_cropped_inside_its_rim():
    panorama = grey(scenes.sphere(), projection="fisheye", fov=360)
    for scale in (0.1, 0.4, 1):
        assert panorama.render(scale=scale).min() == 128


def test_max_size_holds_for_the_whole_row_of_a_cube():
    for limit in (16, 100, 1000):
        cube = grey(SHAPES["ring"], projection="cube", max_size=limit)
        assert limit - 12 < cube.width == 6 * cube.height <= limit


@pytest.mark.parametrize("options", [{"scale": 0.01}, {"projection": "cube", "yaw": -30}])
def test_any_canvas_survives_a_project_file(tmp_path, options):
    panorama = grey(SHAPES["row"], **options)
    panoloom.Project((panorama,), ()).save(tmp_path / "p.json")
    assert panoloom.Project.load(tmp_path / "p.json").panoramas[0].canvas == panorama.canvas


def as_a_viewer_shows(path):
    """The scene where the file's GPano tags say that its pixels lie."""
    tags, world = tags_of(path), scenes.waves()
    assert tags["ProjectionType"] == "equirectangular"
    size = tags["CroppedAreaImageWidthPixels"], tags["CroppedAreaImageHeightPixels"]
    full = np.array([tags["FullPanoWidthPixels"], tags["FullPanoHeightPixels"]])
    corner = np.array([tags["CroppedAreaLeftPixels"], tags["CroppedAreaTopPixels"]])
    assert size == (tags["ImageWidth"], tags["ImageHeight"]) and full[0] == 2 * full[1]
    assert (corner >= 0).all() and (corner + size <= full).all()
    yaw, dip = np.moveaxis((scenes._pixel_grid(*size) + corner + 0.5 - full / 2), -1, 0)
    yaw, dip = yaw * np.pi / full[1], dip * np.pi / full[1]
    rays = np.dstack([np.sin(yaw) * np.cos(dip), np.sin(dip), np.cos(yaw) * np.cos(dip)])
    pose = View(0, tags.get("PosePitchDegrees", 0), tags.get("PoseRollDegrees", 0))
    x, y, z = np.moveaxis(rays @ pose.rotation, -1, 0)
    turns = np.dstack([np.arctan2(x, z) / 2, np.arctan2(y, np.hypot(x, z))]) / np.pi
    return scenes._sample(world, (turns + 0.5) * world.shape[1::-1] - 0.5, wrap=True).numpy()


@pytest.mark.parametrize(
    ("views", "options"),
    [
        (scenes.row(3, yaw=25, pitch=20), {"scale": 0.61}),
        (scenes.ring(9, pitch=-10), {"max_size": 1501}),
        (scenes.sphere(), {}),
        (scenes.sphere(), {"pitch": 30, "roll": -10, "fov": 100}),
    ],
)
def test_gpano_puts_every_pixel_in_its_place(tmp_path, views, options):
    panorama = given(views, scenes.shoot_all(scenes.waves(), views), projection="spherical")
    panorama.write(tmp_path / "pano.jpg", quality=100, **options)
    picture, shown = pixels_of(tmp_path / "pano.jpg"), as_a_viewer_shows(tmp_path / "pano.jpg")
    assert psnr(picture, shown) > 37
    assert max(psnr(np.roll(picture, 1, axis), shown) for axis in (0, 1)) < psnr(picture, shown) - 3


def test_viewers_do_not_wrap_100_degrees_round_the_sphere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_all("photos", scenes.shoot_all(scenes.world(), scenes.row(3, step=20)))
    run("stitch photos -o auto.jpg --project p.json")
    assert "ProjectionType" not in tags_of("auto.jpg")
    run("render p.json -o part.jpg --projection spherical --max-size 500 --strip-metadata")
    tags = tags_of("part.jpg")
    degrees = 360 / tags["FullPanoWidthPixels"]
    assert degrees * tags["CroppedAreaImageWidthPixels"] == pytest.approx(100, abs=1)
    assert degrees * tags["CroppedAreaLeftPixels"] == pytest.approx(130, abs=1)
