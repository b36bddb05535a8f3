"""Timing calls and whole processes, and showing the results."""

import json
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

PROGRAMS = Path(__file__).parent / "programs"


@dataclass(frozen=True)
class Settings:
    repeat: int
    limit: float
    tiny: bool
    cache: Path


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    """The peak resident memory."""
    status: int | None
    """None if it was stopped at the time limit."""
    stdout: str
    stderr: str


def run_python(*arguments: object, repeat: int, limit: float = 0) -> Run:
    return run_program(sys.executable, *arguments, repeat=repeat, limit=limit)


def run_program(*arguments: object, repeat: int, limit: float = 0) -> Run:
    """The quickest of some runs, or the first that fails."""
    command = [sys.executable, PROGRAMS / "stopwatch.py", limit, *arguments]
    runs = []
    for _ in range(repeat):
        runs.append(Run(*json.loads(subprocess.check_output(list(map(str, command))))))
        if runs[-1].status != 0:
            return runs[-1]
    return min(runs, key=lambda run: run.seconds)


def run_panoloom(folder: Path, command: str, output: Path, *options: object, repeat: int) -> Run:
    flags = "-o", output, "--force", "--json", *options
    return checked(run_python("-m", "panoloom", command, folder, *flags, repeat=repeat))


def checked(run: Run) -> Run:
    if run.status != 0:
        raise click.ClickException(run.stderr.strip())
    return run


def placed(run: Run) -> int:
    """How many photos a run of panoloom put into panoramas."""
    return sum(len(panorama["images"]) for panorama in json.loads(run.stdout)["panoramas"])


def best_seconds(call: Callable[[], object], settings: Settings) -> float:
    """The quickest of several calls, so that the first one's page faults do not count."""
    return min(timeit.repeat(call, number=1, repeat=1 if settings.tiny else 5 * settings.repeat))


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table."""
    lines = [header, *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    click.echo(f"\n## {title}\n")
    for line in lines:
        click.echo(f"| {' | '.join(map(str.ljust, line, widths))} |")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if value < 100 else f"{value:.0f}"
    return "-" if value is None else str(value)
