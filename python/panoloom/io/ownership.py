"""Telling the files and folders that panoloom made from all others."""

from contextlib import suppress
from pathlib import Path

from panoloom.io.formats import tiles_folder
from panoloom.scene.errors import PhotoError
from panoloom.scene.metadata import SOFTWARE

SIGNATURE = f"# Written by {SOFTWARE}"
"""A line near the start of a text file that is ours."""

POSITIONS_HEADER = "name,x,y,placed_by"
"""This signs a table, since CSV has no comments."""

MARK = f".{SOFTWARE}"  # A signed file, in a folder whose files have no tags of their own.
_HEAD_BYTES = 256


def is_ours(path: Path) -> bool:
    """Whether a file or folder shows that panoloom made it. Its name shows nothing."""
    with suppress(OSError):
        if path.is_dir():
            return any(map(_is_signed, path.iterdir()))
        if path.suffix.lower() == ".dzi":
            return is_ours(tiles_folder(path))
        return _is_signed(path)
    return False


def _is_signed(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).splitlines()
        if SIGNATURE.encode() in head[:3] or POSITIONS_HEADER.encode() in head[:1]:
            return True
    from panoloom.io.header import is_stitched  # Slow to import, and help needs none of it.

    with suppress(PhotoError):
        return is_stitched(path)
    return False
