"""From rays to a photo's pixels. Lengths are in pixels of the upright, full-size photo."""

from dataclasses import dataclass
from math import hypot, inf

import numpy as np

from panoloom import _core
from panoloom.scene.arrays import Floats

# In sides of the photo: from far beyond any fisheye to far beyond any telescope.
FOCAL_RANGE = 0.02, 1e4
_DECIMALS = 2  # Of a circle that was found. More would only lengthen the project file.


@dataclass(frozen=True)
class ValidRegion:
    """The part of a photo that shows the scene: what lies in both shapes. By default, all."""

    rectangle: tuple[float, float, float, float] | None = None
    """Left, top, right and bottom."""
    circle: tuple[float, float, float] | None = None
    """x, y and radius."""

    def __post_init__(self) -> None:
        left, top, right, bottom = box = self.rectangle or (0, 0, 1, 1)
        circle = self.circle or (0, 0, 1)
        if not (
            np.isfinite([*box, *circle]).all() and min(right - left, bottom - top, circle[2]) > 0
        ):
            raise ValueError("a valid region must be finite, and not empty")

    @staticmethod
    def of(region: _core.ValidRegion) -> "ValidRegion":
        left, top, right, bottom = box = [*region.top_left.tolist(), *region.bottom_right.tolist()]
        x, y, radius = (
            round(value, _DECIMALS) for value in [*region.centre.tolist(), region.radius]
        )
        return ValidRegion(
            (left, top, right, bottom) if np.isfinite(box).all() else None,
            (x, y, radius) if radius < inf else None,
        )

    def to_core(self) -> _core.ValidRegion:
        box, circle = self.rectangle or (-inf, -inf, inf, inf), self.circle or (0, 0, inf)
        return _core.ValidRegion(box[:2], box[2:], circle[:2], circle[2])


@dataclass(frozen=True)
class Lens:
    width: int
    height: int
    focal: float | None
    """None for a flat subject."""
    fisheye: bool = False
    distortion: tuple[float, ...] = (0.0, 0.0)
    """An ideal radius r is seen at r (1 + k1 r² + k2 r⁴), in half diagonals."""
    shift: tuple[float, ...] = (0.0, 0.0)
    """From the middle of the photo to its optical centre."""
    valid: ValidRegion = ValidRegion()

    def __post_init__(self) -> None:
        least, most = (sides * max(self.width, self.height, 1) for sides in FOCAL_RANGE)
        if self.focal is not None and not least <= self.focal <= most:
            raise ValueError(f"a camera cannot have a focal length of {self.focal} pixels")
        if not np.isfinite([*self.distortion, *self.shift]).all():
            raise ValueError("a camera's lens must be finite")

    @property
    def scale(self) -> float:
        """Pixels to a unit of its rays. Those of a flat subject count in half diagonals."""
        return self.focal or hypot(self.width, self.height) / 2

    @property
    def pixel_from_ray(self) -> Floats:
        """Without distortion."""
        x, y = (np.array([self.width, self.height]) - 1) / 2 + self.shift
        return np.array([[self.scale, 0, x], [0, self.scale, y], [0, 0, 1]])

    @staticmethod
    def of(lens: _core.Lens, valid: ValidRegion, *, flat: bool) -> "Lens":
        focal, shift = None if flat else lens.focal, tuple(lens.shift.tolist())
        return Lens(lens.width, lens.height, focal, lens.fisheye, (lens.k1, lens.k2), shift, valid)

    def to_core(self) -> _core.Lens:
        (k1, k2), valid = self.distortion, self.valid.to_core()
        size = self.width, self.height
        return _core.Lens(*size, self.scale, self.fisheye, k1, k2, self.shift, valid)
