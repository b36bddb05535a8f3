"""What HEIC and AVIF share, as they do their container."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from panoloom.io.decoders.base import Decoded, Decoder
from panoloom.io.decoders.stated import profile_of_code_points
from panoloom.scene.arrays import Pixels
from panoloom.scene.pixels import UINT16, Layout


class HeifDecoder(Decoder):
    """libheif turns the pixels as the container says, so the EXIF orientation does not apply."""

    def __init__(
        self,
        layout: Layout,
        *,
        bits: int,
        premultiplied: bool,
        profile: bytes | None,
        code_points: tuple[int, int],
    ) -> None:
        self.layout, self._bits, self._premultiplied = layout, bits, premultiplied
        stated = profile_of_code_points(*code_points, grey=layout.format.channels == 1)
        # Beside a profile, code points are there for the matrix from YCbCr.
        self.profile = profile or stated

    def decode(self, white_balance: Sequence[float] | None) -> Decoded:
        strips = self._strips()
        if self.layout.format.dtype == UINT16:
            # Both libraries only shift, which leaves white short of 65535.
            strips = (strip | strip >> self._bits for strip in strips)
        if self._premultiplied and self.layout.format.alpha:
            strips = map(_unpremultiplied, strips)
        return self.assemble(strips)

    @abstractmethod
    def _strips(self) -> Iterator[Pixels]: ...


def _unpremultiplied(strip: Pixels) -> Pixels:
    white, alpha = np.iinfo(strip.dtype).max, strip[..., -1:]
    colours = strip[..., :-1] * (np.float32(white) / np.maximum(alpha, 1))
    return np.dstack([colours.round().clip(0, white).astype(strip.dtype), alpha])
