"""Projects written for Hugin, held against its own programs."""

import re
import sys
from dataclasses import replace

import numpy as np
import pytest

import aligned
import given
import scenes
from panoloom import Camera, OutputError, Project, ProjectError, Unmatched
from panoloom.scene.lens import ValidRegion
from panoloom.scene.mask import make_mask
from panoloom.scene.photometry import Light
from pto import (
    VIEWS,
    assert_drawn_alike,
    disagreement,
    exported,
    loaded,
    losses,
    made,
    nona,
    run,
    size_in,
)

pytestmark = pytest.mark.filterwarnings("error")  # A loss that no test expects is a failure.

LENS = {"distortion": (-0.06, 0.01), "shift": (7.0, -11.0)}
EXPORTS = {
    "landscape": {},
    "portrait": {"views": scenes.row(2, 20, size=(361, 480), hfov=45), **LENS},
    "fisheye": {"views": scenes.row(2, 60, fisheye=True, hfov=120), **LENS},
    "zenith": {"views": [scenes.View(yaw=30, pitch=90, roll=10)]},
    "ring": {"views": scenes.ring(5, hfov=90, size=(320, 240))},
    "across the back": {"options": {"yaw": 170, "projection": "cylindrical"}},
    "reframed": {"options": {"yaw": 10, "pitch": 12, "roll": 7, "fov": 50, "scale": 0.9}},
    **{f"orientation {k}": {"orientation": k, **LENS} for k in (3, 6, 8)},
    **{
        projection: {"options": {"projection": projection, "crop": "none"}}
        for projection in (
            *("planar", "cylindrical", "spherical", "mercator", "transverse-mercator"),
            *("panini", "stereographic", "fisheye"),
        )
    },
}


@pytest.mark.parametrize("case", EXPORTS.values(), ids=EXPORTS)
def test_an_export_is_the_same_in_hugin_and_when_read_back(tmp_path, case):
    panorama = made(tmp_path, **case)
    pto, orientation = exported(panorama, tmp_path), case.get("orientation", 1)
    assert disagreement(panorama, pto, orientation) < 0.1
    back = loaded(pto)
    assert disagreement(back, pto, orientation) < 0.1
    assert (back.width, back.height) == (panorama.width, panorama.height)
    assert back.projection == panorama.projection


@pytest.mark.parametrize("case", ["landscape", "ring", "across the back", "panini"])
def test_nona_draws_an_export_as_we_do(tmp_path, case):
    panorama = made(tmp_path, **EXPORTS[case])
    assert_drawn_alike(panorama, exported(panorama, tmp_path))


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png"])
def test_nona_draws_a_turned_photo_upright(tmp_path, name):
    panorama = made(tmp_path, VIEWS[:1], 6, [name], **LENS)
    assert_drawn_alike(panorama, exported(panorama, tmp_path))


def test_an_aligned_panorama_goes_to_hugin_with_its_control_points(tmp_path):
    views = scenes.row(3, distortion=-0.03)
    photos = scenes.shoot_all(scenes.world(), views)
    paths = [scenes.save(tmp_path / f"{i}.jpg", p, orientation=6) for i, p in enumerate(photos)]
    panorama = aligned.whole(paths)
    pto, _ = losses(exported, panorama, tmp_path)
    assert re.search(r" v=0 a=0 b=0 ", pto.read_text())
    back = loaded(pto)
    for ours, theirs in zip(panorama.links, back.links, strict=True):
        assert (theirs.a, theirs.b) == (ours.a, ours.b)
        assert theirs.ties == pytest.approx(ours.ties, abs=1e-3)
    assert 0 < back.rms < 0.3
    # Hugin finds a camera again from the control points alone.
    pto.write_text(re.sub(r" y\S+( .*2\.jpg)", r" y25\1", pto.read_text()))
    assert loaded(pto).rms > 20
    run("autooptimiser", "-n", "-o", tmp_path / "optimised.pto", pto)
    assert aligned.error(loaded(tmp_path / "optimised.pto"), views) < 0.5


@pytest.mark.parametrize("orientation", [1, 8])
def test_a_flat_subject_is_a_mosaic_in_hugin(tmp_path, orientation):
    maps = [
        [[1, 0, 100], [0, 1, 100], [0, 0, 1]],
        [[1.1, 0.1, 400], [-0.05, 0.9, 150], [2e-4, -1e-4, 1]],
    ]
    cameras = []
    for i, matrix in enumerate(np.array(maps, float)):
        photo = scenes._blurred(scenes.warped(scenes.sheet(), matrix), 1.5)
        path = scenes.save(tmp_path / f"{i}.jpg", photo, orientation=orientation)
        cameras.append(Camera(i, path, 480, 360, None, None, matrix))
    panorama = given.panorama_of(cameras, crop="none", roll=5)
    assert_drawn_alike(panorama, exported(panorama, tmp_path))

    panorama = given.panorama_of([replace(one, **LENS) for one in cameras], crop="none", roll=5)
    pto = exported(panorama, tmp_path)
    assert disagreement(panorama, pto, orientation) < 0.1
    assert loaded(pto).motion == "flat"
    assert disagreement(loaded(pto), pto, orientation) < 0.1


@pytest.mark.parametrize("toe", [0, 14.025])
def test_light_is_exported(tmp_path, toe):
    light = Light(gain=(-0.3, -0.2, -0.1), vignetting=(0.15, 0.05, 0), toe=toe)
    panorama = made(tmp_path, VIEWS[:1], light=light)
    pto = exported(panorama, tmp_path)
    assert_drawn_alike(panorama, pto)
    assert_drawn_alike(loaded(pto), pto)
    assert given.psnr(panorama.render(exposure="none"), nona(pto)[..., :3]) < 25
    unlit = panorama.with_options(exposure="none")
    assert_drawn_alike(unlit, exported(unlit, tmp_path))


@pytest.mark.parametrize("orientation", [1, 6])
def test_masks_go_both_ways(tmp_path, orientation):
    y, x = np.indices((360, 480))
    hoop = abs(np.hypot(x - 150, y - 140) - 80) < 25
    masks = {
        "excluded": make_mask(hoop, 480, 360, ""),
        "kept": make_mask(x > y + 350, 480, 360, ""),
    }
    panorama = made(tmp_path, VIEWS[:1], orientation, options={"crop": "none"}, **masks)
    pto = exported(panorama, tmp_path)
    [camera] = loaded(pto).cameras
    assert np.array_equal(camera.excluded.cells, hoop)
    assert np.array_equal(camera.kept.cells, x > y + 350)
    places = np.dstack([x, y])[10:-10, 10:-10]
    columns, rows = panorama.to_canvas(0, places.reshape(-1, 2)).round().astype(int).T
    hidden = nona(pto)[rows, columns, 3] == 0
    assert (hidden != hoop[10:-10, 10:-10].ravel()).mean() < 0.005


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize(
    ("valid", "fisheye", "is_crop"),
    [
        (ValidRegion(rectangle=(39.5, 29.5, 399.5, 299.5)), False, True),
        (ValidRegion(circle=(250, 170.5, 200)), True, True),
        (ValidRegion(circle=(250.3, 170, 150)), True, False),
        (ValidRegion(circle=(250, 170, 150)), False, False),
        (ValidRegion((39.5, 69.5, 399.5, 299.5), (250, 170, 150)), True, False),
    ],
)
def test_a_valid_region_is_a_crop_or_else_a_mask(tmp_path, valid, fisheye, is_crop, orientation):
    views = [scenes.View(fisheye=fisheye, hfov=90)]
    panorama = made(tmp_path, views, orientation, options={"crop": "none"}, valid=valid)
    pto = exported(panorama, tmp_path)
    assert_drawn_alike(panorama, pto)
    [camera] = loaded(pto).cameras
    assert camera.valid == (valid if is_crop else ValidRegion())
    assert (camera.excluded is None) == is_crop


def test_the_light_of_data_goes_both_ways(tmp_path):
    path = scenes.save(tmp_path / "a.png", np.full((360, 480), 20_000, np.uint16))
    light = Light(gain=(np.log(1.5),) * 3, linear=True)
    panorama = given.panorama_of([Camera(0, path, 480, 360, np.eye(3), 400, light=light)])
    pto = exported(panorama, tmp_path)
    pictures = panorama.render(), nona(pto)[..., 0], losses(loaded, pto)[0].render()
    assert list(map(np.median, pictures)) == pytest.approx([30_000] * 3, rel=0.005)


def test_a_photo_that_is_not_drawn_stays_so(tmp_path):
    first, second = made(tmp_path).cameras
    panorama = given.panorama_of([replace(first, drawn=False), second], crop="none", fov=100)
    pto = exported(panorama, tmp_path)
    assert_drawn_alike(panorama, pto)
    assert [camera.drawn for camera in loaded(pto).cameras] == [False, True]


def test_names_with_spaces_quotes_and_other_letters(tmp_path):
    (tmp_path / "фото").mkdir()
    names = ["фото/it's #1 v5 {0}.jpg", " 富士山 “é”.jpg"]
    panorama = made(tmp_path, names=names)
    pto = exported(panorama, tmp_path)
    assert_drawn_alike(panorama, pto)
    assert Project.load(pto).paths == [tmp_path / name for name in names]


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"names": ["a.jpg", 'say "cheese".jpg']}, "double quote"),
        ({"names": ["a.jpg", "two\nlines.jpg"]}, "line break"),
        ({"orientation": 2}, "mirrored"),
        ({}, "is an array"),
    ],
)
def test_nothing_is_written_if_a_panorama_would_be_wrong(tmp_path, case, cause):
    fine = made(tmp_path, names=["x.jpg", "y.jpg"])
    wrong = made(tmp_path, **case) if case else given.given(VIEWS)
    with pytest.raises(ProjectError, match=cause):
        Project((fine, wrong), ()).save(tmp_path / "out.pto")
    assert not [path for path in tmp_path.iterdir() if path.suffix != ".jpg"]


def test_several_panoramas_get_numbered_files(tmp_path):
    project = Project((made(tmp_path), made(tmp_path, VIEWS[:1])), ())
    (tmp_path / "out-2.PTO").touch()
    with pytest.raises(OutputError, match="already exists"):
        project.save(tmp_path / "out.PTO")
    assert not (tmp_path / "out-1.PTO").exists()
    (tmp_path / "out-2.PTO").unlink()
    assert project.save(tmp_path / "out.PTO") is None
    assert [len(loaded(tmp_path / f"out-{k}.PTO").cameras) for k in (1, 2)] == [2, 1]
    with pytest.raises(ProjectError, match="no panorama"):
        Project((), ()).save(tmp_path / "out.pto")


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"warp": np.random.default_rng(0).normal(0, 2, (5, 6, 2))}, "local warp"),
        ({"distortion": (-0.3, 0.4)}, "lens model"),
    ],
)
def test_a_loss_of_geometry_is_named_once_with_its_size(tmp_path, changes, named):
    panorama = made(tmp_path, options={"projection": "stereographic"}, **changes)
    pto, [loss] = losses(exported, panorama, tmp_path)
    assert named in loss
    assert size_in(loss) == pytest.approx(disagreement(panorama, pto), rel=0.3)


@pytest.mark.parametrize(
    ("case", "named"),
    [
        ({"light": Light(local=np.full((3, 3, 3), 0.05))}, "local gains.*5%"),
        ({"options": {"projection": "cube"}}, "cube"),
        ({"options": {"exposure": "gain"}}, "'gain'"),
        ({"names": ["a.webp", "b.webp"]}, "cannot open.*a.webp and 1 more"),
    ],
)
def test_other_losses_of_an_export_are_named(tmp_path, case, named):
    pto, [loss] = losses(exported, made(tmp_path, **case), tmp_path)
    assert re.search(named, loss)
    assert len(loaded(pto).cameras) == 2


def test_photos_in_no_panorama_are_named(tmp_path):
    project = Project((made(tmp_path),), (Unmatched(2, tmp_path / "cat.jpg", "no overlap"),))
    _, [loss] = losses(project.save, tmp_path / "out.pto")
    assert loss.endswith("left out: cat.jpg")


def test_json_projects_do_not_load_the_package(tmp_path):
    code = "import sys, panoloom as p; p.Project((), ()).save(sys.argv[1]);"
    code += "p.Project.load(sys.argv[1]); print('panoloom.projects.hugin' in sys.modules)"
    assert run(sys.executable, "-c", code, tmp_path / "a.json") == "False\n"
