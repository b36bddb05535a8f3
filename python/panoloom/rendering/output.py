"""A picture as an array or as a file."""

from collections.abc import Sequence
from math import pi
from pathlib import Path

import numpy as np

from panoloom.arrays import Pixels
from panoloom.files.layout import Layout
from panoloom.files.metadata import Metadata, Sphere, Tags, carried
from panoloom.files.write import fit, make_encoder, write_strips
from panoloom.look import Look
from panoloom.memory import needs
from panoloom.options import Depth
from panoloom.photo import Photo
from panoloom.rendering.canvas import Canvas
from panoloom.rendering.painter import Painter
from panoloom.rendering.strips import draw_strips, prepare_photos
from panoloom.workers import Workers

_ROWS = 128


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
    photos: Sequence[Photo], look: Look, canvas: Canvas, *, strip: bool, gps: bool
) -> Metadata:
    tags = Tags() if strip else carried([photo.header.tags for photo in photos], gps=gps)
    if canvas.projection != "spherical":
        return Metadata(look.profile, tags)
    full = round(2 * pi * canvas.scale)
    # A picture cannot lie across the sphere's edge; which way it faces is arbitrary anyway.
    left = min(max(int(canvas.left) + full // 2, 0), full - canvas.width)
    top = max(int(canvas.top) + full // 4, 0)
    sphere = Sphere(full, full // 2, left, top, canvas.pitch, canvas.roll, len(photos))
    return Metadata(look.profile, tags, sphere)


def _with_top(top: int, strip: Pixels) -> tuple[int, Pixels]:
    return top, strip
