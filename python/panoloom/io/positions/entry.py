"""One tile of a positions file, in either format."""

from typing import NamedTuple

from panoloom.scene.errors import PositionsError

FARTHEST_PX = 1e9  # Beyond any stage, and far from overflow.
_LONGEST_QUOTE = 200


class Entry(NamedTuple):
    name: str
    position: tuple[float, float]
    line: int


def coordinate(text: str, line: int) -> float:
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise error_at(line, f"{quoted(text)} is not a number") from None
    if not abs(value) < FARTHEST_PX:
        raise error_at(line, f"{quoted(text)} is not within ±{FARTHEST_PX:,.0f} pixels")
    return value


def error_at(line: int, cause: str) -> PositionsError:
    return PositionsError(f"line {line}: {cause}")


def quoted(text: str) -> str:
    return f'"{text[:_LONGEST_QUOTE]}{"..." * (len(text) > _LONGEST_QUOTE)}"'
