"""Telling the files and folders that panoloom made from all others."""

from contextlib import suppress
from pathlib import Path

from panoloom.io.directories import Tag, parse_block, read_directories, text
from panoloom.io.formats import tiles_folder
from panoloom.scene.errors import PhotoError
from panoloom.scene.metadata import SOFTWARE

SIGNATURE = f"# Written by {SOFTWARE}"
"""A line near the start of a text file that is ours."""

MARK = f".{SOFTWARE}"  # A signed file, in a folder whose files have no tags of their own.
_HEAD_BYTES = 1 << 20  # Our JPEG and PNG files have their EXIF within this, after any profile.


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
