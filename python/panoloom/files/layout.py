"""The shape of a picture's pixels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[Any]
"""Rows × width × channels, of uint8 or uint16."""


@dataclass(frozen=True)
class Layout:
    width: int
    height: int
    channels: int
    """1 is grey, 2 grey and alpha, 3 RGB, 4 RGBA."""
    deep: bool
    """16 bits a sample, not 8."""

    @property
    def grey(self) -> bool:
        return self.channels < 3

    @property
    def alpha(self) -> bool:
        return self.channels in (2, 4)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.uint16 if self.deep else np.uint8)

    @property
    def row_bytes(self) -> int:
        return self.width * self.channels * self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.height * self.row_bytes
