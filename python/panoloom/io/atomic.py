"""Writing a file or a folder so that it appears whole or not at all."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from panoloom.io.ownership import MARK, SIGNATURE, is_ours
from panoloom.io.permissions import copy_all_permissions, copy_permissions
from panoloom.io.targets import as_output_error, check_file, check_folder, files_under


@contextmanager
def atomic_file(path: Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path`, and its permissions, if the block succeeds.

    A link is itself replaced. The file that it led to gives the permissions, and stays as it is.
    """
    check_file(path, overwrite)
    partial = _hidden_beside(path)
    with as_output_error(path):
        try:
            mode = path.stat().st_mode & 0o600 if path.exists() else 0o666
            with open(partial, "x+b", opener=lambda name, how: os.open(name, how, mode)) as file:
                yield file
            check_file(path, overwrite)  # It may have appeared in the meantime.
            if path.exists():
                copy_permissions(path, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path, *, overwrite: bool, own: re.Pattern[str]) -> Iterator[Path]:
    """Give a folder that takes the place of `path`, and its permissions, if the block succeeds."""
    check_folder(path, overwrite=overwrite, own=own)
    partial, older = _hidden_beside(path), _hidden_beside(path)
    with as_output_error(path):
        try:
            partial.mkdir(0o700 if path.exists() else 0o777)
            yield partial
            if not all(map(is_ours, files_under(partial))):
                (partial / MARK).write_text(f"{SIGNATURE}\n")
            check_folder(path, overwrite=overwrite, own=own)
            if path.exists():
                copy_all_permissions(path, partial)
                path.rename(older)
            partial.rename(path)
            shutil.rmtree(older, ignore_errors=True)
        finally:
            if older.exists() and not path.exists():
                older.rename(path)
            for leftover in (partial, older):
                shutil.rmtree(leftover, ignore_errors=True)


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".panoloom-{os.urandom(8).hex()}.tmp")
