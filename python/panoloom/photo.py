"""One photo's pixels, wherever they come from."""

import os
from copy import copy
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from panoloom import _core
from panoloom.arrays import Flags, Pixels
from panoloom.errors import PhotoError
from panoloom.files.colour import convert, same_space
from panoloom.files.header import Header, read_header
from panoloom.files.read import read_photo
from panoloom.forks import prepare_for_forks
from panoloom.look import Look, white_of
from panoloom.mask import Mask, make_mask
from panoloom.memory.store import Slot, Store

PhotoLike = str | os.PathLike[str] | Pixels

prepare_for_forks()


@dataclass(frozen=True)
class Thumbnail:
    """What is kept of a photo when its pixels are not."""

    proxy: _core.Reduced
    """In 8 bits. Exposure and seams are worked out on it."""
    white: int
    transparent: Mask | None


class Photo:
    """Decodes when it must, and keeps its pixels as the store allows. Thread-safe; pickles."""

    def __init__(
        self,
        index: int,
        source: PhotoLike | None,
        size: tuple[int, int] | None = None,
        store: Store | None = None,
    ) -> None:
        """`size` is the width and height that the photo must have, if it was aligned before."""
        self.index = index
        self.path: Path | None = None
        self.store = store or Store()
        self.thumbnail: Thumbnail | None = None
        self.shift = 0
        self._array: Pixels | None = None
        self._header: Header | None = None
        self._size = size
        self._look: Look | None = None
        self._conformed: Photo | None = None
        self._white: int | None = None
        self._transparent: Mask | None = None
        self._native, self._shallow = Slot(self.store), Slot(self.store)
        if isinstance(source, str | os.PathLike):
            self.path = Path(source).absolute()
        elif source is not None or size is None:
            self._array = _checked(source, index)

    @property
    def name(self) -> str:
        return self.path.name if self.path else f"photo {self.index}"

    @property
    def header(self) -> Header:
        """Raises PhotoError."""
        if self._header is None:
            header = self._read_header()
            if self._size not in (None, (header.width, header.height)):
                was = "{} × {}".format(*self._size)
                cause = f"it is {header.width} × {header.height} but was {was} when aligned"
                raise PhotoError(str(self.path or self.name), cause)
            self._header = header
        return self._header

    @property
    def in_memory(self) -> bool:
        return self._is_plain_array() or self._native.in_memory

    @property
    def ready(self) -> bool:
        """Whether its pixels need no decoding."""
        return self._is_plain_array() or self._native.ready

    def pixels(self, *, again: bool = True) -> Pixels:
        """RGB, in the photo's own depth."""
        if self._array is not None and self._is_plain_array():
            return self._array
        return self._native.get(self._decode, again=again)

    def shallow_pixels(self, *, again: bool = True) -> Pixels:
        """RGB in 8 bits, which is all that alignment needs."""
        if not self.header.deep:
            return self.pixels(again=again)
        return self._shallow.get(self._to_bytes, again=again)

    def study(self, *, again: bool = True) -> tuple[Thumbnail, _core.Reduced]:
        """Its thumbnail, and the larger copy that features are found in."""
        factor = _core.working_factor(self.header.width, self.header.height)
        working = _core.shrink(self.shallow_pixels(again=again), factor)
        return Thumbnail(_core.make_proxy(working), self._white or 255, self._transparent), working

    def conformed(self, look: Look, shift: int) -> "Photo":
        """This photo, or one like it that decodes to the look, with its values `shift` bits up."""
        header = self.header
        if (
            same_space(header.profile, look.profile)
            and header.white_balance in (None, look.white_balance)
            and (not header.deep or (self.thumbnail and self.thumbnail.white == look.white))
        ):
            return self
        other = self._conformed  # Another thread may release it.
        if not (other and (other._look, other.shift) == (look, shift)):
            self.release()
            other = copy(self)
            other._look, other._white, other.shift, other.thumbnail = look, look.white, shift, None
            other._native, other._shallow = Slot(self.store), Slot(self.store)
            other._conformed, self._conformed = None, other
        return other

    def release(self) -> None:
        """Free the pixels. They are decoded again if they are needed after all."""
        self._native.clear()
        self._shallow.clear()
        self._conformed = None

    def _is_plain_array(self) -> bool:
        array = self._array
        if array is None or self._look or array.shape[2] != 3:
            return False
        return array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative

    def _read_header(self) -> Header:
        if self.path:
            return read_header(self.path)
        if self._array is None:
            raise PhotoError(self.name, "it was an array, whose pixels a project does not store")
        height, width, channels = self._array.shape
        return Header(
            width,
            height,
            deep=self._array.itemsize == 2,
            grey=channels < 3,
            alpha=channels % 2 == 0,
            decode_bytes=(3 * self._array.itemsize + 2) * width * height,
        )

    def _decode(self) -> Pixels:
        header, look = self.header, self._look
        if self._array is not None:
            pixels, opaque = _unpack(self._array)
        else:
            assert self.path
            decoded = read_photo(self.path, look.white_balance if look else None)
            pixels, opaque = decoded.pixels, decoded.opaque
        if pixels.shape[:2] != (header.height, header.width):
            raise PhotoError(str(self.path), "it changed while it was being used")
        if opaque is not None and not self._transparent:
            self._transparent = make_mask(~opaque, header.width, header.height, self.name)
        if self.shift and header.deep:
            pixels = np.minimum(pixels, 65535 >> self.shift)
            pixels <<= self.shift
        if look and not same_space(header.profile, look.profile):
            return convert(pixels, header.profile, look.profile)
        return pixels

    def _to_bytes(self) -> Pixels:
        pixels = self.pixels(again=False)
        self._white = self._white or white_of(pixels)
        out = np.empty(pixels.shape, np.uint8)
        return np.right_shift(pixels, self._white.bit_length() - 8, out=out, casting="unsafe")


def _checked(array: object, index: int) -> Pixels:
    """As height × width × channels."""
    if not isinstance(array, np.ndarray):
        raise ValueError(f"photo {index} must be a path or an array, not {type(array).__name__}")
    layered = array[..., None] if array.ndim == 2 else array
    if array.dtype.kind != "u" or array.itemsize > 2 or layered.ndim != 3 or not array.size:
        layered = np.empty((0, 0, 0))
    if not 1 <= layered.shape[2] <= 4:
        raise ValueError(
            f"photo {index} must be a height × width × 3 array of uint8 or uint16, or its like in "
            f"grey or with alpha, not {array.dtype} of shape {array.shape}"
        )
    return layered


def _unpack(array: Pixels) -> tuple[Pixels, Flags | None]:
    channels = array.shape[2]
    colour = array[..., :3] if channels > 2 else array[..., :1].repeat(3, axis=2)
    opaque = array[..., -1] > np.iinfo(array.dtype).max // 2 if channels % 2 == 0 else None
    return np.require(colour, array.dtype.newbyteorder("="), ["C", "A"]), opaque
