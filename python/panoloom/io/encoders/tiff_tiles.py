"""The tiles of a TIFF page: compressing them, placing them, and the fields that describe them."""

import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from panoloom.io import icc, ifd
from panoloom.io.directories import Tag
from panoloom.io.encoders.base import deflater
from panoloom.io.ifd import LONG, LONG8, SHORT, UNDEFINED, Field
from panoloom.scene.arrays import Pixels
from panoloom.scene.pixels import PixelFormat

TILE_WIDTH = 256  # libvips refuses wider tiles in a small picture.
INDEX_BYTES_A_TILE = 160
NO_PREDICTOR, INTEGER_PREDICTOR, FLOAT_PREDICTOR = 1, 2, 3

_DEFLATE = 8
_UNSPECIFIED, _UNASSOCIATED_ALPHA = 0, 2
_SAMPLE_FORMATS = {"u": 1, "i": 2, "f": 3}
_BLACK_IS_ZERO, _RGB = 1, 2

Place = tuple[int, int]
"""A tile's offset in the file, and its bytes."""


@dataclass(frozen=True)
class Tiling:
    format: PixelFormat
    rows: int
    predictor: int

    def encode(self, pixels: Pixels) -> bytes | None:
        """None stands for a tile of zeros."""
        return self.compress(pixels) if pixels.view(np.uint8).max() else None

    def compress(self, pixels: Pixels) -> bytes:
        rows, width, bands = pixels.shape
        tile = np.zeros((self.rows, TILE_WIDTH, bands), pixels.dtype.newbyteorder("<"))
        if self.predictor != INTEGER_PREDICTOR:
            tile[:rows, :width] = pixels
        if self.predictor == FLOAT_PREDICTOR:
            pixels = _in_byte_planes(tile)
            rows, width, tile = self.rows, pixels.shape[1], np.empty_like(pixels)
        if self.predictor != NO_PREDICTOR:
            tile[:rows, 0] = pixels[:, 0]
            np.subtract(pixels[:, 1:], pixels[:, :-1], out=tile[:rows, 1:width])
        stream = deflater(zlib.MAX_WBITS)
        return b"".join([stream.compress(tile.data), stream.flush()])

    def fields(
        self, width: int, height: int, places: Sequence[Place], *, big: bool
    ) -> dict[int, Field]:
        own = self.format
        floats = own.dtype.kind == "f"
        # Unsigned data that said RGB would be read back as a photograph.
        colours = 3 if own.channels == 3 and not (own.linear and own.dtype.kind == "u") else 1
        fields: dict[int, Field] = {
            Tag.WIDTH: Field(LONG, [width]),
            Tag.HEIGHT: Field(LONG, [height]),
            Tag.BITS_PER_SAMPLE: Field(SHORT, [8 * own.dtype.itemsize] * own.samples),
            Tag.SAMPLE_FORMAT: Field(SHORT, [_SAMPLE_FORMATS[own.dtype.kind]] * own.samples),
            Tag.COMPRESSION: Field(SHORT, [_DEFLATE]),
            Tag.PHOTOMETRIC: Field(SHORT, [_RGB if colours == 3 else _BLACK_IS_ZERO]),
            Tag.SAMPLES_PER_PIXEL: Field(SHORT, [own.samples]),
            Tag.PLANAR_CONFIGURATION: Field(SHORT, [1]),
            Tag.PREDICTOR: Field(SHORT, [self.predictor]),
            Tag.TILE_WIDTH: Field(SHORT, [TILE_WIDTH]),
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
        elif own.voids:
            fields[Tag.GDAL_NO_DATA] = ifd.text_field(str(own.voids.value))
        return fields


class TiffWriter:
    """Puts tiles and directories in a file as they come."""

    def __init__(self, file: BinaryIO, tiling: Tiling, *, big: bool) -> None:
        self._file, self._tiling, self._big = file, tiling, big
        self._blank: Place | None = None
        self._word = 8 if big else 4
        self._link = file.write(ifd.pack_header(0, big=big)) - self._word
        """Where the offset of the next page belongs."""

    def add_tile(self, tile: bytes | None) -> Place:
        if tile:
            return self._file.tell(), self._file.write(tile)
        if not self._blank:  # All blank tiles point to the same bytes.
            own = self._tiling.format
            zeros = np.zeros((1, 1, own.samples), own.dtype)
            self._blank = self.add_tile(self._tiling.compress(zeros))
        return self._blank

    def add_directory(self, fields: ifd.Fields) -> int:
        """Its offset, for another to point to."""
        self._file.write(bytes(self._file.tell() % 2))
        at = self._file.tell()
        self._file.write(ifd.pack_directory(fields, at, big=self._big))
        return at

    def add_page(self, fields: ifd.Fields) -> None:
        at = self.add_directory(fields)
        self._file.seek(self._link)
        self._file.write(at.to_bytes(self._word, "little"))
        self._file.seek(0, os.SEEK_END)
        self._link = at + ifd.table_bytes(fields, big=self._big)


def _in_byte_planes(tile: Pixels) -> Pixels:
    """Each row's highest bytes, then its next highest, and so on (TIFF Technical Note 3)."""
    rows, width, bands = tile.shape
    planes = tile.view(np.uint8).reshape(rows, width * bands, -1)[..., ::-1].swapaxes(1, 2)
    return np.ascontiguousarray(planes).reshape(rows, -1, bands)


def _srgb(colours: int) -> bytes:
    """Viewers take floats without a profile for linear light."""
    return icc.named_profile("sRGB") if colours == 3 else icc.grey_profile("sRGB", icc.SRGB_CURVE)
