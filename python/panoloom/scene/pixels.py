"""What a photo's or a picture's samples are, and what they mean."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

UINT8, UINT16, FLOAT32 = np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32)
SAMPLE_TYPES = (UINT8, np.dtype(np.int8), UINT16, np.dtype(np.int16), FLOAT32)
"""A float that is not finite stands for no data."""


class Voids(NamedTuple):
    """A type of integers, and the one of its values that stands for no data."""

    dtype: np.dtype[Any]
    value: int


@dataclass(frozen=True)
class PixelFormat:
    dtype: np.dtype[Any] = UINT8
    channels: int = 3
    """Without alpha."""
    alpha: bool = False
    linear: bool = False
    """Whether it is data, whose values are measurements, and not a photograph for the eye."""
    profile: bytes | None = None
    """A photograph's ICC profile; None means sRGB. A grey one's may be a grey profile.

    Float data may have one too, which is passed on and never applied.
    """
    white_balance: tuple[float, ...] | None = None
    """Of RAW: four factors, of which the second (green) is 1."""
    stored_white: int | None = None
    """Only for format 1: a lower white, from which values are scaled up while they are drawn."""
    voids: Voids | None = None
    """Of integers that mark where they have no data. They are read and drawn as floats with NaN."""
    merged_from: np.dtype[Any] | None = None
    """The sample type of a bracket's shots, if it holds the fourth root of their radiance."""

    @staticmethod
    def of(
        dtype: DTypeLike, channels: int, alpha: bool = False, profile: bytes | None = None
    ) -> "PixelFormat":
        """Unsigned RGB is a photograph, as is grey with 8 bits or a profile. All else is data."""
        dtype = np.dtype(dtype).newbyteorder("=")
        grey = channels == 1 and (dtype == UINT8 or profile is not None)
        photograph = dtype.kind == "u" and (channels == 3 or grey)
        tagged = photograph or (dtype == FLOAT32 and channels in (1, 3))
        return PixelFormat(dtype, channels, alpha, not photograph, profile if tagged else None)

    def with_voids(self, value: int) -> "PixelFormat":
        """As integers with such a value are read. 8-bit RGB stays a photograph, and gets alpha."""
        if (self.dtype, self.channels, self.linear) == (UINT8, 3, False):
            return replace(self, alpha=True)
        return PixelFormat(FLOAT32, self.channels, self.alpha, True, voids=Voids(self.dtype, value))

    @property
    def stored(self) -> "PixelFormat":
        """With the sample type that its file or array has."""
        if self.merged_from is not None:
            return replace(self, dtype=self.merged_from, merged_from=None)
        return replace(self, dtype=self.voids.dtype) if self.voids else self

    @property
    def merged(self) -> "PixelFormat":
        """That of a bracket whose shots have this one."""
        return replace(self, dtype=UINT16, merged_from=self.dtype)

    @property
    def is_radiance(self) -> bool:
        return self.merged_from is not None

    @property
    def samples(self) -> int:
        """Of one pixel, with alpha."""
        return self.channels + self.alpha

    @property
    def full_scale(self) -> int:
        """White, or opaque."""
        return 1 if self.dtype.kind == "f" else int(np.iinfo(self.dtype).max)


@dataclass(frozen=True)
class Layout:
    """A picture's size and format."""

    width: int
    height: int
    format: PixelFormat = PixelFormat()

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.height, self.width, self.format.samples

    @property
    def row_bytes(self) -> int:
        return self.width * self.format.samples * self.format.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.height * self.row_bytes
