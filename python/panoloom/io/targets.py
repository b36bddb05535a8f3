"""The places that are written to: their names, and checks that writing there harms nothing."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from panoloom.io.formats import TILE_NAMES, split_name, tiles_folder
from panoloom.io.ownership import MARK, is_ours
from panoloom.scene.errors import OutputError


def check_target(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Raise OutputError unless a file can and may be written, and the tiles of a .dzi too."""
    inputs = list(inputs)
    check_file(path, overwrite, inputs)
    if path.suffix.lower() == ".dzi":
        check_folder(tiles_folder(path), overwrite=overwrite, own=TILE_NAMES, inputs=inputs)


def check_unnamed(path: Path) -> None:
    """Raise OutputError if a name that we made up, such as pano-2.jpg, is another's file."""
    if os.path.lexists(path) and not is_ours(path):
        raise OutputError(f"{path} is in the way, and is never replaced: panoloom did not make it")


def check_folder(
    path: Path, *, overwrite: bool, own: re.Pattern[str], inputs: Iterable[Path] = ()
) -> None:
    """Raise OutputError unless a folder can and may be put at `path`.

    One that exists may be replaced only if it shows that we made every file in it, and `own`
    matches the whole relative path of each.
    """
    with as_output_error(path):
        if path.is_symlink() or (path.exists() and not path.is_dir()):
            raise OutputError(f"{path} is in the way, and is not a plain folder")
        if path.exists():
            kept = set(map(identity, inputs))
            marked = is_ours(path / MARK)
            for file in files_under(path):
                name = file.relative_to(path).as_posix()
                if identity(file) in kept:
                    raise OutputError(f"{file} is an input, and inputs are never replaced")
                expected = name == MARK or own.fullmatch(name)
                if file.is_symlink() or not (expected and (marked or is_ours(file))):
                    raise OutputError(f"{path} is never replaced, as it holds other files: {name}")
            if not os.access(path, os.W_OK):
                raise OutputError(f"the folder {path} is not writable")
        _check_place(path, overwrite)


def identity(path: Path) -> tuple[int, int] | str:
    """A key that all names of one file share, whether the file exists or not."""
    with suppress(OSError):
        status = path.stat()
        if status.st_ino:  # Some network drives number every file 0.
            return status.st_dev, status.st_ino
    return os.path.realpath(path)


def numbered(path: Path, number: int) -> Path:
    """The name of one of several panoramas: pano-2.jpg."""
    stem, suffix = split_name(path)
    return path.with_name(f"{stem}-{number}{suffix}")


def check_file(path: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    with as_output_error(path):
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


def files_under(folder: Path) -> Iterator[Path]:
    """Unlike a glob, this fails on a folder that it cannot look into."""
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            yield from files_under(path)
        else:
            yield path


@contextmanager
def as_output_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: {(error.strerror or 'cannot be written').lower()}") from error
