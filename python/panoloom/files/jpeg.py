"""One baseline JPEG from strips that are encoded independently.

All strips use the same tables and restart the entropy coder on every row of blocks, so their
scans can be joined. Restart markers count modulo 8, which strips of 8 rows of blocks keep in step.
"""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from panoloom.files.vips import image_of, single_threaded

_BLOCK_PX = 16  # The minimum coded unit at 4:2:0.
STRIP_ROWS = 8 * _BLOCK_PX

_START_OF_FRAME = b"\xff\xc0"
_START_OF_SCAN = b"\xff\xda"
_EIGHTH_RESTART = b"\xff\xd7"
_END_OF_IMAGE = b"\xff\xd9"


def encode_strip(pixels: NDArray[np.uint8], quality: int) -> bytes:
    image = single_threaded(image_of(pixels))
    encoded: bytes = image.jpegsave_buffer(
        Q=quality,
        subsample_mode="on",
        optimize_coding=False,
        restart_interval=-(-image.width // _BLOCK_PX),
        keep="none",
    )
    return encoded


def join_strips(file: BinaryIO, strips: Iterable[bytes], height: int) -> None:
    """Write the encoded strips, all but the last of STRIP_ROWS rows, as one picture."""
    for index, strip in enumerate(strips):
        scan = _segment_end(strip, _find_segment(strip, _START_OF_SCAN))
        file.write(_EIGHTH_RESTART if index else _with_height(strip[:scan], height))
        file.write(memoryview(strip)[scan : -len(_END_OF_IMAGE)])
    file.write(_END_OF_IMAGE)


def _with_height(header: bytes, height: int) -> bytes:
    at = _find_segment(header, _START_OF_FRAME) + 5  # Past marker, length and bit depth.
    return header[:at] + height.to_bytes(2, "big") + header[at + 2 :]


def _find_segment(jpeg: bytes, marker: bytes) -> int:
    at = 2
    while (jpeg[at], jpeg[at + 1]) != tuple(marker):
        at = _segment_end(jpeg, at)
    return at


def _segment_end(jpeg: bytes, start: int) -> int:
    return start + 2 + int.from_bytes(jpeg[start + 2 : start + 4], "big")
