"""A pyramid that is built while the picture streams by.

A strip is one row of full-size tiles, and brings a copy of half its size. Two such halves make a
row of the next level, so no level ever holds more.
"""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from panoloom.io.encoders.base import BASE_BYTES, Encoder
from panoloom.scene.arrays import Pixels

TILE_PX = 256
_RUN_PX = 8 * TILE_PX


class Row(NamedTuple):
    tiles: list[Any]
    half: Pixels


class PyramidEncoder(Encoder):
    rows = TILE_PX

    @property
    def strip_bytes(self) -> int:
        return 3 * self._raw_strip_bytes + 2 * BASE_BYTES

    @property
    def join_bytes(self) -> int:
        # At most one thread works on each run of the second level, with copies of its own.
        return 5 * self._raw_strip_bytes + 2 * BASE_BYTES

    @abstractmethod
    def _encode_run(self, run: Pixels, half: Pixels) -> list[Any]:
        """The compressed tiles of some columns of a row. It also fills their `half`."""

    def _encode(self, strip: Pixels) -> Row:
        return self._cut(strip, map)

    def _stream(
        self,
        rows: Iterable[Row],
        levels: int,
        save: Callable[[int, int, Row], None],
        pool: Executor,
    ) -> None:
        """Give `save` each row, after its level and its number. Level 0 has the full size."""

        def saved(level: int, rows: Iterable[Row]) -> Iterator[Pixels]:
            for number, row in enumerate(rows):
                save(level, number, row)
                yield row.half

        halves = saved(0, rows)
        for level in range(1, levels):
            halves = saved(level, (self._cut(pixels, pool.map) for pixels in _in_pairs(halves)))
        deque(halves, maxlen=0)  # Pulling on the smallest level draws all the others through.

    def _cut(self, strip: Pixels, apply: Callable[..., Iterable[list[Any]]]) -> Row:
        rows, width, channels = strip.shape
        half = np.empty((-(-rows // 2), -(-width // 2), channels), strip.dtype)

        def encode_run(span: tuple[int, int]) -> list[Any]:
            left, right = span
            return self._encode_run(strip[:, left:right], half[:, left // 2 : -(-right // 2)])

        cuts = [*range(0, width, _RUN_PX), width]
        return Row(list(chain.from_iterable(apply(encode_run, pairwise(cuts)))), half)


def tiles_of(run: Pixels) -> list[Pixels]:
    return [run[:, x : x + TILE_PX] for x in range(0, run.shape[1], TILE_PX)]


def halve(pixels: Pixels, half: Pixels) -> None:
    """Average squares of four. libvips rounds up twice in this, which adds up over the levels."""
    rows, width, channels = pixels.shape
    if rows % 2 or width % 2:
        pixels = np.pad(pixels, [(0, rows % 2), (0, width % 2), (0, 0)], mode="edge")
    if pixels.dtype.kind == "f":
        half[...] = _mean_of_known(pixels)
        return
    wider = np.dtype(f"{pixels.dtype.kind}{2 * pixels.itemsize}")
    pairs = np.add(pixels[::2], pixels[1::2], dtype=wider)
    pairs += 1
    for channel in range(channels):
        half[..., channel] = (pairs[:, ::2, channel] + pairs[:, 1::2, channel]) >> 2


def _mean_of_known(pixels: Pixels) -> Pixels:
    def sums(values: Pixels) -> Pixels:
        pairs = values[::2] + values[1::2]
        return np.asarray(pairs[:, ::2] + pairs[:, 1::2])

    known, quarters = np.isfinite(pixels), pixels / 4  # Whole values might overflow their sum.
    if known.all():
        return sums(quarters)
    quarters[~known] = 0
    counts = sums(known.astype(np.float32))
    counts[counts == 0] = np.nan
    return np.asarray(sums(quarters) / (counts / 4))


def _in_pairs(halves: Iterator[Pixels]) -> Iterator[Pixels]:
    for upper in halves:
        lower = next(halves, None)
        yield upper if lower is None else np.concatenate([upper, lower])
