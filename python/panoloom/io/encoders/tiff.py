"""Tiled TIFF. A strip is one row of tiles, and the directory comes last."""

import zlib
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from panoloom.io import ifd
from panoloom.io.directories import Tag
from panoloom.io.encoders.base import StreamEncoder, deflater
from panoloom.io.encoders.blocks import exif_fields, xmp_packet
from panoloom.io.ifd import BYTE, LONG, LONG8, SHORT, UNDEFINED, Field, Fields
from panoloom.scene.pixels import Samples

_TILE_WIDTH = 256  # libvips refuses wider tiles in a small picture.
_BIGTIFF_FROM_BYTES = 4_000_000_000  # Under 4 GiB by enough for pixels that do not compress.
_INDEX_BYTES_A_TILE = 160
_DEFLATE, _HORIZONTAL_DIFFERENCES, _UNASSOCIATED_ALPHA = 8, 2, 2
_BLACK_IS_ZERO, _RGB = 1, 2


class TiffEncoder(StreamEncoder):
    @property
    def join_bytes(self) -> int:
        tiles = -(-self.layout.width // _TILE_WIDTH) * -(-self.layout.height // self.rows)
        return super().join_bytes + tiles * _INDEX_BYTES_A_TILE

    def _encode(self, strip: Samples) -> list[bytes | None]:
        """None stands for a tile of zeros."""
        tiles = (strip[:, x : x + _TILE_WIDTH] for x in range(0, strip.shape[1], _TILE_WIDTH))
        return [self._compress(tile) if tile.max() else None for tile in tiles]

    def _compress(self, pixels: Samples) -> bytes:
        rows, width, channels = pixels.shape
        tile = np.zeros((self.rows, _TILE_WIDTH, channels), pixels.dtype.newbyteorder("<"))
        tile[:rows, 0] = pixels[:, 0]
        np.subtract(pixels[:, 1:], pixels[:, :-1], out=tile[:rows, 1:width])
        stream = deflater(zlib.MAX_WBITS)
        return b"".join([stream.compress(tile.data), stream.flush()])

    def _join(self, file: BinaryIO, strips: Iterable[list[bytes | None]]) -> None:
        big = self.layout.nbytes >= _BIGTIFF_FROM_BYTES

        def append(data: bytes) -> tuple[int, int]:
            return file.tell(), file.write(data)

        append(ifd.pack_header(0, big=big))
        blank = None
        places = []
        for tiles in strips:
            for tile in tiles:
                if tile:
                    places.append(append(tile))
                    continue
                # All blank tiles point to the same bytes.
                zeros = np.zeros((1, 1, self.layout.channels), self.layout.dtype)
                blank = blank or append(self._compress(zeros))
                places.append(blank)
        append(bytes(file.tell() % 2))
        at = file.tell()
        append(ifd.pack_directory(self._fields(places, big), at, big=big))
        file.seek(0)
        file.write(ifd.pack_header(at, big=big))

    def _fields(self, places: list[tuple[int, int]], big: bool) -> Fields:
        layout, metadata = self.layout, self.metadata
        fields = {
            **exif_fields(metadata),
            Tag.WIDTH: Field(LONG, [layout.width]),
            Tag.HEIGHT: Field(LONG, [layout.height]),
            Tag.BITS_PER_SAMPLE: Field(SHORT, [16 if layout.deep else 8] * layout.channels),
            Tag.COMPRESSION: Field(SHORT, [_DEFLATE]),
            Tag.PHOTOMETRIC: Field(SHORT, [_BLACK_IS_ZERO if layout.grey else _RGB]),
            Tag.SAMPLES_PER_PIXEL: Field(SHORT, [layout.channels]),
            Tag.PLANAR_CONFIGURATION: Field(SHORT, [1]),
            Tag.PREDICTOR: Field(SHORT, [_HORIZONTAL_DIFFERENCES]),
            Tag.TILE_WIDTH: Field(SHORT, [_TILE_WIDTH]),
            Tag.TILE_HEIGHT: Field(SHORT, [self.rows]),
            Tag.TILE_OFFSETS: Field(LONG8 if big else LONG, [at for at, _ in places]),
            Tag.TILE_BYTE_COUNTS: Field(LONG, [size for _, size in places]),
        }
        if layout.alpha:
            fields[Tag.EXTRA_SAMPLES] = Field(SHORT, [_UNASSOCIATED_ALPHA])
        if metadata.profile:
            fields[Tag.ICC_PROFILE] = Field(UNDEFINED, metadata.profile)
        if xmp := xmp_packet(layout, metadata):
            fields[Tag.XMP] = Field(BYTE, xmp)
        return fields
