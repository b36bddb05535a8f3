"""A sample means what its format says: any type and any channels come out as they went in."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile

import panoloom
import scenes
from aligned import whole
from command import run

SHEET = np.float32(scenes.sheet()[:495, :660]) / 255


def subject(dtype, low, high, channels=1):
    """Height × width × channels, each of them with detail of its own."""
    planes = [np.roll(SHEET[..., c % 3], 57 * (c // 3), axis=1) for c in range(channels)]
    values = low + (high - low) * np.dstack(planes)
    return (values if dtype == np.float32 else values.round()).astype(dtype)


def tiles_of(flat):
    return scenes.tiles(flat, 2, 2)[0]


def difference(panorama, flat, **options):
    """The picture less the subject, away from the picture's edge."""
    picture = np.atleast_3d(panorama.render(**options))
    assert (picture.dtype, picture.shape[2]) == (flat.dtype, flat.shape[2])
    x, y = -panorama.to_canvas(0, [[0, 0]])[0].round().astype(int)
    height, width = picture.shape[:2]
    return picture[4:-4, 4:-4] - np.float64(flat[y + 4 : y + height - 4, x + 4 : x + width - 4])


def offset_error(panorama):
    corners = scenes.tiles(SHEET, 2, 2)[1]
    found = np.vstack([panorama.to_canvas(i, [[0, 0]]) for i in range(4)])
    return np.abs(found - found[0] - corners).max()


RANGES = [
    (np.uint8, 0, 255),
    (np.int8, -120, 120),
    (np.uint16, 0, 65535),
    (np.uint16, 0, 4095),
    (np.uint16, 40_000, 40_600),
    (np.int16, -30_000, 30_000),
    (np.int16, -900, -600),
    (np.float32, -0.004, 0.003),
    (np.float32, 1e6, 1.01e6),
    (np.float32, 0, 1e-12),
]


@pytest.mark.parametrize("channels", [1, 3, 5])
@pytest.mark.parametrize(("dtype", "low", "high"), RANGES)
def test_tiles_give_their_subject_back(dtype, low, high, channels):
    flat = subject(dtype, low, high, channels)
    panorama = whole(tiles_of(flat))
    assert offset_error(panorama) < 0.05
    wrong = difference(panorama, flat) / (high - low)
    assert abs(wrong.mean()) < 0.001 and np.abs(wrong).max() < 0.02


@pytest.mark.parametrize("seed", range(6))
def test_any_range_of_floats_is_placed_and_kept(seed):
    rng = np.random.default_rng(seed)
    span = 10 ** rng.uniform(-9, 9)
    low = span * rng.uniform(-50, 50)
    flat = subject(np.float32, low, low + span, rng.integers(1, 7))
    assert np.abs(difference(whole(tiles_of(flat)), flat)).max() < 0.02 * span


def test_a_hot_pixel_neither_hides_a_dark_subject_nor_is_lost():
    flat = subject(np.uint16, 100, 400)
    flat[40, 50] = 65535
    panorama = whole(tiles_of(flat))
    assert offset_error(panorama) < 0.05
    assert panorama.render().max() > 60_000
    assert np.median(np.abs(difference(panorama, flat))) <= 1


def test_data_is_evened_out_by_plain_factors():
    """A curve, a toe or a knee would bend the line from the subject to the picture."""
    flat = subject(np.uint16, 0, 50_000)
    gains = 1.0, 0.8, 1.25, 1.0
    tiles = [np.uint16(tile * gain) for tile, gain in zip(tiles_of(flat), gains, strict=True)]
    ratios = difference(whole(tiles), flat)
    true = flat[4:-4, 4:-4][: len(ratios), : ratios.shape[1]]
    dark, bright = (ratios[part] / true[part] for part in (true < 15_000, true > 35_000))
    assert np.median(dark) == pytest.approx(np.median(bright), abs=0.005)
    assert np.std(bright) < 0.01


def test_no_data_is_filled_by_another_tile_and_does_not_spread():
    flat = subject(np.float32, -5, 5)
    tiles = tiles_of(flat)
    tiles[0][60:90, 300:340] = np.nan  # The second tile shows this too.
    tiles[0][100:120, 50:80] = np.nan
    tiles[3][250, 300] = np.inf
    panorama = whole(tiles)
    wrong = difference(panorama, flat)
    assert np.abs(wrong[np.isfinite(wrong)]).max() < 0.2
    assert (~np.isfinite(wrong)).sum() == 20 * 30 + 1


def test_what_was_not_shot_is_nan_in_float_data():
    panorama = whole(tiles_of(subject(np.float32, 1, 2))[:3], crop="none")
    picture = panorama.render()
    assert np.isnan(picture[320:, 420:]).all() and np.isfinite(picture[4:290, 4:-4]).all()


@pytest.mark.parametrize(("dtype", "low", "high"), [RANGES[1], RANGES[4], RANGES[5], RANGES[7]])
@pytest.mark.usefixtures("in_an_empty_folder")
def test_a_tiff_holds_what_an_array_does(dtype, low, high):
    tiles = tiles_of(subject(dtype, low, high, 5))
    for k, tile in enumerate(tiles):
        tifffile.imwrite(f"{k}.tif", tile, photometric="minisblack", planarconfig="contig")
    whole([f"{k}.tif" for k in range(4)]).write("out.tif", crop="auto")
    written = tifffile.imread("out.tif")
    assert written.dtype == dtype and np.array_equal(written, whole(tiles).render(crop="auto"))


@pytest.mark.usefixtures("in_an_empty_folder")
def test_depth_32_keeps_the_numbers_of_data_and_makes_a_photographs_white_1(tmp_path):
    for flat, unit in ((subject(np.uint16, 0, 3000), 1), (subject(np.uint8, 0, 255, 3), 255)):
        tiles = [tile.squeeze() for tile in tiles_of(flat)]
        names = " ".join(scenes.save(tmp_path / f"{k}.png", t).name for k, t in enumerate(tiles))
        run(f"stitch {names} -o out.tif --depth 32 --crop auto --force")
        written = tifffile.imread("out.tif")
        assert written.dtype == np.float32
        assert np.abs(written * unit - whole(tiles).render(crop="auto")).max() <= 1
    assert "only a TIFF" in run(f"stitch {names} -o out.png --depth 32", 1).stderr


@pytest.fixture(scope="module")
def turning():
    return whole(scenes.shoot_all(scenes.world(), scenes.row(3, pitch=10)))


@pytest.mark.parametrize("scale", [0.3, 1, 1.7])
@pytest.mark.parametrize(
    ("dtype", "labels"),
    [(np.uint8, (0, 7, 255)), (np.uint16, (1, 8, 40_000)), (np.int16, (-1, 2, 999))],
)
def test_no_label_is_made_up(turning, dtype, labels, scale):
    blocks = np.random.default_rng(0).choice(np.array(labels, dtype), (3, 36, 48))
    maps = turning.with_photos(list(blocks.repeat(10, 1).repeat(10, 2)))
    exact = {"interpolation": "nearest", "blend": "none", "scale": scale}
    assert set(np.unique(maps.render(**exact))) == set(labels)
    assert len(np.unique(maps.render(**exact | {"interpolation": "linear"}))) > 5


def test_linear_interpolation_does_not_overshoot_where_cubic_does(turning):
    stripes = np.tile(np.float32([1] * 5 + [2] * 5), (360, 48))
    striped = turning.with_photos([stripes] * 3).with_options(blend="none")
    linear, cubic = (striped.render(interpolation=name) for name in ("linear", "cubic"))
    assert linear.min() > 1 - 1e-5 and linear.max() < 2 + 1e-5
    assert cubic.min() < 0.97 and cubic.max() > 2.03


@pytest.mark.usefixtures("in_an_empty_folder")
def test_the_command_takes_an_interpolation_and_a_project_keeps_it(tmp_path):
    photos = scenes.shoot_all(scenes.world(), scenes.row(2))
    paths = [scenes.save(tmp_path / f"{k}.png", photo) for k, photo in enumerate(photos)]
    run("align 0.png 1.png -o p.json --interpolation nearest")
    [saved] = panoloom.Project.load("p.json").panoramas
    assert np.array_equal(saved.render(), whole(paths).render(interpolation="nearest"))
    assert not np.array_equal(saved.render(), whole(paths).render())


def test_evening_out_data_does_not_overflow_it():
    views = [replace(v, stops=s) for v, s in zip(scenes.row(3), (-1, 0.9, -1), strict=True)]
    world = scenes.faded(scenes.world(), np.cos(np.linspace(-np.pi, np.pi, 3000) * 4)[:, None] ** 2)
    greys = [photo[..., 1] / 255 for photo in scenes.shoot_all(world, views)]
    picture = whole([np.uint16(65000 * grey / grey.max()) for grey in greys]).render()
    assert (picture == 65535).mean() < 0.003 and picture.max() > 60_000


def test_blending_takes_no_amount_below_zero():
    views = [replace(v, stops=s) for v, s in zip(scenes.row(3), (0, 0.3, 0), strict=True)]
    amounts = [np.float32(10 ** (p[..., 1] / 50)) for p in scenes.shoot_all(scenes.world(), views)]
    assert whole(amounts).render(interpolation="linear", exposure="none").min() > 0
