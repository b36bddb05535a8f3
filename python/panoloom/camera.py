"""Where one photo lies in its panorama, and how its light is corrected."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import numpy as np

from panoloom import _core
from panoloom.arrays import Floats
from panoloom.photos.mask import Mask, to_core


@dataclass(frozen=True, eq=False)
class Light:
    """Logarithms of gains on a stored value plus `toe`. They add up."""

    gain: tuple[float, ...] = (0.0, 0.0, 0.0)
    """Red, green and blue."""
    vignetting: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The terms in r², r⁴ and r⁶, with r in half diagonals from the middle."""
    local: Floats | None = None
    """Rows × columns × 3 nodes of a spline over the photo."""
    toe: float = 0.0
    white: float = 0.0
    """From 0 to 1: how far clipped white resists darkening."""
    clipped: tuple[float, ...] = (0.0, 0.0, 0.0)
    """The same for red, green and blue where they are clipped in a colour."""

    def to_core(self) -> _core.Exposure:
        return _core.Exposure(
            self.gain, self.vignetting, self.local, self.toe, self.white, self.clipped
        )

    @staticmethod
    def of(exposure: _core.Exposure) -> "Light":
        gain, vignetting = tuple(exposure.log_gain.tolist()), tuple(exposure.falloff.tolist())
        local, clipped = rounded(exposure.local, 4), tuple(exposure.clipped.tolist())
        return Light(gain, vignetting, local, exposure.toe, exposure.white, clipped)


@dataclass(frozen=True, eq=False)
class Camera:
    """One photo of a panorama. Lengths are in pixels of the upright, full-size photo."""

    index: int
    """The photo's place in the list that was aligned."""
    path: Path | None
    width: int
    height: int
    rotation: Floats | None
    """World to camera, with x right, y down and z forward. None for a flat subject."""
    focal: float | None
    """None for a flat subject."""
    homography: Floats | None = None
    """For a flat subject: from the photo, without its distortion, to the uncropped mosaic."""
    fisheye: bool = False
    distortion: tuple[float, ...] = (0.0, 0.0)
    """An ideal radius r is seen at r (1 + k1 r² + k2 r⁴), in half diagonals."""
    shift: tuple[float, ...] = (0.0, 0.0)
    """From the middle of the photo to its optical centre."""
    warp: Floats | None = field(default=None, repr=False)
    """Rows × columns × 2 nodes of a spline: what is added to a pixel to make up for parallax."""
    light: Light = field(default=Light(), repr=False)
    sharpness: float = 0.0
    """The logarithm of its fine detail over that of the panorama's other photos."""
    drawn: bool = True
    """False if a better photo shows the same."""
    excluded: Mask | None = field(default=None, repr=False)
    """What is transparent, or is never to be drawn."""
    kept: Mask | None = field(default=None, repr=False)
    """What is always to be drawn."""
    fingerprint: str | None = field(default=None, repr=False)
    """Of the view that was aligned. With None, any photo of the right size is drawn."""

    def __post_init__(self) -> None:
        pose = self.homography if self.rotation is None else self.rotation
        if pose is None or np.shape(pose) != (3, 3) or not np.isfinite(pose).all():
            raise ValueError("a camera needs a rotation or a homography of 3 × 3 finite numbers")
        if self.rotation is None:
            if not np.linalg.cond(pose) < 1e15:
                raise ValueError("a camera's homography must be invertible")
        elif np.abs(pose @ pose.T - np.eye(3)).max() > 1e-4 or np.linalg.det(pose) < 0:
            raise ValueError("a camera's rotation must be a rotation matrix")
        elif not 0.02 <= (self.focal or 0) / max(self.width, self.height, 1) <= 1e4:
            raise ValueError(f"a camera cannot have a focal length of {self.focal} pixels")
        light = self.light
        numbers = *self.distortion, *self.shift, self.sharpness, *light.gain, *light.vignetting
        grids = (grid for grid in (self.warp, light.local) if grid is not None)
        if not (np.isfinite(numbers).all() and all(np.isfinite(grid).all() for grid in grids)):
            raise ValueError("a camera's lens, warp and light must be finite")


@dataclass(frozen=True, eq=False)
class Link:
    """Two photos that ties hold together."""

    a: int
    b: int
    """Places in the panorama's cameras; a is the lower."""
    count: int
    """How many ties the adjustment used."""
    rms: float
    """Their error in pixels."""
    ties: Floats = field(repr=False)
    """Some that are spread over the overlap, N × 4: x and y in photo a, then in photo b."""


def rounded(nodes: Floats | None, decimals: int) -> Floats | None:
    """Further digits would only lengthen the project file."""
    return None if nodes is None else nodes.round(decimals)


def native_scale(cameras: Sequence[Camera]) -> float:
    """Pixels to a unit of the surface at which a panorama has its photos' own resolution."""
    return median(_focal(camera) for camera in cameras)


def core_cameras(cameras: Sequence[Camera], scale: float = np.inf) -> list[_core.Camera]:
    """The smaller a canvas's `scale`, the further excluded pixels would bleed when resampled."""
    mosaic_from_world = mosaic_frame(native_scale(cameras))
    converted = []
    for camera in cameras:
        k1, k2 = camera.distortion
        lens = _core.Lens(
            camera.width, camera.height, _focal(camera), camera.fisheye, k1, k2, camera.shift
        )
        if camera.homography is not None:
            pose = np.linalg.inv(camera.homography @ photo_frame(lens)) @ mosaic_from_world
        else:
            pose = np.asarray(camera.rotation)
        core = _core.Camera(lens, pose, camera.warp)
        if camera.excluded or camera.kept:
            reduction = lens.focal / scale
            margin = 2.0 if reduction < 1.2 else 5 * reduction
            core = core.masked(to_core(camera.excluded), to_core(camera.kept), margin)
        converted.append(core)
    return converted


def mosaic_frame(scale: float) -> Floats:
    """From a flat subject's surface to the pixels of its mosaic."""
    return np.array([[scale, 0, -0.5], [0, scale, -0.5], [0, 0, 1]])


def photo_frame(lens: _core.Lens) -> Floats:
    """From a camera's rays to the pixels of its photo, without distortion."""
    x, y = (np.array([lens.width, lens.height]) - 1) / 2 + lens.shift
    return np.array([[lens.focal, 0, x], [0, lens.focal, y], [0, 0, 1]])


def _focal(camera: Camera) -> float:
    """A flat subject has no focal length; its rays count in half diagonals."""
    return camera.focal or float(np.hypot(camera.width, camera.height)) / 2
