"""Tiled TIFF. A strip is one row of tiles, and the directory comes last.

tifffile could place the tiles, but cannot write the directories of EXIF and GPS.
"""

import zlib
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from panoloom.io import icc, ifd
from panoloom.io.directories import Tag
from panoloom.io.encoders.base import StreamEncoder, deflater
from panoloom.io.encoders.blocks import exif_fields, xmp_packet
from panoloom.io.ifd import BYTE, LONG, LONG8, SHORT, UNDEFINED, Field, Fields
from panoloom.scene.arrays import Pixels

_TILE_WIDTH = 256  # libvips refuses wider tiles in a small picture.
_BIGTIFF_FROM_BYTES = 4_000_000_000  # Under 4 GiB by enough for pixels that do not compress.
_TILE_COPIES = 4  # Padded, in byte planes, as differences, and compressed.
_INDEX_BYTES_A_TILE = 160
_DEFLATE = 8
_INTEGER_PREDICTOR, _FLOAT_PREDICTOR = 2, 3
_UNSPECIFIED, _UNASSOCIATED_ALPHA = 0, 2
_SAMPLE_FORMATS = {"u": 1, "i": 2, "f": 3}
_BLACK_IS_ZERO, _RGB = 1, 2


class TiffEncoder(StreamEncoder):
    @property
    def strip_bytes(self) -> int:
        own = self.layout.format
        tile = self.rows * _TILE_WIDTH * own.bands * own.dtype.itemsize
        return super().strip_bytes + _TILE_COPIES * tile

    @property
    def join_bytes(self) -> int:
        tiles = -(-self.layout.width // _TILE_WIDTH) * -(-self.layout.height // self.rows)
        return super().join_bytes + tiles * _INDEX_BYTES_A_TILE

    def _encode(self, strip: Pixels) -> list[bytes | None]:
        """None stands for a tile of zeros."""
        strip = np.ascontiguousarray(strip)
        tiles = (strip[:, x : x + _TILE_WIDTH] for x in range(0, strip.shape[1], _TILE_WIDTH))
        return [self._compress(tile) if tile.view(np.uint8).max() else None for tile in tiles]

    def _compress(self, pixels: Pixels) -> bytes:
        rows, width, bands = pixels.shape
        tile = np.zeros((self.rows, _TILE_WIDTH, bands), pixels.dtype.newbyteorder("<"))
        if pixels.dtype.kind == "f":
            tile[:rows, :width] = pixels
            pixels = _in_byte_planes(tile)
            rows, width, tile = self.rows, pixels.shape[1], np.empty_like(pixels)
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
                zeros = np.zeros((1, 1, self.layout.format.bands), self.layout.format.dtype)
                blank = blank or append(self._compress(zeros))
                places.append(blank)
        append(bytes(file.tell() % 2))
        at = file.tell()
        append(ifd.pack_directory(self._fields(places, big), at, big=big))
        file.seek(0)
        file.write(ifd.pack_header(at, big=big))

    def _fields(self, places: list[tuple[int, int]], big: bool) -> Fields:
        layout, metadata, own = self.layout, self.metadata, self.layout.format
        floats = own.dtype.kind == "f"
        colours = 3 if own.channels == 3 else 1
        fields = {
            **exif_fields(layout, metadata),
            Tag.WIDTH: Field(LONG, [layout.width]),
            Tag.HEIGHT: Field(LONG, [layout.height]),
            Tag.BITS_PER_SAMPLE: Field(SHORT, [8 * own.dtype.itemsize] * own.bands),
            Tag.SAMPLE_FORMAT: Field(SHORT, [_SAMPLE_FORMATS[own.dtype.kind]] * own.bands),
            Tag.COMPRESSION: Field(SHORT, [_DEFLATE]),
            Tag.PHOTOMETRIC: Field(SHORT, [_RGB if colours == 3 else _BLACK_IS_ZERO]),
            Tag.SAMPLES_PER_PIXEL: Field(SHORT, [own.bands]),
            Tag.PLANAR_CONFIGURATION: Field(SHORT, [1]),
            Tag.PREDICTOR: Field(SHORT, [_FLOAT_PREDICTOR if floats else _INTEGER_PREDICTOR]),
            Tag.TILE_WIDTH: Field(SHORT, [_TILE_WIDTH]),
            Tag.TILE_HEIGHT: Field(SHORT, [self.rows]),
            Tag.TILE_OFFSETS: Field(LONG8 if big else LONG, [at for at, _ in places]),
            Tag.TILE_BYTE_COUNTS: Field(LONG, [size for _, size in places]),
        }
        if extras := [_UNSPECIFIED] * (own.channels - colours) + [_UNASSOCIATED_ALPHA] * own.alpha:
            fields[Tag.EXTRA_SAMPLES] = Field(SHORT, extras)
        if profile := own.profile or (floats and not own.linear and _srgb(colours)):
            fields[Tag.ICC_PROFILE] = Field(UNDEFINED, profile)
        if floats and own.linear:
            fields[Tag.GDAL_NO_DATA] = ifd.text_field("nan")
        if xmp := xmp_packet(layout, metadata):
            fields[Tag.XMP] = Field(BYTE, xmp)
        return fields


def _in_byte_planes(tile: Pixels) -> Pixels:
    """Each row's highest bytes, then its next highest, and so on (TIFF Technical Note 3)."""
    rows, width, bands = tile.shape
    planes = tile.view(np.uint8).reshape(rows, width * bands, -1)[..., ::-1].swapaxes(1, 2)
    return np.ascontiguousarray(planes).reshape(rows, -1, bands)


def _srgb(colours: int) -> bytes:
    """Viewers take floats without a profile for linear light."""
    return icc.named_profile("sRGB") if colours == 3 else icc.grey_profile("sRGB", icc.SRGB_CURVE)
