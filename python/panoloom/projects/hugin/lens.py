"""Hugin's model of a lens, and the nearest one to a camera of ours."""

from collections.abc import Callable
from dataclasses import dataclass
from math import degrees, pi, radians

import numpy as np

from panoloom import _core
from panoloom.projects.hugin.losses import TOLERANCE_PX, Losses
from panoloom.projects.hugin.photos import HuginPhoto
from panoloom.projects.hugin.script import Fields, Line
from panoloom.scene.arrays import Floats

RECTILINEAR, _FULL_FRAME_FISHEYE = 0, 3

# The ideal radius in focal lengths for an angle from the axis, by the number of the projection.
_LAWS: dict[int, Callable[[Floats], Floats]] = {
    RECTILINEAR: np.tan,
    2: lambda t: t,
    _FULL_FRAME_FISHEYE: lambda t: t,
    8: lambda t: np.where(t > pi / 2, 2 - np.sin(t), np.sin(t)),
    10: lambda t: 2 * np.tan(t / 2),
    20: lambda t: 1.47 * np.sin(0.713 * t),
    21: lambda t: 2 * np.sin(t / 2),
}
_WIDEST = {RECTILINEAR: 179, 2: 1440, _FULL_FRAME_FISHEYE: 1440}
_FEWEST = 100  # Pixels that a lens is fitted to.
_PANORAMIC = {1: "cylindrical", 4: "equirectangular"}


@dataclass(frozen=True)
class HuginLens:
    """Its shift and shear are those of the stored photo."""

    photo: HuginPhoto
    projection: int
    focal: float
    polynomial: tuple[float, ...]
    """a, b and c."""
    shift: tuple[float, ...]
    shear: tuple[float, ...] = (0.0, 0.0)

    @staticmethod
    def read(line: Line, photo: HuginPhoto) -> "HuginLens":
        projection = line.whole("f", 0)
        if projection not in _LAWS:
            kind = _PANORAMIC.get(projection, "of an unknown kind")
            raise line.error(f"the photo is {kind} (f{projection}), not rectilinear or fisheye")
        width, height = photo.stored_size
        field = line.number("v", least=0.01, most=_WIDEST.get(projection, 359))
        side = max(width, height)
        return HuginLens(
            photo,
            projection,
            width / 2 / float(_LAWS[projection](np.array(radians(field) / 2))),
            tuple(line.number(key, 0, -100, 100) for key in "abc"),
            tuple(line.number(key, 0, -5 * side, 5 * side) for key in "de"),
            (
                line.number("g", 0, -height / 2, height / 2),
                line.number("t", 0, -width / 2, width / 2),
            ),
        )

    def fields(self) -> Fields:
        """Of a lens that comes from `nearest_lens`."""
        half = self.photo.stored_size[0] / 2 / self.focal
        field = 2 * degrees(np.arctan(half) if self.projection == RECTILINEAR else half)
        return dict(zip("vabcde", (field, *self.polynomial, *self.shift), strict=True))

    @property
    def centre(self) -> Floats:
        """In the upright photo."""
        return self.photo.middle + self._upright_from_unsheared @ self.shift

    def offsets(self, pixels: Floats) -> Floats:
        """Of upright pixels from the centre, as they would be without shear."""
        upright = self.photo.upright_from_stored[:2, :2]
        return (pixels - self.centre) @ (upright @ np.linalg.inv(self._upright_from_unsheared)).T

    def radii(self, angles: Floats) -> Floats:
        """How far from the centre rays land."""
        ideal = self.focal * _LAWS[self.projection](angles)
        unit = min(self.photo.stored_size) / 2
        factors = np.polyval([*self.polynomial, 1 - sum(self.polynomial)], ideal / unit)
        return np.asarray(ideal * factors)

    @property
    def _upright_from_unsheared(self) -> Floats:
        (g, t), (width, height) = self.shear, self.photo.stored_size
        return self.photo.upright_from_stored[:2, :2] @ [[1, g / height], [t / width, 1]]


def nearest_lens(camera: _core.Camera, photo: HuginPhoto, losses: Losses) -> HuginLens:
    """Cameras that share a lens get the same one, unless their warps are a part of it."""
    plain = _core.Camera(camera.lens, np.eye(3))
    pixels = photo.grid(65, 65).reshape(-1, 2)
    if camera.lens.circular and (lit := camera.lens.valid.insets(pixels) > 0).sum() > _FEWEST:
        pixels = pixels[lit]  # Beyond its circle, a lens's curve means nothing.
    lens, error = _fit(camera.lens, photo, pixels, plain.to_world(pixels))
    seen = camera.sees(camera.to_world(pixels))
    pixels = pixels[seen] if seen.sum() > _FEWEST else pixels
    rays = _core.Camera(camera.lens, np.eye(3), camera.warp, camera.repair).to_world(pixels)
    moved = np.nanmax(np.linalg.norm(plain.to_pixel(rays) - pixels, axis=1), initial=0)
    if error + moved <= TOLERANCE_PX:
        return lens
    # A warp that came from Hugin's own polynomial goes back into it.
    closer, remaining = _fit(camera.lens, photo, pixels, rays)
    if remaining <= TOLERANCE_PX / 2:
        return closer
    text = "Hugin has no local warp; without it, parts of photos move by up to {:.2f} px"
    losses.add(text, moved, above=TOLERANCE_PX / 2)
    text = "Hugin's lens model differs from this distortion by up to {:.2f} px"
    losses.add(text, error, above=TOLERANCE_PX / 2)
    return lens


def _fit(
    ours: _core.Lens, photo: HuginPhoto, pixels: Floats, rays: Floats
) -> tuple[HuginLens, float]:
    """The lens that takes rays to pixels, and its largest error."""
    projection = _FULL_FRAME_FISHEYE if ours.fisheye else RECTILINEAR
    sideways = np.hypot(rays[:, 0], rays[:, 1]).clip(1e-100)
    angles = np.arctan2(sideways, rays[:, 2])
    offsets = pixels - photo.middle - ours.shift
    ideal, radii = _LAWS[projection](angles), np.hypot(*offsets.T)
    powers = np.arange(4, 0, -1)
    terms = _minimax((ideal / ideal.max())[:, None] ** powers, radii) / ideal.max() ** powers

    # Hugin's terms add up to one, which makes its focal length the one at half the shorter side.
    unit = min(photo.stored_size) / 2
    roots = np.roots([*terms, -unit])
    at_unit = roots[abs(roots - unit / terms[-1]).argmin()].real
    polynomial = (terms * at_unit**powers / unit)[:3].round(12)
    shift = ours.shift @ photo.upright_from_stored[:2, :2]
    lens = HuginLens(photo, projection, unit / at_unit, tuple(polynomial), tuple(shift))
    landed = rays[:, :2] * (lens.radii(angles) / sideways)[:, None]
    return lens, float(np.hypot(*(landed - offsets).T).max())


def _minimax(basis: Floats, targets: Floats) -> Floats:
    """Lawson's reweighting. Plain least squares would leave several times the error in corners."""
    weights = np.ones(len(targets))
    for _ in range(12):
        root = np.sqrt(weights)
        terms = np.linalg.lstsq(basis * root[:, None], targets * root, rcond=None)[0]
        weights *= abs(basis @ terms - targets) + 1e-6
        weights /= weights.max()
    return np.asarray(terms)
