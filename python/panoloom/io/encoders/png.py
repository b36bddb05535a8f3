"""One PNG from strips that are deflated independently.

A deflate stream that is flushed to a byte boundary can be followed by another, and no strip's
filter looks at the strip above. Only the checksum runs through all, and it can be combined.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from panoloom.io.encoders.base import BASE_BYTES, StreamEncoder, deflater
from panoloom.io.encoders.blocks import exif_block, xmp_packet
from panoloom.scene.arrays import Pixels

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
_SUB, _UP = 1, 2
_ZLIB_HEADER = b"\x78\x01"
_LAST_BLOCK = b"\x03\x00"
_ADLER_MODULUS = 65521
_PIECE_BYTES = 1 << 19  # Stays in the cache from filter to checksum.


class _Strip(NamedTuple):
    chunks: list[bytes]
    adler: int
    length: int
    """Of the filtered rows."""


class PngEncoder(StreamEncoder):
    @property
    def strip_bytes(self) -> int:
        return 2 * self._raw_strip_bytes + 6 * self.layout.row_bytes + 2 * BASE_BYTES

    def _encode(self, strip: Pixels) -> _Strip:
        stream = deflater(-zlib.MAX_WBITS)
        chunks, adler, length = [], 1, 0
        for piece in self._filtered(strip):
            adler, length = zlib.adler32(piece, adler), length + piece.nbytes
            if data := stream.compress(piece):
                chunks.append(_chunk(b"IDAT", data))
        chunks.append(_chunk(b"IDAT", stream.flush(zlib.Z_SYNC_FLUSH)))
        return _Strip(chunks, adler, length)

    def _filtered(self, strip: Pixels) -> Iterator[memoryview]:
        """The first row as differences along it, and the others from the row above."""
        row_bytes = self.layout.row_bytes
        pixel_bytes = row_bytes // self.layout.width
        first = _big_endian(strip[:1])[0]
        along = first[pixel_bytes:] - first[:-pixel_bytes]
        yield memoryview(bytes([_SUB]) + first[:pixel_bytes].tobytes() + along.tobytes())
        step = max(1, _PIECE_BYTES // row_bytes)
        for top in range(1, len(strip), step):
            rows = _big_endian(strip[top - 1 : top + step])
            piece = np.empty((len(rows) - 1, 1 + row_bytes), np.uint8)
            piece[:, 0] = _UP
            np.subtract(rows[1:], rows[:-1], out=piece[:, 1:])
            yield piece.data

    def _join(self, file: BinaryIO, strips: Iterable[_Strip]) -> None:
        file.writelines(self._header())
        adler = 1
        for strip in strips:
            file.writelines(strip.chunks)
            adler = _combined(adler, strip.adler, strip.length)
        file.write(_chunk(b"IDAT", _LAST_BLOCK + adler.to_bytes(4, "big")) + _chunk(b"IEND", b""))

    def _header(self) -> Iterator[bytes]:
        layout, metadata = self.layout, self.metadata
        bits, colours = 8 * layout.format.dtype.itemsize, _COLOUR_TYPES[layout.format.samples]
        yield _SIGNATURE
        yield _chunk(b"IHDR", struct.pack(">IIBB3x", layout.width, layout.height, bits, colours))
        if layout.format.profile:
            yield _chunk(b"iCCP", b"ICC profile\0\0" + zlib.compress(layout.format.profile))
        yield _chunk(b"eXIf", exif_block(layout, metadata))
        if xmp := xmp_packet(layout, metadata):
            yield _chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + xmp)
        yield _chunk(b"IDAT", _ZLIB_HEADER)


def _big_endian(rows: Pixels) -> Pixels:
    ordered = np.ascontiguousarray(rows, rows.dtype.newbyteorder(">"))
    return ordered.reshape(len(rows), -1).view(np.uint8)


def _chunk(name: bytes, data: bytes) -> bytes:
    checksum = zlib.crc32(data, zlib.crc32(name))
    return b"".join([len(data).to_bytes(4, "big"), name, data, checksum.to_bytes(4, "big")])


def _combined(first: int, second: int, second_length: int) -> int:
    """The Adler-32 of two runs of bytes together, from that of each (RFC 1950)."""
    gained = (first & 0xFFFF) - 1
    low = (second & 0xFFFF) + gained
    high = (first >> 16) + (second >> 16) + second_length * gained
    return (high % _ADLER_MODULUS) << 16 | low % _ADLER_MODULUS
