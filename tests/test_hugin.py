"""Hugin's projects both ways, held against Hugin's own programs (Debian's hugin-tools)."""

import functools
import re
import subprocess
import sys
import warnings
from dataclasses import replace

import numpy as np
import pytest
import pyvips

import aligned
import given
import scenes
from panoloom import Camera, OutputError, Panorama, Project, ProjectError, Unmatched
from panoloom.camera import Light
from panoloom.errors import LossWarning
from panoloom.mask import make_mask
from panoloom.options import Picture
from panoloom.photo import Photo

pytestmark = pytest.mark.filterwarnings("error")  # A loss that no test expects is a failure.

VIEWS = scenes.row(2, pitch=8, roll=-4)
SPHERE = "f2 w2400 h1200 v360"


def run(*command, text=None):
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


def crop_of(pto):
    found = re.search(r"^p .* S(\d+),(\d+),(\d+),(\d+)", pto.read_text("utf-8"), re.MULTILINE)
    return [int(edge) for edge in found.groups()] if found else [0, None, 0, None]


def nona(pto):
    """Hugin's picture, with alpha."""
    run("nona", "-m", "PNG", "-o", pto.with_name("nona"), pto)
    return pyvips.Image.new_from_buffer(pto.with_name("nona.png").read_bytes(), "").numpy()


def disagreement(panorama, pto, orientation=1):
    """The largest distance on the canvas between our places for pixels and pano_trafo's."""
    worst = []
    for i, camera in enumerate(panorama.cameras):
        y, x = np.indices((camera.height, camera.width))
        stored = np.rot90(np.dstack([x, y]), {1: 0, 6: 1, 3: 2, 8: 3}[orientation])
        rows, columns = (np.linspace(0, side - 1, 23).astype(int) for side in stored.shape[:2])
        upright = stored[np.ix_(rows, columns)].reshape(-1, 2)
        text = "".join(f"{x} {y}\n" for y in rows for x in columns)
        theirs = np.array(run("pano_trafo", pto, str(i), text=text).split(), float).reshape(-1, 2)
        gaps = panorama.to_canvas(i, upright) - (theirs - crop_of(pto)[::2])
        if panorama.projection in ("spherical", "cylindrical"):
            lap = 2 * np.pi * panorama.canvas.scale
            gaps[:, 0] = (gaps[:, 0] + lap / 2) % lap - lap / 2
        if mask := camera.excluded:
            gaps = gaps[~mask.cells[tuple(upright.T[::-1] // mask.factor)]]
        worst.append(np.hypot(*gaps.T).max())
    return np.max(worst)


def assert_drawn_alike(panorama, pto, psnr=38, **options):
    ours, theirs = panorama.render(alpha=True, **options), nona(pto)
    assert ours.shape == theirs.shape
    here, there = ours[..., 3] > 0, theirs[..., 3] > 0
    assert (here != there).sum() < 0.05 * there.sum()  # We keep a margin round a mask.
    assert given.psnr(ours[here & there], theirs[here & there]) > psnr


@functools.cache
def shot(view):
    return scenes.shoot(scenes.world(), replace(view, blur=1.5))


def made(folder, views=VIEWS, orientation=1, names=None, options=None, **changes):
    """A panorama of files, with the views' true cameras but for the changes."""
    cameras = []
    for i, view in enumerate(views):
        name = names[i] if names else f"{i}.jpg"
        path = scenes.save(folder / name, shot(view), orientation=orientation)
        camera = Camera(i, path, *view.size, view.rotation, view.focal, fisheye=view.fisheye)
        cameras.append(replace(camera, **changes))
    photos = [Photo(camera.index, camera.path) for camera in cameras]
    return Panorama(photos, cameras, 0, Picture(**options or {}))


def exported(panorama, folder):
    Project((panorama,), ()).save(folder / "out.pto")
    return folder / "out.pto"


def written(folder, image="", canvas=SPHERE, more="", orientation=1):
    """A project of one photo that is stored as 480 × 360. Later fields replace earlier ones."""
    upright = shot(scenes.View(size=(360, 480) if orientation > 4 else (480, 360)))
    scenes.save(folder / "a.jpg", upright, orientation=orientation)
    fields = dict(re.findall(r"([A-Za-z]+)(\S+)", f"w480 h360 f0 v60 y20 p-10 r5 {image}"))
    line = " ".join(map("".join, fields.items()))
    text = f'#hugin_ptoversion 2\np {canvas} n"TIFF_m"\nm i0\ni {line} n"a.jpg"\n{more}\n'
    (folder / "in.pto").write_text(text)
    return folder / "in.pto"


def loaded(pto):
    [panorama] = Project.load(pto).panoramas
    return panorama


def losses(action, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LossWarning)
        result = action(*arguments)
    assert {warning.filename for warning in caught} <= {__file__}
    return result, [str(warning.message) for warning in caught]


def size_in(text):
    return float(re.search(r"([\d.]+) px", text)[1])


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


def test_a_project_from_pto_gen_is_read(tmp_path):
    views = EXPORTS["portrait"]["views"]
    paths = [camera.path for camera in made(tmp_path, views, 6).cameras]
    run("pto_gen", "-f", "50", "-o", tmp_path / "new.pto", *paths)
    panorama = loaded(tmp_path / "new.pto")
    assert panorama.cameras[1].rotation == pytest.approx(np.eye(3))
    assert disagreement(panorama, tmp_path / "new.pto", 6) < 0.1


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
    photos = [Photo(camera.index, camera.path) for camera in cameras]
    panorama = Panorama(photos, cameras, 0, Picture(crop="none", roll=5))
    assert_drawn_alike(panorama, exported(panorama, tmp_path))

    panorama = replace(panorama, cameras=[replace(camera, **LENS) for camera in cameras])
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


def test_masks_of_a_lens_or_a_stack_cover_its_other_photos(tmp_path):
    more = 'i w480 h360 v=0 n"a.jpg"\ni w480 h360 v60 j=0 n"a.jpg"\n'
    more += 'k i0 t4 p"-9 -9 19.5 -9 19.5 9.5 -9 9.5"\n'
    more += 'k i2 t2 p"49.5 49.5 59.5 49.5 59.5 54.5 49.5 54.5"'
    panorama, [loss] = losses(loaded, written(tmp_path, more=more))
    assert [camera.excluded.cells.sum() for camera in panorama.cameras] == [250, 200, 50]
    assert "stack" in loss


def test_a_photo_that_is_not_drawn_stays_so(tmp_path):
    panorama = made(tmp_path, options={"crop": "none", "fov": 100})
    first, second = panorama.cameras
    panorama = replace(panorama, cameras=[replace(first, drawn=False), second])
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
        project.save(tmp_path / "out.PTO", overwrite=False)
    assert not (tmp_path / "out-1.PTO").exists()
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


def test_json_projects_do_not_load_the_package(tmp_path):
    code = "import sys, panoloom as p; p.Project((), ()).save(sys.argv[1]);"
    code += "p.Project.load(sys.argv[1]); print('panoloom.hugin' in sys.modules)"
    assert run(sys.executable, "-c", code, tmp_path / "a.json") == "False\n"
