"""Drawing a panorama's picture, region by region."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from panoloom.camera import Camera, core_cameras
from panoloom.photos.photo import Photo

from panoloom import _core
from panoloom.io.read import resize
from panoloom.pipeline.draw.planning import Plan
from panoloom.runtime.store import Slot
from panoloom.scene.arrays import Pixels
from panoloom.scene.canvas import Canvas
from panoloom.scene.pixels import Layout

Region = tuple[int, int, int, int]
"""Left, top, width and height."""

# A photo that is drawn smaller than this is first reduced with a filter that leaves no aliasing.
_REDUCE_BELOW = 0.8
# Spilled photos are mapped for this many columns at a time, which bounds the pages that are read.
_SPILLED_COLUMNS = 1024


class Source:
    """A photo at the size that it is drawn in."""

    def __init__(self, photo: Photo, factor: float) -> None:
        self.photo = photo
        self.factor = factor
        self._reduced = Slot(photo.store) if factor < _REDUCE_BELOW else None

    @property
    def in_memory(self) -> bool:
        return self._reduced.in_memory if self._reduced else self.photo.in_memory

    @property
    def ready(self) -> bool:
        return self._reduced.ready if self._reduced else self.photo.ready

    def prepare(self) -> None:
        self.pixels()

    def pixels(self) -> Pixels:
        return self._reduced.get(self.make, again=True) if self._reduced else self.photo.pixels()

    def make(self) -> Pixels:
        """The same, for one use."""
        pixels = self.photo.pixels(again=False)
        if not self._reduced:
            return pixels
        width, height = (max(round(side * self.factor), 1) for side in pixels.shape[1::-1])
        return resize(pixels, width, height)


@dataclass(frozen=True)
class Painter:
    """Thread-safe; pickles."""

    plan: _core.Plan
    sources: Sequence[Source]
    canvas: Canvas
    white: int

    @staticmethod
    def of(plan: Plan, cameras: Sequence[Camera], canvas: Canvas) -> "Painter":
        placed = core_cameras(cameras)
        factors = (_factor(placed[i], canvas) for i in plan.members)
        sources = list(map(Source, plan.photos, factors))
        return Painter(plan.core, sources, canvas, plan.look.white)

    def needed(self, left: int, top: int, width: int, height: int) -> list[int]:
        found = set()
        for canvas, x, columns in self.pieces(left, width):
            size = columns.stop - columns.start, height
            found.update(self.plan.photos_for(canvas, x, top, *size))
        return sorted(found)

    def only(self, top: int, rows: int) -> "Painter":
        """One for these rows alone, which is small enough to send to another machine."""
        photos = self.needed(0, top, self.canvas.width, rows)
        return replace(self, plan=self.plan.only(photos), sources=[self.sources[i] for i in photos])

    def draw(self, layout: Layout, top: int, rows: int) -> Pixels:
        out = np.empty(
            (min(rows, layout.height - top), layout.width, layout.channels), layout.dtype
        )
        self.draw_into(out, 0, top)
        return out

    def draw_into(self, out: Pixels, left: int, top: int) -> None:
        height, width = out.shape[:2]
        held = all(self.sources[i].in_memory for i in self.needed(left, top, width, height))
        context = _core.Context(1)
        for canvas, x, columns in self.pieces(left, width, width if held else _SPILLED_COLUMNS):
            part = out[:, columns]
            needed = self.plan.photos_for(canvas, x, top, part.shape[1], height)
            photos = {i: self.sources[i].pixels() for i in needed}
            self.plan.render(canvas, photos, self.white, x, top, part, context)
            del photos  # Unmapped before the next are mapped.

    def draw_layer_into(self, photo: int, out: Pixels, left: int, top: int) -> None:
        pixels, context = self.sources[photo].pixels(), _core.Context(1)
        for canvas, x, columns in self.pieces(left, out.shape[1]):
            part = out[:, columns]
            self.plan.render_layer(canvas, photo, pixels, self.white, x, top, part, context)

    def owners(self, left: int, top: int, width: int, height: int) -> NDArray[np.int32]:
        """The source that weighs most in each pixel, or -1."""
        out = np.empty((height, width), np.int32)
        for canvas, x, columns in self.pieces(left, width):
            size = columns.stop - columns.start, height
            out[:, columns] = self.plan.owners(canvas, x, top, *size, _core.Context(1))
        return out

    def pieces(
        self, left: int, width: int, widest: int | None = None
    ) -> Iterator[tuple[_core.Canvas, int, slice]]:
        """Each run of a region's columns: its sheet, and its place there and in the region."""
        step = widest or width
        for sheet in self.canvas.sheets():
            first, end = max(left, sheet.left), min(left + width, sheet.left + sheet.width)
            for x in range(first, end, step):
                yield sheet.canvas, x - sheet.left, slice(x - left, min(x + step, end) - left)


def _factor(camera: _core.Camera, canvas: Canvas) -> float:
    """Pixels of the picture to a pixel in the middle of the photo."""
    lens = camera.lens
    near_middle = np.array([[0, 0], [1, 0], [0, 1]]) + [lens.width / 2, lens.height / 2]
    here, *beside = canvas.to_pixel(camera.to_world(near_middle))
    if canvas.is_plain and np.isfinite(beside).all():
        factor = float(np.linalg.svd(beside - here, compute_uv=False).min())
        inside = 0 <= here[0] < canvas.width and 0 <= here[1] < canvas.height
        if inside or canvas.projection != "planar":
            return factor
    return canvas.scale / lens.focal
