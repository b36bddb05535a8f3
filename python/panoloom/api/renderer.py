"""A fixed rig's pictures, one set of frames after another."""

from collections.abc import Sequence

import numpy as np

from panoloom.io.sources import PhotoLike, alpha_of_frames, by_index, sources_of
from panoloom.pipeline.draw.painter import Painter
from panoloom.pipeline.draw.rig import painter_for_frames
from panoloom.scene.arrays import Pixels


class Renderer:
    """Comes from `Panorama.renderer`. Cameras, seams and gains are fixed. Thread-safe."""

    def __init__(self, painter: Painter, indices: Sequence[int], threads: int) -> None:
        self.width, self.height = painter.canvas.width, painter.canvas.height
        self._painter = painter
        self._indices = indices
        self._threads = threads

    def __call__(self, frames: Sequence[PhotoLike], *, out: Pixels | None = None) -> Pixels:
        """The picture of one frame for each camera, in their order and of their sizes.

        It has the frames' sample type and channels. To give `out` spares allocating it each time.
        """
        if len(frames) != len(self._indices):
            raise ValueError(f"there must be {len(self._indices)} frames, not {len(frames)}")
        has_alpha = alpha_of_frames(frames, self._painter.plan.frames[0].source)
        sources = by_index(sources_of(frames, self._indices, has_alpha))
        painter = painter_for_frames(self._painter, sources, self._threads)
        own = painter.plan.format.stored
        shape = (self.height, self.width, own.samples)[: 2 if own.samples == 1 else 3]
        if out is None:
            out = np.empty(shape, own.dtype)
        fits = isinstance(out, np.ndarray) and (out.shape, out.dtype) == (shape, own.dtype)
        if not (fits and out.flags.carray):
            raise ValueError(
                f"out must be a contiguous, writable {own.dtype} array of shape {shape}"
            )
        painter.draw_into(out.reshape(self.height, self.width, -1), own, 0, 0, self._threads)
        return out
