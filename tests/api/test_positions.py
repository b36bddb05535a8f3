"""Positions into a job and out of it, in Python and with the command."""

import csv
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import given
import panoloom
import scenes
from command import result_of, run, save_all
from panoloom import Camera, Link, OutputError, PositionsError, Project
from panoloom.api.panorama import drawing_of
from panoloom.api.positions import listed_stations
from panoloom.io.sources import sources_of
from panoloom.pipeline import pile

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

CORNERS = [(0, 0), (50.25, 1), (100, 2.5)]
SIDECAR = "dim = 2\n0.png; ; (0, 0)\n1.png; ; (50, 0)\n2.png; ; (100, 0)\n"


@pytest.fixture
def tiles():
    return save_all("tiles", np.full((3, 64, 64, 3), 99, np.uint8))


def mosaic(photos, corners=CORNERS, staged=(), links=()):
    cameras = [
        Camera(i, None, 64, 64, None, None, np.array([[2.0, 0, 2 * x], [0, 2, 2 * y], [0, 0, 2]]))
        for i, (x, y) in enumerate(corners)
    ]
    cameras = [replace(c, placed_by="prior" if c.index in staged else "ties") for c in cameras]
    return given.panorama_of(cameras, list(photos), links, 0.1)


def link(a, b, **details):
    return Link(a, b, 1, 0.1, np.zeros((1, 4)), **details)


def positions_of(positions, photos):
    stations, _ = listed_stations(positions, sources_of(photos))
    assert all(station.in_pixels for station in stations.values())
    return {index: station.position for index, station in stations.items()}


def test_positions_as_an_array_or_a_mapping(tiles):
    assert positions_of(np.array(CORNERS), tiles) == dict(enumerate(CORNERS))
    assert positions_of({"tiles/2.png": (5, 6), 0: [1, 2]}, tiles) == {0: (1, 2), 2: (5, 6)}
    assert positions_of({}, tiles) == {}


@pytest.mark.parametrize(
    ("positions", "error"),
    [
        (CORNERS[:2], ValueError),
        ([(0, 0), (1, np.nan), (2, 2)], ValueError),
        ({0: (1e30, 0)}, ValueError),
        ({0: "left"}, ValueError),
        (7, ValueError),
        ({3: (0, 0)}, PositionsError),
        ({0: (0, 0), "tiles/0.png": (0, 0)}, PositionsError),
        ("gone.csv", PositionsError),
    ],
)
def test_wrong_positions_are_refused(tiles, positions, error):
    with pytest.raises(error):
        panoloom.stitch(tiles, positions=positions)


def test_a_sidecar_reaches_the_pipeline_unless_positions_are_given(tiles, monkeypatch):
    found, stations_of = {}, pile.stations_of
    monkeypatch.setattr(pile, "stations_of", lambda *a: found.update(stations_of(*a)) or found)
    Path("tiles/tileconfiguration.TXT").write_text(SIDECAR)
    panoloom.align(tiles[:0:-1])
    assert [(one.position, one.number) for one in found.values()] == [((100, 0), 2), ((50, 0), 1)]
    Path("tiles/tileconfiguration.TXT").write_text(SIDECAR + "nonsense")
    assert positions_of(CORNERS, tiles) == dict(enumerate(CORNERS))


@pytest.mark.parametrize("name", ["found.txt", "found.CSV"])
def test_what_is_written_reads_back(name):
    photos = [Path(one).absolute() for one in ("=1+1.tif", "#2 é, b.tif", "003")]
    for photo in photos:
        photo.touch()
    mosaic(photos).with_options(scale=0.5).write_positions(name)
    assert positions_of(name, photos) == dict(enumerate(CORNERS))
    with pytest.raises(OutputError, match="already exists"):
        mosaic(photos).write_positions(name)
    with pytest.raises(OutputError, match="is an input"):
        mosaic(photos).write_positions("003", overwrite=True)


def test_a_table_keeps_names_as_text_and_says_what_placed_each():
    panorama = mosaic(["-1.tif", "a;b.tif", "1.5"], staged=[2])
    panorama.write_positions("found.csv")
    rows = csv.DictReader(Path("found.csv").read_text().splitlines())
    expected = [("./-1.tif", "ties"), ("a;b.tif", "ties"), ("./1.5", "prior")]
    assert [(row["name"], row["placed_by"]) for row in rows] == expected
    with pytest.raises(OutputError, match=r"use a \.csv"):
        panorama.write_positions("found.txt")
    assert not Path("found.txt").exists()


def test_a_camera_that_turned_has_no_positions():
    views = scenes.row(2)
    with pytest.raises(OutputError, match="this camera turned"):
        given.given(views, given.plain(views, 9)).write_positions("found.txt")


def test_no_output_replaces_a_positions_file(tiles):
    sidecar = Path("tiles/TileConfiguration.txt")
    sidecar.write_text(SIDECAR)
    Path("stage.txt").write_text(SIDECAR)
    project = panoloom.align(tiles, positions="stage.txt")
    replace(project, panoramas=(mosaic(tiles),)).save("p.json")
    loaded = Project.load("p.json")
    for path in sidecar, Path("stage.txt"):
        for write in project.save, project.write_report, loaded.panoramas[0].write_positions:
            with pytest.raises(OutputError, match="is an input"):
                write(path, overwrite=True)
        refusal = run(f"stitch tiles --positions stage.txt --save-positions {path} --force", 1)
        assert "is an input" in refusal.stderr and path.read_text() == SIDECAR


def test_the_command_names_the_line(tiles):
    Path("stage.txt").write_text(SIDECAR + "3.png; ; (150, 0)")
    assert "stage.txt: line 5: there is no" in run("align tiles --positions stage.txt", 1).stderr


@pytest.mark.parametrize("suffix", ["csv", "txt"])
def test_the_command_numbers_its_lists_and_names_tiles_placed_by_the_stage(tiles, suffix):
    panorama = mosaic(tiles, staged=[2], links=[link(0, 1)])
    Project((panorama, panorama), ()).save("p.json")
    line = f"render p.json --save-positions found.{suffix} --force"
    assert "Placed by the stage: 2.png" in run(line).stderr
    assert result_of(line)["panoramas"][0]["verdict"]["placed_by_stage"] == ["2.png"]
    assert positions_of(f"found-2.{suffix}", tiles) == dict(enumerate(CORNERS))


def test_a_project_keeps_what_is_ambiguous_and_exact(tiles):
    panorama = mosaic(tiles, links=[link(0, 1), link(1, 2, ambiguous=True)])
    exact = replace(drawing_of(panorama).composition.reconstruction, exact=True)
    Project((given.changed(panorama, reconstruction=exact),), ()).save("p.json")
    found = drawing_of(Project.load("p.json").panoramas[0]).composition.reconstruction
    assert found.exact and [one.ambiguous for one in found.links] == [False, True]


def test_the_verdict_on_tiles(tiles):
    assert mosaic(tiles, links=[link(0, 1), link(1, 2)]).verdict.grade == "good"
    partly = mosaic(tiles, staged=[0], links=[link(1, 2)]).verdict
    assert (partly.grade, partly.placed_by_stage, len(partly.advice)) == ("fair", ("0.png",), 1)
    blank = mosaic(tiles, staged=range(3)).verdict
    assert blank.grade == "unchecked" and "stage" in blank.advice[0]
    repeating = mosaic(tiles, links=[link(0, 1), link(1, 2, ambiguous=True)]).verdict
    assert repeating.grade == "poor" and repeating.weakest.cameras == (1, 2)
    assert "repeats" in repeating.advice[0] and "--positions" in repeating.advice[0]


@pytest.mark.parametrize("rows", [1, pytest.param(25, marks=pytest.mark.slow)])
def test_a_report_on_many_tiles_with_one_tie_a_link(rows):
    corners, count = [(50 * x, 50 * y) for y, x in product(range(rows), range(40))], 40 * rows
    photos = np.random.default_rng(0).integers(0, 255, (count, 64, 64), np.uint8)
    links = [link(k, k + 1) for k in range(count // 2 - 1)]
    panorama = mosaic(photos, corners, range(count // 2, count), links)
    assert (panorama.verdict.grade, len(panorama.verdict.placed_by_stage)) == ("fair", count // 2)
    Project((panorama,), ()).write_report("report.html")
    assert Path("report.html").read_text("utf-8").count("placed by the stage") == count // 2
