"""Writing files without harming others: checks beforehand, and all or nothing afterwards."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from panoloom.errors import OutputError


def check_target(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Raise OutputError unless a file can and may be written at `path`."""
    with _as_output_error(path):
        if not path.parent.is_dir():
            raise OutputError(f"{path}: there is no folder {path.parent}")
        if path.is_dir():
            raise OutputError(f"{path} is a folder; give the name of a file")
        if path.exists() and not path.is_file():
            raise OutputError(f"{path} is not a regular file")
        if path.exists() and identity(path) in map(identity, inputs):
            raise OutputError(f"{path} is an input, and inputs are never replaced")
        if os.path.lexists(path) and not overwrite:
            raise OutputError(f"{path} already exists; use --force to replace it")
        if not os.access(path.parent, os.W_OK | os.X_OK):
            raise OutputError(f"{path}: the folder {path.parent} is not writable")


@contextmanager
def atomic_file(path: Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` only if the block succeeds."""
    check_target(path, overwrite=overwrite)
    partial = path.with_name(f".panoloom-{os.urandom(8).hex()}.tmp")
    with _as_output_error(path):
        try:
            with partial.open("x+b") as file:
                yield file
            check_target(path, overwrite=overwrite)  # It may have appeared in the meantime.
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def identity(path: Path) -> tuple[int, int] | str:
    """A key that all names of one file share, whether the file exists or not."""
    with suppress(OSError):
        status = path.stat()
        if status.st_ino:  # Some network drives number every file 0.
            return status.st_dev, status.st_ino
    return os.path.realpath(path)


def numbered(path: Path, number: int) -> Path:
    """The name of one of several panoramas: pano-2.jpg."""
    return path.with_name(f"{path.stem}-{number}{path.suffix}")


@contextmanager
def _as_output_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: {(error.strerror or 'cannot be written').lower()}") from error
