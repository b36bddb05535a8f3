"""A panorama's pixels as a browser wants them: small sRGB JPEGs that say nothing of themselves."""

from base64 import b64encode
from functools import partial
from io import BytesIO
from math import ceil, floor, pi, sqrt

from panoloom.io.colour import convert
from panoloom.io.encoders.jpeg import JpegEncoder, compress_tiles, join_strips
from panoloom.pipeline.draw.output import to_array
from panoloom.pipeline.draw.painter import Painter, Region
from panoloom.pipeline.draw.strips import draw_strips
from panoloom.runtime import needs
from panoloom.runtime.workers import Workers
from panoloom.scene.arrays import Floats, Pixels
from panoloom.scene.canvas import Canvas
from panoloom.scene.metadata import Metadata
from panoloom.scene.pixels import Layout, PixelFormat

_QUALITY = 82
_CROP_QUALITY = 92


def reduced(canvas: Canvas, pixels: float, side: int) -> Canvas:
    """The same view, with at most so many pixels and so long a side."""
    width, height = canvas.width, canvas.height
    factor = min(sqrt(pixels / (width * height)), side / max(width, height))
    if factor >= 1:
        return canvas
    if canvas.projection == "cube":
        half = max(int(height * factor / 2), 1)
        return Canvas.of(canvas, half, -half, -half, 12 * half, 2 * half)
    if canvas.wraps:  # A ring must close on a whole pixel.
        factor = 4 * max(int(width * factor / 4), 1) / (2 * pi * canvas.scale)
    left, top = (ceil(edge * factor - 1e-6) for edge in (canvas.left, canvas.top))
    right = round(left + width * factor) if canvas.wraps else floor((canvas.left + width) * factor)
    bottom = floor((canvas.top + height) * factor + 1e-6)
    size = max(right - left, 1), max(bottom - top, 1)
    return Canvas.of(canvas, canvas.scale * factor, left, top, *size)


def whole(painter: Painter, workers: Workers) -> str:
    """The painter's canvas as a data URL."""
    layout = Layout(painter.canvas.width, painter.canvas.height)
    encoder = JpegEncoder(layout, Metadata(), _QUALITY)
    copies = 2 * layout.width * layout.height  # Of the JPEG and its text, on their way to the page.
    workers.make_room(needs.to_draw(painter.headers, encoder.strip_bytes, copies))
    encode, jpeg = partial(_encode_in_srgb, encoder, painter.plan.format.profile), BytesIO()
    join_strips(jpeg, draw_strips(painter, layout, encoder.rows, encode, workers), layout.height)
    return _url(jpeg.getvalue())


def part(painter: Painter, region: Region, workers: Workers) -> str:
    """A small region as a data URL."""
    pixels = convert(
        to_array(painter, PixelFormat(), region, workers), painter.plan.format.profile, None
    )
    return _url(compress_tiles([pixels], _CROP_QUALITY)[0])


def carry(points: Floats, source: Canvas, target: Canvas) -> Floats:
    """From the pixels of one size of a view to those of another."""
    if source.projection == "cube":
        return (points + 0.5) * target.height / source.height - 0.5
    on_surface = (points + [source.left + 0.5, source.top + 0.5]) / source.scale
    return on_surface * target.scale - [target.left + 0.5, target.top + 0.5]


def _encode_in_srgb(encoder: JpegEncoder, profile: bytes | None, top: int, strip: Pixels) -> object:
    return encoder.encode(top, convert(strip, profile, None))


def _url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
