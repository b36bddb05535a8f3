"""One aligned panorama: its cameras, its canvas, and its picture."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from panoloom import _core
from panoloom.arrays import Floats, Pixels
from panoloom.camera import Camera, core_cameras
from panoloom.files.jpeg import STRIP_ROWS
from panoloom.files.targets import check_target
from panoloom.files.write import check_picture, write_picture
from panoloom.options import DEFAULT_QUALITY, Picture, PictureOptions, check_whole
from panoloom.photo import Photo
from panoloom.rendering.canvas import Canvas, Surface, choose_canvas
from panoloom.rendering.painter import Painter
from panoloom.workers import Progress, Workers

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FRAMING = ("projection", "crop", "scale", "max_size")


class Panorama:
    """Comes from `align` or `Project.load`, and does not change.

    Asking for its canvas, in any way, raises CanvasError if its options make that absurd.
    """

    def __init__(
        self,
        photos: Sequence[Photo],
        cameras: Sequence[Camera],
        rms: float,
        picture: Picture,
        canvas: Canvas | None = None,
    ) -> None:
        self._photos = tuple(sorted(photos, key=lambda photo: photo.index))
        self.cameras = tuple(sorted(cameras, key=lambda camera: camera.index))
        self.rms = rms
        """The root mean square of the ties' errors, in pixels of the photos."""
        self.options = picture
        self._canvas = canvas

    def __repr__(self) -> str:
        return f"<Panorama of {len(self.cameras)} photos, rms {self.rms:.2f} px>"

    @property
    def motion(self) -> Literal["rotation", "flat"]:
        return "flat" if self.cameras[0].rotation is None else "rotation"

    @property
    def canvas(self) -> Canvas:
        self._canvas = self._canvas or choose_canvas(self.cameras, self.options)
        return self._canvas

    @property
    def projection(self) -> Surface:
        return self.canvas.projection

    @property
    def width(self) -> int:
        return self.canvas.width

    @property
    def height(self) -> int:
        return self.canvas.height

    def with_options(self, **options: "Unpack[PictureOptions]") -> "Panorama":
        """The same panorama, drawn differently."""
        picture = replace(self.options, **options)
        same = all(getattr(picture, name) == getattr(self.options, name) for name in _FRAMING)
        return Panorama(
            self._photos, self.cameras, self.rms, picture, self._canvas if same else None
        )

    def to_canvas(self, i: int, xy: ArrayLike) -> Floats:
        """Where N×2 pixels of the photo of `cameras[i]` lie in the picture."""
        return self.canvas.to_core().to_pixel(self._placed[i].to_world(_points(xy)))

    def to_photo(self, i: int, xy: ArrayLike) -> Floats:
        """Where N×2 pixels of the picture lie in the photo of `cameras[i]`; NaN if behind it."""
        return self._placed[i].to_pixel(self.canvas.to_core().to_world(_points(xy)))

    def render(
        self,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
        **options: "Unpack[PictureOptions]",
    ) -> Pixels:
        """The picture as a height × width × 3 RGB array."""
        panorama = self.with_options(**options) if options else self
        workers = Workers(threads, progress)
        out = np.empty((panorama.height, panorama.width, 3), np.uint8)
        painter = panorama._painter(workers)

        def draw(top: int) -> None:
            painter.draw_into(out[top : top + STRIP_ROWS], 0, top)

        for _ in workers.map("Drawing", draw, range(0, len(out), STRIP_ROWS)):
            pass
        return out

    def write(
        self,
        path: str | os.PathLike[str],
        *,
        quality: int = DEFAULT_QUALITY,
        overwrite: bool = True,
        threads: int | None = None,
        progress: Progress | None = None,
        **options: "Unpack[PictureOptions]",
    ) -> None:
        """Write a JPEG, PNG or TIFF file: whole or not at all, and never over a photo."""
        panorama = self.with_options(**options) if options else self
        path, workers = Path(path), Workers(threads, progress)
        check_whole("quality", quality, 1, 100)
        check_picture(path, panorama.width, panorama.height)
        check_target(path, overwrite=overwrite, inputs=[c.path for c in self.cameras if c.path])
        write_picture(
            path,
            panorama.width,
            panorama.height,
            panorama._painter(workers).draw,
            quality=quality,
            overwrite=overwrite,
            workers=workers,
        )

    @cached_property
    def _placed(self) -> list[_core.Camera]:
        return core_cameras(self.cameras, self.canvas.pitch)

    def _painter(self, workers: Workers) -> Painter:
        return Painter(self._photos, self.cameras, self.canvas, self.options, workers)


def _points(xy: ArrayLike) -> Floats:
    points = np.asarray(xy, np.float64)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"points must be an N × 2 array, not of shape {points.shape}")
    return points
