"""A 360° camera's file against the floor, and the two errors of the adjustment."""

import json
import tempfile
from pathlib import Path

import click
import numpy as np
import pyvips

import circles
import scenes
from benchmarks import rays
from benchmarks.measure import PROGRAMS, Settings, checked, run_panoloom, run_python, show
from panoloom.runtime.machine import cores
from panoloom.scene.options import DEFAULT_QUALITY

_WIDTH, _DRAWS = 5472, 20


@click.command("circles")
@click.pass_obj
def command(settings: Settings) -> None:
    """A 360° camera's file of 15 MP, which may take 6 floors; and rays against pixels."""
    with tempfile.TemporaryDirectory() as scratch:
        photo, output = Path(scratch, "dual.jpg"), Path(scratch, "sphere.jpg")
        pixels, _ = circles.dual(
            scenes.world(), circles.back_to_back(600 if settings.tiny else 1300)
        )
        image = pyvips.Image.new_from_array(pixels, interpretation="srgb")
        image = image if settings.tiny else image.resize(_WIDTH / image.width)
        image.jpegsave(str(photo), Q=DEFAULT_QUALITY)
        ours = run_panoloom(photo, "stitch", output, repeat=settings.repeat)
        (sphere,) = json.loads(ours.stdout)["panoramas"]
        size = sphere["width"] * sphere["height"]
        arguments = PROGRAMS / "floor.py", cores(), DEFAULT_QUALITY, size, output, photo
        floor = checked(run_python(*arguments, repeat=settings.repeat))
        row = image.width * image.height / 1e6, size / 1e6, ours.seconds, ours.megabytes
    header = "File MP", "Result MP", "Seconds", "MB", "Floor s", "Floors"
    show("A 360° camera", header, [(*row, floor.seconds, ours.seconds / floor.seconds)])

    rows, seeds = [], range(1 if settings.tiny else _DRAWS)
    for count, field, nearest in rays.CASES:
        draws = [[rays.error(count, field, nearest, r, s) for r in (False, True)] for s in seeds]
        rows.append([count, field, bool(nearest < np.inf), *np.median(draws, 0).T.ravel()])
    errors = "Pixels °", "Rays °", "Pixels ms", "Rays ms"
    show("The two errors of the adjustment", ["Photos", "Field", "Parallax", *errors], rows)
