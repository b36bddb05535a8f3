"""Choosing a picture's surface, and the part of it to show."""

from collections.abc import Sequence
from dataclasses import replace
from math import asinh, degrees, inf, pi, radians, tan

import numpy as np

from panoloom import _core
from panoloom.scene.angles import widest_gap
from panoloom.scene.arrays import Floats
from panoloom.scene.canvas import View
from panoloom.scene.errors import CanvasError
from panoloom.scene.options import Picture, Surface

Cameras = Sequence[_core.Camera]

# How far from its middle a plane, or a cylinder's height, still looks natural, and may go at all.
_NATURAL = tan(radians(52))
_FARTHEST = tan(radians(80))
# The widest view in degrees: that which is shown unasked, and that which may be asked for.
_WIDEST: dict[Surface, tuple[float, float]] = {
    "planar": (160, 160),
    "transverse-mercator": (120, 170),
    "panini": (220, 300),
    "stereographic": (260, 330),
    "fisheye": (220, 360),
}


def choose_view(cameras: Cameras, picture: Picture, *, flat: bool) -> View:
    """Raises CanvasError if the projection cannot hold what was asked for."""
    if flat:
        view = View("planar", 0.0, 0.0, picture.roll)
        if not np.isfinite(reach(cameras, view)):
            raise CanvasError("the photos do not lie on one plane; try the motion 'rotation'")
        return view
    level = View("spherical", picture.yaw, picture.pitch or 0.0, picture.roll)

    def view_of(projection: Surface) -> View:
        view = replace(level, projection=projection)
        return view if picture.pitch is not None else replace(view, pitch=_pitch(cameras, view))

    if picture.projection != "auto":
        view = view_of(picture.projection)
        _check(cameras, view, picture.fov)
        return view
    plane, upright = view_of("planar"), view_of("transverse-mercator")
    if (
        tan(radians(min(picture.fov or 179, 179) / 2)) <= _NATURAL
        or reach(cameras, plane) <= _NATURAL
    ):
        return plane
    if is_ring(cameras, level):
        return level  # Which viewers can look round in.
    left, top, right, bottom = np.abs(_scatter_bounds(cameras, upright))
    if max(left, right) < asinh(1) and top + bottom > left + right:
        return upright
    cylinder = view_of("cylindrical")
    return cylinder if reach(cameras, cylinder) <= _NATURAL else level


def extent(cameras: Cameras, view: View, fov: float | None) -> tuple[Floats, Floats]:
    """Left, top, right and bottom: of what to show, and of the limits that cut the photos off."""
    projection = view.projection
    half = radians(fov or _WIDEST.get(projection, (360,))[0]) / 2
    if view.is_periodic:
        bounds = view.surface().bounds(cameras)
        gap, middle = widest_gap(bounds[:, 0], bounds[:, 2])
        middle, side = (middle, pi - gap / 2) if gap > 0 else (0, pi)
        shot = np.array([middle - side, bounds[:, 1].min(), middle + side, bounds[:, 3].max()])
        x = half if fov or gap <= 0 else inf
        y = {"spherical": pi / 2, "mercator": asinh(_FARTHEST)}.get(projection, inf)
    elif projection == "planar" and not fov:
        bounds = view.surface().bounds(cameras)
        shot, x, y = np.r_[bounds[:, :2].min(0), bounds[:, 2:].max(0)], inf, inf
    else:
        shot = _scatter_bounds(cameras, view)
        x = y = half if projection == "fisheye" else 2 * tan(half / 2)
        if projection == "transverse-mercator":
            # The back of a wide sweep would lie above and below its front, upside down.
            x, y = asinh(tan(half)), pi / 2 if _is_wide(cameras, view) else pi
        elif projection in ("planar", "panini"):
            x = tan(half) if projection == "planar" else x
            y = 0.75 * x if np.abs(shot[1::2]).max() > _NATURAL else inf
    limits = np.array([-x, -y, x, y])
    shown = shot.clip([-x, -y, -x, -y], [x, y, x, y])
    if fov:
        shown[::2] = -x, x
    cut = not np.array_equal(shown, shot)
    if not (shown[2:] > shown[:2]).all() or (cut and not _shows_any(cameras, view, shown)):
        raise CanvasError("none of the photos lies in that view; change the yaw, pitch or field")
    return shown, limits


def reach(cameras: Cameras, view: View) -> float:
    """How far the photos go on a plane, or up and down a cylinder."""
    bounds = np.abs(view.surface().bounds(cameras))
    return float((bounds if view.projection == "planar" else bounds[:, 1::2]).max())


def photo_bounds(camera: _core.Camera, view: View) -> Floats:
    """Endless if the surface tears the photo apart, or blows a point of it up to a circle."""
    places = view.surface().places(camera.outline(48))
    span = np.ptp(places, axis=0)
    if view.projection in ("stereographic", "fisheye"):
        torn = camera.sees([view.world_from_view @ [0, 0, -1]])[0]
    elif view.projection == "transverse-mercator":
        torn = span[1] > pi
    elif view.projection == "panini":
        torn = np.ptp(np.arctan(places[:, 0] / 2)) > pi / 2
    else:
        torn = view.projection != "planar" and span[0] > pi
    if torn or np.isnan(span).any():
        return np.array([-inf, -inf, inf, inf])
    return np.concatenate([places.min(0), places.max(0)])


def is_ring(cameras: Cameras, view: View) -> bool:
    """Whether the photos go all the way round the view's vertical, and not just over a pole."""
    bounds = replace(view, projection="spherical").surface().bounds(cameras)
    sided = bounds[bounds[:, 2] - bounds[:, 0] < 2 * pi - 1e-9]
    return len(sided) > 0 and widest_gap(sided[:, 0], sided[:, 2])[0] <= 0


def _pitch(cameras: Cameras, view: View) -> float:
    if view.projection == "stereographic" and is_ring(cameras, view):
        return -90.0  # A little planet.
    if view.projection == "transverse-mercator":
        downs = _middles(cameras, view)[:, 1]
        return (
            0.0 if _is_wide(cameras, view) else float(round(-degrees(widest_gap(downs, downs)[1])))
        )
    # An upright plane keeps vertical lines vertical. It tips only if that would stretch too much.
    if view.projection != "planar" or reach(cameras, view) <= _NATURAL:
        return 0.0
    bounds = replace(view, projection="spherical").surface().bounds(cameras)
    pitches = np.linspace(0, np.clip(-degrees(bounds[:, 1].min() + bounds[:, 3].max()), -90, 90), 9)
    if is_ring(cameras, view) and np.abs(bounds[:, 1::2]).max() < pi / 2:
        return 0.0
    reaches = [reach(cameras, replace(view, pitch=pitch)) for pitch in pitches.round()]
    return float(pitches[np.argmin(reaches)].round()) if min(reaches) < 0.8 * reaches[0] else 0.0


def _middles(cameras: Cameras, view: View) -> Floats:
    return view.surface().places([camera.camera_from_world[2] for camera in cameras])


def _is_wide(cameras: Cameras, view: View) -> bool:
    """Whether a photo looks more than 45° away from a transverse Mercator's meridian."""
    return bool(abs(_middles(cameras, view)[:, 0]).max() > asinh(1))


def _check(cameras: Cameras, view: View, fov: float | None) -> None:
    projection = view.projection
    widest = _WIDEST.get(projection, (360, 360))[1]
    too_tall = reach(cameras, replace(view, projection="cylindrical")) > _FARTHEST
    if fov and projection == "cube":
        raise CanvasError("a cube shows all directions, and takes no field of view")
    ahead = view.world_from_view[:, 2]
    if (
        projection == "planar"
        and not fov
        and all(c.camera_from_world[2] @ ahead < 0 for c in cameras)
    ):
        raise CanvasError("the view faces away from the photos; change the yaw or pitch")
    if fov > widest if fov else projection == "planar" and reach(cameras, view) > _FARTHEST:
        other = "spherical" if too_tall else "cylindrical or spherical"
        raise CanvasError(
            f"a {projection} picture holds up to {widest}°, and this one is wider; "
            f"use {other}, or a narrower field of view"
        )
    if projection == "cylindrical" and too_tall:
        raise CanvasError("a cylindrical picture cannot go within 10° of a pole; use spherical")


def _scatter_bounds(cameras: Cameras, view: View) -> Floats:
    bounds = np.array([photo_bounds(camera, view) for camera in cameras])
    return np.concatenate([bounds[:, :2].min(0), bounds[:, 2:].max(0)])


def _shows_any(cameras: Cameras, view: View, box: Floats) -> bool:
    """Whether a photo holds the middle of the box, or has some of its edge in it."""
    surface, middle = view.surface(), (box[:2] + box[2:]) / 2
    ray = _core.Canvas(surface, 1, middle - 0.5, 0, 0).to_world([[0, 0]])
    for camera in cameras:
        places = surface.places(camera.outline(48))
        if ((places >= box[:2]) & (places <= box[2:])).all(1).any() or camera.sees(ray)[0]:
            return True
    return False
