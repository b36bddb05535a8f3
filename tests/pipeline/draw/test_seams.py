"""Where the seams go, and how they are hidden."""

from dataclasses import replace

import numpy as np
import pytest

import scenes
from aligned import whole
from given import depths, drawing_only, given, plain, rays, truth
from scenes import View

PAIR = scenes.row(2, step=30)
MAGENTA = (255, 0, 255)


def share_of_mover(views, holder, yaw=0, **options):
    """How much is drawn of a thing, 10° wide and on the horizon, that only one photo holds."""
    world = scenes.world().copy()
    world[690:810, np.arange(-42, 42) + round((yaw + 180) / 360 * 3000) - 3000] = MAGENTA
    photos = scenes.shoot_all(scenes.world(), views)
    photos[holder] = scenes.shoot(world, views[holder])
    panorama = given(views, photos, **options)
    there = (truth(panorama, views, world) == MAGENTA).all(axis=2)
    behind = np.float64(truth(panorama, views)[there])
    drawn, full = panorama.render()[there] - behind, MAGENTA - behind
    return (drawn * full).sum() / (full * full).sum()


@pytest.mark.parametrize("holder", [0, 1])
@pytest.mark.parametrize(
    ("views", "yaw"),
    [
        pytest.param(PAIR, 0, id="row"),
        pytest.param(scenes.column(2, step=18), 0, id="column"),
        pytest.param(scenes.ring(10, yaw=162, size=(320, 240)), 180, id="across the back"),
    ],
)
def test_a_mover_is_whole_or_gone(views, yaw, holder):
    assert 0.4 < share_of_mover(views, holder, yaw, seams="nearest") < 0.6
    for seams in ("graphcut", "dp"):
        share = share_of_mover(views, holder, yaw, seams=seams)
        assert min(abs(share), abs(1 - share)) < 0.03, seams


def test_a_linear_blend_leaves_a_ghost():
    assert share_of_mover(PAIR, 0, blend="linear") == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("blurred", [0, 1])
@pytest.mark.parametrize("seams", ["graphcut", "dp"])
def test_the_sharper_photo_is_preferred(seams, blurred):
    views = [replace(view, blur=1.5 * (i == blurred)) for i, view in enumerate(PAIR)]
    panorama = whole(scenes.shoot_all(scenes.world(), views))
    shared = depths(panorama, views).min(axis=0) > 0
    alone = drawing_only(panorama, [i != blurred for i in range(2)])
    sharp = alone.render(blend="none")

    def share_of_sharp(seams):
        return (panorama.render(seams=seams, blend="none") == sharp).all(axis=2)[shared].mean()

    assert share_of_sharp("nearest") == pytest.approx(0.5, abs=0.05)
    assert share_of_sharp(seams) > 0.7


def step(**options):
    """The middle row of two photos of greys 100 and 160, and which of its pixels both cover."""
    panorama = given(PAIR, plain(PAIR, [100, 160]), exposure="none", seams="nearest", **options)
    middle = panorama.height // 2
    row = panorama.render()[middle - 16 : middle + 16, :, 1].mean(axis=0)  # Without the dither.
    assert (row[0], row[-1]) == (100, 160)
    return row, depths(panorama, PAIR).min(axis=0)[middle] > 0


def width(row):
    """Of the step, from a tenth to nine tenths of its height."""
    return np.count_nonzero((row > 106) & (row < 154))


def test_no_blend_leaves_a_hard_step_half_way():
    row, _ = step(blend="none")
    assert np.unique(row).tolist() == [100, 160]
    assert np.flatnonzero(np.diff(row)) == pytest.approx([len(row) / 2], abs=3)


def test_a_linear_blend_is_a_ramp_over_the_overlap():
    row, shared = step(blend="linear")
    assert -0.2 < np.diff(row).min() <= np.diff(row).max() < 1
    assert set(row[~shared]) == {100, 160}
    assert width(row) > 0.6 * shared.sum()


def test_the_default_blend_spreads_a_step_smoothly():
    row, _ = step()
    assert -0.2 < np.diff(row).min() <= np.diff(row).max() < 1
    assert width(row) > 40


def test_each_band_doubles_the_width_of_a_step():
    widths = np.array([width(step(bands=bands)[0]) for bands in range(1, 6)])
    assert widths[0] <= 6
    assert (np.diff(widths) > 0).all()
    assert widths[3:] / widths[2:-1] == pytest.approx(2, abs=0.4)


def test_bands_keep_detail_single_where_a_linear_blend_doubles_it():
    photos = scenes.shoot_all(scenes.world(), [PAIR[0], View(yaw=PAIR[1].yaw + 0.6)])
    panorama = given(PAIR, photos)
    middle = abs(rays(panorama, PAIR)[0, :, 0]) < 0.08

    def detail(blend):
        return np.mean(np.diff(np.float64(panorama.render(blend=blend)[:, middle]), axis=1) ** 2)

    assert detail("multiband") == pytest.approx(detail("none"), rel=0.1)
    assert detail("linear") < 0.7 * detail("none")
