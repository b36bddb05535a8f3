"""Reading JSON with every value checked, and writing it so that people can read it."""

import json
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from panoloom.scene.arrays import Floats

T = TypeVar("T")

_ENCODER = json.JSONEncoder(allow_nan=False)
_LARGEST = 1e9
_KINDS: dict[type, str] = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    list: "a list",
    dict: "an object",
}


class Record:
    """A JSON object whose readers raise ValueError with the place of what is wrong."""

    def __init__(self, values: object, place: str = "") -> None:
        if not isinstance(values, dict):
            raise ValueError(f"{place.rstrip('.') or 'the whole'} must be an object")
        self.values: dict[str, Any] = values
        self._place = place

    def wrong(self, key: str, wanted: str) -> ValueError:
        return ValueError(f"{self._place}{key} must be {wanted}")

    def has(self, key: str) -> bool:
        return self.values.get(key) is not None

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.values.get(key, default)
        if type(value) is not kind:
            raise self.wrong(key, _KINDS[kind])
        return value

    def whole(self, key: str, least: int, most: int = 2**31 - 1) -> int:
        if not least <= self.get(key, int) <= most:
            raise self.wrong(key, f"from {least} to {most}")
        return self.get(key, int)

    def numbers(self, key: str, *shape: int, limit: float = _LARGEST) -> Floats:
        """A zero in the shape stands for any length."""
        with suppress(ValueError):
            array = np.array(self.values.get(key))
            sizes = tuple(want or got for want, got in zip(shape, array.shape, strict=True))
            if array.dtype.kind in "if" and array.shape == sizes and (abs(array) <= limit).all():
                return array.astype(np.float64)
        count = " × ".join(str(size or "n") for size in shape)
        raise self.wrong(key, f"{f'{count} numbers' if shape else 'a number'} within ±{limit:g}")

    def number(self, key: str, least: float, most: float = _LARGEST) -> float:
        value = float(self.numbers(key))
        if not least <= value <= most:
            raise self.wrong(key, f"from {least:g} to {most:g}")
        return value

    def nodes(self, key: str, channels: int, limit: float) -> Floats | None:
        """A spline, stored as one grid for each channel."""
        if not self.has(key):
            return None
        grids = self.numbers(key, channels, 0, 0, limit=limit)
        if min(grids.shape[1:]) < 3:
            raise self.wrong(key, "grids of at least 3 × 3")
        return np.ascontiguousarray(grids.transpose(1, 2, 0))

    def child(self, key: str) -> "Record":
        return Record(self.values.get(key), f"{self._place}{key}.")

    def list(self, key: str) -> "list[Record]":
        items = self.get(key, list)
        return [Record(item, f"{self._place}{key}[{k}].") for k, item in enumerate(items)]


def readable(value: object, indent: str = "") -> str:
    """Indented, but with each list of numbers on one line."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        lines = (f'{inner}"{key}": {readable(item, inner)}' for key, item in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        return "[\n" + ",\n".join(inner + readable(item, inner) for item in value) + f"\n{indent}]"
    return _ENCODER.encode(value)
