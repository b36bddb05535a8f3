"""What no seam could avoid or repair is told, with its place, its photos and its size."""

import html
import json
import re

import numpy as np
import pytest

import near
import scenes
from aligned import noisy, whole
from command import run
from near import PAIR, box, mended, walker
from panoloom import Project


def place(panorama, flaw):
    """On the plane of the near things."""
    [(x, y, z)] = panorama.canvas.to_world(np.array([[flaw.x, flaw.y]], float))
    return PAIR[0].focal * x / z, PAIR[0].focal * y / z


def lorry(**scene):
    """It is longer than the overlap, and has gone in the second photo."""
    return [
        near.shoot(PAIR[0], [box(-100, 60, 400, 40)], **scene),
        near.shoot(PAIR[1], [], **scene),
    ]


def test_a_thing_that_is_cut_is_told():
    panorama = mended(PAIR, lorry())
    flaws, owners = panorama.verdict.flaws, panorama.owners()
    assert "cut" in {flaw.kind for flaw in flaws}
    for flaw in flaws:
        assert (flaw.cameras, flaw.photos) == ((0, 1), ("photo 0", "photo 1"))
        assert abs(place(panorama, flaw)[1] - 60) < 50
        assert np.ptp(owners[flaw.y - 4 : flaw.y + 5, flaw.x - 4 : flaw.x + 5]) == 1
    assert panorama.verdict.grade == "fair"
    assert (
        f"is cut at {flaws[0].x}, {flaws[0].y}, between photo 0 and photo 1"
        in panorama.verdict.advice[0]
    )


def test_a_line_that_is_not_repaired_is_told_with_its_step():
    """A scan is never bent."""
    tiles, _ = scenes.tiles(scenes.faded(scenes.sheet(), 0.4), 2, 1, size=(640, 480))
    for tile, row in zip(tiles, (200, 206), strict=True):
        tile[row : row + 10] = 0
    panorama = whole(noisy(tiles, 2))
    [flaw] = panorama.verdict.flaws
    assert (flaw.kind, flaw.size) == ("broken", pytest.approx(6, abs=0.5))
    assert flaw.y == pytest.approx(208, abs=12)
    assert np.ptp(panorama.owners()[flaw.y, flaw.x - 4 : flaw.x + 5]) == 1
    assert "A line breaks by 6 px" in panorama.verdict.advice[0]


def test_a_thing_that_must_be_drawn_twice_is_told():
    """The user has marked it in both photos."""
    photos = [
        near.shoot(v, walker(u), contrast=0.6) for v, u in zip(PAIR, (-100, 100), strict=True)
    ]
    masks = [(abs(photo.astype(int) - (255, 0, 255)).sum(2) < 90) for photo in photos]
    panorama = whole(photos, keep=dict(enumerate(masks)))
    assert "doubled" in {flaw.kind for flaw in panorama.verdict.flaws}


def test_a_step_in_tone_is_told():
    glare = (box(0, -200, 900, 150), (250, 250, 250))
    sky = (glare[0], (170, 180, 200))
    panorama = mended(PAIR, [near.shoot(PAIR[0], [sky]), near.shoot(PAIR[1], [glare])])
    [flaw] = panorama.verdict.flaws
    assert flaw.kind == "tone"
    assert place(panorama, flaw)[1] < -50 and flaw.size > 150


def test_a_flaw_follows_the_frame_and_is_gone_with_it():
    panorama = mended(PAIR, lorry())
    other = panorama.with_options(projection="spherical", scale=0.5, yaw=20)
    for flaw, same in zip(panorama.verdict.flaws, other.verdict.flaws, strict=True):
        assert place(other, same) == pytest.approx(place(panorama, flaw), abs=3)
        assert same.size == flaw.size
    assert panorama.with_options(yaw=-35, fov=10).verdict.flaws == ()


def test_flaws_are_in_the_json_the_project_and_the_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, photo in zip(("<a>.png", "b.png"), lorry(contrast=0.6), strict=True):
        scenes.save(tmp_path / name, photo)
    result = run("stitch <a>.png b.png --json --project p.json --report r.html")
    verdict = json.loads(result.stdout)["panoramas"][0]["verdict"]
    [flaw, *_] = flaws = verdict["flaws"]
    assert verdict["grade"] == "fair" and flaw["photos"] == ["<a>.png", "b.png"]
    assert f"{flaw['x']}, {flaw['y']}" in result.stderr and "--exclude" in flaw["advice"]

    for name in ("<a>.png", "b.png"):
        (tmp_path / name).unlink()
    loaded = Project.load("p.json").panoramas[0].verdict.flaws
    assert [(one.kind, one.x, one.y, one.size) for one in loaded] == [
        (one["kind"], one["x"], one["y"], one["size"]) for one in flaws
    ]

    page = (tmp_path / "r.html").read_text()
    captions = re.findall(r"<figcaption><b>(.*?)</b>(.*?)</figcaption>", page)
    assert len(captions) == len(flaws) and html.escape("<a>.png") in captions[0][1]
    shown = re.search(r'data-place="(\S+) (\S+)"', page).groups()
    assert np.float64(shown) == pytest.approx((flaw["x"], flaw["y"]), abs=1)
