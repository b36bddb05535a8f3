"""Whole processes, from files to a file: panoloom, OpenCV's Stitcher and the floor."""

import json
import re
import tempfile
from pathlib import Path

import click

from benchmarks.chart import Stages, bar_chart
from benchmarks.measure import (
    PROGRAMS,
    Run,
    Settings,
    checked,
    placed,
    run_panoloom,
    run_python,
    show,
)
from benchmarks.shoots import Shoot
from panoloom.runtime.machine import cores
from panoloom.scene.options import DEFAULT_QUALITY

_SHOOTS = Shoot(12, 1, 30, 1632), Shoot(19, 3, 360 / 19, 1632), Shoot(12, 1, 30, 5656)
_TINY = (Shoot(3, 1, 30, 480),)
_HEADER = (
    *("Photos", "Placed", "Result MP", "Seconds", "MB", "Floor s", "Floors", "1 thread / all"),
    *("OpenCV placed", "OpenCV s", "OpenCV MB", "Times faster"),
)


@click.command("stitch")
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--chart", type=click.Path(dir_okay=False, path_type=Path), help="An SVG to write.")
@click.pass_obj
def command(settings: Settings, folders: tuple[Path, ...], chart: Path | None) -> None:
    """Whole runs beside OpenCV and the floor, on generated scenes or FOLDERS."""
    named = {str(folder): folder for folder in folders} or {
        shoot.name: shoot.folder(settings.cache) for shoot in (_TINY if settings.tiny else _SHOOTS)
    }
    rows, stages = [], {}
    for name, folder in named.items():
        with tempfile.TemporaryDirectory() as scratch:
            row, stages[name] = _compare(folder, Path(scratch, "panorama.jpg"), settings)
        rows.append([name, *row])
    show(f"From files to a file, on {cores()} cores", _HEADER, rows)
    names = dict.fromkeys(stage for times in stages.values() for stage in times)
    seconds = ([stage, *(times.get(stage) for times in stages.values())] for stage in names)
    show("Seconds in each stage", ["Stage", *stages], seconds)
    if chart:
        chart.write_text(bar_chart(stages), encoding="utf-8")


def _compare(folder: Path, output: Path, settings: Settings) -> tuple[list[object], Stages]:
    repeat = settings.repeat
    ours = run_panoloom(folder, "stitch", output, "--timings", repeat=repeat)
    serial = run_panoloom(folder, "stitch", output, "--threads", 1, repeat=repeat)
    panoramas = json.loads(ours.stdout)["panoramas"]
    pixels = sum(panorama["width"] * panorama["height"] for panorama in panoramas)
    # The others get only the photos that are part of a result, which is in their favour.
    files = [output, *sorted(path for panorama in panoramas for path in panorama["images"])]
    floor = checked(
        run_python(PROGRAMS / "floor.py", cores(), DEFAULT_QUALITY, pixels, *files, repeat=repeat)
    )
    opencv = run_python(
        PROGRAMS / "opencv.py", DEFAULT_QUALITY, *files, repeat=repeat, limit=settings.limit
    )
    row: list[object] = [placed(ours), pixels / 1e6, ours.seconds, ours.megabytes, floor.seconds]
    row += [ours.seconds / floor.seconds, serial.seconds / ours.seconds]
    return row + _opencv_cells(opencv, ours), _stages(ours)


def _opencv_cells(opencv: Run, ours: Run) -> list[object]:
    faster = opencv.seconds / ours.seconds
    if opencv.status is None:
        return [None, f"> {opencv.seconds:.3g}", f"> {opencv.megabytes:.0f}", f"> {faster:.3g}"]
    if opencv.status != 0:
        click.echo(f"OpenCV failed with status {opencv.status}: {opencv.stderr.strip()}", err=True)
        return [None, "failed", None, None]
    return [int(opencv.stdout.split()[-1]), opencv.seconds, opencv.megabytes, faster]


def _stages(run: Run) -> Stages:
    lines = re.findall(r"^(\w[\w ]*?) +(\d+\.\d+) +\d+\.\d+$", run.stderr, re.MULTILINE)
    return {stage: float(wall) for stage, wall in lines if stage != "Total"}
