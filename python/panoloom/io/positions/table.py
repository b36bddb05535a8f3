"""Positions as CSV, in the forms that spreadsheets save."""

import csv
import re
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import islice

from panoloom.io.ownership import POSITIONS_HEADER
from panoloom.io.positions.entry import Entry, coordinate, error_at, quoted
from panoloom.scene.errors import PositionsError

Row = tuple[int, list[str]]
"""The number of a line, and its cells."""

_DELIMITERS = "\t;,|"  # A comma comes late, as it may be a decimal one.
_HEAD_ROWS = 20  # Room for a title and notes above the header.
# The headings of the names, the likeliest first: "tile" may well be a number beside "file".
_NAMES = ("path", "filepath", "filename", "file", "imagename", "image", "name", "photo", "tile")
_AXIS = re.compile(r"(?:stage|position|pos)?([xy])(?:position|pos)?(?:px|pixels?)?")
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?[\d.,]+(?:[eE][-+]?\d+)?")
# 1,234.5 or 1.234,5 or 1 234: forms in which the first mark can only part thousands.
_GROUPED = re.compile(r"-?\d{1,3}(?:([.,])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+|([\s'])\d{3}.*)")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def read_entries(lines: Sequence[str]) -> Iterator[Entry]:
    delimiter, start, columns = _layout(lines)
    rows = [row for row in _rows(lines, delimiter) if row[0] >= start]
    widest = len(rows[0][1]) if columns else 4
    rows, columns = (rows[1:], columns) if columns else (rows, [0, 1, 2])
    for line, cells in rows:
        if len(cells) <= max(columns) or not all(cells[column] for column in columns):
            raise error_at(line, "a tile needs a name, x and y")
        # Unquoted decimal commas would shift the numbers into each other's columns.
        if len(cells) > widest or (start == rows[0][0] and len(cells) != len(rows[0][1])):
            raise error_at(line, f"its {len(cells)} columns do not match those of the table")
    name, x, y = columns
    for _, cells in rows:
        cells[x], cells[y] = _ungrouped(cells[x]), _ungrouped(cells[y])
    _check_marks([(line, cells[axis]) for line, cells in rows for axis in (x, y)], delimiter)
    for line, cells in rows:
        left, top = (coordinate(cells[axis].replace(",", "."), line) for axis in (x, y))
        yield Entry(cells[name], (left, top), line)


def text_of(rows: Sequence[tuple[str, float, float, str]]) -> str:
    text = StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(rows)
    return f"{POSITIONS_HEADER}\n{text.getvalue()}"


def _rows(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            comment = lines[reader.line_num - 1].lstrip().startswith("#")
            if cells and (not comment or _columns(cells)):  # NumPy writes its header as a comment.
                yield reader.line_num, cells
    except csv.Error as error:
        raise error_at(reader.line_num, str(error)) from error


def _layout(lines: Sequence[str]) -> tuple[str, int, list[int] | None]:
    """The delimiter, the first line, and the columns of name, x and y if that is a header."""
    heads = {one: list(islice(_rows(lines, one), _HEAD_ROWS)) for one in _DELIMITERS}
    for delimiter, head in heads.items():
        for line, cells in head:
            if columns := _columns(cells):
                return delimiter, line, columns
    # An unknown header is not skipped: its columns may be in another order, or in micrometres.
    for delimiter, head in heads.items():
        if head and _is_tile(head[0][1]):
            return delimiter, head[0][0], None
    if not heads[","]:
        raise PositionsError("it lists no tiles")
    line = heads[","][0][0]
    expected = 'the columns "name", "x" and "y" in pixels, or such a row'
    raise error_at(line, f"expected {expected}, not {quoted(lines[line - 1].strip())}")


def _columns(cells: Sequence[str]) -> list[int] | None:
    headings = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
    names = [headings.index(name) for name in _NAMES if name in headings]
    axes = sorted((axis[1], k) for k, one in enumerate(headings) if (axis := _AXIS.fullmatch(one)))
    if names and [axis for axis, _ in axes] == ["x", "y"]:
        return [names[0], *(column for _, column in axes)]
    return None


def _is_tile(cells: Sequence[str]) -> bool:
    return len(cells) >= 3 and all(map(_NUMBER.fullmatch, cells[1:3]))


def _ungrouped(number: str) -> str:
    grouped = _GROUPED.fullmatch(number)
    return number.replace(grouped[1] or grouped[2], "") if grouped else number


def _check_marks(numbers: Sequence[tuple[int, str]], delimiter: str) -> None:
    """1,234 has decimals only if no other number has a point, and the delimiter or one says so."""
    marked = {mark: [one for one in numbers if mark in one[1]] for mark in ",."}
    for mark, other in (",.", ".,"):
        doubtful = [one for one in marked[mark] if _THOUSANDS.fullmatch(one[1])]
        unusual = mark == ("." if delimiter == ";" else ",")
        if doubtful and (marked[other] or (unusual and len(doubtful) == len(marked[mark]))):
            line, text = doubtful[0]
            cause = f"{quoted(text)} may have decimals or thousands"
            raise error_at(line, f"{cause}; save the numbers without thousands separators")
    for line, text in marked[","]:
        if "." in text or not _NUMBER.fullmatch(text):
            raise error_at(line, f"{quoted(text)} is not a plain number")
