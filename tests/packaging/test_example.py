"""The C++ example, which `make example` builds against the installed library."""

import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import scenes

PROGRAM = Path(__file__).parents[2] / "build/example/stitch_ppm"
OUTPUT = Path("out.ppm")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(photos, *options):
    names = [f"{i}.ppm" for i in range(len(photos))]
    for name, photo in zip(names, photos, strict=True):
        Image.fromarray(photo).save(name)
    return [PROGRAM, *map(str, options), OUTPUT, *names]


def stitch(views, *options):
    subprocess.run(command(scenes.shoot_all(scenes.world(), views), *options), check=True)
    return np.asarray(Image.open(OUTPUT))


def likeness(ring):
    """The best correlation of a 360° picture with the level world, at any yaw and height."""
    width = ring.shape[1]
    world = cv2.resize(scenes.world(), (width, width // 2), interpolation=cv2.INTER_AREA)
    return cv2.matchTemplate(np.hstack([world, world]), ring, cv2.TM_CCOEFF_NORMED).max()


def test_a_ring_shows_the_world_at_the_photos_resolution():
    views = scenes.ring(10)
    picture = stitch(views)
    assert picture.shape[1] == pytest.approx(2 * np.pi * views[0].focal, rel=0.005)
    assert picture.shape[0] > 300
    assert likeness(picture) > 0.95


def test_up_levels_a_tilted_camera():
    views = scenes.ring(10, pitch=8, roll=3)
    up = views[0].rotation @ [0, -1, 0]
    assert likeness(stitch(views, "--up", *up)) > 0.95
    assert likeness(stitch(views)) < 0.7


def test_photos_that_do_not_join_are_refused():
    photos = scenes.shoot_all(scenes.world(), [*scenes.row(2), scenes.View(yaw=180)])
    run = subprocess.run(command(photos), capture_output=True, text=True)
    assert run.returncode == 1
    assert "join" in run.stderr
    assert not OUTPUT.exists()


def test_the_watcher_cancels():
    photos = scenes.shoot_all(scenes.world(), scenes.ring(30))
    with subprocess.Popen(command(photos), stderr=subprocess.PIPE) as process:
        assert process.stderr.read(1).isdigit()  # The first report of progress.
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith(b"stopped\n")
    assert process.returncode == 1
    assert not OUTPUT.exists()
