"""Deep Zoom: JPEG tiles at every power of two, down to one pixel.

A strip is one row of full-size tiles, and brings a copy of half its size. Two such halves make a
row of the next level, so no level ever holds more. Tiles do not overlap, which frees each strip
from its neighbours.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from panoloom.io.atomic import atomic_file, atomic_folder
from panoloom.io.colour import same_space
from panoloom.io.encoders.base import BASE_BYTES, Encoder
from panoloom.io.encoders.jpeg import compress_tiles, profile_segments, with_segments
from panoloom.io.formats import TILE_NAMES, tiles_folder
from panoloom.scene.arrays import Pixels

_TILE_PX = 256
_RUN_PX = 8 * _TILE_PX


class _Row(NamedTuple):
    tiles: list[bytes]
    half: Pixels


class DeepZoomEncoder(Encoder):
    rows = _TILE_PX

    @property
    def strip_bytes(self) -> int:
        return 3 * self._raw_strip_bytes + 2 * BASE_BYTES

    @property
    def join_bytes(self) -> int:
        # At most one thread works on each run of the second level, with copies of its own.
        return 5 * self._raw_strip_bytes + 2 * BASE_BYTES

    def write(self, path: Path, strips: Iterable[_Row], *, overwrite: bool, threads: int) -> None:
        profile = self.layout.format.profile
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

    def _encode(self, strip: Pixels) -> _Row:
        return self._cut(strip, map)

    def _cut(self, strip: Pixels, apply: Callable[..., Iterable[list[bytes]]]) -> _Row:
        rows, width, channels = strip.shape
        half = np.empty((-(-rows // 2), -(-width // 2), channels), np.uint8)

        def encode_run(span: tuple[int, int]) -> list[bytes]:
            left, right = span
            _halve(strip[:, left:right], half[:, left // 2 : -(-right // 2)])
            tiles = [strip[:, x : x + _TILE_PX] for x in range(left, right, _TILE_PX)]
            return compress_tiles(tiles, self.quality)

        cuts = [*range(0, width, _RUN_PX), width]
        return _Row(list(chain.from_iterable(apply(encode_run, pairwise(cuts)))), half)

    def _descriptor(self) -> str:
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<Image xmlns="http://schemas.microsoft.com/deepzoom/2008"'
            f' Format="jpg" Overlap="0" TileSize="{_TILE_PX}">\n'
            f'  <Size Width="{self.layout.width}" Height="{self.layout.height}"/>\n'
            "</Image>\n"
        )


def _save(folder: Path, rows: Iterable[_Row], segments: bytes) -> Iterator[Pixels]:
    """Write one level, and pass on its halved rows."""
    folder.mkdir()
    for y, row in enumerate(rows):
        for x, tile in enumerate(row.tiles):
            (folder / f"{x}_{y}.jpg").write_bytes(with_segments(tile, segments))
        yield row.half


def _in_pairs(halves: Iterator[Pixels]) -> Iterator[Pixels]:
    for upper in halves:
        lower = next(halves, None)
        yield upper if lower is None else np.concatenate([upper, lower])


def _halve(pixels: Pixels, half: Pixels) -> None:
    """Average squares of four. libvips rounds up twice in this, which adds up over the levels."""
    rows, width, channels = pixels.shape
    if rows % 2 or width % 2:
        pixels = np.pad(pixels, [(0, rows % 2), (0, width % 2), (0, 0)], mode="edge")
    pairs = np.add(pixels[::2], pixels[1::2], dtype=np.uint16)
    pairs += 1
    for channel in range(channels):
        half[..., channel] = (pairs[:, ::2, channel] + pairs[:, 1::2, channel]) >> 2
