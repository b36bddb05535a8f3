"""The ends of the tonal range, when exposures are evened out."""

from dataclasses import replace

import numpy as np
import pytest

import scenes
from aligned import whole
from given import depths, given, pooled, rays, truth
from scenes import View

VIEWS = scenes.row(7, step=30)


def relit(photo, stops):
    """With a gain in linear light for each pixel."""
    levels = photo / 255
    light = np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    light = light * 2.0 ** stops[..., None]
    levels = np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * levels).clip(0, 255).astype(np.uint8)


def into_the_sun(stops_a_degree):
    """Photos on automatic exposure of a scene that grows brighter to the right."""
    photos = []
    for view, photo in zip(VIEWS, scenes.shoot_all(scenes.world(), VIEWS), strict=True):
        x, _, z = np.moveaxis(view.rays(scenes._pixel_grid(*view.size)), -1, 0)
        photos.append(relit(photo, stops_a_degree * (np.degrees(np.arctan2(x, z)) - view.yaw)))
    return photos


def test_too_wide_a_range_keeps_highlights_and_shadows_and_shows_no_step():
    panorama = whole(into_the_sun(8 / 240), blend="none")
    picture, true = panorama.render()[..., 1], truth(panorama, VIEWS)[..., 1]
    dark, bright = picture[:, :200], picture[:, -200:]
    x, _, z = np.moveaxis(rays(panorama, VIEWS), -1, 0)
    evened = relit(truth(panorama, VIEWS), np.degrees(np.arctan2(x, z)) * 8 / 240)[..., 1]
    assert (picture >= 250).mean() < 0.02 and (evened >= 250).mean() > 0.15
    assert np.median(dark) > 1.5 * np.median(evened[:, :200])
    assert np.median(bright) > np.median(dark) + 30

    owners = panorama.owners()
    y, x = np.nonzero((owners[:, 1:] != owners[:, :-1])[:, 4:-4])
    for photo in np.unique(owners[y, x + 4]):
        rows, columns = (at[owners[y, x + 4] == photo] for at in (y, x + 4))
        if photo == owners[0, -1]:
            continue
        sides = [(rows[:, None], columns[:, None] + near) for near in ([-2, -1], [2, 3])]
        before, after = (picture[side].mean() / true[side].mean() for side in sides)
        assert after / before == pytest.approx(1, abs=0.025)


@pytest.mark.parametrize("seed", range(4))
def test_random_exposures_are_evened_out_fully(seed):
    stops = np.random.default_rng(seed).uniform(-0.8, 0.6, len(VIEWS))
    views = [replace(view, stops=stop) for view, stop in zip(VIEWS, stops, strict=True)]
    panorama = whole(scenes.shoot_all(scenes.world(), views))
    ratio = pooled(panorama.render(), 48) / pooled(truth(panorama, views), 48)
    assert np.ptp(ratio) / ratio.mean() < 0.03


@pytest.mark.parametrize("blend", ["multiband", "none"])
def test_clipped_white_stays_neutral_under_gains_for_white_balance(blend):
    views = [View(yaw=-30, tint=(1.4, 1, 0.7)), View(), View(yaw=30, tint=(0.7, 1, 1.4))]
    photos = scenes.shoot_all(scenes.world(), views)
    for view, photo in zip(views, photos, strict=True):
        photo[view.rays(scenes._pixel_grid(*view.size))[..., 1] < -0.15] = 255
    panorama = whole(photos, blend=blend)
    assert np.ptp(panorama.cameras[0].light.gain) > 0.2
    sky = (rays(panorama, views)[..., 1] < -0.2) & (depths(panorama, views).max(axis=0) > 0)
    white = panorama.render()[sky]
    assert white.min() >= 250 and np.ptp(white, axis=1).max() <= 3


def test_a_sky_whose_blue_alone_is_clipped_stays_blue():
    world = scenes.faded(scenes.world(), 0.5)
    world[:650] = 110, 150, 225
    views = [replace(v, stops=s) for v, s in zip(scenes.row(3), (-0.7, -0.7, 1.4), strict=True)]
    picture = whole(scenes.shoot_all(world, views)).render(projection="cylindrical")
    left, right = picture[:20, :20].mean((0, 1)), picture[:20, -20:].mean((0, 1))
    assert right[2] / right[1] == pytest.approx(left[2] / left[1], rel=0.05)


def test_photos_that_are_clipped_alike_learn_their_white_from_a_darker_one():
    world = scenes.faded(scenes.world(), 0.5)
    world[:650] = 200
    stops = (-1, -1, 1.2, 1.3, 1.4)
    views = [replace(view, stops=s) for view, s in zip(scenes.row(5), stops, strict=True)]
    picture = whole(scenes.shoot_all(world, views)).render(projection="cylindrical")
    assert picture[:20, -40:].mean() == pytest.approx(picture[:20, :40].mean(), rel=0.04)


@pytest.mark.parametrize("yaw", [0, 180], ids=["ahead", "across the back"])
def test_clouds_fade_into_a_burnt_sky(yaw):
    world = scenes.world().copy()
    world[:750] = 190 + 25 * np.sin(np.arange(750) / 5)[:, None, None]
    views = scenes.row(2, yaw=yaw, size=(960, 720))
    photos = scenes.shoot_all(world, views)
    photos[1][:360] = 255
    panorama = given(views, photos, projection="cylindrical")
    sky, owners = panorama.render()[100:250, :, 1], panorama.owners()[100:250]
    seam = (owners == 0).sum(axis=1, keepdims=True)
    far, beside = (np.take_along_axis(sky, seam - back, 1).std() for back in (250, 8))
    assert far > 15 and beside < 5


def test_data_does_not_fade_into_saturation():
    world = scenes.world().copy()
    world[:750] = 190 + 25 * np.sin(np.arange(750) / 5)[:, None, None]
    views = scenes.row(2, size=(960, 720))
    photos = [257 * np.uint16(photo[..., 1]) for photo in scenes.shoot_all(world, views)]
    photos[1][:360] = 65535
    panorama = given(views, photos, projection="cylindrical")
    sky, owners = panorama.render()[100:250] / 257, panorama.owners()[100:250]
    seam = (owners == 0).sum(axis=1, keepdims=True)
    assert np.take_along_axis(sky, seam - 8, 1).std() > 12
