"""Projects read from Hugin, held against its own programs."""

import re
from dataclasses import replace

import numpy as np
import pytest

import scenes
from panoloom import Project, ProjectError
from panoloom.scene.lens import ValidRegion
from pto import (
    SPHERE,
    VIEWS,
    assert_drawn_alike,
    disagreement,
    exported,
    loaded,
    losses,
    made,
    run,
    written,
)

pytestmark = pytest.mark.filterwarnings("error")  # A loss that no test expects is a failure.


ODD_TERMS = "a0.02 b-0.06 c0.04 d7 e-11"
IMPORTS = {
    "plain": {},
    "odd terms": {"image": ODD_TERMS},
    "shear": {"image": f"{ODD_TERMS} g6 t-4"},
    "input crop": {"image": "S40,400,30,300"},
    "circular crop": {
        "image": f"f2 v200 S70,410,10,350 {ODD_TERMS}",
        "canvas": "f2 w900 h450 v360",
    },
    "canvas crop": {"canvas": f"{SPHERE} S1050,1575,480,780"},
    "across the back": {"image": "y175"},
    "odd sides": {"canvas": "f1 w901 h501 v130"},
    "odd sphere": {"canvas": "f2 w1601 h799 v360"},
    "part of a wide photo": {"image": "f3 v170", "canvas": "f0 w500 h400 v100"},
    "pole on a cylinder": {"image": "p60 v90", "canvas": "f1 w800 h600 v360"},
    "moved": {"image": "y5 TrX0.2 TrY-0.1 TrZ0.3 Tpy8 Tpp-5 b-0.02", "canvas": "f0 w900 h700 v100"},
    **{f"fisheye {f}": {"image": f"f{f} v90 b-0.01"} for f in (2, 3, 8, 10, 20, 21)},
    **{f"projection {f}": {"canvas": f"f{f} w900 h700 v120"} for f in (0, 1, 3, 4, 5, 6)},
    "panini": {"canvas": 'f19 w900 h700 v120 P"100 0 0"'},
    **{
        f"orientation {k}": {"image": f"{ODD_TERMS} g6 t-4 S40,400,30,300", "orientation": k}
        for k in (3, 6, 8)
    },
}


@pytest.mark.parametrize("case", IMPORTS.values(), ids=IMPORTS)
def test_an_import_is_placed_and_drawn_as_in_hugin(tmp_path, case):
    pto = written(tmp_path, **case)
    panorama = loaded(pto)
    if case.get("canvas", "").startswith(("f0 w500", "f1 w800")):
        assert panorama.options.fov  # Some of the photo has no place on such a canvas.
    else:
        assert disagreement(panorama, pto, case.get("orientation", 1)) < 0.1
    assert_drawn_alike(panorama, pto, psnr=35)


@pytest.mark.parametrize(
    ("case", "valid"),
    [
        ({"image": "S40,400,30,300"}, ValidRegion(rectangle=(39.5, 29.5, 399.5, 299.5))),
        ({"image": "S40,400,30,300", "orientation": 6}, ValidRegion((59.5, 39.5, 329.5, 399.5))),
        ({"image": "f2 v120 S70,410,10,360"}, ValidRegion(circle=(240, 185, 170))),
    ],
)
def test_a_crop_is_the_valid_region_of_the_lens(tmp_path, case, valid):
    [camera] = loaded(written(tmp_path, **case)).cameras
    assert (camera.valid, camera.excluded) == (valid, None)


def test_a_large_photo_with_strong_odd_terms_goes_both_ways(tmp_path):
    pto = written(tmp_path, "w4608 h3456 f3 v125 a-0.07 b0.25 c-0.18 d11", "f2 w13000 h6500 v360")
    (tmp_path / "a.jpg").unlink()
    panorama, [absent] = losses(loaded, pto)
    assert re.search(r"cannot be opened.*a\.jpg$", absent)
    assert disagreement(panorama, pto) < 0.1
    again, _ = losses(exported, panorama, tmp_path)
    assert disagreement(panorama, again) < 0.1


def test_an_import_can_be_reframed_and_kept_as_json(tmp_path):
    image = f"{ODD_TERMS} S40,400,30,300 Vb-0.3 Vx30 Vm5"
    panorama = loaded(written(tmp_path, image, "f2 w2400 h1199 v360"))
    Project((panorama,), ()).save(tmp_path / "kept.json")
    assert np.array_equal(loaded(tmp_path / "kept.json").render(), panorama.render())
    cropped = panorama.with_options(crop="auto")
    assert cropped.canvas.scale == pytest.approx(panorama.canvas.scale)
    assert cropped.render(alpha=True)[..., 3].all()


def test_a_project_from_pto_gen_is_read(tmp_path):
    views = scenes.row(2, 20, size=(361, 480), hfov=45)
    paths = [camera.path for camera in made(tmp_path, views, 6).cameras]
    run("pto_gen", "-f", "50", "-o", tmp_path / "new.pto", *paths)
    panorama = loaded(tmp_path / "new.pto")
    assert panorama.cameras[1].rotation == pytest.approx(np.eye(3))
    assert disagreement(panorama, tmp_path / "new.pto", 6) < 0.1


@pytest.mark.parametrize("response", ["", "Rt1", "Ra-1.5 Rb-0.5 Rc0.2"])
def test_light_is_imported(tmp_path, response):
    fields = f"Eev9.4 Er1.1 Eb0.9 Vb-0.4 Vc0.1 Vx40 Vy-20 Vm5 {response}"
    pto = written(tmp_path, fields, "f0 w700 h600 v100 E10", orientation=6)
    panorama, _ = losses(loaded, pto)
    assert_drawn_alike(panorama, pto, psnr=36)
    with pytest.raises(AssertionError):
        assert_drawn_alike(panorama, pto, psnr=30, exposure="none")


def test_a_project_without_photometry_comes_out_even(tmp_path):
    views = [VIEWS[0], replace(VIEWS[1], stops=-1)]
    panorama = loaded(exported(made(tmp_path, views), tmp_path))
    assert panorama.options.exposure == "gain"
    ratios = panorama.render(blend="none").mean(2) / panorama.render(exposure="none").mean(2)
    owners = panorama.owners()
    assert np.median(ratios[owners == 1]) > 1.2 * np.median(ratios[owners == 0])


def test_masks_of_a_lens_or_a_stack_cover_its_other_photos(tmp_path):
    more = 'i w480 h360 v=0 n"a.jpg"\ni w480 h360 v60 j=0 n"a.jpg"\n'
    more += 'k i0 t4 p"-9 -9 19.5 -9 19.5 9.5 -9 9.5"\n'
    more += 'k i2 t2 p"49.5 49.5 59.5 49.5 59.5 54.5 49.5 54.5"'
    panorama, [loss] = losses(loaded, written(tmp_path, more=more))
    assert [camera.excluded.cells.sum() for camera in panorama.cameras] == [250, 200, 50]
    assert "stack" in loss


@pytest.mark.parametrize(
    ("case", "named"),
    [
        ({"canvas": "f7 w900 h700 v120"}, r"projection \(f7\)"),
        ({"canvas": 'f19 w900 h700 v120 P"50 0 0"'}, r"projection \(f19\)"),
        ({"canvas": f"{SPHERE} R1"}, "dynamic range"),
        ({"image": "b-0.15"}, r"outer \d+ px"),
        ({"more": "#hugin_outputRangeCompression 0.5"}, "range compression"),
        ({"image": "Vm6"}, "flat-field"),
        ({"image": "Eev2"}, r"\d+ levels"),
        ({"more": "c n0 N0 x1 y2 X3 Y400 t1"}, "lines"),
    ],
)
def test_losses_of_an_import_are_named(tmp_path, case, named):
    panorama, [loss] = losses(loaded, written(tmp_path, **case))
    assert re.search(named, loss)
    assert panorama.render().any()


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"image": "f4 v360"}, "line 4: the photo is equirectangular"),
        ({"image": "TrX0.1"}, "rectilinear panorama"),
        ({"image": "TrX0.1 y80", "canvas": "f0 w90 h70 v100"}, "face one plane"),
        ({"image": "TrZ-2", "canvas": "f0 w90 h70 v100"}, "not in front"),
        ({"image": "w360 h480", "orientation": 6}, "a.jpg is 480 × 360, not 360 × 480"),
        ({"image": "c50"}, "line 4: the lens"),
        ({"orientation": 4}, "mirrored"),
    ],
)
def test_an_import_that_would_be_wrong_is_refused(tmp_path, case, cause):
    with pytest.raises(ProjectError, match=cause):
        Project.load(written(tmp_path, **case))
