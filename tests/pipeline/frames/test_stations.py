"""What names, headers and lists say of where the stage stood."""

from itertools import product
from pathlib import Path

import pytest

from panoloom.pipeline.frames.stations import stations_of
from panoloom.scene.frame import Source
from panoloom.scene.header import Header
from panoloom.scene.station import Station

CELLS = list(product(range(1, 4), range(8, 12)))


def stations(names, headers=None, listed=None):
    sources = [Source(i, name and Path("/scan", name)) for i, name in enumerate(names)]
    headers = headers or [Header(64, 64)] * len(names)
    found = stations_of(dict(zip(sources, headers, strict=True)), listed or {})
    return [found[i] for i in range(len(names))]


def scans(found):
    return len({one.scan for one in found})


@pytest.mark.parametrize(
    "form",
    [
        "r{:03}_c{:03}.tif",
        "row{}col{}.png",
        "s2_x{:03}_y{:03}_ch0.tif",
        "TileX{}Y{}.jpg",
        "1-Pos_{:03}_{:03}.ome.tif",
        "Tile_{:03}-{:03}.tif",
        "img_{:02}_{:02}.tif",
        "{}_{}.tif",
        "slide [{:02} x {:02}].tif",
        "2026-05-01_tile_{:02}_{:02}.tif",
        "{2:04}_R{0}_C{1}.tif",
    ],
)
def test_rows_and_columns_in_names(form):
    found = stations([form.format(*cell, k) for k, cell in enumerate(CELLS)])
    assert [one.position for one in found] == CELLS
    assert [one.number for one in found] == list(range(12))
    assert scans(found) == 1 and not any(one.in_pixels for one in found)


def test_x_and_y_may_be_negative():
    cells = list(product((-1, 0, 1), repeat=2))
    assert [one.position for one in stations([f"x{x}_y{y}.tif" for x, y in cells])] == cells


@pytest.mark.parametrize(
    "form",
    [
        "IMG_2026050{}_1015{:02}.jpg",
        "2026-05-01 10.{:02}.{:02}.jpg",
        "2026-{:02}-{:02}.jpg",
        "Screenshot 2026-05-01 at 9.{:02}.{:02}.png",
        "B{:02}_{:02}.tif",
        "A{:02}_s{}.tif",
        "well{}_field{}.tif",
        "r{:02}c{:02}f01p01.tif",
        "img_t{}_z{}.tif",
        "tile_{1}_ch{0}.tif",
        "slide{}_{:03}.tif",
    ],
)
def test_other_numbers_are_no_grid(form):
    assert {one.position for one in stations([form.format(*cell) for cell in CELLS])} == {None}


def test_two_numbers_must_fill_most_of_a_grid():
    assert stations([f"img_{a}_{b}.tif" for a, b in CELLS[1:-1]])[0].position == CELLS[1]
    assert stations([f"img_{k}_{k * k}.tif" for k in range(1, 6)])[0].position is None


def test_each_channel_is_a_scan_of_its_own():
    found = stations([f"r{r}_c{c}_ch{channel}.tif" for channel in (0, 1) for r, c in CELLS])
    assert [one.position for one in found] == CELLS * 2
    assert (scans(found), scans(found[:12])) == (2, 1)
    found = stations([f"c{channel}_tile{k}.tif" for channel in (0, 1) for k in (5, 6, 7)])
    assert [one.number for one in found] == [5, 6, 7] * 2 and scans(found) == 2


def test_numbers_and_scans_do_not_depend_on_the_order():
    names = ["C3-s10.tif", "C3-s7.tif", "b/C3-s8.tif", "b/C3-s9.tif", "top 10.png", "top 9a.png"]
    found = stations(names)
    assert [one.number for one in found] == [10, 7, 8, 9, 1, 0] and scans(found) == 3
    assert stations(names[::-1]) == found[::-1]


def test_times_and_arrays_are_counted():
    names = ["IMG_20260501_101500.jpg", "IMG_20260501_101459.jpg", "IMG_20260502_000000.jpg"]
    assert [one.number for one in stations(names)] == [1, 0, 2]
    assert [one.number for one in stations([None] * 3)] == [0, 1, 2]


def test_a_list_beats_the_headers_which_beat_the_names():
    def stating(*positions):
        return [Header(64, 64, stage_position=one, stage_in_pixels=True) for one in positions]

    names = ["r1_c1.tif", "r1_c2.tif", "r2_c1.tif"]
    assert stations(names, stating(*[(5, 5)] * 3)) == stations(names)
    headers = stating((0, 0), (50, 0), (0, 40))
    last = stations(names, headers)[2]
    assert (last.position, last.in_pixels, last.number) == ((0, 40), True, 2)
    listed = {i: Station("list", (i, 9), True) for i in (1, 2, 3)}
    first, *others = stations(names, headers, listed)
    assert others == [Station("list", (i, 9), True, i) for i in (1, 2)]
    assert first.position == (0, 0) and first.scan != "list"
    assert stations(names, None, dict.fromkeys(range(3), listed[1])) == stations(names)


def test_listed_tiles_of_several_patterns_are_numbered_together():
    listed = {i: Station("list", (i, 0), True) for i in range(4)}
    found = stations(["b1.tif", "b2.tif", "a1.tif", "a2.tif"], None, listed)
    assert [one.number for one in found] == [2, 3, 0, 1]
