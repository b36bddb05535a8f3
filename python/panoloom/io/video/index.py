"""Numbering the frames of a video, from its packets and without decoding them."""

from array import array
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video import VideoStream
from numpy.typing import NDArray

_SHORT_BY_S = 0.5  # A whole file ends nearer than this to where it says that it does.
# These codecs never write a run of zeros, yet FFmpeg decodes one into rubbish without a word.
_ESCAPING_CODECS, _ZEROS = ("h264", "hevc"), bytes(64)
_TRANSPORT_PACKET_BYTES = 188, 192
_UNKNOWN = np.iinfo(np.int64).min


class Key(NamedTuple):
    """A packet at which decoding can start."""

    packet: int
    frame: int
    time: int | None
    extent: tuple[int | None, int]
    """Its position and size, by which it is known after a seek."""


class Index(NamedTuple):
    frames: NDArray[np.int64]
    """For each packet in the file's order, the number of its frame in the order of showing."""
    keys: list[Key]
    blanked: Collection[int]
    """The packets in which a part was lost, and reads as zeros."""
    cut: bool
    """Whether the file ends early."""


def read_index(container: InputContainer, stream: VideoStream, file_bytes: int) -> Index:
    times, hidden, end_s, whole = array("q"), array("b"), 0.0, False
    keys: list[Key] = []
    blanked, escaping = set(), stream.codec_context.name in _ESCAPING_CODECS
    # Where the video states no length, that of the file may be its sound's.
    timed = [stream] if stream.duration else list(container.streams)
    with suppress(av.FFmpegError):
        for packet in container.demux(timed):
            if not packet.size:
                continue
            time = packet.pts if packet.dts is None else packet.dts
            if time is not None:
                end = max(time, packet.pts or time) + (packet.duration or 0)
                end_s = max(end_s, end * float(packet.time_base))
            if packet.stream_index == stream.index:
                if packet.is_keyframe or not keys:
                    keys.append(Key(len(times), 0, time, (packet.pos, packet.size)))
                if escaping and _ZEROS in bytes(packet).strip(b"\0"):
                    blanked.add(len(times))
                times.append(_UNKNOWN if packet.pts is None else packet.pts)
                hidden.append(packet.is_discard)
        whole = True
    frames = _numbers(np.array(times), np.array(hidden, bool), [key.packet for key in keys])
    keys = [key._replace(frame=int(frames[key.packet])) for key in keys]
    if container.format.name == "mpegts":  # It states no length, but is made of equal pieces.
        whole &= any(file_bytes % size == 0 for size in _TRANSPORT_PACKET_BYTES)
    cut = not whole or end_s < _stated_s(container, stream) - _SHORT_BY_S
    padded = 2 * sum(key.packet in blanked for key in keys) > len(keys)  # As AVC-Intra is.
    return Index(frames, keys, () if padded else blanked, cut)


def _numbers(
    times: NDArray[np.int64], hidden: NDArray[np.bool_], keys: list[int]
) -> NDArray[np.int64]:
    """Times count only from one key to the next, as they may jump. A trimmed file hides frames."""
    packets = np.arange(len(times))
    shown = packets if _UNKNOWN in times else times
    order = np.lexsort([shown, np.searchsorted(keys, packets, "right")])
    numbers = np.empty(len(times), np.int64)
    numbers[order] = np.cumsum(~hidden[order]) - 1
    return numbers


def _stated_s(container: InputContainer, stream: VideoStream) -> float:
    # FFmpeg shortens the duration of a cut AVI to fit, but not its count of ticks.
    ticks = stream.frames if container.format.name == "avi" else stream.duration
    if ticks and stream.time_base:
        return float(ticks * stream.time_base)
    return (container.duration or 0) / av.time_base
