"""Writing files without harming others: checks beforehand, and all or nothing afterwards."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from panoloom.errors import OutputError
from panoloom.files.formats import TILE_NAMES, tiles_folder


def check_target(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Raise OutputError unless a file can and may be written, and the tiles of a .dzi too."""
    inputs = list(inputs)
    _check_file(path, overwrite, inputs)
    if path.suffix.lower() == ".dzi":
        check_folder(tiles_folder(path), overwrite=overwrite, own=TILE_NAMES, inputs=inputs)


def check_folder(
    path: Path, *, overwrite: bool, own: re.Pattern[str], inputs: Iterable[Path] = ()
) -> None:
    """Raise OutputError unless a folder can and may be put at `path`.

    One that exists may be replaced only if `own` matches the whole relative path of every file.
    """
    with _as_output_error(path):
        if path.is_symlink() or (path.exists() and not path.is_dir()):
            raise OutputError(f"{path} is in the way, and is not a plain folder")
        if path.exists():
            kept = set(map(identity, inputs))
            for file in _files_under(path):
                name = file.relative_to(path).as_posix()
                if identity(file) in kept:
                    raise OutputError(f"{file} is an input, and inputs are never replaced")
                if file.is_symlink() or not own.fullmatch(name):
                    raise OutputError(f"{path} is never replaced, as it holds other files: {name}")
        _check_place(path, overwrite)


@contextmanager
def atomic_file(path: Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` only if the block succeeds."""
    _check_file(path, overwrite)
    partial = _hidden_beside(path)
    with _as_output_error(path):
        try:
            with partial.open("x+b") as file:
                yield file
            _check_file(path, overwrite)  # It may have appeared in the meantime.
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path, *, overwrite: bool, own: re.Pattern[str]) -> Iterator[Path]:
    """Give a folder that takes the place of `path` only if the block succeeds."""
    check_folder(path, overwrite=overwrite, own=own)
    partial, older = _hidden_beside(path), _hidden_beside(path)
    with _as_output_error(path):
        try:
            partial.mkdir()
            yield partial
            check_folder(path, overwrite=overwrite, own=own)
            if path.exists():
                path.rename(older)
            partial.rename(path)
            shutil.rmtree(older, ignore_errors=True)
        finally:
            if older.exists() and not path.exists():
                older.rename(path)
            for leftover in (partial, older):
                shutil.rmtree(leftover, ignore_errors=True)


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


def _check_file(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    with _as_output_error(path):
        if path.is_dir():
            raise OutputError(f"{path} is a folder; give the name of a file")
        if path.exists() and not path.is_file():
            raise OutputError(f"{path} is not a regular file")
        if path.exists() and identity(path) in map(identity, inputs):
            raise OutputError(f"{path} is an input, and inputs are never replaced")
        _check_place(path, overwrite)


def _check_place(path: Path, overwrite: bool) -> None:
    if not path.parent.is_dir():
        raise OutputError(f"{path}: there is no folder {path.parent}")
    if os.path.lexists(path) and not overwrite:
        raise OutputError(
            f"{path} already exists; to replace it, use --force (in Python, overwrite=True)"
        )
    if not os.access(path.parent, os.W_OK | os.X_OK):
        raise OutputError(f"{path}: the folder {path.parent} is not writable")


def _files_under(folder: Path) -> Iterator[Path]:
    """Unlike a glob, this fails on a folder that it cannot look into."""
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            yield from _files_under(path)
        else:
            yield path


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".panoloom-{os.urandom(8).hex()}.tmp")


@contextmanager
def _as_output_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: {(error.strerror or 'cannot be written').lower()}") from error
