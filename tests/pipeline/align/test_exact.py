"""Photos that were cut from one picture give that picture back, pixel for pixel."""

import numpy as np
import pytest

import panoloom
import scenes
from aligned import whole

PAGE = scenes.page(0, 360, 2400)
HEADER = scenes.page(1, 360, 54)  # As white as the page, so that no seam would shun it.
FOOTER = scenes.stamped(np.full((70, 360, 3), (30, 90, 200), np.uint8))


def screens(tops, height=500):
    """A page that was scrolled to each of these rows, and what all of it would look like."""
    shots = [np.vstack([HEADER, PAGE[top : top + height], FOOTER]) for top in tops]
    return shots, np.vstack([HEADER, PAGE[: max(tops) + height], FOOTER])


@pytest.mark.parametrize(
    "tops",
    [(0, 311, 580, 905), (0, 460, 925), (0, 35, 120, 120, 290, 330, 600, 615), (600, 0, 301)],
    ids=["usual", "hardly overlapping", "dense", "out of order"],
)
def test_a_scrolled_page_comes_out_with_each_bar_once(tops):
    shots, page = screens(tops)
    assert np.array_equal(whole(shots).render(), page)


def test_a_page_that_was_scrolled_sideways():
    shots, page = screens((0, 311, 580))
    assert np.array_equal(whole([np.rot90(shot) for shot in shots]).render(), np.rot90(page))


def test_a_clock_a_scroll_bar_and_a_side_bar_do_not_matter():
    shots, page = screens((0, 311, 580))
    for k, shot in enumerate(shots):
        shot[5:20, 10 + 9 * k : 40] = 0
        shot[80 + 120 * k : 200 + 120 * k, -4:] = 90
    picture = whole([np.hstack([scenes.page(2, 90, 624), shot]) for shot in shots]).render()
    assert np.array_equal(picture[20:, 90:-4], page[20:, :-4])


def test_bars_that_let_the_page_shine_through_and_cast_a_shadow():
    """Only a narrow strip of the overlap is clear, and even that is not quite the same in both."""
    page, rows = np.float32(PAGE * 257.0), np.arange(640)[:, None, None]
    cover = np.clip((abs(rows - 320) - 170) / 60, 0.002, 0.8)
    shots = [
        np.uint16((1 - cover) * page[top : top + 640] + cover * 65535) for top in (0, 290, 590)
    ]
    for shot in shots:
        shot[10:64] = HEADER * np.uint16(257)
    picture = whole(shots).render()
    assert picture.shape[0] == 1230 and np.abs(picture - page[:1230])[160:-160].max() < 3 * 257


def test_screenshots_that_were_sent_on_as_jpeg(tmp_path):
    shots, page = screens((0, 311, 580))
    paths = [scenes.save(tmp_path / f"{k}.jpg", shot) for k, shot in enumerate(shots)]
    assert np.abs(whole(paths).render() - np.int16(page)).max() < 40


def test_a_block_that_the_page_holds_twice_does_not_shorten_it():
    page = PAGE.copy()
    page[648:837] = page[162:351]
    shots = [np.vstack([HEADER, page[top : top + 500], FOOTER]) for top in (0, 420)]
    assert np.array_equal(whole(shots).render(), np.vstack([HEADER, page[:920], FOOTER]))
    apart = [shots[0], np.vstack([HEADER, page[560:1060], FOOTER])]
    assert all(one.verdict.grade == "poor" for one in panoloom.align(apart).panoramas)


def test_a_table_whose_rows_differ_only_in_their_numbers():
    page = np.tile(PAGE[:27], (60, 1, 1))
    page[:, :48] = PAGE[: len(page), 48:96]
    shots = [np.vstack([HEADER, page[top : top + 500], FOOTER]) for top in (0, 351, 690)]
    assert np.array_equal(whole(shots).render(), np.vstack([HEADER, page[:1190], FOOTER]))


def test_a_project_keeps_the_page(tmp_path):
    shots, page = screens((0, 311, 580))
    paths = [scenes.save(tmp_path / f"{k}.png", shot) for k, shot in enumerate(shots)]
    panoloom.align(paths).save(tmp_path / "p.json")
    assert np.array_equal(panoloom.Project.load(tmp_path / "p.json").panoramas[0].render(), page)


def test_screenshots_of_two_pages_with_the_same_bars_are_not_joined():
    other = np.vstack([HEADER, scenes.page(5, 360, 500), FOOTER])
    project = panoloom.align([*screens((0, 311))[0], other])
    assert [photo.index for photo in project.unmatched] == [2]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_tiles_without_noise_are_copied(dtype):
    sheet = scenes.sheet()[:690, :920]
    sheet = sheet if dtype == np.uint8 else (sheet * np.float32(251.7)).astype(dtype)
    assert np.array_equal(whole(scenes.tiles(sheet, 3, 3)[0]).render(), sheet)


def test_other_frames_of_exact_tiles_are_blended():
    panorama = whole(scenes.tiles(scenes.sheet(), 2, 1)[0])
    frames = [np.full((300, 400, 3), level, np.uint8) for level in (128, 108)]
    for picture in (panorama.renderer()(frames), panorama.with_photos(frames).render()):
        assert np.abs(np.diff(np.int16(picture[150, :, 1]))).max() <= 2
