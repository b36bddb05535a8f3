"""The orders in which a motorised head visits a grid, and which of them the links allow."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

_LONGEST_LINE = 200  # A full circle through a lens of 800 mm.
_FIRST_LINKS = 64  # These rule out nearly all layouts, and cheaply.


class Layout(NamedTuple):
    """A line is a row or a column: whichever the head finishes before it moves on."""

    length: int
    start: int
    """The number of a shot that begins a line."""
    snake: bool
    """Whether every other line runs backwards."""
    repeats: int
    """How many shots each view gets, as in a bracket."""

    def cells(self, numbers: Integers) -> Integers:
        """The line of each shot, and its place in it: 2 × N."""
        line, place = np.divmod((numbers - self.start) // self.repeats, self.length)
        return np.array(
            [line, np.where(self.snake & (line % 2 == 1), self.length - 1 - place, place)]
        )


def find_layouts(ends: Integers, aligned: Flags, shots: int, repeats: int) -> list[Layout]:
    """All that explain most links. Blank shots at the end of a line might as well begin the next.

    Both arrays are 2 × N: the numbers of each link's shots, and whether those share a column and
    whether a row.
    """
    step = -(-ends.shape[1] // _FIRST_LINKS)
    scores = dict(_scores(ends[:, ::step], aligned[:, ::step], shots, repeats))
    best = max(scores.values())
    scores = {
        layout: int(_explained(layout.cells(ends), aligned))
        for layout, score in scores.items()
        if score >= best - 1  # A link may be misread.
    }
    best = max(scores.values())
    return [layout for layout, score in scores.items() if score == best]


def _scores(
    ends: Integers, aligned: Flags, shots: int, repeats: int
) -> Iterator[tuple[Layout, int]]:
    """The best of each length."""
    for length in range(2, min(-(-shots // repeats), _LONGEST_LINE) + 1):
        starts = np.arange(length * repeats)
        for snake in (False, True):
            cells = Layout(length, 0, snake, repeats).cells(ends - starts[:, None, None])
            scores = _explained(cells, aligned)
            for start in np.flatnonzero(scores >= scores.max() - 1).tolist():
                yield Layout(length, start, snake, repeats), int(scores[start])


def _explained(cells: Integers, aligned: Flags) -> Integers:
    """How many links lie in the grid as they do in the scene, with lines as columns or as rows."""
    line, place = cells[..., 0, :] == cells[..., 1, :]
    ways = (
        ((line == first) & (place == second)).sum(-1) for first, second in (aligned, aligned[::-1])
    )
    return np.asarray(np.maximum(*ways))
