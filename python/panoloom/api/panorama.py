"""One aligned panorama: its cameras, its canvas, and its picture."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from panoloom.camera import Camera, Link, core_cameras
from panoloom.photos.photo import Photo, PhotoLike
from panoloom.pipeline.draw.cache import Cache

from panoloom import _core
from panoloom.io.targets import atomic_folder, check_folder, check_target
from panoloom.io.write import fit
from panoloom.pipeline.draw import layers, output
from panoloom.pipeline.draw.painter import Painter, Region
from panoloom.pipeline.draw.planning import Plan
from panoloom.pipeline.draw.rig import Renderer
from panoloom.pipeline.verdict import Verdict, judge
from panoloom.runtime.workers import Workers
from panoloom.scene.arrays import Floats, Pixels
from panoloom.scene.canvas import Canvas
from panoloom.scene.options import (
    DEFAULT_QUALITY,
    Depth,
    Options,
    Picture,
    PictureOptions,
    RunOptions,
    Surface,
    check_choice,
    check_whole,
    split,
)
from panoloom.scene.pixels import Layout

if TYPE_CHECKING:
    from typing_extensions import Unpack

_DRAWING = ("exposure", "seams", "blend", "bands")


@dataclass(frozen=True, eq=False, repr=False)
class Panorama:
    """Comes from `align` or `Project.load`, and does not change.

    Asking for its canvas, in any way, raises CanvasError if its options make that absurd.
    """

    _photos: Sequence[Photo]
    cameras: Sequence[Camera]
    rms: float
    """The root mean square of the ties' errors, in pixels of the photos."""
    options: Picture
    _canvas: Canvas | None = None
    links: Sequence[Link] = ()
    _inputs: Sequence[Path] = ()
    """All files of its project, none of which it may replace."""
    _cache: Cache = field(default_factory=Cache)

    def __repr__(self) -> str:
        return f"<Panorama of {len(self.cameras)} photos, rms {self.rms:.2f} px>"

    def _repr_html_(self) -> str:
        from panoloom.report import preview_panorama

        return preview_panorama(self)

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._photos, self.cameras, self.rms, self.options, self._canvas
        return Panorama, (*parts, self.links, self._inputs)

    @property
    def motion(self) -> Literal["rotation", "flat"]:
        return "flat" if self.cameras[0].rotation is None else "rotation"

    @cached_property
    def verdict(self) -> Verdict:
        """How well it came out, and what to do about it. The same however it is drawn."""
        return judge(self.cameras, self.links, self.rms)

    @cached_property
    def canvas(self) -> Canvas:
        return self._canvas or self._cache.canvas(self.cameras, self.options)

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
        if picture == self.options:
            return self
        framing = replace(picture, **{name: getattr(self.options, name) for name in _DRAWING})
        canvas = self._canvas if framing == self.options else None
        return replace(self, options=picture, _canvas=canvas)

    def with_photos(self, photos: Sequence[PhotoLike]) -> "Panorama":
        """The same cameras, gains and canvas for other photos: one a camera, of the same size."""
        if len(photos) != len(self.cameras):
            raise ValueError(f"there must be {len(self.cameras)} photos, not {len(photos)}")
        store = self._photos[0].store
        pairs = list(zip(self.cameras, photos, strict=True))
        fresh = tuple(Photo(c.index, photo, (c.width, c.height), store) for c, photo in pairs)
        cameras = tuple(
            replace(camera, path=photo.path, fingerprint=None)
            for camera, photo in zip(self.cameras, fresh, strict=True)
        )
        return replace(self, _photos=fresh, cameras=cameras, _cache=Cache())

    def to_canvas(self, i: int, xy: ArrayLike) -> Floats:
        """Where N×2 pixels of the photo of `cameras[i]` lie in the picture."""
        return self.canvas.to_pixel(self._placed[i].to_world(_points(xy)))

    def to_photo(self, i: int, xy: ArrayLike) -> Floats:
        """Where N×2 pixels of the picture lie in the photo of `cameras[i]`; NaN if behind it."""
        return self._placed[i].to_pixel(self.canvas.to_world(_points(xy)))

    def render(
        self,
        *,
        region: Region | None = None,
        alpha: bool | None = None,
        depth: Depth | None = None,
        **options: "Unpack[Options]",
    ) -> Pixels:
        """The picture, or its `region` (left, top, width, height), as an array.

        Unless `alpha` or `depth` say otherwise, it has the photos' channels and depth.
        """
        panorama, workers = self._for(options, depth)
        left, top, width, height = _checked_region(region, panorama.canvas)
        plan, painter = painter_for(panorama, panorama.canvas, workers)
        alpha = plan.look.alpha if alpha is None else bool(alpha)
        layout = output.layout_of(plan.look, width, height, alpha, depth)
        return output.to_array(painter, layout, left, top, workers)

    def owners(self, *, region: Region | None = None, **options: "Unpack[Options]") -> Pixels:
        """For each pixel, the place in `cameras` of the photo that it is drawn from, or -1."""
        panorama, workers = self._for(options)
        region = _checked_region(region, panorama.canvas)
        plan, painter = painter_for(panorama, panorama.canvas, workers)
        return np.array([*plan.members, -1], np.int32)[painter.owners(*region)]

    def renderer(self, **options: "Unpack[Options]") -> Renderer:
        """Fix the seams and gains of these photos, to draw new frames of the same cameras."""
        panorama, workers = self._for(options)
        plan, _ = painter_for(panorama, panorama.canvas, workers)
        return Renderer(plan, self.cameras, panorama.canvas, workers.threads)

    def write(
        self,
        path: str | os.PathLike[str],
        *,
        quality: int = DEFAULT_QUALITY,
        depth: Depth | None = None,
        strip_metadata: bool = False,
        gps: bool = False,
        overwrite: bool = False,
        **options: "Unpack[Options]",
    ) -> None:
        """Write the format that the suffix names: whole or not at all, and never over a photo."""
        panorama, workers = self._for(options, depth)
        path, canvas = Path(path), panorama.canvas
        check_whole("quality", quality, 1, 100)
        fit(path, Layout(canvas.width, canvas.height, 3, False))
        check_target(path, overwrite=overwrite, inputs=inputs_of(self))
        gaps = panorama.options.crop == "none" or canvas.keeps_gaps
        drawn = [p for p, camera in zip(self._photos, self.cameras, strict=True) if camera.drawn]
        output.check_memory(path, drawn, canvas, gaps, depth, workers)
        plan, painter = painter_for(panorama, panorama.canvas, workers)
        alpha = plan.look.alpha or gaps
        layout = fit(path, output.layout_of(plan.look, canvas.width, canvas.height, alpha, depth))
        heading = None
        if gps and not strip_metadata:
            heading = output.heading_of(self._photos, self.cameras)
        metadata = output.metadata_of(plan, canvas, heading, strip=strip_metadata, gps=gps)
        output.to_file(path, painter, layout, metadata, quality, overwrite, workers)

    def write_layers(
        self,
        folder: str | os.PathLike[str],
        *,
        depth: Depth | None = None,
        overwrite: bool = False,
        **options: "Unpack[Options]",
    ) -> None:
        """Make a folder with two TIFF files for each drawn photo: it, warped, and its seam mask."""
        panorama, workers = self._for(options, depth)
        folder, own = Path(folder), layers.layer_files(self.cameras)
        check_folder(folder, overwrite=overwrite, own=own, inputs=inputs_of(self))
        plan, painter = painter_for(panorama, panorama.canvas, workers)
        layout = output.layout_of(plan.look, panorama.width, panorama.height, True, depth)
        with atomic_folder(folder, overwrite=overwrite, own=own) as partial:
            for photo, i in enumerate(plan.members):
                stem = partial / layers.layer_name(self.cameras[i])
                profile = plan.look.profile
                layers.write_layer(stem, painter, photo, self._placed[i], layout, profile, workers)

    def release(self) -> None:
        """Free the pixels and the plan. They are made again if they are needed after all."""
        self._cache.clear()
        for photo in self._photos:
            photo.release()

    @cached_property
    def _placed(self) -> list[_core.Camera]:
        return core_cameras(self.cameras)

    def _for(self, options: Options, depth: Depth | None = None) -> tuple["Panorama", Workers]:
        if depth is not None:
            check_choice("depth", depth, Depth)
        picture, run = split(options)
        workers = workers_for(self, run)
        workers.report("Framing")
        return self.with_options(**picture), workers


# What the report needs of a panorama. These are not methods, because they are not public.


def workers_for(panorama: Panorama, options: RunOptions) -> Workers:
    return Workers(panorama._photos[0].store, **options)


def painter_for(panorama: Panorama, canvas: Canvas, workers: Workers) -> tuple[Plan, Painter]:
    """For its canvas or a reduced one, with the plan that it already has if it can."""
    photos, cameras = panorama._photos, panorama.cameras
    return panorama._cache.painter(photos, cameras, canvas, panorama.options, workers)


def inputs_of(panorama: Panorama) -> list[Path]:
    """The files that nothing made from it may replace."""
    return [*panorama._inputs, *(camera.path for camera in panorama.cameras if camera.path)]


def _points(xy: ArrayLike) -> Floats:
    points = np.asarray(xy, np.float64)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"points must be an N × 2 array, not of shape {points.shape}")
    return points


def _checked_region(region: Region | None, canvas: Canvas) -> Region:
    if region is None:
        return 0, 0, canvas.width, canvas.height
    if len(region) != 4:
        raise ValueError(f"region must be (left, top, width, height), not {region!r}")
    left, top, width, height = region
    check_whole("the region's left", left, 0, canvas.width - 1)
    check_whole("the region's top", top, 0, canvas.height - 1)
    check_whole("the region's width", width, 1, canvas.width - left)
    check_whole("the region's height", height, 1, canvas.height - top)
    return int(left), int(top), int(width), int(height)
