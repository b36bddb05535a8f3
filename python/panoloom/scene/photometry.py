"""How the light of a panorama's photos is corrected. It knows nothing of seams."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log10

import numpy as np

from panoloom import _core
from panoloom.scene.arrays import Floats

# Further digits would only lengthen the project file.
_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Shading:
    """One channel of data becomes (value - dark) × gain + background, in 255ths of full scale."""

    field: Floats
    """Rows × columns × 2 nodes of a spline over the photo: the gain's logarithm, and dark."""
    background: float

    def __post_init__(self) -> None:
        if not np.isfinite([*self.field.ravel(), self.background]).all():
            raise ValueError("a camera's shading must be finite")

    @staticmethod
    def of(shading: _core.Shading) -> "Shading":
        gain, dark = shading.field.transpose(2, 0, 1)
        whole_digits = ceil(log10(shading.background or 1))
        rounded = gain.round(_DECIMALS), dark.round(_DECIMALS + 1 - whole_digits)
        return Shading(np.dstack(rounded), shading.background)


@dataclass(frozen=True, eq=False)
class Light:
    """One photo's logarithms of gains on a stored value plus `toe`. They add up."""

    gain: tuple[float, ...] = (0.0, 0.0, 0.0)
    """Red, green and blue. Any other number of channels all take the green."""
    vignetting: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The terms in r², r⁴ and r⁶, with r in half diagonals from the middle."""
    local: Floats | None = None
    """Rows × columns × 3 nodes of a spline over the photo."""
    toe: float = 0.0
    """In 255ths of the format's full scale."""
    white: float = 0.0
    """From 0 to 1: how far clipped white resists darkening."""
    clipped: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The same for red, green and blue where they are clipped in a colour."""
    linear: bool = False
    """Whether it was measured on data. That of photographs is never applied to data."""
    guessed_depth: bool = False
    """Whether it is from format 1, in which 16-bit photos had only the bits that they used."""
    shading: tuple[Shading, ...] = ()
    """For each channel of data, or for none. It comes before the other gains."""

    def __post_init__(self) -> None:
        local = () if self.local is None else self.local.ravel()
        if not np.isfinite(np.concatenate([self.gain, self.vignetting, local])).all():
            raise ValueError("a camera's light must be finite")

    @staticmethod
    def of(exposure: _core.Exposure) -> "Light":
        return Light(
            tuple(exposure.log_gain.tolist()),
            tuple(exposure.falloff.tolist()),
            None if exposure.local is None else exposure.local.round(_DECIMALS),
            exposure.toe,
            exposure.white,
            tuple(exposure.clipped.tolist()),
            exposure.linear,
            shading=tuple(map(Shading.of, exposure.shading)),
        )

    def to_core(self) -> _core.Exposure:
        tone = self.toe, self.white, self.clipped, self.linear
        shading = [_core.Shading(one.field, one.background) for one in self.shading]
        return _core.Exposure(self.gain, self.vignetting, self.local, *tone, shading)


Photometry = Sequence[Light]
"""One for each photo."""
