"""Turning the files and folders that a user names into a list of photos."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from panoloom.files.formats import SUFFIXES, UNSUPPORTED_SUFFIXES
from panoloom.files.targets import identity


def find_photos(inputs: Iterable[Path], outputs: Sequence[Path] = ()) -> list[Path]:
    """List each photo once, in the order given, and by name within a folder.

    Whatever is named directly is kept, so that reading it can say what is wrong with it. In
    folders, `outputs` and their numbered forms are passed over.
    """
    photos: dict[object, Path] = {}
    for given in inputs:
        for path in _photos_in(given, outputs):
            photos.setdefault(identity(path), path)
    return list(photos.values())


def _photos_in(given: Path, outputs: Sequence[Path]) -> list[Path]:
    try:
        with os.scandir(given) as entries:
            files = sorted(given / entry.name for entry in entries if not entry.is_dir())
    except OSError:
        return [given]
    own = [output for output in outputs if identity(output.parent) == identity(given)]
    files = [
        file
        for file in files
        if not file.name.startswith(".") and not any(_is_form_of(file, output) for output in own)
    ]
    readable = {file.stem for file in files if file.suffix.lower() in SUFFIXES}
    # A RAW or HEIC file with no readable twin is a shot that would otherwise go missing unnamed.
    return [
        file
        for file in files
        if file.suffix.lower() in SUFFIXES
        or (file.suffix.lower() in UNSUPPORTED_SUFFIXES and file.stem not in readable)
    ]


def _is_form_of(file: Path, output: Path) -> bool:
    pattern = rf"{re.escape(output.stem)}(-[1-9][0-9]*)?{re.escape(output.suffix)}"
    return re.fullmatch(pattern, file.name) is not None
