"""TIFF directories (IFDs), which also make up EXIF blocks and most RAW files.

Every job reads and writes EXIF, and importing Pillow or tifffile for it would add about 3% to a
small one. libvips' fields lose letters beyond ASCII, and it has none for TIFF, HEIC or RAW.
"""

import io
import struct
from collections.abc import Mapping, Sequence
from typing import BinaryIO, NamedTuple

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, LONG8 = 1, 2, 3, 4, 5, 7, 16
_SIGNED_RATIONAL, _UTF8 = 10, 129

# The struct code of each type's numbers. A rational is two of them.
_CODES = dict(zip((*range(1, 14), 16, 17, 18, _UTF8), "BBHIIbBhiifdIQqQB", strict=True))
_BYTE_ORDERS = {b"II": "<", b"MM": ">"}
_BIGTIFF = 43
_MOST_ENTRIES = 1024
_MOST_BYTES = 8192
_MOST_NUMBERS = 4

Values = dict[int, bytes | tuple[float, ...]]
"""A directory as it is read: text as bytes, and all else as numbers."""


class Field(NamedTuple):
    kind: int
    values: bytes | Sequence[int]
    """Rationals are given as numerator, denominator, numerator…"""


Fields = Mapping[int, "Field | Fields"]
"""A directory to write. It may hold others."""


class Reader:
    """Reads short text and numbers, and passes over whatever is long or damaged."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = file.seek(0, io.SEEK_END)
        start = self._read(0, 16).ljust(16, b"\0")
        self._order = _BYTE_ORDERS.get(start[:2], "<")
        # Other version numbers are those of RAW formats, which are laid out as classic TIFF.
        big = self._unpack("H", start[2:]) == (_BIGTIFF,)
        self._count, self._offset, self._word = ("Q", "Q", 8) if big else ("H", "I", 4)
        (first,) = self._unpack(self._offset, start[self._word :])
        self._first_at = first if start[:2] in _BYTE_ORDERS else self._size
        self._entry = struct.Struct(f"{self._order}HH{self._offset}{self._word}s")

    @property
    def link(self) -> slice | None:
        """The bytes that point from the first directory to a second, if there is one."""
        table, count = self._table(self._first_at)
        at = table + count * self._entry.size
        word = self._read(at, self._word)
        return slice(at, at + len(word)) if any(word) else None

    def first(self) -> Values:
        return self._directory(self._first_at)

    def child(self, parent: Values, tag: int) -> Values:
        """The directory that a tag points to."""
        match parent.get(tag):
            case (int(at),):
                return self._directory(at)
        return {}

    def _table(self, at: int) -> tuple[int, int]:
        """Where a directory's entries start, and their number."""
        size = struct.calcsize(self._count)
        return at + size, self._unpack(self._count, self._read(at, size).ljust(size, b"\0"))[0]

    def _directory(self, at: int) -> Values:
        start, count = self._table(at)
        table = self._read(start, min(count, _MOST_ENTRIES) * self._entry.size)
        entries = self._entry.iter_unpack(table[: len(table) - len(table) % self._entry.size])
        return {
            tag: value
            for tag, kind, length, word in entries
            if kind in _CODES and (value := self._value(kind, length, word))
        }

    def _value(self, kind: int, count: int, word: bytes) -> bytes | tuple[float, ...]:
        text = kind in (ASCII, _UTF8)
        if count > (_MOST_BYTES if text else _MOST_NUMBERS):
            return ()
        rational = kind in (RATIONAL, _SIGNED_RATIONAL)
        code = f"{count * 2 if rational else count}{_CODES[kind]}"
        size = struct.calcsize(self._order + code)
        data = word if size <= len(word) else self._read(self._unpack(self._offset, word)[0], size)
        if len(data) < size:
            return ()
        if text:
            return data[:size]
        numbers = self._unpack(code, data)
        if not rational:
            return numbers
        return tuple(a / b if b else 0.0 for a, b in zip(numbers[::2], numbers[1::2], strict=True))

    def _read(self, at: int, size: int) -> bytes:
        if not 0 <= at < self._size:
            return b""
        self._file.seek(at)
        return self._file.read(size)

    def _unpack(self, code: str, data: bytes) -> tuple[int, ...]:
        return struct.unpack_from(self._order + code, data)


def text_field(text: str) -> Field:
    """EXIF asks for ASCII, but UTF-8 is what readers expect of other letters."""
    return Field(ASCII, text.encode() + b"\0")


def pack_header(first: int, *, big: bool = False) -> bytes:
    """The start of a little-endian file whose first directory is at `first`."""
    if big:
        return struct.pack("<2sHHHQ", b"II", _BIGTIFF, 8, 0, first)
    return struct.pack("<2sHI", b"II", 42, first)


def pack_directory(fields: Fields, at: int, *, big: bool = False) -> bytes:
    """A directory and all that it points to, for the even position `at`."""
    count, offset, word = ("Q", "Q", 8) if big else ("H", "I", 4)
    entry = struct.Struct(f"<HH{offset}{word}s")
    table = struct.pack(f"<{count}", len(fields))
    heap_at = at + len(table) + len(fields) * entry.size + word
    heap = b""
    for tag, field in sorted(fields.items()):
        free = heap_at + len(heap)
        if isinstance(field, Field):
            kind, values = field
            length = len(values) // 2 if kind == RATIONAL else len(values)
            data = struct.pack(f"<{len(values)}{_CODES[kind]}", *values)
        else:
            kind, length, data = LONG8 if big else LONG, 1, pack_directory(field, free, big=big)
        if len(data) > word:
            heap += data + bytes(len(data) % 2)
            data = free.to_bytes(word, "little")
        table += entry.pack(tag, kind, length, data)
    return table + bytes(word) + heap
