"""From the frames that FFmpeg decodes to upright photographs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from av.video import VideoFrame
from av.video.reformatter import ColorRange, Colorspace, Interpolation

from panoloom.io.decoders.base import Decoded, Decoder, strips_of
from panoloom.io.decoders.stated import UNSPECIFIED, profile_of_code_points
from panoloom.io.directories import Directories
from panoloom.io.video.hdr import HDR_CURVES, to_srgb_curve
from panoloom.scene.arrays import Pixels
from panoloom.scene.header import Header
from panoloom.scene.metadata import Tags, plain
from panoloom.scene.pixels import Layout, PixelFormat

# EXIF's orientations, by whether the axes are swapped, and x and y are then reversed.
_ORIENTATIONS = {
    (False, False, False): 1,
    (False, True, False): 2,
    (False, True, True): 3,
    (False, False, True): 4,
    (True, False, False): 5,
    (True, True, False): 6,
    (True, True, True): 7,
    (True, False, True): 8,
}
_HD_SIDE = 1280  # From here on, players take a video that names no matrix for BT.709.
_WIDEST_PIXEL = 4  # No format has pixels further from square.
# Without these, FFmpeg repeats the colour samples and rounds coarsely. PyAV names them from 18 on.
_FULL_CHR_H_INT, _ACCURATE_RND = 0x2000, 0x40000
# FFmpeg itself; and in RGB pictures, the frames that a decoder refers to or that wait their turn.
_LIBRARY_BYTES, _DECODER_PICTURES = 40 << 20, 10


class Storage(NamedTuple):
    """How the first frame of a video is stored. All are read alike."""

    layout: Layout
    """With square pixels."""
    orientation: int

    @staticmethod
    def of(frame: VideoFrame, aspect: Fraction | None) -> "Storage":
        stretch = float(aspect or 1)
        if not 1 / _WIDEST_PIXEL <= stretch <= _WIDEST_PIXEL:
            stretch = 1
        size = round(frame.width * max(stretch, 1)), round(frame.height / min(stretch, 1))
        deep = frame.format.components[0].bits > 8 or frame.color_trc in HDR_CURVES
        samples = PixelFormat(np.dtype(np.uint16 if deep else np.uint8))
        return Storage(Layout(*size, samples), _orientation(frame))


class FrameDecoder(Decoder):
    def __init__(self, frame: VideoFrame, storage: Storage) -> None:
        self._frame = frame
        self.layout, self.orientation = storage

    def directories(self) -> Directories:
        return Directories()

    def decode(self, white_balance: Sequence[float] | None) -> Decoded:
        frame, layout = self._frame, self.layout
        deep = layout.format.dtype == np.uint16
        pixels: Pixels = frame.to_ndarray(
            width=layout.width,
            height=layout.height,
            format="rgb48le" if deep else "rgb24",
            src_colorspace=_assumed_matrix(frame),
            src_color_range=frame.color_range,
            dst_color_range=ColorRange.JPEG,
            interpolation=int(Interpolation.BICUBIC) | _FULL_CHR_H_INT | _ACCURATE_RND,
            threads=1,
        )
        if frame.interlaced_frame:
            pixels = _one_field(pixels)
        if deep and frame.color_trc in HDR_CURVES:
            pixels = to_srgb_curve(pixels, frame.color_trc)
        if self.orientation == 1:
            return Decoded(np.ascontiguousarray(pixels))
        return self.assemble(strips_of(pixels))


def header_of(frame: VideoFrame, storage: Storage, tags: Mapping[str, str]) -> Header:
    curve = UNSPECIFIED if frame.color_trc in HDR_CURVES else frame.color_trc
    profile = profile_of_code_points(frame.color_primaries, curve, grey=False)
    return Header(
        *FrameDecoder(frame, storage).size,
        PixelFormat.of(storage.layout.format.dtype, 3, False, profile),
        storage.orientation,
        tags=_tags(tags),
        decode_bytes=_LIBRARY_BYTES + _DECODER_PICTURES * storage.layout.nbytes,
    )


def luma_of(frame: VideoFrame) -> tuple[Pixels, int]:
    """Its brightness as it is stored, and how many bits that has. Most frames need no copy."""
    stored = frame.format
    if not (stored.is_planar and stored.name.startswith("yuv")) or stored.is_big_endian:
        frame = frame.reformat(format="gray", threads=1)
    plane, bits = frame.planes[0], frame.format.components[0].bits
    dtype = np.dtype(np.uint16 if bits > 8 else np.uint8)
    rows = np.frombuffer(memoryview(plane), dtype).reshape(frame.height, -1, 1)
    return rows[:, : frame.width], bits


def _orientation(frame: VideoFrame) -> int:
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return _ORIENTATIONS[(True, c < 0, b < 0) if abs(b) > abs(a) else (False, a < 0, d < 0)]


def _assumed_matrix(frame: VideoFrame) -> Colorspace | None:
    if frame.colorspace != UNSPECIFIED or frame.format.is_rgb:
        return None
    return Colorspace.ITU709 if max(frame.width, frame.height) >= _HD_SIDE else Colorspace.ITU601


def _one_field(pixels: Pixels) -> Pixels:
    """The odd rows were shot at another moment, and would comb every edge of a pan."""
    field = pixels[::2]
    whole = field.repeat(2, axis=0)[: len(pixels)]
    whole[1:-1:2] = (field[:-1].astype(np.uint32) + field[1:] + 1) // 2
    return whole


def _tags(stated: Mapping[str, str]) -> Tags:
    def apple(name: str) -> str:
        return plain(stated.get(f"com.apple.quicktime.{name}", ""))

    date = offset = None
    text = apple("creationdate") or stated.get("creation_time", "")
    for form in ("%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%dT%H:%M:%S.%f%z"):
        with suppress(ValueError):
            time = datetime.strptime(text, form)
            date, offset = time.replace(tzinfo=None, microsecond=0), time.utcoffset()
    return Tags(date, offset, apple("make"), apple("model"))
