"""What all decoders share: the contract, and turning stored rows into upright RGB."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from panoloom.io.directories import Directories
from panoloom.scene.pixels import Layout, Samples

STRIP_ROWS = 128


class Refusal(Exception):
    """Why a photo cannot be read, in plain words."""


class Damaged(Exception):
    """A library could not make sense of the file."""


@dataclass(frozen=True)
class Decoded:
    pixels: Samples
    """Upright, C-contiguous, H×W×3, of uint8 or uint16."""
    opaque: NDArray[np.bool_] | None = None
    """H×W: where alpha is at least half. None without alpha."""


class Decoder(ABC):
    """One open photo, which can be decoded once. Opening it decodes nothing."""

    layout: Layout
    """Before turning."""
    orientation: int = 1
    profile: bytes | None = None
    converts: bool = False
    """Whether the pixels come out as sRGB, whatever the file says of its colours."""
    work_bytes: int
    """What the library holds while it decodes, besides the result."""

    @property
    def size(self) -> tuple[int, int]:
        """The upright width and height."""
        stored = self.layout.width, self.layout.height
        return stored[::-1] if self.orientation >= 5 else stored

    @abstractmethod
    def directories(self) -> Directories: ...

    @abstractmethod
    def decode(self, white_balance: Sequence[float] | None) -> Decoded: ...

    def white_balance(self) -> tuple[float, ...] | None:
        return None

    def assemble(self, strips: Iterable[Samples]) -> Decoded:
        """Put each stored strip straight in its upright place, so there is no second copy."""
        layout, shape = self.layout, self.size[::-1]
        pixels = np.empty((*shape, 3), layout.dtype)
        opaque = np.empty(shape, np.bool_) if layout.alpha else None
        half = np.iinfo(layout.dtype).max // 2
        for top, strip in zip(range(0, layout.height, STRIP_ROWS), strips, strict=True):
            rows = slice(top, top + STRIP_ROWS)
            # By channel, and in strips that stay in the cache, NumPy turns faster than libvips.
            for channel in range(3):
                self.as_stored(pixels)[rows, :, channel] = strip[..., 0 if layout.grey else channel]
            if opaque is not None:
                self.as_stored(opaque)[rows] = strip[..., layout.channels - 1] > half
        return Decoded(pixels, opaque)

    def as_stored(self, upright: NDArray[Any]) -> NDArray[Any]:
        """A view that undoes the orientation."""
        view = upright[::-1] if self.orientation in (3, 4, 7, 8) else upright
        view = view[:, ::-1] if self.orientation in (2, 3, 6, 7) else view
        return view.swapaxes(0, 1) if self.orientation >= 5 else view


def strips_of(samples: Samples) -> Iterator[Samples]:
    return (samples[top : top + STRIP_ROWS] for top in range(0, len(samples), STRIP_ROWS))
