"""Drawing new frames from cameras that do not move."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from panoloom.camera import Camera
from panoloom.photos.photo import Photo, PhotoLike

from panoloom import _core
from panoloom.pipeline.draw.painter import Painter, Source
from panoloom.pipeline.draw.planning import Plan
from panoloom.runtime.store import Store
from panoloom.runtime.workers import Workers
from panoloom.scene.arrays import Pixels
from panoloom.scene.canvas import Canvas


class Renderer:
    """Comes from `Panorama.renderer`. Cameras, seams and gains are fixed. Thread-safe."""

    def __init__(self, plan: Plan, cameras: Sequence[Camera], canvas: Canvas, threads: int) -> None:
        self.width, self.height = canvas.width, canvas.height
        self._plan = plan.core
        self._look = plan.look
        sources = Painter.of(plan, cameras, canvas).sources
        self._members = [
            (i, source.photo.shift, source.factor)
            for i, source in zip(plan.members, sources, strict=True)
        ]
        self._sizes = [(camera.width, camera.height) for camera in cameras]
        self._canvas = canvas
        self._threads = threads

    def __call__(self, frames: Sequence[PhotoLike], *, out: Pixels | None = None) -> Pixels:
        """The picture of one frame for each camera, in their order and of their sizes.

        It has the frames' depth and channels. To give `out` spares allocating it each time.
        """
        if len(frames) != len(self._sizes):
            raise ValueError(f"there must be {len(self._sizes)} frames, not {len(frames)}")
        sources = [self._source(frames, *member) for member in self._members]
        headers = [source.photo.header for source in sources]
        channels = (1 if all(h.grey for h in headers) else 3) + any(h.alpha for h in headers)
        shape = (self.height, self.width, channels)[: 2 if channels == 1 else 3]
        dtype = np.dtype(np.uint16 if any(h.deep for h in headers) else np.uint8)
        if out is None:
            out = np.empty(shape, dtype)
        fits = isinstance(out, np.ndarray) and (out.shape, out.dtype) == (shape, dtype)
        if not (fits and out.flags.carray):
            raise ValueError(f"out must be a contiguous, writable {dtype} array of shape {shape}")
        spread = partial(Workers(threads=self._threads).map, "Reading")
        each = map if all(source.ready for source in sources) else spread
        pixels = dict(enumerate(each(Source.make, sources)))
        rows = out.reshape(self.height, self.width, channels)
        context = _core.Context(self._threads)
        for left, width, canvas in self._canvas.sheets():
            part = rows[:, left : left + width]
            self._plan.render(canvas, pixels, self._look.white, 0, 0, part, context)
        return out

    def _source(self, frames: Sequence[PhotoLike], i: int, shift: int, factor: float) -> Source:
        store = Store(budget=1)  # It holds nothing, as each frame is used once.
        if frames[i] is None:
            raise ValueError(f"photo {i} must be a path or an array, not None")
        photo = Photo(i, frames[i], self._sizes[i], store)
        return Source(photo.conformed(self._look, shift), factor)
