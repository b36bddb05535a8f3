"""TIFF, through libvips. Only the first picture of a file is read."""

import mmap
from pathlib import Path

import pyvips

from panoloom.files.decoders.base import Refusal
from panoloom.files.decoders.common import CommonDecoder, load, source_of
from panoloom.files.directories import Directories, Tag, number, read_directories
from panoloom.files.ifd import Reader

# Absent, none, the three for faxes, LZW, JPEG, deflate by both its numbers, PackBits and WebP.
_COMPRESSIONS = (0, 1, 2, 3, 4, 5, 7, 8, 32946, 32773, 50001)


class TiffDecoder(CommonDecoder):
    def __init__(self, path: Path) -> None:
        self._mapped: mmap.mmap | None = None
        with path.open("rb") as file:
            self._directories = read_directories(file)
            # A flaw in a later picture, such as GIMP's thumbnail, would fail the first as well.
            if link := Reader(file).link:
                self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
                self._mapped[link] = bytes(link.stop - link.start)
        main = self._directories.main
        if (compression := number(main, Tag.COMPRESSION)) not in _COMPRESSIONS:
            raise Refusal(f"TIFF compression {compression:g} is not supported; use deflate or LZW")
        source = pyvips.Source.new_from_memory(self._mapped) if self._mapped else source_of(path)
        # To libvips, a lost tile is only a warning, and a lost strip an error.
        fail_on = "warning" if Tag.TILE_WIDTH in main else "error"
        # libtiff's own memory limit would refuse large photos that are stored in one strip.
        super().__init__(load(source, "tiff", fail_on, unlimited=True))

    def directories(self) -> Directories:
        return self._directories

    def _extra_is_alpha(self) -> bool:
        """Editors store saved selections as extra channels of no stated meaning."""
        return self._directories.main.get(Tag.EXTRA_SAMPLES, (1,))[0] != 0

    def _library_bytes(self, stored: int) -> int:
        main, height = self._directories.main, self.layout.height
        rows = number(main, Tag.TILE_HEIGHT) or number(main, Tag.ROWS_PER_STRIP) or height
        return int(stored * min(4 * rows / height, 2)) + len(self._mapped or b"")
