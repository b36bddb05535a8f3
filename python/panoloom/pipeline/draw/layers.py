"""Each warped photo and its seam mask, for retouching."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from panoloom.camera import Camera

from panoloom import _core
from panoloom.io.write import make_encoder, write_strips
from panoloom.pipeline.draw.painter import Painter
from panoloom.pipeline.draw.views import photo_bounds
from panoloom.runtime.workers import Workers
from panoloom.scene.arrays import Pixels
from panoloom.scene.canvas import Canvas
from panoloom.scene.metadata import Metadata
from panoloom.scene.options import DEFAULT_QUALITY
from panoloom.scene.pixels import Layout

Fill = Callable[[Pixels, int, int], None]
"""Draws into an array from a column and a row of the canvas on."""


def layer_name(camera: Camera) -> str:
    return f"{camera.index + 1:03}-{camera.path.stem[:80] if camera.path else 'photo'}"


def layer_files(cameras: Sequence[Camera]) -> re.Pattern[str]:
    return re.compile(rf"({'|'.join(re.escape(layer_name(c)) for c in cameras)})(-mask)?\.tif")


def write_layer(
    stem: Path,
    painter: Painter,
    photo: int,
    camera: _core.Camera,
    layout: Layout,
    profile: bytes | None,
    workers: Workers,
) -> None:
    """Both files have the picture's size, so that they stack in any editor."""

    def draw_mask(out: Pixels, left: int, top: int) -> None:
        out[..., 0] = 255 * (painter.owners(left, top, *out.shape[1::-1]) == photo)

    box = _box(camera, painter.canvas)
    colours = partial(painter.draw_layer_into, photo)
    _write(Path(f"{stem}.tif"), layout, Metadata(profile), colours, box, workers)
    grey = Layout(layout.width, layout.height, 1, False)
    _write(Path(f"{stem}-mask.tif"), grey, Metadata(), draw_mask, box, workers)


def _write(
    path: Path, layout: Layout, metadata: Metadata, fill: Fill, box: list[int], workers: Workers
) -> None:
    encoder = make_encoder(path, layout, metadata, DEFAULT_QUALITY)
    left, first, right, end = box

    def encode(top: int) -> object:
        rows = min(encoder.rows, layout.height - top)
        strip = np.zeros((rows, layout.width, layout.channels), layout.dtype)
        if left < right and first < top + rows and top < end:
            fill(strip[:, left:right], left, top)
        return encoder.encode(top, strip)

    strips = workers.map("Drawing layers", encode, range(0, layout.height, encoder.rows))
    write_strips(path, encoder, strips, overwrite=False, threads=workers.threads)


def _box(camera: _core.Camera, canvas: Canvas) -> list[int]:
    """Left, top, right and bottom of the photo; or of the canvas, if the photo may be torn."""
    outline = canvas.to_pixel(camera.outline(48))
    size = [canvas.width, canvas.height]
    torn = canvas.projection == "cube" or np.isinf(photo_bounds(camera, canvas)).any()
    if torn or not np.ptp(outline[:, 0]) < canvas.width / 2:
        return [0, 0, *size]
    corners = np.clip([outline.min(0) - 4, outline.max(0) + 4], 0, size)
    return [int(value) for value in corners.ravel()]
