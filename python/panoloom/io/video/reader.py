"""Decoding a video: all of it in order, or some frames by their numbers."""

from bisect import bisect_right
from collections import deque
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain, dropwhile, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, NamedTuple, cast

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video import VideoFrame, VideoStream

from panoloom.io.formats import MAX_PIXELS
from panoloom.io.video.frames import FrameDecoder, Storage, header_of, luma_of
from panoloom.io.video.index import Key, read_index
from panoloom.scene.arrays import Pixels
from panoloom.scene.errors import PhotoError

# Frames are shown up to so many places before one that they are predicted from.
_USUAL_REORDERING, _MOST_REORDERING = 4, 16
# From so many frames, there are enough to choose from without those that H.264 codes worst.
_LONG = 240
_DAMAGED = "the video is damaged or cut short, and no frame of it can be read"


class Still(NamedTuple):
    """A frame as it is stored."""

    number: int
    frame: VideoFrame

    def luma(self) -> tuple[Pixels, int]:
        return luma_of(self.frame)


class Video:
    """Thread-safe, as it keeps no file open. Everything raises PhotoError."""

    def __init__(self, path: Path, container: str) -> None:
        self._path, self._container = path, container
        with self._open() as (file, stream):
            self._index = read_index(file, stream)
            aspect, tags = stream.sample_aspect_ratio, file.metadata
        with closing(self._decode(0)) as stills:
            if not (first := next(filter(None, stills), None)):
                raise PhotoError(str(path), _DAMAGED)
        self.storage = Storage.of(first.frame, aspect)
        self.header = header_of(first.frame, self.storage, tags)
        if self.header.width * self.header.height > MAX_PIXELS:
            raise PhotoError(str(path), f"it is over the limit of {MAX_PIXELS // 10**6} megapixels")
        self.first = first.number
        self.length = int(self._index.frames.max()) + 1

    def stills(self, threads: int) -> Iterator[Still | None]:
        """Those that are worth a look, in order. None stands for any that are damaged or missing.

        Damage spreads to the frames just before it, and to all up to the next key frame.
        """
        waiting: deque[Still] = deque()
        sound = True
        for still in self._decode(0, threads, thinned=self.length >= _LONG):
            if still and (sound or still.frame.key_frame):
                sound = True
                waiting.append(still)
                if len(waiting) > _USUAL_REORDERING:
                    yield waiting.popleft()
            elif sound:
                sound = False
                waiting.clear()
                yield None
        yield from waiting
        if self._index.cut:
            yield None

    def picture(self, still: Still) -> Pixels:
        """Upright RGB."""
        with self._blamed():
            return FrameDecoder(still.frame, self.storage).decode(None).pixels

    def key_of(self, number: int) -> int:
        """Equal for frames that are best decoded together."""
        return max(bisect_right(self._index.keys, number, key=lambda key: key.frame) - 1, 0)

    def pictures(self, numbers: Collection[int]) -> Iterator[tuple[int, Pixels]]:
        wanted = set(numbers)
        for key in dict.fromkeys([self.key_of(min(wanted)), 0]):  # Some files mark false keys.
            for still in filter(None, self._decode(key)):
                if still.number in wanted:
                    wanted.remove(still.number)
                    yield still.number, self.picture(still)
                if not wanted:
                    return
                if still.number > max(wanted) + _MOST_REORDERING:
                    break
        raise PhotoError(str(self._path), f"its frame {min(wanted)} is damaged or missing")

    def _decode(
        self, key: int, threads: int = 1, *, thinned: bool = False
    ) -> Generator[Still | None, None, None]:
        """From the `key`-th key frame on, with None for each failure."""
        with self._open() as (file, stream):
            codec = stream.codec_context
            codec.thread_type, codec.thread_count = "AUTO", threads
            if thinned and codec.name == "h264":
                codec.skip_frame = "NONREF"
            for packet in chain(self._packets(file, stream, key), [None]):
                if packet is not None and packet.is_corrupt:
                    yield None
                    continue
                try:
                    frames = codec.decode(packet)
                except av.FFmpegError:
                    yield None
                    continue
                for frame in frames:
                    if frame.is_corrupt:
                        yield None
                    elif frame.pts is not None:
                        yield Still(frame.pts, frame)

    def _packets(
        self, file: InputContainer, stream: VideoStream, key: int
    ) -> "Iterator[av.Packet[Any]]":
        """Each has its frame's number for a time, which the decoder hands on to the frame."""
        start = self._index.keys[key] if key else Key(0, 0, None, None)
        with suppress(av.FFmpegError):  # The index ends there too, and has noted it.
            packets = _from_key(file, stream, start)
            for number, packet in zip(self._index.frames[start.packet :], packets, strict=False):
                packet.pts = int(number)
                yield packet

    @contextmanager
    def _open(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        """FFmpeg gets the bytes, but neither a name nor a protocol with which to open more."""
        with self._blamed(), self._path.open("rb") as raw:
            nameless = cast(BinaryIO, SimpleNamespace(read=raw.read, seek=raw.seek, tell=raw.tell))
            with av.open(
                nameless,
                "r",
                self._container,
                container_options={"protocol_whitelist": "none"},
                metadata_errors="replace",
            ) as file:
                yield file, self._stream(file)

    def _stream(self, file: InputContainer) -> VideoStream:
        """The largest, since cameras add previews and covers."""
        films = [s for s in file.streams.video if not s.disposition & Disposition.attached_pic]
        if not films:
            raise PhotoError(str(self._path), "it holds no video")
        if not (known := [one for one in films if one.codec_context]):
            raise PhotoError(str(self._path), "its codec is not supported; convert it to H.264")
        return max(known, key=lambda one: one.width * one.height)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise PhotoError(str(self._path), _DAMAGED) from error
        except OSError as error:
            raise PhotoError.of(self._path, error) from error


def _from_key(file: InputContainer, stream: VideoStream, key: Key) -> "Iterator[av.Packet[Any]]":
    """Seeking may land early. If it lands late, there are no packets."""
    packets = (packet for packet in file.demux(stream) if packet.size)
    if key.time is None or key.position is None:
        return islice(packets, key.packet, None)
    file.seek(key.time, stream=stream)
    return dropwhile(lambda packet: packet.pos != key.position, packets)
