"""Projects and positions files name others relative to their own folder, to move with them."""

import os
from pathlib import Path


def relative_name(path: Path, folder: Path) -> str:
    """`folder` has no links in it. A file on another drive keeps its whole path."""
    real = path.parent.resolve() / path.name
    relative = Path(os.path.relpath(real, folder)) if real.anchor == folder.anchor else real
    return relative.as_posix()


def named_path(name: str, folder: Path) -> Path:
    """Raises ValueError for a name that no file here can have."""
    return Path(os.fsdecode(os.path.normpath(os.fsencode(folder / name))))
