"""One shading field for the tiles of a flat subject."""

import pickle

import numpy as np
import pytest
import tifffile

from panoloom import Project
from tiles import SIDE, cut, grid, mosaic

CORNERS = grid(5, 4)
SHAPE = 444, 552
Y, X = np.mgrid[:SIDE, :SIDE] / SIDE


def lamp(x=0.7, y=0.3):
    return 1 - 0.45 * ((X - x) ** 2 + (Y - y) ** 2)


def blur(image, sigma):
    for _ in range(2):
        places = np.arange(len(image))
        gaps = (places - places[:, None]) / sigma
        weights = np.exp(-0.5 * gaps**2) * (abs(gaps) < 4)
        image = (weights / weights.sum(1, keepdims=True) @ image).T
    return image


def texture(seed=1):
    noise = blur(np.random.default_rng(seed).standard_normal(SHAPE), 3)
    return 1 + 0.05 * noise / noise.std()


def unevenness(picture, truth, where=...):
    ratios = (blur(picture / truth, 4))[where]
    low, high = np.percentile(ratios, [1, 99])
    return high / low - 1


def counts(tiles):
    return [tile.round().astype(np.uint16) for tile in tiles]


@pytest.mark.parametrize(("dtype", "level"), [("u1", 180), ("u2", 3000), ("f4", 0.002)])
def test_a_lamp_off_centre_leaves_no_drift(dtype, level):
    subject = level * texture()
    tiles = [(tile * lamp()).astype(dtype) for tile in cut(subject, CORNERS)]
    assert unevenness(mosaic(tiles, CORNERS).render(), subject) < 0.03


def test_each_colour_has_its_own_field():
    subject = 180 * np.dstack([texture(seed) for seed in range(3)])
    light = np.dstack([lamp(0.3), lamp(0.5), lamp(0.8)])
    picture = mosaic([(t * light).astype("u1") for t in cut(subject, CORNERS)], CORNERS).render()
    assert max(unevenness(picture[..., c], subject[..., c]) for c in range(3)) < 0.03


def test_the_subjects_own_slope_is_not_taken_for_shading():
    subject = texture() * np.geomspace(20000, 2000, SHAPE[1])
    tiles = counts(tile * lamp() for tile in cut(subject, CORNERS))
    assert unevenness(mosaic(tiles, CORNERS).render(), subject) < 0.04


@pytest.mark.parametrize("light", [1, lamp()], ids=["even", "shaded"])
def test_tiles_keep_their_own_gains(light):
    """What is left is the ramp that random gains happen to have."""
    subject, gains = 3000 * texture(), np.random.default_rng(2).uniform(0.8, 1.25, len(CORNERS))
    tiles = counts(g * light * tile for g, tile in zip(gains, cut(subject, CORNERS), strict=True))
    assert unevenness(mosaic(tiles, CORNERS, blend="none").render(), subject) < 0.12


def test_the_exposures_of_two_photos_are_not_taken_for_a_tilt():
    corners, subject = grid(2, 1, 70), 150 * texture()[:SIDE, : SIDE + 70]
    first, second = cut(subject, corners)
    picture = mosaic([first.astype("u1"), (1.3 * second).astype("u1")], corners).render()
    assert unevenness(picture, subject) < 0.05


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_evenly_lit_tiles_get_no_correction(dtype):
    rng = np.random.default_rng(3)
    tiles = [rng.poisson(tile).astype(dtype) for tile in cut(120 * texture(), CORNERS)]
    panorama = mosaic(tiles, CORNERS)
    assert np.array_equal(panorama.render(), panorama.render(exposure="none"))


@pytest.fixture(scope="module")
def slide():
    """Three stains and a blank, under different lamps, over an offset and stray light."""
    body = np.hypot(*(np.indices(SHAPE).T - [222, 276]).T) < 170
    signal = body[..., None] * np.dstack([k * texture(k) for k in (4000, 9000, 2000, 0)])
    light = np.dstack([lamp(0.7), lamp(0.2), np.ones_like(X), lamp()])
    stray = 500 + np.dstack([150 * X * Y, 0 * X, 0 * X, 0 * X])
    return counts(tile * light + stray for tile in cut(signal, CORNERS)), signal, body


def test_fluorescence_is_even_in_the_specimen_and_round_it(slide):
    tiles, signal, body = slide
    picture, inside = mosaic(tiles, CORNERS, blend="none").render(), blur(1.0 * body, 8)
    for c in range(2):
        background = picture[..., c][inside == 0]
        assert np.ptp(np.percentile(background, [1, 99])) < 12
        above = picture[..., c] - np.median(background)
        assert unevenness(above, signal[..., c] + 1e-9, inside > 0.999) < 0.05
    assert np.array_equal(picture[..., 2:], (signal[..., 2:] + 500).round())


def test_shading_survives_a_project_and_a_pickle(slide, tmp_path):
    paths = [tmp_path / f"{k:02}.tif" for k in range(len(CORNERS))]
    for path, tile in zip(paths, slide[0], strict=True):
        tifffile.imwrite(path, tile, photometric="minisblack", planarconfig="contig")
    panorama = mosaic(slide[0], CORNERS).with_photos(paths)
    Project([panorama], []).save(tmp_path / "project.json")
    loaded = Project.load(tmp_path / "project.json").panoramas[0]
    assert len(loaded.cameras[0].light.shading) == 4
    assert np.array_equal(loaded.render(), panorama.render())
    renderer = pickle.loads(pickle.dumps(panorama.renderer()))
    assert np.array_equal(renderer(paths), panorama.render())
