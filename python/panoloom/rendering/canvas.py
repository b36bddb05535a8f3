"""Choosing the surface, size and crop of a picture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, floor, pi, radians, tan
from typing import Literal

import numpy as np

from panoloom import _core
from panoloom.arrays import Floats
from panoloom.camera import Camera, core_cameras, native_scale
from panoloom.circle import widest_gap
from panoloom.errors import CanvasError
from panoloom.options import Picture

Surface = Literal["planar", "cylindrical", "spherical"]

MAX_SIDE = 4_000_000
# A canvas may have this many times the pixels of its photos, or this many if that is more.
_MAX_GROWTH = 64
_ALWAYS_ALLOWED_PIXELS = 250e6
# How far from its middle a plane, or a cylinder's height, still looks natural, and may go at all.
_NATURAL = tan(radians(52))
_FARTHEST = tan(radians(80))


@dataclass(frozen=True)
class Canvas:
    """Pixel (x, y) lies at ((x, y) + (left, top) + 0.5) / scale on the surface."""

    projection: Surface
    pitch: float
    """Degrees by which the surface looks upwards."""
    scale: float
    left: int
    top: int
    width: int
    height: int

    def to_core(self) -> _core.Canvas:
        corner = (self.left, self.top)
        return _core.Canvas(
            _core_surface(self.projection), self.scale, corner, self.width, self.height
        )


def choose_canvas(cameras: Sequence[Camera], picture: Picture) -> Canvas:
    """Raises CanvasError if the picture would be absurd."""
    surface, pitch = _choose_surface(cameras, picture)
    drawn = _drawn(cameras, pitch)
    bounds = _core.surface_bounds(_core_surface(surface), drawn)

    def canvas_at(scale: float) -> Canvas:
        whole = _whole_canvas(surface, pitch, bounds, scale)
        check_size(whole, cameras)
        if picture.crop == "none":
            return whole
        x, y, width, height = _core.clean_rectangle(whole.to_core(), drawn, _core.Context(1))
        return replace(whole, left=whole.left + x, top=whole.top + y, width=width, height=height)

    scale = picture.scale * native_scale(cameras)
    if picture.max_size is None:
        return canvas_at(scale)
    trial = canvas_at(1000 / np.ptp(bounds.reshape(-1, 2), axis=0).max())
    limit = picture.max_size
    canvas = canvas_at(min(scale, trial.scale * (limit + 0.01) / max(trial.width, trial.height)))
    while (longest := max(canvas.width, canvas.height)) > limit:
        canvas = canvas_at(canvas.scale * (limit - 0.5) / longest)
    return canvas


def check_size(canvas: Canvas, cameras: Sequence[Camera]) -> None:
    photo_pixels = sum(camera.width * camera.height for camera in cameras)
    allowed = max(_MAX_GROWTH * photo_pixels, _ALWAYS_ALLOWED_PIXELS)
    if canvas.width * canvas.height > allowed or max(canvas.width, canvas.height) > MAX_SIDE:
        raise CanvasError(
            f"the picture would be {canvas.width:,} × {canvas.height:,} pixels, far more than its "
            "photos hold; use a smaller scale or set a maximum size"
        )


def _core_surface(surface: Surface) -> _core.Projection:
    return _core.Projection.__members__[surface]


def _drawn(cameras: Sequence[Camera], pitch: float) -> list[_core.Camera]:
    both = zip(cameras, core_cameras(cameras, pitch), strict=True)
    return [converted for camera, converted in both if camera.drawn]


def _reach(cameras: Sequence[Camera], surface: Surface, pitch: float) -> float:
    """How far the photos go on a plane, or up and down a cylinder."""
    bounds = np.abs(_core.surface_bounds(_core_surface(surface), _drawn(cameras, pitch)))
    return float((bounds if surface == "planar" else bounds[:, 1::2]).max())


def _choose_surface(cameras: Sequence[Camera], picture: Picture) -> tuple[Surface, float]:
    if cameras[0].homography is not None:
        if not np.isfinite(_reach(cameras, "planar", 0)):
            raise CanvasError("the photos do not lie on one plane; try the motion 'rotation'")
        return "planar", 0.0

    # An upright plane keeps vertical lines vertical. It tips only if that would stretch too much.
    pitch = 0.0
    if _reach(cameras, "planar", 0) > _NATURAL:
        bounds = _core.surface_bounds(_core.Projection.spherical, _drawn(cameras, 0))
        top, bottom = np.degrees([bounds[:, 1].min(), bounds[:, 3].max()])
        pitches = np.linspace(0, np.clip(-(top + bottom), -90, 90), 9).round()
        reaches = [_reach(cameras, "planar", tried) for tried in pitches]
        if min(reaches) < 0.8 * reaches[0]:
            pitch = float(pitches[np.argmin(reaches)])
    planar, cylindrical = _reach(cameras, "planar", pitch), _reach(cameras, "cylindrical", 0)

    surface = picture.projection
    if surface == "auto":
        curved: Surface = "cylindrical" if cylindrical <= _NATURAL else "spherical"
        surface = "planar" if planar <= _NATURAL else curved
    elif surface == "planar" and planar > _FARTHEST:
        other = "cylindrical or spherical" if cylindrical <= _FARTHEST else "spherical"
        raise CanvasError(f"a planar picture holds up to 160°, and this one is wider; use {other}")
    elif surface == "cylindrical" and cylindrical > _FARTHEST:
        raise CanvasError("a cylindrical picture cannot go within 10° of a pole; use spherical")
    return surface, pitch if surface == "planar" else 0.0


def _whole_canvas(surface: Surface, pitch: float, bounds: Floats, scale: float) -> Canvas:
    left, top = bounds[:, :2].min(0).tolist()
    right, bottom = bounds[:, 2:].max(0).tolist()
    scale = min(scale, 1e12)
    if surface != "planar":
        gap, middle = widest_gap(bounds[:, 0], bounds[:, 2])
        middle, half = (middle, pi - gap / 2) if gap > 0 else (0, pi)
        left, right = middle - half, middle + half
        if gap <= 0:  # A ring must close on a whole pixel, and a sphere's poles lie on an edge.
            scale = 4 * max(floor(2 * pi * scale / 4 + 1e-6), 1) / (2 * pi)
    x, y = (ceil(edge * scale - 0.5) for edge in (left, top))
    width, height = ceil(right * scale - 0.5) - x, ceil(bottom * scale - 0.5) - y
    return Canvas(surface, pitch, scale, x, y, max(width, 1), max(height, 1))
