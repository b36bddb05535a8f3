"""Writing files without harming others: checks beforehand, and all or nothing afterwards."""

import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from panoloom.io.directories import Tag, parse_block, read_directories, text
from panoloom.io.formats import TILE_NAMES, tiles_folder
from panoloom.scene.errors import OutputError, PhotoError
from panoloom.scene.metadata import SOFTWARE

SIGNATURE = f"# Written by {SOFTWARE}"
"""A line near the start of a text file that is ours."""

_MARK = f".{SOFTWARE}"  # A signed file, in a folder whose files have no tags of their own.
_HEAD_BYTES = 1 << 20  # Our JPEG and PNG files have their EXIF within this, after any profile.
_ACCESS_LISTS = ("system.posix_acl_access", "system.posix_acl_default")


def check_target(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Raise OutputError unless a file can and may be written, and the tiles of a .dzi too."""
    inputs = list(inputs)
    _check_file(path, overwrite, inputs)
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
    with _as_output_error(path):
        if path.is_symlink() or (path.exists() and not path.is_dir()):
            raise OutputError(f"{path} is in the way, and is not a plain folder")
        if path.exists():
            kept = set(map(identity, inputs))
            marked = is_ours(path / _MARK)
            for file in _files_under(path):
                name = file.relative_to(path).as_posix()
                if identity(file) in kept:
                    raise OutputError(f"{file} is an input, and inputs are never replaced")
                expected = name == _MARK or own.fullmatch(name)
                if file.is_symlink() or not (expected and (marked or is_ours(file))):
                    raise OutputError(f"{path} is never replaced, as it holds other files: {name}")
            if not os.access(path, os.W_OK):
                raise OutputError(f"the folder {path} is not writable")
        _check_place(path, overwrite)


@contextmanager
def atomic_file(path: Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path`, and its permissions, if the block succeeds.

    A link is itself replaced. The file that it led to gives the permissions, and stays as it is.
    """
    _check_file(path, overwrite)
    partial = _hidden_beside(path)
    with _as_output_error(path):
        try:
            mode = path.stat().st_mode & 0o600 if path.exists() else 0o666
            with open(partial, "x+b", opener=lambda name, how: os.open(name, how, mode)) as file:
                yield file
            _check_file(path, overwrite)  # It may have appeared in the meantime.
            if path.exists():
                _copy_permissions(path, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path, *, overwrite: bool, own: re.Pattern[str]) -> Iterator[Path]:
    """Give a folder that takes the place of `path`, and its permissions, if the block succeeds."""
    check_folder(path, overwrite=overwrite, own=own)
    partial, older = _hidden_beside(path), _hidden_beside(path)
    with _as_output_error(path):
        try:
            partial.mkdir(0o700 if path.exists() else 0o777)
            yield partial
            if not all(map(is_ours, _files_under(partial))):
                (partial / _MARK).write_text(f"{SIGNATURE}\n")
            check_folder(path, overwrite=overwrite, own=own)
            if path.exists():
                _copy_all_permissions(path, partial)
                path.rename(older)
            partial.rename(path)
            shutil.rmtree(older, ignore_errors=True)
        finally:
            if older.exists() and not path.exists():
                older.rename(path)
            for leftover in (partial, older):
                shutil.rmtree(leftover, ignore_errors=True)


def is_ours(path: Path) -> bool:
    """Whether a file or folder shows that panoloom made it. Its name shows nothing."""
    with suppress(OSError, PhotoError):
        if path.is_dir():
            return any(map(_is_signed, path.iterdir()))
        if path.suffix.lower() == ".dzi":
            return is_ours(tiles_folder(path))
        from panoloom.io.header import read_header  # Slow to import, and help needs none of it.

        return _is_signed(path) or read_header(path).stitched
    return False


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


def _is_signed(path: Path) -> bool:
    """Found without a decoder, since a picture may be far larger than any photo that is read."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        exif = max(head.find(b"II*\0"), 0)
        tags = read_directories(file) if head.startswith(b"II") else parse_block(head[exif:])
    writer = text(tags.main, Tag.SOFTWARE).partition(" ")[0]
    return writer == SOFTWARE or SIGNATURE.encode() in head.splitlines()[:3]


def _copy_permissions(old: Path, new: Path) -> None:
    """As far as this user and this drive allow, and never so that more people are let in."""
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if sys.platform != "win32":
        for owner_and_group in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError):
                os.chown(new, *owner_and_group)
    if new.stat().st_gid != status.st_gid:
        # People change between the group and the others, so each keeps only what both had.
        mode = mode & 0o700 | (mode & mode >> 3 & 0o7) * 0o11
    elif sys.platform == "linux":
        for name in _ACCESS_LISTS:
            with suppress(OSError):
                os.removexattr(new, name)  # What it inherited from its folder.
            with suppress(OSError):
                os.setxattr(new, name, os.getxattr(old, name))
    with suppress(OSError):
        new.chmod(mode)


def _copy_all_permissions(old: Path, new: Path) -> None:
    """What had no namesake is like the most private of its kind. The folder itself opens last."""
    earlier = sorted([old, *old.rglob("*")], key=lambda path: -(path.stat().st_mode & 0o77))
    most_private = {path.is_dir(): path for path in earlier}
    for path in sorted([new, *new.rglob("*")], reverse=True):
        namesake = old / path.relative_to(new)
        if model := namesake if namesake.exists() else most_private.get(path.is_dir()):
            _copy_permissions(model, path)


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
