"""One photo's pixels, wherever they come from."""

import os
from pathlib import Path
from threading import Lock

import numpy as np

from panoloom import _core
from panoloom.arrays import Pixels
from panoloom.errors import PhotoError
from panoloom.files.exif import Exif
from panoloom.files.read import read_photo

PhotoLike = str | os.PathLike[str] | Pixels


class Photo:
    """Decodes on first use. Thread-safe."""

    def __init__(self, index: int, source: PhotoLike | None, size: tuple[int, int] | None = None):
        """`size` is the width and height that the photo must have, if it was aligned before."""
        self.index = index
        self.path: Path | None = None
        self.exif = Exif()
        self._size = size
        self._pixels: Pixels | None = None
        self._proxy: _core.Reduced | None = None
        self._lock = Lock()
        if isinstance(source, np.ndarray):
            self._pixels = _checked(source, index)
        elif source is not None:
            self.path = Path(source).absolute()

    @property
    def name(self) -> str:
        return self.path.name if self.path else f"photo {self.index}"

    def pixels(self) -> Pixels:
        with self._lock:
            if self._pixels is None:
                self._pixels = self._decode()
            return self._pixels

    def working(self) -> _core.Reduced:
        """The reduced copy that features are found in."""
        pixels = self.pixels()
        working = _core.shrink(pixels, _core.working_factor(pixels.shape[1], pixels.shape[0]))
        self._proxy = self._proxy or _core.make_proxy(working)
        return working

    def proxy(self) -> _core.Reduced:
        """The thumbnail that exposure and seams are worked out on."""
        if self._proxy is None:
            self.working()
        assert self._proxy
        return self._proxy

    def release(self) -> None:
        """Free the pixels of a file. They are decoded again if they are needed after all."""
        if self.path:
            self._pixels = None

    def _decode(self) -> Pixels:
        if self.path is None:
            raise PhotoError(self.name, "it was an array, whose pixels a project does not store")
        decoded = read_photo(self.path)
        height, width = decoded.pixels.shape[:2]
        if self._size not in (None, (width, height)):
            was = "{} × {}".format(*self._size)
            raise PhotoError(str(self.path), f"it is {width} × {height} but was {was} when aligned")
        self._size = (width, height)
        self.exif = decoded.exif
        return decoded.pixels


def _checked(array: Pixels, index: int) -> Pixels:
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise ValueError(
            f"photo {index} must be a height × width × 3 array of uint8, "
            f"not {array.dtype} of shape {array.shape}"
        )
    return np.ascontiguousarray(array)
