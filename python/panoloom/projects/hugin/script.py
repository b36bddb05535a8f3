"""The text of a .pto: one record a line, whose fields are a key and then its value."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import nan

from panoloom.scene.errors import ProjectError

Fields = Mapping[str, float | str]
"""Text is written as it is."""

_FIELD = re.compile(r'\s*([A-Za-z]+)(?:"([^"]*)"|([^\sA-Za-z"][^\s"]*))')
_LARGEST = 1e9


@dataclass
class Line:
    """Its readers raise ProjectError with the place of what is wrong."""

    place: int
    values: dict[str, str] = field(default_factory=dict)
    sources: dict[str, int] = field(default_factory=dict)
    """For a linked field, the first image that has its value."""
    disabled: bool = False

    def error(self, cause: str) -> ProjectError:
        return ProjectError(f"line {self.place}: {cause}")

    def wrong(self, key: str, wanted: str) -> ProjectError:
        found = f"not {self.values[key][:40]!r}" if key in self.values else "but is missing"
        return self.error(f"{key} must be {wanted}, {found}")

    def number(
        self, key: str, default: float = nan, least: float = -_LARGEST, most: float = _LARGEST
    ) -> float:
        """Without a default, the field must be there."""
        value = _number(self.values[key]) if key in self.values else default
        if not least <= value <= most:
            limits = f" from {least:g} to {most:g}" if value == value else " such as 12.5"
            raise self.wrong(key, f"a number{limits}")
        return value

    def whole(self, key: str, default: float = nan, least: int = 0, most: int = 10**9) -> int:
        value = self.number(key, default, least, most)
        if value % 1:
            raise self.wrong(key, "a whole number")
        return int(value)

    def numbers(self, key: str) -> list[float]:
        values = [_number(word) for word in self.values.get(key, "").replace(",", " ").split()]
        if not all(abs(value) <= _LARGEST for value in values):
            raise self.wrong(key, "a list of numbers")
        return values

    def box(self) -> tuple[float, ...] | None:
        """The crop's left, right, top and bottom. To Hugin, an empty one is none."""
        box = self.numbers("S") or [0, 0, 0, 0]
        if len(box) != 4:
            raise self.wrong("S", "left,right,top,bottom")
        return tuple(box) if box[0] < box[1] and box[2] < box[3] else None


@dataclass(frozen=True)
class Script:
    panorama: Line
    images: list[Line]
    points: list[Line]
    masks: list[Line]
    compresses_range: bool


def parse(data: bytes) -> Script:
    # As in Hugin, the bytes of a name are those of the file's, whatever they spell.
    text = data.decode("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise ProjectError("this is not UTF-8 text; if it is UTF-16, save it as UTF-8")
    lines: dict[str, list[Line]] = {kind: [] for kind in "pick"}
    disabled = False
    for place, row in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        kind, line = row[:1], Line(place)
        if kind == "*":
            break
        if row.startswith("#-hugin"):
            disabled = "disabled" in row.split()
        elif kind in lines:
            _read_fields(line, row)
            if kind == "i":
                _follow_links(line, lines["i"])
                line.disabled, disabled = disabled, False
            lines[kind].append(line)
        elif kind == "o":
            raise line.error("this is a script for PTStitcher; open it in Hugin and save it")
        elif kind not in ("", "#", "m", "v"):
            raise line.error(f"{row[:40]!r} is not a line of a Hugin project")
    if len(lines["p"]) != 1 or not lines["i"]:
        raise ProjectError("a Hugin project must have one p line, and an i line for each photo")
    compresses = bool(re.search(r"#hugin_outputRangeCompression[ \t]+[0.]*[1-9]", text))
    return Script(lines["p"][0], lines["i"], lines["c"], lines["k"], compresses)


def format_line(kind: str, fields: Fields) -> str:
    words = (key + (v if isinstance(v, str) else f"{v + 0.0:.14g}") for key, v in fields.items())
    return " ".join([kind, *words])


def _read_fields(line: Line, row: str) -> None:
    at = 1
    while at < len(row):
        found = _FIELD.match(row, at)
        if not found:
            raise line.error(f"{row[at:].split()[0][:40]!r} is not a key and its value")
        line.values[found[1]] = found[3] or found[2]
        at = found.end()


def _follow_links(line: Line, earlier: list[Line]) -> None:
    """`v=0` is the v of image 0."""
    for key, value in line.values.items():
        if value.startswith("=") and key != "n":
            image = int(value[1:]) if re.fullmatch("=[0-9]{1,9}", value) else len(earlier)
            if image >= len(earlier):
                raise line.wrong(key, "linked to an earlier image")
            line.sources[key] = image
    for key, image in line.sources.items():
        line.sources[key] = earlier[image].sources.get(key, image)
        del line.values[key]
        if key in earlier[image].values:
            line.values[key] = earlier[image].values[key]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return nan
