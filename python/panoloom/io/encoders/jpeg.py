"""One baseline JPEG from strips that are encoded independently.

All strips use the same tables and restart the entropy coder on every row of blocks, so their
scans can be joined. Restart markers count modulo 8, which strips of 8 or 16 such rows keep in step.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

import numpy as np

from panoloom.io.directories import EXIF_MARK
from panoloom.io.encoders.base import BASE_BYTES, StreamEncoder
from panoloom.io.encoders.blocks import exif_block, xmp_packet
from panoloom.io.vips import image_of, single_threaded
from panoloom.scene.arrays import Pixels

FULL_CHROMA_FROM_QUALITY = 90

_START_OF_IMAGE = b"\xff\xd8"
_START_OF_FRAME = b"\xff\xc0"
_START_OF_SCAN = b"\xff\xda"
_EIGHTH_RESTART = b"\xff\xd7"
_ANY_RESTART = re.compile(b"\xff[\xd0-\xd7]")
_END_OF_IMAGE = b"\xff\xd9"
_APP1, _APP2 = b"\xff\xe1", b"\xff\xe2"
_XMP_MARK = b"http://ns.adobe.com/xap/1.0/\0"
_PROFILE_PART_BYTES = 65_519
_MOST_PROFILE_PARTS = 255


class JpegEncoder(StreamEncoder):
    @property
    def strip_bytes(self) -> int:
        # Noise at quality 100 grows by half, and the result is copied once.
        return (5 if self.quality > 95 else 4) * self._raw_strip_bytes + BASE_BYTES

    def _encode(self, strip: Pixels) -> bytes:
        return _compress(strip, self.quality, restart_rows=1)

    def _join(self, file: BinaryIO, strips: Iterable[bytes]) -> None:
        segments = _segment(_APP1, EXIF_MARK + exif_block(self.layout, self.metadata))
        if xmp := xmp_packet(self.layout, self.metadata):
            segments += _segment(_APP1, _XMP_MARK + xmp)
        segments += profile_segments(self.layout.format.profile)
        join_strips(file, strips, self.layout.height, segments)


def join_strips(file: BinaryIO, strips: Iterable[Any], height: int, segments: bytes = b"") -> None:
    """Write an encoder's strips as one picture, with no metadata but these segments."""
    for index, strip in enumerate(strips):
        scan = _start_of_data(strip)
        if index:
            file.write(_EIGHTH_RESTART)
        else:
            file.write(with_segments(_with_height(strip[:scan], height), segments))
        file.write(memoryview(strip)[scan : -len(_END_OF_IMAGE)])
    file.write(_END_OF_IMAGE)


def compress_tiles(tiles: Sequence[Pixels], quality: int) -> list[bytes]:
    """A JPEG file for each. Several must be of one size, and a multiple of 16 rows high.

    A call to libvips costs as much as a tile, so they are encoded as one column and cut apart.
    """
    rows = len(tiles[0])
    column = _compress(np.concatenate(tiles), quality, restart_rows=rows)
    start = _start_of_data(column)
    header = _with_height(column[:start], rows)
    scans = _ANY_RESTART.split(column[start : -len(_END_OF_IMAGE)])
    return [header + scan + _END_OF_IMAGE for scan in scans]


def _compress(pixels: Pixels, quality: int, restart_rows: int) -> bytes:
    """A JPEG file without metadata. `restart_rows` is rounded up to whole blocks."""
    _, width, channels = pixels.shape
    subsampled = channels == 3 and quality < FULL_CHROMA_FROM_QUALITY
    block_px = 16 if subsampled else 8
    encoded: bytes = single_threaded(image_of(pixels)).jpegsave_buffer(
        Q=quality,
        subsample_mode="on" if subsampled else "off",
        restart_interval=-(-width // block_px) * -(-restart_rows // block_px),
        keep="none",
    )
    return encoded


def with_segments(jpeg: bytes, segments: bytes) -> bytes:
    return _START_OF_IMAGE + segments + jpeg.removeprefix(_START_OF_IMAGE)


def profile_segments(profile: bytes | None) -> bytes:
    if not profile or len(profile) > _MOST_PROFILE_PARTS * _PROFILE_PART_BYTES:
        return b""
    size = _PROFILE_PART_BYTES
    parts = [profile[at : at + size] for at in range(0, len(profile), size)]
    return b"".join(
        _segment(_APP2, b"ICC_PROFILE\0" + bytes([number, len(parts)]) + part)
        for number, part in enumerate(parts, 1)
    )


def _segment(marker: bytes, data: bytes) -> bytes:
    return marker + (len(data) + 2).to_bytes(2, "big") + data


def _with_height(header: bytes, height: int) -> bytes:
    at = _find_segment(header, _START_OF_FRAME) + 5  # Past marker, length and bit depth.
    return header[:at] + height.to_bytes(2, "big") + header[at + 2 :]


def _start_of_data(jpeg: bytes) -> int:
    return _segment_end(jpeg, _find_segment(jpeg, _START_OF_SCAN))


def _find_segment(jpeg: bytes, marker: bytes) -> int:
    at = 2
    while (jpeg[at], jpeg[at + 1]) != tuple(marker):
        at = _segment_end(jpeg, at)
    return at


def _segment_end(jpeg: bytes, start: int) -> int:
    return start + 2 + int.from_bytes(jpeg[start + 2 : start + 4], "big")
