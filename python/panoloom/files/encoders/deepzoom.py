"""Deep Zoom: JPEG tiles at every power of two, down to one pixel.

A strip is one row of full-size tiles, and brings a copy of half its size. Two such halves make a
row of the next level, so no level ever holds more. Tiles do not overlap, which frees each strip
from its neighbours.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from panoloom.files.colour import same_space
from panoloom.files.encoders.base import BASE_BYTES, Encoder
from panoloom.files.encoders.jpeg import compress, profile_segments, with_segments
from panoloom.files.formats import TILE_NAMES, tiles_folder
from panoloom.files.layout import Samples
from panoloom.files.targets import atomic_file, atomic_folder

_TILE_PX = 256


class _Row(NamedTuple):
    tiles: list[bytes]
    half: Samples


class DeepZoomEncoder(Encoder):
    rows = _TILE_PX

    @property
    def strip_bytes(self) -> int:
        return 3 * self._raw_strip_bytes + BASE_BYTES

    @property
    def join_bytes(self) -> int:
        return 4 * self._raw_strip_bytes + 2 * BASE_BYTES

    def write(self, path: Path, strips: Iterable[_Row], *, overwrite: bool, threads: int) -> None:
        profile = self.metadata.profile
        segments = b"" if same_space(profile, None) else profile_segments(profile)
        top_level = (max(self.layout.width, self.layout.height) - 1).bit_length()
        with (
            atomic_file(path, overwrite=overwrite) as file,
            atomic_folder(tiles_folder(path), overwrite=overwrite, own=TILE_NAMES) as folder,
            ThreadPoolExecutor(threads) as pool,
        ):
            file.write(self._descriptor().encode())
            file.flush()  # A full disk must show before the tiles take the older ones' place.
            halves = _save(folder / str(top_level), strips, segments)
            for level in reversed(range(top_level)):
                rows = (self._cut(pixels, pool.map) for pixels in _in_pairs(halves))
                halves = _save(folder / str(level), rows, segments)
            deque(halves, maxlen=0)  # Pulling on the smallest level draws all the others through.

    def _encode(self, strip: Samples) -> _Row:
        return self._cut(strip, map)

    def _cut(self, strip: Samples, apply: Callable[..., Iterable[bytes]]) -> _Row:
        rows, width, channels = strip.shape
        half = np.empty((-(-rows // 2), -(-width // 2), channels), np.uint8)

        def encode_tile(left: int) -> bytes:
            tile = np.ascontiguousarray(strip[:, left : left + _TILE_PX])
            _halve(tile, half[:, left // 2 : (left + _TILE_PX) // 2])
            return compress(tile, self.quality)

        return _Row(list(apply(encode_tile, range(0, width, _TILE_PX))), half)

    def _descriptor(self) -> str:
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<Image xmlns="http://schemas.microsoft.com/deepzoom/2008"'
            f' Format="jpg" Overlap="0" TileSize="{_TILE_PX}">\n'
            f'  <Size Width="{self.layout.width}" Height="{self.layout.height}"/>\n'
            "</Image>\n"
        )


def _save(folder: Path, rows: Iterable[_Row], segments: bytes) -> Iterator[Samples]:
    """Write one level, and pass on its halved rows."""
    folder.mkdir()
    for y, row in enumerate(rows):
        for x, tile in enumerate(row.tiles):
            (folder / f"{x}_{y}.jpg").write_bytes(with_segments(tile, segments))
        yield row.half


def _in_pairs(halves: Iterator[Samples]) -> Iterator[Samples]:
    for upper in halves:
        lower = next(halves, None)
        yield upper if lower is None else np.concatenate([upper, lower])


def _halve(tile: Samples, half: Samples) -> None:
    """Average squares of four. libvips rounds up twice in this, which adds up over the levels."""
    rows, width, channels = tile.shape
    if rows % 2 or width % 2:
        tile = np.pad(tile, [(0, rows % 2), (0, width % 2), (0, 0)], mode="edge")
    pairs = np.add(tile[::2], tile[1::2], dtype=np.uint16)
    pairs += 1
    for channel in range(channels):
        half[..., channel] = (pairs[:, ::2, channel] + pairs[:, 1::2, channel]) >> 2
