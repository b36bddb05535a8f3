"""The TileConfiguration.txt of Fiji's Grid/Collection stitching."""

import re
from collections.abc import Iterable, Iterator, Sequence

from panoloom.io.ownership import SIGNATURE
from panoloom.io.positions.entry import Entry, coordinate, error_at, quoted
from panoloom.scene.errors import OutputError

_SETTING = re.compile(r"(dim|multiseries)\s*=\s*(\w+)\s*(?:#.*)?", re.IGNORECASE)
_CHOICES = {"dim": ("2", "3"), "multiseries": ("true", "false")}
_TILE = re.compile(r"([^;]+);([^;]*);\s*\(([^()]*)\)\s*(?:#.*)?")


def is_fiji(lines: Iterable[str]) -> bool:
    return any(_SETTING.fullmatch(line) or _TILE.fullmatch(line) for line in map(str.strip, lines))


def read_entries(lines: Iterable[str]) -> Iterator[Entry]:
    dimensions = 2
    first_series: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        if setting := _SETTING.fullmatch(line):
            key, value = map(str.lower, setting.groups())
            if value not in _CHOICES[key]:
                raise error_at(number, f"{key} must be {' or '.join(_CHOICES[key])}")
            dimensions = int(value) if key == "dim" else dimensions
            continue
        if not (tile := _TILE.fullmatch(line)):
            raise error_at(number, f'expected "name; ; (x, y)", not {quoted(line)}')
        name, series, point = map(str.strip, tile.groups())
        if first_series.setdefault(name, series) != series:
            raise error_at(number, f"{quoted(name)} holds several tiles; save each as a file")
        if len(values := point.split(",")) != dimensions:
            cause = f"dim is {dimensions}, so {quoted(point)} must be {dimensions} numbers"
            raise error_at(number, f"{cause}, with points for decimals")
        x, y, *_ = (coordinate(value.strip(), number) for value in values)
        yield Entry(name, (x, y), number)


def text_of(rows: Sequence[tuple[str, float, float, str]]) -> str:
    for name, *_ in rows:
        if re.search(r"[;\r\n]", name):
            raise OutputError(f"Fiji's format cannot hold the name {quoted(name)}; use a .csv")
    tiles = "".join(f"{name}; ; ({x}, {y})\n" for name, x, y, _ in rows)
    return f"{SIGNATURE}\ndim = 2\n\n{tiles}"
