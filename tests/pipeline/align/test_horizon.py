"""A clear horizon levels the picture. Other straight edges do not."""

from dataclasses import replace

import numpy as np
import pytest

import scenes
from aligned import whole
from scenes import Leaning, View

SKY = 175, 200, 235


def plain(land=None):
    """Land up to the horizon, or as far as `land` says for each ray, under an empty sky."""
    dip, yaw = (np.indices((1500, 3000), np.float32) + 0.5) * np.pi / 1500
    x, y, z = -np.sin(yaw) * np.sin(dip), -np.cos(dip), -np.cos(yaw) * np.sin(dip)
    share = ((y if land is None else land(x, y, z)) * 480 + 0.5).clip(0, 1)[..., None]
    return np.uint8(share * scenes.faded(scenes.world(), 0.5) * 0.7 + (1 - share) * SKY)


def sweep(lean, count=5):
    return [Leaning(yaw=30 * (k - count // 2), pitch=-5, lean=lean) for k in range(count)]


def tilt(world, views):
    return scenes.tilt(whole(scenes.shoot_all(world, views)), views)


@pytest.mark.parametrize(
    "views",
    [
        pytest.param(sweep(View(roll=1)), id="a tripod that is not quite level"),
        pytest.param(sweep(View(roll=-12)), id="leaning sideways"),
        pytest.param(sweep(View(pitch=9, roll=5)), id="leaning back"),
        pytest.param(sweep(View(roll=6), 12), id="ring"),
        pytest.param(scenes.column(3, pitch=-25), id="vertical sweep"),
    ],
)
def test_the_horizon_of_a_plain_is_level(views):
    assert tilt(plain(), views) < 0.25


def test_a_horizon_that_dips_is_level_too():
    assert tilt(plain(lambda x, y, z: y - 0.007), sweep(View(roll=5))) < 0.25


def test_the_far_shore_of_a_lake_corrects_a_shaky_hand():
    rolls = 1.5, 0.5, -0.5, -1
    views = [replace(v, roll=roll) for v, roll in zip(scenes.row(4, pitch=-8), rolls, strict=True)]
    assert scenes.tilt(whole(scenes.over_water(scenes.world(), views)), views) < 0.2


def hillside(x, y, z):
    """A straight slope of 11° ahead, between two crags."""
    return np.where(np.abs(x) < 0.55, y + 0.2 * x, y + 0.3 + 0.03 * np.sin(60 * z))


@pytest.mark.parametrize(
    "land",
    [
        pytest.param(hillside, id="hillside"),
        pytest.param(lambda x, y, z: y + 0.15 * x + 0.02 * np.sin(25 * x), id="rolling hills"),
        pytest.param(lambda x, y, z: np.abs(y + 0.1 * x - 0.1) - 0.05, id="bright road"),
    ],
)
def test_a_slope_does_not_tip_a_level_sweep(land):
    assert tilt(plain(land), sweep(View())) < 0.3


def test_a_distant_ridge_does_not_tip_a_tripod():
    """It is straight for 65°, and slopes by 1.4°."""
    world = plain(lambda x, y, z: np.where(np.abs(x) < 0.55, y + 0.025 * x, hillside(x, y, z)))
    views = sweep(View())
    panorama = whole(scenes.shoot_all(world, views), crop="none")
    assert scenes.tilt(panorama, views) < 0.1
    assert panorama.verdict.flaws == ()


def test_a_near_shore_under_the_true_horizon_does_not_count():
    world = plain(lambda x, y, z: y - 0.2 * z + 0.05 * x)
    world[750:][(world[750:] == SKY).all(2)] = 140, 165, 195
    assert tilt(world, sweep(View())) < 0.3


def test_the_top_of_a_wall_does_not_count():
    world = plain(lambda x, y, z: y + 0.15 * z)
    world[(plain(lambda x, y, z: np.abs(y - 0.25 * z) - 0.02) == SKY).all(2)] = 10
    assert tilt(world, sweep(View(), 3)) < 0.3


def test_the_edge_of_a_beach_seen_from_above_does_not_count():
    world = plain(lambda x, y, z: y + 0.2 * x)
    world[(world == SKY).all(2)] = 225, 200, 150
    assert tilt(world, sweep(View())) < 0.3


def test_upright_lines_outvote_a_straight_skyline():
    world = plain(lambda x, y, z: y + 0.15 * x)
    for left in range(20, 3000, 70):
        world[840:905, left : left + 14] = 10
    assert tilt(world, sweep(View())) < 0.3


def test_a_skyline_that_slopes_in_the_picture_is_told():
    views = sweep(View())
    panorama = whole(scenes.shoot_all(plain(hillside), views), crop="none")
    [lean] = panorama.verdict.flaws
    assert (lean.kind, panorama.verdict.grade) == ("lean", "fair")
    assert lean.size == pytest.approx(11.3, abs=0.5)
    assert "slopes by 11." in panorama.verdict.advice[0]
    [photo] = lean.cameras
    [pixel] = panorama.to_photo(photo, [[lean.x, lean.y]])
    assert hillside(*views[photo].rays(pixel)) == pytest.approx(0, abs=0.008)


def test_a_horizon_that_was_followed_is_not_told():
    assert whole(scenes.shoot_all(plain(), sweep(View(roll=8)))).verdict.flaws == ()
