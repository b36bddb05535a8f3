"""TIFF directories (IFDs), as they make up the EXIF block of a photo or a picture.

Every job needs this, and a library's import would add 1 to 2% to a small one: 6 ms for exifread, 8
for tifffile and 10 for Pillow, against 650 ms of CPU time for twelve JPEGs of 2 MP. libvips' fields
are text for display, which loses Latin-1 letters and invents tags. The tags of TIFF and RAW files
are read by tifffile, but it writes no EXIF or GPS directory.
"""

import struct
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, LONG8 = 1, 2, 3, 4, 5, 7, 16
_SIGNED_RATIONAL, _UTF8 = 10, 129

# The struct code of each type's numbers. A rational is two of them.
_CODES = dict(zip((*range(1, 14), LONG8, _UTF8), "BBHIIbBhiifdIQB", strict=True))
_BIGTIFF = 43
_ENTRY_BYTES = 12
_MOST_ENTRIES = 1024
_MOST_LETTERS = 8192
_MOST_NUMBERS = 4  # More make a table or a maker's note, which we have no use for.

Values = dict[int, bytes | tuple[float, ...]]
"""A directory as it is read: text as bytes, and all else as numbers."""


class Field(NamedTuple):
    kind: int
    values: bytes | Sequence[int]
    """Rationals are given as numerator, denominator, numerator…"""


Fields = Mapping[int, "Field | Fields"]
"""A directory to write. It may hold others."""


def unpack_directory(block: bytes, at: int | None = None) -> Values:
    """The first, or the one `at` a position. What is long or damaged is passed over."""
    values: Values = {}
    with suppress(KeyError, struct.error):
        order = {b"II": "<", b"MM": ">"}[block[:2]]
        at = at or struct.unpack_from(f"{order}I", block, 4)[0]
        count = min(struct.unpack_from(f"{order}H", block, at)[0], _MOST_ENTRIES)
        for entry in range(at + 2, at + 2 + count * _ENTRY_BYTES, _ENTRY_BYTES):
            (tag,) = struct.unpack_from(f"{order}H", block, entry)
            with suppress(KeyError, struct.error):
                if value := _unpack_value(block, order, entry):
                    values[tag] = value
    return values


def _unpack_value(block: bytes, order: str, entry: int) -> bytes | tuple[float, ...]:
    kind, count, elsewhere = struct.unpack_from(f"{order}2xHII", block, entry)
    text, rational = kind in (ASCII, _UTF8), kind in (RATIONAL, _SIGNED_RATIONAL)
    if count > (_MOST_LETTERS if text else _MOST_NUMBERS):
        return ()
    code = struct.Struct(f"{order}{count * 2 if rational else count}{_CODES[kind]}")
    numbers = code.unpack_from(block, entry + 8 if code.size <= 4 else elsewhere)
    return bytes(numbers) if text else ratios(numbers) if rational else numbers


def ratios(parts: Sequence[float]) -> tuple[float, ...]:
    """Of numerator, denominator, numerator… EXIF writes 0/0 for unknown."""
    return tuple(a / b if b else 0.0 for a, b in zip(parts[::2], parts[1::2], strict=False))


def text_field(text: str) -> Field:
    """EXIF asks for ASCII, but UTF-8 is what readers expect of other letters."""
    return Field(ASCII, text.encode() + b"\0")


def pack_header(first: int, *, big: bool = False) -> bytes:
    """The start of a little-endian file whose first directory is at `first`."""
    if big:
        return struct.pack("<2sHHHQ", b"II", _BIGTIFF, 8, 0, first)
    return struct.pack("<2sHI", b"II", 42, first)


def table_bytes(fields: Fields, *, big: bool = False) -> int:
    """From a directory's start to where it holds the position of the next."""
    return 8 + 20 * len(fields) if big else 2 + _ENTRY_BYTES * len(fields)


def pack_directory(fields: Fields, at: int, *, big: bool = False) -> bytes:
    """A directory and all that it points to, for the even position `at`."""
    count, offset, word = ("Q", "Q", 8) if big else ("H", "I", 4)
    entry = struct.Struct(f"<HH{offset}{word}s")
    table = struct.pack(f"<{count}", len(fields))
    heap_at = at + table_bytes(fields, big=big) + word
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
