"""One of Hugin's lenses as ours: a focal length, two terms, and a warp for the remainder."""

from dataclasses import dataclass
from math import pi

import numpy as np

from panoloom import _core
from panoloom.projects.hugin.crops import holds
from panoloom.projects.hugin.lens import RECTILINEAR, HuginLens
from panoloom.projects.hugin.losses import TOLERANCE_PX, Losses
from panoloom.projects.hugin.splines import fit_spline, sample_places
from panoloom.scene.arrays import Floats
from panoloom.scene.errors import ProjectError
from panoloom.scene.lens import FOCAL_RANGE, Lens, ValidRegion

# Well inside the tolerance, since a canvas may enlarge the edge of a photo.
_AIM_PX = 0.015
# What the core's lenses can do (camera/lens.cc): the largest tangent or angle, and the least slope.
_WIDEST_TANGENT, _WIDEST_ANGLE, _LEAST_SLOPE = 33.0, 0.899 * pi, 0.25


@dataclass(frozen=True)
class Optics:
    lens: Lens
    warp: Floats | None
    limit: float | None
    """The radius at which the lens gives out, if some of the photo lies beyond that."""


def fit_optics(lens: HuginLens, valid: ValidRegion, losses: Losses) -> Optics:
    photo = lens.photo
    places = photo.grid(129, 129)
    distances = np.linalg.norm(lens.offsets(places), axis=-1)
    shown = distances[holds(valid, places)]
    farthest = float(shown.max(initial=min(photo.stored_size) / 2))
    # The margin is for what lies between the samples.
    radii, angles = _profile(lens, min(farthest + photo.radius / 40, distances.max()))
    ours = _nearest(lens, radii, angles)
    reach = min(farthest, radii[-1])

    for cells in (0, 8, 16, 32, 64, 128):
        places = sample_places(photo, cells or 32)
        offsets = lens.offsets(places)
        distances = np.linalg.norm(offsets, axis=-1).clip(1e-100)
        outward = offsets / distances[..., None]
        warp = None
        if cells:
            landed = distances + _remainder(ours, radii, angles, distances)
            warp = fit_spline(lens.centre + outward * landed[..., None] - places)
        inside = distances <= reach
        rays = _rays(np.interp(distances[inside], radii, angles), outward[inside])
        found = _core.Camera(ours, np.eye(3), warp).to_pixel(rays)
        error = float(np.linalg.norm(found - places[inside], axis=1).max(initial=0))
        if error <= _AIM_PX:
            break
    if not error < photo.radius / 100 or (warp is not None and abs(warp).max() > photo.radius):
        raise _too_odd()
    text = "a lens is followed only to within {:.2f} px"
    losses.add(text, error, above=TOLERANCE_PX)
    text = "the outer {:.0f} px of a photo are left out, where its lens folds over or looks back"
    losses.add(text, farthest - reach, above=1)
    limit = reach if farthest > reach + 1e-6 else None
    return Optics(Lens.of(ours, valid, flat=False), warp, limit)


def _profile(lens: HuginLens, farthest: float) -> tuple[Floats, Floats]:
    """Even steps of the radius, out to the farthest or to where the lens gives out, and angles."""
    fisheye = lens.projection != RECTILINEAR
    ideal = np.r_[0, np.geomspace(1e-7, _WIDEST_ANGLE if fisheye else _WIDEST_TANGENT, 1 << 15)]
    angles = ideal if fisheye else np.arctan(ideal)
    radii = lens.radii(angles)
    slopes = np.diff(radii) / np.diff(ideal)
    count = np.argmin(np.r_[slopes > _LEAST_SLOPE * abs(slopes[0]), False]) + 1
    if radii[count - 1] < 1:
        raise _too_odd()
    even = np.linspace(0, min(farthest, radii[count - 1]), 4096)
    return even, np.interp(even, radii[:count], angles[:count])


def _nearest(lens: HuginLens, radii: Floats, angles: Floats) -> _core.Lens:
    photo, fisheye = lens.photo, lens.projection != RECTILINEAR
    ideal, powers = angles if fisheye else np.tan(angles), np.array([1, 3, 5])
    terms = np.linalg.lstsq((ideal / ideal[-1])[:, None] ** powers, radii, rcond=None)[0]
    focal = float(terms[0] / ideal[-1])
    if not FOCAL_RANGE[0] <= focal / max(photo.stored_size) <= FOCAL_RANGE[1]:
        raise _too_odd()
    _, k1, k2 = (terms / photo.radius * (photo.radius / terms[0]) ** powers).round(10)
    if max(abs(k1), abs(k2)) > 100:
        raise _too_odd()
    shift = lens.centre - photo.middle
    return Lens(photo.width, photo.height, focal, fisheye, (k1, k2), tuple(shift)).to_core()


def _remainder(ours: _core.Lens, radii: Floats, angles: Floats, distances: Floats) -> Floats:
    """How much farther out our lens puts the rays that Hugin's puts at these distances."""
    across = _core.Camera(ours, np.eye(3)).to_pixel(_rays(angles, np.array([1.0, 0.0])))[:, 0]
    gaps = across - across[0] - radii
    # Past the last radius it levels off gently: a kink would spoil the spline further in.
    slope, run = (gaps[-1] - gaps[-2]) / radii[1], radii[-1] / 10
    beyond = run * slope * np.tanh((distances - radii[-1]).clip(0) / run)
    return np.asarray(np.interp(distances, radii, gaps) + beyond)


def _rays(angles: Floats, outward: Floats) -> Floats:
    return np.column_stack([np.sin(angles)[:, None] * outward, np.cos(angles)])


def _too_odd() -> ProjectError:
    return ProjectError("the lens (v, a, b, c, g and t) is too extreme to follow")
