"""A flat mosaic keeps all that was shot, on the subject's own background."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tifffile
from PIL import Image

from tiles import cut, grid, mosaic

PAPER = 230, 220, 190
WHOLE = grid(3, 3, 100)
# Without the last corner and the middle.
RAGGED = [corner for corner in WHOLE if corner not in [(100, 100), (200, 200)]]
HOLE, CORNER = (160, 160), (300, 300)


def page(paper=PAPER, dtype="u1"):
    """Mostly print, within a margin."""
    subject = np.full((320, 320, len(paper)), paper, dtype)
    subject[15:-15, 15:-15] = np.random.default_rng(1).integers(20, 90, (290, 290, len(paper)))
    return subject


def ragged(*kind, **options):
    return mosaic(cut(page(*kind), RAGGED), RAGGED, **options)


def test_all_that_was_shot_is_kept_on_the_background():
    panorama = ragged()
    picture, shot = panorama.render(), panorama.owners() >= 0
    assert picture.shape == (320, 320, 3)
    assert not shot[HOLE]
    assert not shot[CORNER]
    assert np.array_equal(picture[shot], page()[shot])
    assert (picture[~shot] == PAPER).all()
    assert np.array_equal(panorama.render(region=(150, 140, 170, 99)), picture[140:239, 150:])
    with ThreadPoolExecutor(2) as executor:
        assert np.array_equal(panorama.render(executor=executor), picture)


def test_the_other_crops():
    panorama = ragged()
    assert panorama.render()[HOLE].any()
    assert not panorama.render(crop="none")[HOLE].any()
    assert panorama.render()[HOLE].any()
    clean = panorama.with_options(crop="clean")
    assert (clean.owners() >= 0).all()
    assert (clean.width, clean.height) in [(320, 120), (120, 320)]


def test_photographs_get_alpha_only_if_they_have_gaps(tmp_path):
    ragged().write(tmp_path / "ragged.png")
    picture = np.asarray(Image.open(tmp_path / "ragged.png"))
    assert picture[HOLE].tolist() == picture[CORNER].tolist() == [*PAPER, 0]
    assert picture[50, 50, 3] == 255
    mosaic(cut(page(), WHOLE), WHOLE).write(tmp_path / "whole.png")
    assert np.array_equal(Image.open(tmp_path / "whole.png"), page())


def test_jpeg_has_the_background(tmp_path):
    ragged().write(tmp_path / "ragged.jpg")
    assert np.asarray(Image.open(tmp_path / "ragged.jpg"))[CORNER].tolist() == pytest.approx(
        PAPER, abs=2
    )


@pytest.mark.parametrize(("dtype", "gap"), [("u2", [700, 300]), ("f4", [np.nan, np.nan])])
def test_data_keeps_its_channels(dtype, gap, tmp_path):
    ragged((700, 300), dtype).write(tmp_path / "data.tif")
    assert np.array_equal(tifffile.imread(tmp_path / "data.tif")[HOLE], gap, equal_nan=True)


def test_a_rig_takes_the_background_of_each_set_of_frames():
    frames = [tile.copy() for tile in cut(page((900,), "u2"), RAGGED)]
    assert ragged().renderer()(frames)[HOLE] == 900
