"""A panorama's pixels as a browser wants them: small sRGB JPEGs that say nothing of themselves."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from io import BytesIO
from math import ceil, floor, pi, sqrt
from typing import Any

from panoloom.arrays import Floats
from panoloom.files.colour import convert
from panoloom.files.encoders.jpeg import JpegEncoder, compress_tiles
from panoloom.files.layout import Layout, Samples
from panoloom.files.metadata import Metadata
from panoloom.memory import needs
from panoloom.panorama import Panorama
from panoloom.rendering.canvas import Canvas
from panoloom.rendering.output import to_array
from panoloom.rendering.painter import Painter, Region
from panoloom.rendering.planning import Plan
from panoloom.rendering.strips import draw_strips
from panoloom.workers import Workers

_QUALITY = 82
_CROP_QUALITY = 92


class _WebJpeg(JpegEncoder):
    """Converts from its metadata's profile, and embeds nothing."""

    def _encode(self, strip: Samples) -> bytes:
        return super()._encode(convert(strip, self.metadata.profile, None))

    def _header(self, first: bytes) -> bytes:
        header = super()._header(first)
        while header[3] in (0xE1, 0xE2):  # The segments of EXIF, XMP and ICC.
            header = header[:2] + header[4 + int.from_bytes(header[4:6], "big") :]
        return header

    def joined(self, strips: Iterable[Any]) -> bytes:
        file = BytesIO()
        self._join(file, strips)
        return file.getvalue()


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


def painter_for(panorama: Panorama, canvas: Canvas, workers: Workers) -> tuple[Plan, Painter]:
    """For the panorama's canvas or a reduced one, with the plan that it already has if it can."""
    return replace(panorama, _canvas=canvas)._painter(workers)


def whole(plan: Plan, painter: Painter, workers: Workers) -> str:
    """The painter's canvas as a data URL, black where nothing was shot."""
    layout = Layout(painter.canvas.width, painter.canvas.height, 3, False)
    encoder = _WebJpeg(layout, Metadata(plan.look.profile), _QUALITY)
    headers = [photo.header for photo in plan.photos]
    copies = 2 * layout.width * layout.height  # Of the JPEG and its text, on their way to the page.
    workers.make_room(needs.to_draw(headers, encoder.strip_bytes, copies))
    strips = draw_strips(painter, layout, encoder.rows, encoder.encode, workers)
    return _url(encoder.joined(strips))


def part(plan: Plan, painter: Painter, region: Region, workers: Workers) -> str:
    """A small region as a data URL."""
    left, top, width, height = region
    pixels = to_array(painter, Layout(width, height, 3, False), left, top, workers)
    return _url(compress_tiles([convert(pixels, plan.look.profile, None)], _CROP_QUALITY)[0])


def carry(points: Floats, source: Canvas, target: Canvas) -> Floats:
    """From the pixels of one size of a view to those of another."""
    if source.projection == "cube":
        return (points + 0.5) * target.height / source.height - 0.5
    on_surface = (points + [source.left + 0.5, source.top + 0.5]) / source.scale
    return on_surface * target.scale - [target.left + 0.5, target.top + 0.5]


def _url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
