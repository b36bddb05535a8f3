"""Scales, alpha and missing values as people really save them: the right values, or the cause."""

import warnings
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import tifffile

import panoloom
import scenes
from aligned import whole
from command import pixels_of
from panoloom import GuessWarning, LossWarning
from panoloom.io.header import read_header

pytestmark = [pytest.mark.usefixtures("in_an_empty_folder"), pytest.mark.filterwarnings("error")]

RGB = scenes.sheet()[:495, :660]
GREY = RGB.mean(2) / 255
INFRARED = np.uint8(np.clip(GREY * 500, 0, 255))


def tiles_of(flat):
    return [tile.copy() for tile in scenes.tiles(flat, 2, 2)[0]]


def saved(tiles, suffix=".tif", **options):
    for k, tile in enumerate(tiles):
        tifffile.imwrite(f"{k}{suffix}", tile, **options)
    return [f"{k}{suffix}" for k in range(len(tiles))]


def no_data(value):
    return {"extratags": [(42113, "s", 0, str(value))]}


def error(picture, true):
    assert picture.shape == true.shape
    return np.abs(picture - np.float64(true)).max()


def refusal(photos):
    project = panoloom.align(photos)
    assert not project.panoramas
    return project.unmatched[0].reason


def test_beside_floats_a_photographs_white_is_1():
    tiles = tiles_of(RGB)
    tiles[1], tiles[2] = np.float32(tiles[1] / 255), np.uint16(tiles[2]) * 257
    assert error(whole(tiles).render(), RGB / 255) < 0.01


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (RGB, np.float32(RGB)),
        (np.uint16(GREY * 60_000), np.float32(GREY)),
        (np.uint8(GREY * 255), np.uint16(GREY * 4095)),
    ],
)
def test_types_on_different_scales_are_refused_by_name(usual, odd):
    reason = refusal([*tiles_of(usual)[:3], tiles_of(odd)[3]])
    assert f"photo 3: its {odd.dtype} values are on another scale" in reason


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_fourth_sample_of_no_stated_meaning_is_a_channel_unless_it_is_plainly_alpha(compression):
    options = {"photometric": "rgb", "extrasamples": ["unspecified"], "compression": compression}
    flat = np.dstack([RGB, INFRARED])
    assert error(whole(saved(tiles_of(flat), **options)).render(), flat) <= 2
    flat[..., 3], flat[:20] = 255, 0
    own = read_header(Path(saved([flat], **options)[0])).format
    assert (own.channels, own.alpha, own.linear) == (3, True, False)


@pytest.mark.parametrize(("dtype", "top"), [("u2", 4095), ("u2", 60_000), ("f4", 0.4), ("f4", 900)])
def test_a_channel_that_tifffile_marks_as_alpha_is_refused_with_a_remedy_that_works(dtype, top):
    flat = (np.dstack([RGB / 255, GREY]) * top).astype(dtype)
    assert "marked as alpha" in refusal(saved(tiles_of(flat), photometric="rgb"))
    files = saved(tiles_of(flat), photometric="minisblack", planarconfig="contig")
    assert error(whole(files).render(), flat) < 0.01 * top


@pytest.mark.parametrize("last", [INFRARED, 0 * INFRARED, (GREY > 0.55) * np.uint8(255)])
def test_a_saturated_empty_or_sparse_channel_is_no_alpha(last):
    flat = np.dstack([RGB, last])
    with pytest.warns(GuessWarning, match="taken for data") if last.any() else nullcontext():
        panorama = whole(tiles_of(flat))
    assert np.abs(panorama.render() - np.float64(flat)).mean() < 0.2


def test_a_guess_that_hides_much_says_so_and_has_alpha_settles_it_for_good():
    flat = np.dstack([np.uint8(GREY * 255), (np.quantile(GREY, 0.25) < GREY) * np.uint8(255)])
    tiles = tiles_of(flat)
    with pytest.warns(GuessWarning, match="alpha, which hides .* has_alpha=False") as said:
        panoloom.align(tiles)
    assert said[0].filename == __file__
    project = panoloom.align(tiles, has_alpha=False)
    project.save("p.json")
    [panorama], [loaded] = project.panoramas, panoloom.Project.load("p.json").panoramas
    [stitched] = panoloom.stitch(tiles, has_alpha=False)
    for picture in stitched, loaded.with_photos(tiles).render(), panorama.renderer()(tiles):
        assert np.abs(picture - np.float64(flat)).mean() < 0.2


def test_has_alpha_gives_floats_alpha():
    tiles = tiles_of(np.float32(np.dstack([GREY, np.ones_like(GREY)])))
    tiles[0][60:90, 300:340] = 9, 0
    assert error(whole(tiles, has_alpha=True).render(alpha=False), GREY) < 0.01


def with_voids(flat, value):
    """The tiles, and the picture. Another tile fills the first void, but none the others."""
    flat = flat.copy()
    flat[100:120, 50:80] = flat[20:180:9, 100:240:9] = value
    tiles = tiles_of(flat)
    tiles[0][60:90, 300:340] = value
    return tiles, flat


@pytest.mark.parametrize(("dtype", "value"), [("i2", -32768), ("u2", 65535), ("u1", 0)])
def test_integers_keep_their_no_data_value_and_it_enters_nothing(dtype, value):
    tiles, flat = with_voids((GREY * 250).astype(dtype), value)
    panorama = whole(saved(tiles, **no_data(value)))
    panorama.write("out.tif", crop="auto")
    with tifffile.TiffFile("out.tif") as file:
        assert file.pages[0].tags.valueof("GDAL_NODATA") == str(value)
        assert file.asarray().dtype == dtype and error(file.asarray(), flat) <= 2
    small = panorama.render(scale=0.3)
    assert small[small != value].min() > 15 and small[small != value].max() < 220
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LossWarning)
        panorama.write("out.jpg")
    assert 80 < pixels_of("out.jpg").mean() < 160
    panorama.write_layers("layers")
    assert tifffile.imread("layers/001-0.tif")[-1, -1].tolist() == [value, 0]


def test_gdals_usual_marker_needs_no_tag():
    tiles, flat = with_voids(np.float32(GREY), -3.4e38)
    for photos in tiles, saved(tiles):
        picture = whole(photos).render()
        assert np.array_equal(np.isnan(picture), flat < 0)
        assert np.nanmax(abs(picture - GREY)) < 0.01


@pytest.mark.parametrize(("dtype", "void"), [("f4", np.nan), ("i2", -9999)])
def test_the_mask_of_a_masked_array_is_no_data(dtype, void):
    tiles, flat = with_voids((GREY * 250).astype(dtype), -9999)
    masked = [np.ma.masked_equal(tile, -9999) for tile in tiles]
    panorama, true = whole(masked), np.where(flat == -9999, void, flat)
    for picture in panorama.render(), panorama.renderer()(masked):
        assert picture.dtype == dtype and np.allclose(picture, true, atol=2, equal_nan=True)


def test_a_masked_photograph_is_transparent_there():
    tiles = list(map(np.ma.array, tiles_of(RGB)))
    tiles[0][60:90, 300:340] = 255
    tiles[0][60:90, 300:340] = np.ma.masked
    assert error(whole(tiles).render(alpha=False), RGB) <= 3


def test_three_samples_that_are_not_rgb_stay_data():
    files = saved(tiles_of(np.uint16(RGB) * 16), photometric="minisblack", planarconfig="contig")
    panorama = whole(files)
    panorama.write("out.tif")
    assert read_header(Path("out.tif")).format.linear
    with pytest.warns(LossWarning, match=r"stretched .*\(from .* red, green and blue"):
        panorama.write("out.jpg")
    assert pixels_of("out.jpg").mean() > 80


def test_narrow_data_in_8_bits_is_stretched_alike_everywhere():
    panorama, pictures = whole(tiles_of(np.uint16(GREY * 600 + 40_000))), []
    for name in "a.jpg", "a.png", "a.tif":
        with pytest.warns(LossWarning, match="from 40.* black to white"):
            panorama.write(name, depth=8, quality=100)
        pictures.append(pixels_of(name).squeeze())
    with pytest.warns(LossWarning, match="from 40.* black to white") as said:
        array = panorama.render(depth=8)
    assert said[0].filename == __file__ and np.ptp(array) == 255
    assert max(error(picture, array) for picture in pictures) <= 2


def test_linear_interpolation_reduces_without_ringing():
    flat = np.float32(GREY * 100 + 100)
    flat[20:180:19, 20:240:19] = 60_000
    picture = whole(tiles_of(flat)).render(scale=0.5, interpolation="linear")
    assert picture.min() > 100 and picture.max() > 5000


def test_files_of_different_channels_are_not_mixed():
    tiles = tiles_of(np.uint16(GREY * 4000))
    files = saved(tiles, ".ome.tif", metadata={"Channel": {"Name": "DAPI"}})
    tifffile.imwrite(files[2], tiles[2], metadata={"Channel": {"Name": "GFP"}})
    assert "2.ome.tif: it holds GFP, but others hold DAPI" in refusal(files)
