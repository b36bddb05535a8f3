"""Messages and progress bars. All go to stderr, which leaves stdout to the JSON."""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from panoloom.cli.stopping import stop_if_asked
from panoloom.scene.errors import PanoloomError
from panoloom.scene.options import Progress

# Control characters, line separators, changes of direction, and the undecodable bytes of names.
_UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on."""
    return re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)


def show(text: str, label: str = "", colour: str | None = None) -> None:
    start = click.style(f"{label} ", fg=colour, bold=True) if label else ""
    with suppress(OSError):  # That nobody listens any more is no reason to lose a panorama.
        click.echo(start + printable(text), err=True)


def show_error(text: str) -> None:
    show(text, "Error:", "red")


def describe(error: Exception) -> str:
    """The error in one line. Python's development mode also shows where it came from."""
    stop_if_asked()  # Then the error is what became of the signal.
    if sys.flags.dev_mode:
        traceback.print_exception(error)
    if isinstance(error, PanoloomError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; set a smaller --memory"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {error} (this is a bug in panoloom)"


@contextmanager
def progress_bar(*, quiet: bool) -> Iterator[Progress | None]:
    """On a terminal, show a bar for the current stage, and clear it at the end."""
    if quiet or not (sys.stderr and sys.stderr.isatty()):
        yield None
        return

    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description:<20}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=None)

        def update(stage: str, done: int, total: int) -> None:
            if done == 0:
                bar.reset(task, description=stage)
            bar.update(task, description=stage, completed=done, total=total)

        yield update
