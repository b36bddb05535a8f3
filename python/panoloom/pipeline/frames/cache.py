"""The one place where what has been read of the photos is kept."""

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from panoloom import _core
from panoloom.io.read import Kernel, resize
from panoloom.io.sources import is_plain, read_header, read_pixels, version_of
from panoloom.pipeline.frames.conform import conformed, conforms
from panoloom.pipeline.frames.radiance import merged_header, merged_pixels
from panoloom.runtime.store import Slot, Store
from panoloom.scene.arrays import Pixels
from panoloom.scene.errors import PhotoError
from panoloom.scene.frame import Bracket, Frame, Source
from panoloom.scene.header import Header
from panoloom.scene.pixels import PixelFormat


class Size(NamedTuple):
    """To which a photo is reduced, and how."""

    width: int
    height: int
    kernel: Kernel


_Form = tuple[PixelFormat | None, Size | None]
"""How pixels differ from the source's own: in their format, in their size, or not at all."""
_OWN: _Form = None, None


class _Entry:
    def __init__(self, source: Source, store: Store) -> None:
        self.version = version_of(source)
        self.header = _read_header(source)
        self.proxies: dict[PixelFormat | None, _core.Reduced] = {}
        self.slots: dict[_Form, Slot] = defaultdict(partial(Slot, store))


class PhotoCache:
    """Keeps pixels as far as the store has room, for as long as their source lives.

    Thread-safe. It pickles empty, so another machine reads for itself. Reading raises PhotoError.
    """

    def __init__(self, store: Store | None = None) -> None:
        self.store = store or Store()
        self._entries: WeakKeyDictionary[Source, _Entry] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return PhotoCache, (self.store,)

    def header(self, source: Source) -> Header:
        return self._entry(source).header

    def checked_header(self, frame: Frame) -> Header:
        """That of the file as it is now, which must have the size that was aligned."""
        source, entry = frame.source, self._entries.get(frame.source)
        if entry and entry.version != version_of(source) and not self.ready(source):
            self.release(source)
        header = self.header(source)
        if (header.width, header.height) != (frame.width, frame.height):
            now, was = (f"{one.width} × {one.height}" for one in (header, frame))
            raise PhotoError(str(source), f"it is {now} but was {was} when aligned")
        return header

    def pixels(
        self,
        source: Source,
        wanted: PixelFormat | None = None,
        size: Size | None = None,
        *,
        again: bool = True,
    ) -> Pixels:
        """In the source's own format and size, unless others are asked for.

        `again` says whether they will be asked for again. Only then are pixels that do not fit in
        memory worth writing to disk.
        """
        form = self._form(source, wanted, size)
        if form == _OWN and is_plain(source):
            return read_pixels(source).pixels
        return self._entry(source).slots[form].get(partial(self._make, source, form), again=again)

    def keep(self, source: Source, pixels: Pixels, *, again: bool) -> None:
        """The source's own pixels, from a caller who has had to decode them."""
        if not is_plain(source):
            self._entry(source).slots[_OWN].get(lambda: pixels, again=again)

    def in_memory(self, source: Source, wanted: PixelFormat, size: Size | None) -> bool:
        slot = self._slot(source, wanted, size)
        return slot is None or slot.in_memory

    def ready(
        self, source: Source, wanted: PixelFormat | None = None, size: Size | None = None
    ) -> bool:
        """Whether these pixels need no decoding."""
        slot = self._slot(source, wanted, size)
        return slot is None or slot.ready

    def proxy(self, source: Source, wanted: PixelFormat | None = None) -> _core.Reduced | None:
        return self._entry(source).proxies.get(self._form(source, wanted, None)[0])

    def keep_proxy(
        self, source: Source, proxy: _core.Reduced, wanted: PixelFormat | None = None
    ) -> None:
        self._entry(source).proxies[self._form(source, wanted, None)[0]] = proxy

    def release(self, source: Source) -> None:
        self._entries.pop(source, None)
        for shot in source.bracket.shots if source.bracket else ():
            self.release(shot.source)

    def release_pixels(self, source: Source) -> None:
        if entry := self._entries.get(source):
            entry.slots.clear()

    def release_sizes(self, source: Source) -> None:
        """Free its reduced copies, when a picture of another size is to be drawn."""
        if entry := self._entries.get(source):
            for form in [form for form in list(entry.slots) if form[1]]:
                entry.slots.pop(form, None)

    def _entry(self, source: Source) -> _Entry:
        entry = self._entries.get(source)
        return entry or self._entries.setdefault(source, _Entry(source, self.store))

    def _form(self, source: Source, wanted: PixelFormat | None, size: Size | None) -> _Form:
        return None if not wanted or conforms(self.header(source).format, wanted) else wanted, size

    def _slot(self, source: Source, wanted: PixelFormat | None, size: Size | None) -> Slot | None:
        """None for an array that is used where it lies."""
        form = self._form(source, wanted, size)
        return None if form == _OWN and is_plain(source) else self._entry(source).slots[form]

    def _make(self, source: Source, form: _Form) -> Pixels:
        (wanted, size), entry = form, self._entry(source)
        if size:
            return resize(self.pixels(source, wanted, again=False), *size)
        if source.bracket:
            if wanted:
                entry.slots.pop(_OWN, None)
            return self._merge(source.bracket, wanted or entry.header.format)
        if not wanted:
            return decode(source, entry.header)
        own = entry.header.format
        if own.white_balance in (None, wanted.white_balance):
            pixels = self.pixels(source, again=False)
        else:
            pixels = decode(source, entry.header, wanted.white_balance)
        entry.slots.pop(_OWN, None)  # From now on they are drawn as they are wanted.
        return conformed(pixels, own, wanted)

    def _merge(self, bracket: Bracket, wanted: PixelFormat) -> Pixels:
        shots = [self.pixels(shot.source, wanted.stored, again=False) for shot in bracket.shots]
        for shot in bracket.shots:
            self.release_pixels(shot.source)
        return merged_pixels(bracket, shots)


def _read_header(source: Source) -> Header:
    if not source.bracket:
        return read_header(source)
    shots = [shot.source for shot in source.bracket.shots]
    return merged_header(shots, list(map(read_header, shots)), source.bracket.reference)


def decode(source: Source, header: Header, balance: tuple[float, ...] | None = None) -> Pixels:
    return unchanged(source, header, read_pixels(source, balance).pixels)


def unchanged(source: Source, header: Header, pixels: Pixels) -> Pixels:
    shape = header.height, header.width, header.format.channels
    if (pixels.shape, pixels.dtype) != (shape, header.format.dtype):
        raise PhotoError(str(source), "it changed while it was being used")
    return pixels
