"""What the names of a folder's tiles say: which form a scan, in what order, and on what grid."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from panoloom.scene.station import Station

Numbers = dict[str, list[str]]
"""The numbers in each of the names that share a pattern."""

# A date or a time is one number, so that its parts are never taken for rows and columns.
_NUMBER = re.compile(
    r"""(
      (?:19|20)\d\d [-_.]? [01]\d [-_.]? [0-3]\d
        (?: (?:[-_ T]|\ at\ ) [0-2]?\d [-_.:h]? [0-5]\d [-_.:m]? [0-5]\d (?:\d{3})? )? (?!\d)
      | [0-2]\d [.:h] [0-5]\d [.:m] [0-5]\d (?!\d)
      | (?: (?<=[xy]) (?<![a-z]{2}) - )? \d+
    )""",
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)
# The word before a number. A capital starts a new one, as in TileX2Y7.
_LABEL = re.compile(r"([A-Z]?[a-z]+|[A-Z])[\W_]*$")
_AXES = (("x", "y"), ("r", "c"), ("row", "col"), ("row", "column"), ("i", "j"))
# Tiles that differ in one of these belong to different scans.
_SCANS = {"c", "ch", "channel", "w", "z", "slice", "t", "time", "cycle", "round", "well", "plate"}
# These count the tiles of a well, so a row and a column beside them are the well's own.
_FIELDS = {"f", "fld", "field", "site"}
_LEAST_FILL = 0.5  # Of a grid. A round specimen fills over three quarters.
_LARGEST_COUNT = 10**7  # A larger number is a date or a time, whose gaps mean nothing.


def stations_by_name(names: Iterable[str]) -> dict[str, Station]:
    """The names that share their pattern with no other are one scan, called ""."""
    patterns: dict[tuple[str, ...], Numbers] = {}
    for name in names:
        parts = _NUMBER.split(name)
        patterns.setdefault(tuple(parts[::2]), {})[name] = parts[1::2]
    stations: dict[str, Station] = {}
    alone: list[str] = []
    for texts, numbers in patterns.items():
        if len(numbers) > 1:
            stations.update(_scans("*".join(texts), list(map(_label, texts[:-1])), numbers))
        else:
            alone += numbers
    return stations | {name: Station(number=k) for name, k in natural_order(alone).items()}


def natural_order(names: Iterable[str]) -> dict[str, int]:
    """The place of each, with 2 before 10."""

    def key(name: str) -> tuple[list[str | int], str]:
        parts = _NUMBER.split(name)
        return [_value(part) if k % 2 else part.casefold() for k, part in enumerate(parts)], name

    return {name: place for place, name in enumerate(sorted(names, key=key))}


def _value(number: str) -> int:
    if number.isdigit() or number[0] == "-":
        return int(number)
    return int("".join(part.zfill(2) for part in re.findall(r"\d+", number)))


def _label(text: str) -> str:
    return word[1].lower() if (word := _LABEL.search(text)) else ""


def _scans(scan: str, labels: Sequence[str], numbers: Numbers) -> Iterator[tuple[str, Station]]:
    columns = list(zip(*numbers.values(), strict=True))
    varying = [k for k, column in enumerate(columns) if len(set(column)) > 1]
    axes = _named_axes(labels, varying) or _unnamed_axes(labels, varying, columns)
    grid = list(zip(*(map(_value, columns[k]) for k in axes), strict=True))
    if len(varying) > 1 and len(set(grid)) < len(numbers):
        others = [k for k in varying if k not in axes]
        for k in sorted(others, key=lambda k: labels[k] not in _SCANS):
            if 2 * len(set(columns[k])) <= len(numbers):  # It is not just each tile's own.
                for value, part in _split(numbers, k).items():
                    yield from _scans(f"{scan}:{k}={value}", labels, part)
                return
        grid = []
    counts = [abs(_value(number)) for number in columns[varying[0]]] if len(varying) == 1 else []
    if len(set(counts)) < len(numbers) or max(counts) >= _LARGEST_COUNT:
        counts = list(map(natural_order(numbers).__getitem__, numbers))
    for k, name in enumerate(numbers):
        position = (float(grid[k][0]), float(grid[k][1])) if grid else None
        yield name, Station(scan, position, number=counts[k])


def _split(numbers: Numbers, k: int) -> dict[str, Numbers]:
    parts: dict[str, Numbers] = {}
    for name, own in numbers.items():
        parts.setdefault(own[k], {})[name] = own
    return parts


def _named_axes(labels: Sequence[str], varying: Sequence[int]) -> tuple[int, ...]:
    for axes in _AXES if _FIELDS.isdisjoint(labels) else _AXES[:1]:
        for a, b in pairwise(varying):
            if {labels[a], labels[b]} == set(axes):
                return a, b
    return ()


def _unnamed_axes(
    labels: Sequence[str], varying: Sequence[int], columns: Sequence[Sequence[str]]
) -> tuple[int, ...]:
    """Two numbers side by side, as in Pos_003_012 and [02 x 05], that fill most of a grid."""
    for a, b in reversed(list(pairwise(varying))):
        # A single letter is a well's, as in B03_12.
        counts_other = len(labels[a]) == 1 or labels[a] in _SCANS | _FIELDS
        if b != a + 1 or labels[b] not in ("", "x") or counts_other:
            continue
        first, second = (list(map(_value, columns[k])) for k in (a, b))
        cells = (max(first) - min(first) + 1) * (max(second) - min(second) + 1)
        filled = len(set(zip(first, second, strict=True))) / cells
        if filled > _LEAST_FILL and _padded_alike({*columns[a], *columns[b]}):
            return a, b
    return ()


def _padded_alike(numbers: set[str]) -> bool:
    """Unlike those of slide1_001, which count different things."""
    padded = [len(number) for number in numbers if number.startswith("0")]
    return max(padded, default=0) <= min(map(len, numbers))
