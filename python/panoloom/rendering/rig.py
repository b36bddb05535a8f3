"""Drawing new frames from cameras that do not move."""

from collections.abc import Sequence

import numpy as np

from panoloom import _core
from panoloom.arrays import Pixels
from panoloom.camera import Camera
from panoloom.photo import Photo, PhotoLike
from panoloom.rendering.canvas import Canvas
from panoloom.rendering.planning import Plan


class Renderer:
    """Comes from `Panorama.renderer`. Cameras, seams and gains are fixed. Thread-safe."""

    def __init__(self, plan: Plan, cameras: Sequence[Camera], canvas: Canvas, threads: int) -> None:
        self.width, self.height = canvas.width, canvas.height
        self._plan = plan.core
        self._members = plan.members
        self._white = plan.look.white
        self._sizes = [(camera.width, camera.height) for camera in cameras]
        self._sheets = canvas.sheets()
        self._threads = threads

    def __call__(self, frames: Sequence[PhotoLike], *, out: Pixels | None = None) -> Pixels:
        """The picture of one frame for each camera, in their order and of their sizes.

        It has the frames' depth and channels. To give `out` spares allocating it each time.
        """
        if len(frames) != len(self._sizes):
            raise ValueError(f"there must be {len(self._sizes)} frames, not {len(frames)}")
        photos = [Photo(i, frames[i], self._sizes[i]) for i in self._members]
        headers = [photo.header for photo in photos]
        channels = (1 if all(h.grey for h in headers) else 3) + any(h.alpha for h in headers)
        shape = (self.height, self.width, channels)[: 2 if channels == 1 else 3]
        dtype = np.dtype(np.uint16 if any(h.deep for h in headers) else np.uint8)
        if out is None:
            out = np.empty(shape, dtype)
        elif out.shape != shape or out.dtype != dtype or not out.flags.carray:
            raise ValueError(f"out must be a contiguous, writable {dtype} array of shape {shape}")
        pixels = {k: photo.pixels(again=False) for k, photo in enumerate(photos)}
        rows = out.reshape(self.height, self.width, channels)
        context = _core.Context(self._threads)
        for left, width, canvas in self._sheets:
            part = rows[:, left : left + width]
            self._plan.render(canvas, pixels, self._white, 0, 0, part, context)
        return out
