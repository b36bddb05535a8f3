"""A photo's file as Hugin sees it: by its name, and with its pixels as they are stored."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import ArrayLike

from panoloom.io.formats import PHOTO_SUFFIXES
from panoloom.io.header import read_header
from panoloom.io.paths import relative_name
from panoloom.projects.hugin.losses import Losses
from panoloom.projects.hugin.script import Line
from panoloom.scene.arrays import Floats
from panoloom.scene.errors import PhotoError, ProjectError

_QUARTERS_OF_ORIENTATION = {1: 0, 6: 1, 3: 2, 8: 3}


@dataclass(frozen=True)
class HuginPhoto:
    """The upright photo, and the clockwise quarter turns that make it from the stored one."""

    width: int
    height: int
    quarters: int
    linear: bool = False
    """Whether it is data."""

    @property
    def stored_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.quarters % 2 else (self.width, self.height)

    @property
    def middle(self) -> Floats:
        return np.array([(self.width - 1) / 2, (self.height - 1) / 2])

    @property
    def radius(self) -> float:
        """Half the diagonal."""
        return float(np.hypot(self.width, self.height)) / 2

    @property
    def upright_from_stored(self) -> Floats:
        """For rays; its first two rows and columns are for offsets in the photo."""
        return np.linalg.matrix_power(np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]), self.quarters)

    def to_stored(self, xy: ArrayLike) -> Floats:
        offsets = (np.asarray(xy) - self.middle) @ self.upright_from_stored[:2, :2]
        return np.asarray(offsets + (np.array(self.stored_size) - 1) / 2)

    def to_upright(self, xy: ArrayLike) -> Floats:
        offsets = np.asarray(xy) - (np.array(self.stored_size) - 1) / 2
        return np.asarray(offsets @ self.upright_from_stored[:2, :2].T + self.middle)

    def grid(self, columns: int, rows: int) -> Floats:
        """Rows × columns × 2 places in the upright photo, from edge to edge."""
        x, y = np.linspace(0, self.width, columns), np.linspace(0, self.height, rows)
        return np.stack(np.meshgrid(x, y), -1) - 0.5


def hugin_photo(path: Path, width: int, height: int, losses: Losses, *, stored: bool) -> HuginPhoto:
    """For a photo that must have this size: as it is stored, or else upright."""
    try:
        header = read_header(path)
    except PhotoError:
        losses.add_photo("photos that cannot be opened are taken to be stored upright", str(path))
        return HuginPhoto(width, height, 0)
    # Any other kind reaches Hugin only as a converted copy, which is upright.
    orientation = header.orientation if hugin_opens(path) else 1
    if orientation not in _QUARTERS_OF_ORIENTATION:
        raise ProjectError(
            f"{path} is stored mirrored (EXIF orientation {orientation}), which Hugin ignores; "
            "save it upright, or without that tag"
        )
    quarters = _QUARTERS_OF_ORIENTATION[orientation]
    photo = HuginPhoto(header.width, header.height, quarters, header.format.linear)
    size = photo.stored_size if stored else (photo.width, photo.height)
    if size != (width, height):
        raise ProjectError(f"{path} is {size[0]} × {size[1]}, not {width} × {height}")
    return photo


def hugin_opens(path: Path) -> bool:
    return PHOTO_SUFFIXES.get(path.suffix.lower(), "JPEG") in ("JPEG", "PNG", "TIFF")


def quoted_name(path: Path, folder: Path) -> str:
    name = relative_name(path, folder)
    if re.search('["\r\n]', name):
        raise ProjectError(f"a .pto cannot hold a name with a double quote or line break: {name!r}")
    return f'"{name}"'


def find_photo(line: Line, folder: Path) -> Path:
    text = line.values.get("n")
    if not text:
        raise line.wrong("n", "the photo's name in double quotes")
    name = os.fsdecode(text.encode("utf-8", "surrogateescape"))  # The same bytes in any locale.
    windows = PureWindowsPath(name)
    candidates = [folder / name, folder / windows.as_posix()]
    if windows.drive and not Path(name).drive:
        # The project has left its machine, and the photos have most likely come along.
        parts = windows.parts[-16:]
        candidates += [folder.joinpath(*parts[k:]) for k in range(1, len(parts))]
    found = next(filter(os.path.isfile, candidates), None)
    if not found and re.search("[\udc80-\udcff]", text):
        raise line.error(f"the name {name!r} is not UTF-8; save the project as UTF-8")
    return Path(os.path.normpath(found or candidates[-1]))
