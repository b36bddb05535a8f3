"""From a view to a canvas: its crop and its size."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil, floor, hypot, pi, sqrt, tan

import numpy as np

from panoloom import _core
from panoloom.pipeline.draw.views import choose_view, extent, is_ring
from panoloom.scene.arrays import Floats
from panoloom.scene.canvas import Canvas, View
from panoloom.scene.composition import Composition
from panoloom.scene.errors import CanvasError
from panoloom.scene.frame import Frame
from panoloom.scene.pixels import PixelFormat

MAX_SIDE = 4_000_000
# A canvas may have this many times the pixels of its photos, or this many if that is more.
_MAX_GROWTH = 64
_ALWAYS_ALLOWED_PIXELS = 250e6
# The crop is looked for at the photos' own resolution, but on no longer a side than this.
_LONGEST_SEARCHED = 100_000
# Masks grow as the scale falls, which the second crop may make it do a little.
_SCALE_MARGIN = 0.9
_FISHEYE_RIM = 0.93 * pi


def choose_canvas(composition: Composition, threads: int = 1) -> Canvas:
    """Raises CanvasError if the picture would be absurd."""
    picture, drawn = composition.options, composition.drawn_cameras()
    flat, native = composition.reconstruction.flat, composition.reconstruction.native_scale
    view = choose_view(drawn, picture, flat=flat)
    if view.projection == "cube":
        half = max(int(min(picture.scale * native + 0.5, (picture.max_size or np.inf) / 12)), 1)
        canvas = Canvas.of(view, half, -half, -half, 12 * half, 2 * half)
    else:
        whole, limits = extent(drawn, view, None if flat else picture.fov)
        planet = view.is_planet
        cropped = picture.crop != "none" and not composition.on_background
        wanted = picture.scale * native / (2 if planet else 1)  # Its horizon is twice enlarged.

        def framed(drawn: list[_core.Camera]) -> Canvas:
            box = whole
            if cropped and planet and is_ring(drawn, replace(view, pitch=0)):
                box = _planet(drawn, view, whole, native, threads)
            elif cropped:
                box = _clean(drawn, view, whole, limits, native, threads)
            longest = (box[2:] - box[:2]).max()
            return _canvas(view, box, min(wanted, (picture.max_size or np.inf) / longest))

        canvas = framed(drawn)
        if composition.masked:
            canvas = framed(composition.drawn_cameras(_SCALE_MARGIN * canvas.scale))
    check_size(canvas, composition.frames)
    return canvas


def wants_alpha(composition: Composition, canvas: Canvas, own: PixelFormat) -> bool:
    """Whether a file should mark what was not shot."""
    if not composition.on_background:
        return composition.options.crop == "none" or canvas.keeps_gaps
    if own.linear:  # Programs that measure would take alpha for one more channel.
        return False
    [sheet] = canvas.sheets()
    clean = _core.clean_rectangle(
        sheet.canvas, composition.drawn_cameras(canvas.scale), _core.Context(1)
    )
    return clean != (0, 0, canvas.width, canvas.height)


def check_size(canvas: Canvas, frames: Sequence[Frame]) -> None:
    photo_pixels = sum(frame.width * frame.height for frame in frames)
    allowed = max(_MAX_GROWTH * photo_pixels, _ALWAYS_ALLOWED_PIXELS)
    if canvas.width * canvas.height > allowed or max(canvas.width, canvas.height) > MAX_SIDE:
        raise CanvasError(
            f"the picture would be {canvas.width:,} × {canvas.height:,} pixels, far more than its "
            "photos hold; use a smaller scale or set a maximum size"
        )


def _canvas(view: View, box: Floats, scale: float) -> Canvas:
    """The pixels whose centres lie in a box on the surface."""
    left, top, right, bottom = box.tolist()
    ring = view.is_periodic and right - left > 2 * pi - 1e-9
    if ring or view.projection == "spherical":
        # A ring must close on a whole pixel, and viewers place a picture on a whole sphere of them.
        scale = 4 * max(floor(2 * pi * scale / 4 + 1e-6), 1) / (2 * pi)
    x, y = (ceil(edge * scale - 0.5 - 1e-7) for edge in (left, top))
    width, height = ceil(right * scale - 0.5 - 1e-7) - x, ceil(bottom * scale - 0.5 - 1e-7) - y
    if min(width, height) < 1:
        raise CanvasError("the picture would be less than a pixel across; use a larger size")
    return Canvas.of(view, scale, x, y, width, height)


def _clean(
    cameras: list[_core.Camera],
    view: View,
    whole: Floats,
    limits: Floats,
    native: float,
    threads: int,
) -> Floats:
    """The largest box without a gap. It is the same for every size of the picture."""
    canvas = _canvas(view, whole, min(native, _LONGEST_SEARCHED / (whole[2:] - whole[:2]).max()))
    [sheet] = canvas.sheets()
    x, y, width, height = _core.clean_rectangle(sheet.canvas, cameras, _core.Context(threads))
    edges = np.array([x, y, x + width, y + height])
    # Only the pixels' centres are known to be covered, and a little round them.
    box = (edges + [0.4, 0.4, -0.4, -0.4] + [canvas.left, canvas.top] * 2) / canvas.scale
    at_limit = (whole == limits) & (edges == [0, 0, canvas.width, canvas.height])
    if canvas.wraps and width < canvas.width:
        at_limit[::2] = False
    box = np.where(at_limit, whole, box)
    if view.projection == "fisheye":
        # The renderer's mesh cannot go up to the rim, beyond which there are no rays.
        far = abs(box).reshape(2, 2).max(0)
        far *= min(_FISHEYE_RIM / hypot(*far), 1)
        box = box.clip(-np.tile(far, 2), np.tile(far, 2))
    return box


def _planet(
    cameras: list[_core.Camera], view: View, whole: Floats, native: float, threads: int
) -> Floats:
    """The largest square round the middle whose corners have sky, whatever the middle lacks."""
    level = replace(view, projection="spherical", pitch=0, roll=0)
    band = _clean(cameras, level, *extent(cameras, level, None), native, threads)
    from_middle = pi / 2 + (-band[1] if view.pitch < 0 else band[3])
    half = 2 * tan(min(from_middle, 3.1) / 2) / sqrt(2)
    return whole.clip(-half, half)
