"""A project of format 1 must open, whole, in every later release. Never save that file anew."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import panoloom
import scenes

SAVED = Path(__file__).parent / "projects/format-1.json"
VIEWS = [
    replace(view, position=tuple(0.1 * view.rotation[2] * (1, 0, 1)), stops=stops)
    for view, stops in zip(scenes.row(2, step=28, pitch=-10), (-0.3, 0.3), strict=True)
]


def write_photos(folder):
    photos = scenes.shoot_all(scenes.world(), VIEWS) + scenes.tiles(scenes.sheet(), 2, 1)[0]
    photos.append(scenes.faded(photos[0], 0))
    return [scenes.save(folder / f"{i}.png", photo) for i, photo in enumerate(photos)]


@pytest.fixture
def project(tmp_path):
    write_photos(tmp_path)
    return panoloom.Project.load(shutil.copy(SAVED, tmp_path))


def test_nothing_is_lost_on_the_way(project, tmp_path):
    project.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(SAVED.read_bytes())


def test_its_cameras_mean_what_they_meant(project):
    turning, flat = project.panoramas
    assert turning.cameras[0].warp is not None
    assert np.median(scenes.tie_errors(turning, VIEWS)) < 0.3
    assert turning.to_canvas(1, [[10, 20]])[0] == pytest.approx((269.561, 23.366), abs=0.01)
    assert flat.to_photo(1, flat.to_canvas(0, [[300, 50]]))[0] == pytest.approx((40, 50), abs=0.05)
    assert [(photo.index, photo.path.name) for photo in project.unmatched] == [(4, "4.png")]


def test_its_pictures_are_drawn_with_its_light_and_masks(project):
    turning, flat = project.panoramas
    assert np.abs(flat.render() - np.float64(scenes.sheet()[:300, :660])).mean() < 1
    halves = [half.mean() for half in np.array_split(turning.render(), 2, axis=1)]
    plain = [half.mean() for half in np.array_split(turning.render(exposure="none"), 2, axis=1)]
    assert plain[1] / plain[0] > 1.1 * halves[1] / halves[0]
    owners = turning.owners()
    for xy, owner in [((280, 100), 1), ((440, 250), 0)]:  # Excluded, and kept.
        x, y = turning.to_canvas(0, [xy])[0].round().astype(int)
        assert owners[y, x] == owner
