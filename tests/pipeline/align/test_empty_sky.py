"""Photos with nothing to match follow a gimbal's tags or a head's pattern, and strays do not."""

import functools
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import bracketed
import panoloom
import scenes
from aligned import members, noisy, whole
from command import run
from scenes import View

LENS = {"hfov": 30, "size": (320, 240), "vignette": 0.25}
# Column by column, upwards. The top row is clear sky.
HEAD = [View(20 * i, pitch, **LENS) for i in range(3) for pitch in (-17, -2, 13)]
HEAD_SKY = [2, 5, 8]
# At uneven headings, and the last two into the sky.
DRONE = [
    View(yaw, pitch, **LENS) for yaw, pitch in [(0, -4), (19, -4), (41, -4), (8, 13), (31, 14)]
]
BLUE, GREY = (150, 180, 215), (180, 180, 180)


@functools.cache
def world(seed=0, sky=BLUE):
    picture = scenes.world(seed).copy()
    heights = np.linspace(90, 0, len(picture) // 2)[:, None, None]
    picture[: len(heights)] = sky - heights * [1.0, 0.8, 0.4]
    return picture


@functools.cache
def shot(view, seed=0, sky=BLUE):
    return scenes.shoot(world(seed, sky), view)


def shots(views, **scene):
    return noisy([shot(view, **scene) for view in views], 1)


def tags(view, compass=0):
    angles = {"Yaw": view.yaw + compass, "Pitch": view.pitch, "Roll": view.roll}
    return " ".join(f'drone-dji:Gimbal{k}Degree="{v:+.2f}"' for k, v in angles.items())


def saved(folder, photos, xmp=None, seconds=None, first=0, north=None):
    paths = []
    for k, photo in enumerate(photos):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0xA405] = round(HEAD[0].focal_35mm)
        if seconds:
            exif.get_ifd(0x8769)[0x9003] = "2026:05:01 10:{:02}:{:02}".format(
                *divmod(seconds[k], 60)
            )
        if north:
            exif.get_ifd(0x8825).update({1: "N", 2: (50.0, 0.0, north), 3: "E", 4: (8.0, 0.0, 0.0)})
        packet = {"xmp": f"<rdf:Description {xmp[k]}/>".encode()} if xmp else {}
        paths.append(folder / f"{first + k:02}.jpg")
        Image.fromarray(photo).save(paths[-1], quality=95, exif=exif, **packet)
    return paths


def inferred(panorama):
    return [camera.index for camera in panorama.cameras if camera.placed_by == "prior"]


def error_deg(panorama, views):
    """The worst of any camera beside the first."""
    worlds = [c.rotation.T @ views[c.index].rotation for c in panorama.cameras]
    return np.degrees(max(np.linalg.norm(one - worlds[0]) for one in worlds) / np.sqrt(2))


def test_a_head_places_its_sky_and_the_sky_is_even(tmp_path):
    views = [replace(v, stops=-0.7 + 0.1 * v.yaw / 20) if v.pitch > 0 else v for v in HEAD]
    panorama = whole(saved(tmp_path, shots(views)), projection="spherical")
    assert inferred(panorama) == HEAD_SKY
    assert error_deg(panorama, HEAD) < 0.4
    sky = panorama.render()[: panorama.height // 3, :, 1].astype(float)
    patches = sky[: len(sky) // 8 * 8, : sky.shape[1] // 8 * 8].reshape(-1, 8, sky.shape[1] // 8, 8)
    patches = patches.mean((1, 3))
    assert np.ptp(patches, axis=1).max() < 5
    assert np.abs(np.diff(patches, axis=0)).max() < 3  # The sky itself darkens by up to 1.


def test_the_blank_shots_of_a_bracket_are_one_view_or_none(tmp_path):
    views = [replace(view, stops=up) for view in HEAD for up in (0, -2)]
    lights = [np.float32((shot(replace(view, stops=0)) / 255) ** 2.2) for view in views]
    photos = [bracketed.develop(one, views[k].stops, k) for k, one in enumerate(lights)]
    panorama = whole(bracketed.save(tmp_path, photos, views))
    assert len(panorama.brackets) == len(HEAD) and error_deg(panorama, views) < 1
    [untagged] = panoloom.align(photos).panoramas
    assert not inferred(untagged)


def test_the_sky_may_come_first_and_arrays_go_by_their_list():
    views = [View(20 * i, pitch, **LENS) for i in range(3) for pitch in (28, 13, -2, -17)]
    panorama = whole(shots(views), motion="rotation")
    assert inferred(panorama) == [0, 1, 4, 5, 8, 9]
    assert error_deg(panorama, views) < 0.7


def test_times_give_the_order_where_names_do_not(tmp_path):
    order = [4, 8, 0, 6, 2, 7, 1, 3]  # One of the sky was deleted.
    views = [HEAD[k] for k in order]
    panorama = whole(saved(tmp_path, shots(views), seconds=[3 * k for k in order]))
    assert error_deg(panorama, views) < 0.4


def test_dust_that_links_the_sky_to_itself_gives_way(tmp_path):
    photos, rng = shots(HEAD), np.random.default_rng(0)
    for x, y, side in zip(*rng.integers((10, 10, 3), (300, 220, 7), (40, 3)).T, strict=True):
        for photo in photos:
            photo[y : y + side, x : x + side] = photo[y : y + side, x : x + side] * 0.75
    panorama = whole(saved(tmp_path, photos))
    assert inferred(panorama) == HEAD_SKY
    assert error_deg(panorama, HEAD) < 0.4


@pytest.mark.parametrize("stray", ["lens cap", "another sky", "ground"])
def test_a_stray_does_not_take_a_place_in_the_pattern(tmp_path, stray):
    photos = shots(HEAD)
    photos[5] = {
        "lens cap": np.full_like(photos[5], 3),
        "another sky": shot(HEAD[5], sky=GREY),
        "ground": shot(View(180, -30, **LENS)),
    }[stray]
    assert members(panoloom.align(saved(tmp_path, photos))) == [[0, 1, 2, 3, 4, 6, 7, 8]]


def test_shots_before_between_and_after_the_pattern_are_no_part_of_it(tmp_path):
    photos, sky = shots(HEAD), shot(View(100, 13, **LENS))
    photos = [sky, *photos[:3], np.zeros_like(sky), *photos[3:], sky[:, ::-1]]
    project = panoloom.align(saved(tmp_path, photos))
    assert [photo.index for photo in project.unmatched] == [0, 4, 11]


def test_a_hand_has_no_pattern(tmp_path):
    rng = np.random.default_rng(1)
    views = [
        replace(v, yaw=v.yaw + rng.normal(0, 2), pitch=v.pitch + rng.normal(0, 1)) for v in HEAD
    ]
    project = panoloom.align(saved(tmp_path, shots(views)))
    assert [photo.index for photo in project.unmatched] == HEAD_SKY


def test_tags_place_the_sky_though_the_compass_is_off_and_all_results_say_so(tmp_path):
    saved(tmp_path, shots(DRONE), [tags(view, compass=130) for view in DRONE])
    project, report = tmp_path / "out.json", tmp_path / "out.html"
    result = run(
        f"stitch {tmp_path} -o {tmp_path}/o.png --json --project {project} --report {report}"
    )
    verdict = json.loads(result.stdout)["panoramas"][0]["verdict"]
    assert (verdict["grade"], verdict["inferred"]) == ("fair", ["03.jpg", "04.jpg"])
    assert ["2 of 5" in advice for advice in verdict["advice"]] == [True]
    assert "the places of 03.jpg, 04.jpg" in result.stderr
    assert report.read_text(encoding="utf-8").count("place inferred") == 2
    [panorama] = panoloom.Project.load(project).panoramas
    assert inferred(panorama) == [3, 4]
    assert error_deg(panorama, DRONE) < 0.5


def test_clear_skies_do_not_match_by_their_grain_and_gradient(tmp_path):
    views = [View(23 * k, 13 + k % 2, **LENS) for k in range(6)]
    assert not panoloom.align(saved(tmp_path, noisy([shot(v) for v in views], 0.5))).panoramas


def test_tags_that_the_matches_contradict_are_not_used(tmp_path):
    project = panoloom.align(saved(tmp_path, shots(DRONE), [tags(View())] * 5))
    assert members(project) == [[0, 1, 2]]


@pytest.mark.parametrize("apart", ["in time", "in place"])
def test_the_sky_of_another_flight_is_not_placed(tmp_path, apart):
    photos, xmp = shots(DRONE), [tags(view) for view in DRONE]
    start, north = (900, 1.0) if apart == "in time" else (9, 4.0)
    paths = saved(tmp_path, photos[:3], xmp[:3], [0, 3, 6], north=1.0)
    paths += saved(tmp_path, photos[3:], xmp[3:], [start, start + 3], first=3, north=north)
    assert members(panoloom.align(paths)) == [[0, 1, 2]]


def test_two_panoramas_under_one_sky_each_get_their_own(tmp_path):
    views = DRONE + DRONE[::-1]
    photos = noisy([shot(view, seed=k // 5) for k, view in enumerate(views)], 1)
    seconds = [0, 3, 6, 9, 30, 70, 72, 74, 76, 78]
    project = panoloom.align(saved(tmp_path, photos, [tags(view) for view in views], seconds))
    assert members(project) == [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]


def test_tags_join_two_parts_across_a_blank(tmp_path):
    views = [View(yaw, -30, **LENS) for yaw in (0, 20, 41, 66, 90, 112)]
    lake = scenes.world().copy()
    lake[:, 1500 + 42 * 25 // 3 : 1500 + 90 * 25 // 3] = BLUE
    paths = saved(tmp_path, noisy(scenes.shoot_all(lake, views), 1), [tags(v) for v in views])
    assert error_deg(whole(paths), views) < 0.4


def test_a_gimbal_tells_the_vertical(tmp_path):
    views = [View(10, pitch, **LENS) for pitch in (-55, -40, -25)]
    photos = shots(views)
    assert scenes.tilt(whole(saved(tmp_path, photos)), views) > 20
    assert scenes.tilt(whole(saved(tmp_path, photos, [tags(v) for v in views])), views) < 0.5
