"""Waves and crowds differ in every photo. They neither split a group nor make false links pass."""

import numpy as np
import pytest

import panoloom
import scenes
from aligned import error, is_ring, members, whole
from panoloom import _core, stages
from scenes import View


@pytest.mark.parametrize(
    "views",
    [
        pytest.param(scenes.row(4, pitch=-13), id="row"),
        pytest.param(scenes.row(2, pitch=-13), id="pair"),
        pytest.param(scenes.row(3, step=25, pitch=-18, roll=90), id="on their side"),
        pytest.param(scenes.row(3, step=30, pitch=-13, roll=12), id="tipped"),
        pytest.param(scenes.row(10, step=12, pitch=-13), id="dense"),
    ],
)
def test_a_shore_holds_photos_that_are_mostly_waves(views):
    panorama = whole(scenes.over_water(scenes.world(), views))
    assert error(panorama, views) < 1
    assert all(camera.warp is None for camera in panorama.cameras)
    assert panorama.verdict.grade == "good"


def test_a_ring_closes_over_water():
    views = scenes.ring(10, pitch=-13)
    panorama = whole(scenes.over_water(scenes.world(), views))
    assert is_ring(panorama)
    assert error(panorama, views) < 1


def test_two_shores_stay_apart():
    views = scenes.row(3, pitch=-13)
    photos = [
        photo for seed in (0, 1) for photo in scenes.over_water(scenes.world(seed), views, seed)
    ]
    assert members(panoloom.align(photos)) == [[0, 1, 2], [3, 4, 5]]


def test_a_chance_match_on_the_waves_is_no_tie():
    """One wave looks like another, 40 pixels from where the cameras put it."""
    views = scenes.row(2, pitch=-16)
    photos = scenes.over_water(scenes.world(), views)
    shore = np.mgrid[330:470:15, 20:33:6].reshape(2, -1).T
    matches = np.hstack([shore, views[1].pixels(views[0].rays(shore))])
    wave = [400, 330, *(views[1].pixels(views[0].rays([400, 330])) + [0, 40])]
    panorama = whole(photos, matches={(0, 1): np.vstack([matches, wave])})
    assert panorama.verdict.grade == "good"
    assert error(panorama, views) < 1


def outcome(photos):
    features, options = list(map(stages.features, photos)), _core.VerifyOptions()
    return _core.verify_pairs(features, [(0, 1)], options, _core.Context(1))[0].outcome


@pytest.mark.parametrize("size", [(120, 48), (200, 70)])
def test_a_logo_in_opposite_corners_is_no_shore(size):
    """It runs right across the overlap that it claims, but no camera has turned."""
    first, second = (scenes.shoot(scenes.world(seed), View()) for seed in (0, 1))
    photos = scenes.stamped(first, 4, 280, size), scenes.stamped(second, 476 - size[0], 280, size)
    assert outcome(photos) == _core.Outcome.LOOKS_DIFFERENT


@pytest.mark.parametrize(
    ("shared", "step", "expected"),
    [
        pytest.param(np.s_[700:770], 25, _core.Outcome.BAND_ALIKE, id="a shore"),
        pytest.param(np.s_[680:820, 1430:1570], 18, _core.Outcome.LOOKS_DIFFERENT, id="a sign"),
        pytest.param(np.s_[700:770], 3, _core.Outcome.LOOKS_DIFFERENT, id="a letterhead"),
    ],
)
def test_what_is_shared_must_run_from_one_border_to_the_other(shared, step, expected):
    worlds = [scenes.world(seed).copy() for seed in (0, 1)]
    worlds[1][shared] = worlds[0][shared]
    assert outcome(map(scenes.shoot, worlds, scenes.row(2, step, pitch=-10))) == expected
