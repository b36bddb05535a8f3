"""Microscope tiles from files to an OME-TIFF pyramid: beside ASHLAR, and by the thousand."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.measure import Settings, checked, placed, run_panoloom, run_program, show
from benchmarks.slides import OVERLAP, Slide

_COMPARED, _GROWTH = Slide(20, 20, 1024), (Slide(10, 10, 2000), Slide(40, 25, 2000))
_TINY = Slide(4, 3, 256)


@click.command("tiles")
@click.argument("folder", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--columns", type=int, help="Of FOLDER's snake, for ASHLAR, which must be told.")
@click.option("--leftwards", is_flag=True, help="FOLDER's first row runs from right to left.")
@click.option(
    "--ashlar", default="ashlar", help="Its command, which has an environment of its own."
)
@click.option("--thousand", is_flag=True, help="Also run 1,000 tiles of 4 MP, which take 9 GB.")
@click.pass_obj
def command(
    settings: Settings,
    folder: Path | None,
    columns: int | None,
    leftwards: bool,
    ashlar: str,
    thousand: bool,
) -> None:
    """A generated slide, and FOLDER's numbered TIFF tiles with a tenth of overlap."""
    slide = _TINY if settings.tiny else _COMPARED
    jobs = [(slide.name, slide.folder(settings.cache), slide.columns, False)]
    if folder:
        if not columns:
            raise click.UsageError("FOLDER needs --columns.")
        jobs.append((folder.name, folder, columns, leftwards))
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "slide.ome.tif")
        rows = ([name, *_compare(*job, output, ashlar, settings)] for name, *job in jobs)
        header = "Tiles", "Placed", "Seconds", "MB", "ASHLAR s", "ASHLAR MB", "Times faster"
        show("Tiles beside ASHLAR", header, rows)
        if thousand:
            header_of_growth = "Tiles", "Placed", "Seconds", "Peak MB", "Times as long"
            show("Tiles with --memory 1G", header_of_growth, _growth(output, settings))


def _compare(
    folder: Path, columns: int, leftwards: bool, output: Path, ashlar: str, settings: Settings
) -> list[object]:
    ours = run_panoloom(folder, "stitch", output, repeat=settings.repeat)
    row: list[object] = [placed(ours), ours.seconds, ours.megabytes]
    if not shutil.which(ashlar):
        click.echo("ASHLAR is not installed", err=True)
        return [*row, None, None, None]
    tiles = sorted(folder.glob("*.tif"))
    pattern = re.sub(r"\d+(?=\.tif$)", lambda digits: f"{{series:{len(digits[0])}}}", tiles[0].name)
    grid = f"overlap={OVERLAP}|width={columns}|height={len(tiles) // columns}|layout=snake"
    series = f"fileseries|{folder}|pattern={pattern}|{grid}"
    flags = "-q", "-o", output, *["--flip-x"] * leftwards
    output.unlink()
    theirs = checked(run_program(ashlar, series, *flags, repeat=settings.repeat))
    output.unlink()
    return [*row, theirs.seconds, theirs.megabytes, theirs.seconds / ours.seconds]


def _growth(output: Path, settings: Settings) -> Iterator[list[object]]:
    slides = (_TINY, _TINY) if settings.tiny else _GROWTH
    runs = [
        run_panoloom(slide.folder(settings.cache), "stitch", output, "--memory", "1G", repeat=1)
        for slide in slides
    ]
    for slide, run in zip(slides, runs, strict=True):
        yield [slide.name, placed(run), run.seconds, run.megabytes, run.seconds / runs[0].seconds]
