"""A picture as an array or as a file."""

from collections.abc import Sequence
from contextlib import suppress
from math import asin, atan2, degrees, pi
from pathlib import Path

import numpy as np
from panoloom.camera import Camera
from panoloom.photos.look import Look
from panoloom.photos.photo import Photo

from panoloom.io.write import fit, make_encoder, write_strips
from panoloom.pipeline.draw.painter import Painter
from panoloom.pipeline.draw.planning import Plan
from panoloom.pipeline.draw.strips import draw_strips, prepare_photos
from panoloom.runtime import needs
from panoloom.runtime.workers import Workers
from panoloom.scene.arrays import Floats, Pixels
from panoloom.scene.canvas import Canvas, turn
from panoloom.scene.errors import PhotoError
from panoloom.scene.metadata import Bearing, Metadata, Sphere, Tags, carried
from panoloom.scene.options import Depth
from panoloom.scene.pixels import Layout

_ROWS = 128
# A camera that points higher or lower swings its bearing by more than twice any tilt.
_STEEPEST_DEG = 60
# A phone's compass may be off by this much. Beyond it, a reading is stale or disturbed.
_COMPASS_ERROR_DEG = 25


def layout_of(look: Look, width: int, height: int, alpha: bool, depth: Depth | None) -> Layout:
    return Layout(
        width, height, (1 if look.grey else 3) + alpha, depth == 16 if depth else look.deep
    )


def to_array(painter: Painter, layout: Layout, left: int, top: int, workers: Workers) -> Pixels:
    """The array is the caller's, and does not count against the memory budget."""
    out = np.empty((layout.height, layout.width, layout.channels), layout.dtype)
    workers.make_room(needs.to_draw([source.photo.header for source in painter.sources], 0))
    tops = range(0, layout.height, _ROWS)
    whole = (layout.width, layout.height) == (painter.canvas.width, painter.canvas.height)
    if whole and workers.executor:
        for y, strip in draw_strips(painter, layout, _ROWS, _with_top, workers):
            out[y : y + _ROWS] = strip
    else:
        prepare_photos(painter, workers, (left, top, layout.width, layout.height))

        def draw(y: int) -> None:
            painter.draw_into(out[y : y + _ROWS], left, top + y)

        for _ in workers.map("Drawing", draw, tops):
            pass
    return out[..., 0] if layout.channels == 1 else out


def to_file(
    path: Path,
    painter: Painter,
    layout: Layout,
    metadata: Metadata,
    quality: int,
    overwrite: bool,
    workers: Workers,
) -> None:
    encoder = make_encoder(path, layout, metadata, quality)
    headers = [source.photo.header for source in painter.sources]
    workers.make_room(needs.to_draw(headers, encoder.strip_bytes, encoder.join_bytes))
    strips = draw_strips(painter, layout, encoder.rows, encoder.encode, workers)
    write_strips(path, encoder, strips, overwrite=overwrite, threads=workers.threads)


def check_memory(
    path: Path,
    photos: Sequence[Photo],
    canvas: Canvas,
    alpha: bool,
    depth: Depth | None,
    workers: Workers,
) -> None:
    """Before any photo is read, so that a refusal comes at once and names what is enough."""
    headers = [photo.header for photo in photos]
    look = Look.of(headers, [65535] * len(headers))
    layout = fit(path, layout_of(look, canvas.width, canvas.height, alpha or look.alpha, depth))
    encoder = make_encoder(path, layout, Metadata(), 100)
    drawing = needs.to_draw(headers, encoder.strip_bytes, encoder.join_bytes)
    workers.store.check(needs.to_plan(headers), drawing)


def metadata_of(
    plan: Plan, canvas: Canvas, heading: float | None, *, strip: bool, gps: bool
) -> Metadata:
    """`heading` is the bearing of the world's z axis."""
    tags = Tags() if strip else carried([photo.header.tags for photo in plan.photos], gps=gps)
    if canvas.projection != "spherical":
        return Metadata(plan.look.profile, tags)
    return Metadata(plan.look.profile, tags, sphere_of(canvas, len(plan.photos), heading))


def sphere_of(canvas: Canvas, photos: int, heading: float | None) -> Sphere:
    full = round(2 * pi * canvas.scale)
    left, top = int(canvas.left) + full // 2, max(int(canvas.top) + full // 4, 0)
    # A picture cannot lie across the sphere's edge, so the sphere is turned under it.
    within = min(max(left, 0), full - canvas.width)
    yaw, pitch, roll = _angles(canvas.world_from_view @ turn(360 * (left - within) / full, 0, 0))
    heading = None if heading is None else (heading + yaw) % 360
    return Sphere(full, full // 2, within, top, pitch, roll, photos, heading)


def heading_of(photos: Sequence[Photo], cameras: Sequence[Camera]) -> float | None:
    """The bearing of the world's z axis, by the photos' compass."""
    readings = []
    for photo, camera in zip(photos, cameras, strict=True):
        with suppress(PhotoError):  # One that is not drawn need not be there.
            if camera.rotation is not None and (bearing := photo.header.tags.bearing):
                yaw, pitch, _ = _angles(camera.rotation.T)
                if abs(pitch) <= _STEEPEST_DEG:
                    readings.append((yaw, bearing))
    return agreed_heading(readings)


def agreed_heading(readings: Sequence[tuple[float, Bearing]]) -> float | None:
    """The bearing of yaw 0 on which most pairs of a yaw and its bearing agree, if they do.

    The two norths differ by an angle that no tag gives, so magnetic ones count only by themselves.
    """
    readings = [(yaw, one) for yaw, one in readings if not one.magnetic] or readings
    bearings = {bearing.degrees for _, bearing in readings}
    if not readings or (len(readings) > 1 and len(bearings) == 1):  # A compass that is off.
        return None
    headings = np.array([bearing.degrees - yaw for yaw, bearing in readings])

    def near(guess: int) -> Floats:
        errors: Floats = (headings - guess + 180) % 360 - 180
        return guess + errors[abs(errors) <= _COMPASS_ERROR_DEG]

    most = max(map(near, range(360)), key=len)
    return float(np.median(most)) % 360 if 2 * len(most) > len(readings) else None


def _angles(pose: Floats) -> tuple[float, float, float]:
    """The yaw, pitch and roll from which `turn` makes this matrix."""
    yaw, roll = atan2(pose[0, 2], pose[2, 2]), atan2(pose[1, 0], pose[1, 1])
    return degrees(yaw), degrees(asin(np.clip(-pose[1, 2], -1, 1))), degrees(roll)


def _with_top(top: int, strip: Pixels) -> tuple[int, Pixels]:
    return top, strip
