"""What the report and the previews hold, and what they must not."""

import base64
import html
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import pyvips

import panoloom
import scenes
from given import given, plain, psnr
from panoloom import OutputError, Project, Unmatched
from panoloom.io import icc
from panoloom.io.colour import convert
from panoloom.report.lines import trace_seams

MAGENTA = (255, 0, 255)


@pytest.fixture
def report(tmp_path):
    def write(*panoramas, unmatched=(), **options):
        path = tmp_path / "report.html"
        Project(panoramas, tuple(unmatched)).write_report(path, overwrite=True, **options)
        return path.read_text()

    return write


@pytest.fixture
def pair(tmp_path):
    folder = tmp_path / "Secret trip"
    folder.mkdir()
    photos = scenes.shoot_all(scenes.world(), scenes.row(2))
    return [scenes.save(folder / f"{i}.jpg", photo, 31) for i, photo in enumerate(photos)]


def jpegs(page):
    return [base64.b64decode(text) for text in re.findall(r"jpeg;base64,([^\"]+)", page)]


def pictures(page):
    return [pyvips.Image.new_from_buffer(jpeg, "").numpy() for jpeg in jpegs(page)]


def geometry(page):
    return json.loads(re.search(r'application/json">(.*?)</script>', page)[1])


def places(page):
    return np.array(re.findall(r'data-place="(\S+) (\S+)"', page), float)


def magenta(picture):
    return (np.abs(picture.astype(int) - MAGENTA).max(-1) < 70).sum()


def test_the_picture_and_its_lines_are_the_panoramas(report):
    panorama = given(scenes.row(3), crop="none")
    page = report(panorama)
    assert psnr(pictures(page)[0], panorama.render()) > 29
    owners = panorama.owners()
    points = np.concatenate(geometry(page)["seams"]).reshape(-1, 2).astype(int)
    assert len(points) > 50
    for x, y in points:
        assert len(np.unique(owners[max(y - 3, 0) : y + 3, x - 3 : x + 3])) > 1
    for i, photo in enumerate(geometry(page)["photos"]):
        corner = panorama.to_canvas(i, [[-0.5, -0.5]])[0] + 0.5
        assert photo["outline"][0][:2] == pytest.approx(corner, abs=0.1)


def test_seams_are_traced_whole():
    owners = np.zeros((30, 30), np.int32)
    owners[:, 20:], owners[5:11, 5:11], owners[25:] = 1, 2, -1
    straight, island = trace_seams(owners)
    assert (straight.owners, island.owners) == ((0, 1), (0, 2))
    assert set(straight.points[:, 0]) == {19.5} and np.ptp(straight.points[:, 1]) == 25
    assert (island.points[0] == island.points[-1]).all()
    assert (island.points.min(), island.points.max()) == (4.5, 10.5)


def test_the_first_crop_shows_the_flaw_at_full_size(report):
    views = scenes.row(4)
    photos = scenes.shoot_all(scenes.world(), views)
    photos[3][230:280] = 255 - photos[3][230:280]
    panorama = given(views, photos, seams="nearest", scale=6)
    page = report(panorama)
    overview, crop, *_ = pictures(page)
    assert overview.shape[1] < 0.9 * panorama.width and crop.shape == (256, 384, 3)
    middle = places(page)[0] * panorama.width / overview.shape[1]
    assert 225 < panorama.to_photo(3, [middle])[0, 1] < 285
    assert "<bdi>photo 2</bdi> and <bdi>photo 3</bdi>" in page.split("<figcaption>")[1]
    left, top = (middle - (192, 128)).astype(int)
    near = panorama.render(region=(left - 3, top - 3, 390, 262))
    assert max(psnr(crop, near[y : y + 256, x : x + 384]) for y, x in np.ndindex(7, 7)) > 36


@pytest.mark.parametrize(
    "projection", ["cylindrical", "mercator", "panini", "stereographic", "fisheye", "cube"]
)
def test_a_preview_is_the_picture_made_smaller(report, projection):
    panorama = given(scenes.ring(), projection=projection)
    [small] = pictures(panorama._repr_html_())
    full = pyvips.Image.new_from_array(panorama.render())
    height, width = small.shape[:2]
    assert width <= 1400 and width < full.width
    assert psnr(small, full.resize(width / full.width, vscale=height / full.height).numpy()) > 21
    assert bool(geometry(report(panorama))["ring"]) == (projection in ("cylindrical", "mercator"))


def test_it_shows_neither_excluded_pixels_nor_strays(report):
    photos = scenes.shoot_all(scenes.world(), scenes.row(2))
    mask = np.zeros((360, 480), bool)
    mask[120:200, 100:420] = True
    photos[0][mask] = MAGENTA
    stray = np.full((360, 480, 3), MAGENTA, np.uint8)
    assert magenta(pictures(report(given(scenes.row(2), photos)))[0]) > 1000
    project = panoloom.align([*photos, stray], exclude={0: mask}, crop="none", scale=6)
    page = report(*project.panoramas, unmatched=project.unmatched)
    shown = pictures(page) + pictures(project._repr_html_())
    assert len(shown) > 3 and not any(map(magenta, shown))
    assert "<dd>photo 2</dd>" in page


def test_colours_are_srgb_and_pictures_have_no_tags(report, tmp_path):
    views, wide = scenes.row(2), icc.named_profile("Display P3")
    paths = [tmp_path / "a.png", tmp_path / "b.png"]
    for path, photo in zip(paths, plain(views, 0), strict=True):
        image = pyvips.Image.new_from_array(photo + np.uint8([200, 90, 60]), interpretation="srgb")
        image = image.copy()
        image.set_type(pyvips.GValue.blob_type, "icc-profile-data", wide)
        image.set_type(pyvips.GValue.gstr_type, "exif-ifd0-Artist", "Somebody")
        image.write_to_file(path)
    page = report(given(views, paths))
    true = convert(np.uint8([[[200, 90, 60]]]), wide, None)[0, 0]
    assert true[0] > 210 and len(jpegs(page)) > 1
    for jpeg, picture in zip(jpegs(page), pictures(page), strict=True):
        assert picture.mean((0, 1)) == pytest.approx(true, abs=2)
        assert not re.search(b"Exif|ICC_PROFILE|adobe|Somebody", jpeg)


def test_lost_photos_are_named_without_their_folder(report, pair, tmp_path):
    panoloom.align(pair).save(tmp_path / "p.json")
    pair[1].unlink()
    reasons = [
        f"its panorama failed: {pair[1]}: no such file",
        r"its panorama failed: C:\Users\Secret: name\My trip\7.jpg: no such file",
    ]
    strays = [Unmatched(i, pair[0].with_name("x.jpg"), reason) for i, reason in enumerate(reasons)]
    strays.append(Unmatched(2, pair[0].parent, "is a directory"))
    project = replace(Project.load(tmp_path / "p.json"), unmatched=tuple(strays))
    page = report(*project.panoramas, given(scenes.row(2)), unmatched=strays)
    assert len(re.findall('class="viewer"', page)) == 1
    for text in (page, project._repr_html_()):
        words = re.sub(r'base64,[^"]+', "", text)
        assert "could not be drawn: 1.jpg: no such file" in words
        assert "failed: 1.jpg: no such" in words and "failed: 7.jpg: no such" in words
        assert not re.search(f"Secret|trip|{tmp_path.name}", words)


def test_an_absurd_canvas_or_too_little_memory_is_said(report):
    assert "could not be drawn: a planar" in report(given(scenes.row(6), projection="planar"))
    assert "too little memory" in report(given(scenes.row(2)), memory="1M")


def test_names_in_previews_stay_text():
    name = "<script>$a$&\udcff.jpg"
    preview = Project((), (Unmatched(0, Path(name), "it is <b>alone"),))._repr_html_()
    assert "<script>" not in preview and "<b>alone" not in preview
    assert "<script>$a$&\ufffd.jpg: it is <b>alone" in html.unescape(preview)


def test_it_replaces_no_input_and_leaves_nothing_when_stopped(pair, tmp_path):
    def stop(stage, _done, _total):
        if stage == "Checking seams":
            raise KeyboardInterrupt

    project, path = panoloom.align(pair), tmp_path / "old.html"
    path.write_text("old")
    with pytest.raises(OutputError, match="is an input"):
        project.write_report(pair[0], overwrite=True)
    with pytest.raises(OutputError, match="already exists"):
        project.write_report(path, overwrite=False)
    with pytest.raises(KeyboardInterrupt):
        project.write_report(path, overwrite=True, progress=stop)
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_a_large_job_makes_a_small_page(report):
    views = [scenes.View(3 * x, 2 * y, hfov=4, size=(64, 48)) for x, y in np.ndindex(25, 20)]
    strays = [Unmatched(i, Path(f"/a/{i}.jpg"), "it overlaps no other photo") for i in range(2000)]
    panorama = given(views, plain(views, 90), scale=12, seams="nearest")
    page = report(panorama, unmatched=strays)
    assert panorama.width * panorama.height > 1e8 and pictures(page)[0].size <= 3 * 8e6
    assert page.count("<circle") == 500 and page.count(".jpg</dd>") == 2000
    assert len(page) < 3e6


def test_the_package_is_loaded_only_when_used():
    code = "import sys, panoloom.cli.jobs; sys.exit('panoloom.report' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
