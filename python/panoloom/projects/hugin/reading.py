"""From a .pto to a panorama."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from math import radians, tan
from pathlib import Path

import numpy as np

from panoloom.api.panorama import Panorama
from panoloom.camera import Camera, core_cameras, native_scale
from panoloom.io.formats import MAX_PIXELS
from panoloom.photos.photo import Photo
from panoloom.pipeline.draw.framing import check_size, drawn_cameras
from panoloom.pipeline.draw.views import reach
from panoloom.projects.hugin.canvases import field_of_view, read_canvas
from panoloom.projects.hugin.lens import Lens
from panoloom.projects.hugin.light import Development, is_neutral, read_light
from panoloom.projects.hugin.losses import Losses
from panoloom.projects.hugin.masks import Crop, Polygon, read_polygons, to_mask
from panoloom.projects.hugin.optics import fit_optics
from panoloom.projects.hugin.photos import Raster, find_photo, raster_of
from panoloom.projects.hugin.points import overall_rms, read_links
from panoloom.projects.hugin.poses import flattened, has_moved, read_rotation
from panoloom.projects.hugin.script import Line, Script, parse
from panoloom.runtime.store import Store
from panoloom.scene.arrays import Flags, Floats
from panoloom.scene.canvas import Canvas
from panoloom.scene.errors import ProjectError
from panoloom.scene.mask import Mask
from panoloom.scene.options import Picture

# A few bytes of text make a mask of up to a megabyte.
_MAX_MASKS = 1000
_MAX_PHOTO_SIDE = 200_000


def read_pto(path: Path) -> Panorama:
    """Raises OSError, or a PanoloomError that does not name the file."""
    script, losses = parse(path.read_bytes()), Losses()
    if all(line.disabled for line in script.images):
        raise ProjectError("all of its photos are switched off")
    canvas = read_canvas(script.panorama, losses)
    cameras, rasters = _cameras(script, path.resolve().parent, losses)
    if any(map(has_moved, script.images)):
        cameras, canvas = flattened(cameras, script.images, canvas)
    if script.panorama.whole("R", 0):
        losses.add("the picture is an ordinary one, not one of high dynamic range")
    if script.compresses_range:
        losses.add("range compression is not applied, so the picture is darker than Hugin's")
    if any(line.sources.keys() & {"j", "y"} for line in script.images):
        losses.add("the exposures of a stack are not fused; each part comes from one of them")

    options = Picture(exposure="gain" if all(is_neutral(c.light) for c in cameras) else "auto")
    if canvas:
        options = _framed(options, canvas, cameras)
    links = read_links(script.points, core_cameras(cameras), rasters, losses)
    store = Store()
    photos = tuple(Photo(c.index, c.path, (c.width, c.height), store) for c in cameras)
    inputs = [path.absolute(), *(camera.path for camera in cameras if camera.path)]
    losses.warn(path)
    return Panorama(photos, tuple(cameras), overall_rms(links), options, canvas, links, inputs)


def _cameras(script: Script, folder: Path, losses: Losses) -> tuple[list[Camera], list[Raster]]:
    # Most photos share their lens and their masks with others.
    optics_of = cache(fit_optics)
    excluded_of, kept_of = cache(_excluded), cache(to_mask)
    development = Development.read(script)
    cameras, rasters = [], []
    polygons = read_polygons(script.masks, script.images)
    for index, (line, (excluding, including)) in enumerate(
        zip(script.images, polygons, strict=True)
    ):
        path = find_photo(line, folder)
        raster = raster_of(path, *_size(line), losses, stored=True)
        lens, crop = Lens.read(line, raster), Crop.read(line)
        try:
            optics = optics_of(lens, crop, losses)
        except ProjectError as error:
            raise line.error(str(error)) from error
        masked = excluding or crop or optics.limit
        camera = Camera(
            index,
            path,
            raster.width,
            raster.height,
            rotation=raster.upright_from_stored @ read_rotation(line),
            focal=optics.lens.focal,
            fisheye=optics.lens.fisheye,
            distortion=(optics.lens.k1, optics.lens.k2),
            shift=tuple(optics.lens.shift.tolist()),
            warp=optics.warp,
            light=read_light(line, development, raster, losses),
            drawn=not line.disabled,
            excluded=excluded_of(lens, excluding, crop, optics.limit) if masked else None,
            kept=kept_of(raster, including) if including else None,
        )
        if excluded_of.cache_info().currsize + kept_of.cache_info().currsize > _MAX_MASKS:
            raise line.error(f"more than {_MAX_MASKS} photos have masks or crops of their own")
        cameras.append(camera)
        rasters.append(raster)
    return cameras, rasters


def _size(line: Line) -> tuple[int, int]:
    width, height = (line.whole(key, least=1, most=_MAX_PHOTO_SIDE) for key in "wh")
    if width * height > MAX_PIXELS:
        raise line.error(f"the photo has more than {MAX_PIXELS:,} pixels")
    return width, height


def _excluded(
    lens: Lens, polygons: Sequence[Polygon], crop: Crop | None, limit: float | None
) -> Mask | None:
    def unused(pixels: Floats) -> Flags:
        marked = np.zeros(pixels.shape[:2], bool)
        if crop:
            marked |= ~crop.holds(lens.raster.to_stored(pixels))
        if limit:
            marked |= np.linalg.norm(lens.offsets(pixels), axis=-1) > limit
        return marked

    return to_mask(lens.raster, polygons, unused)


def _framed(options: Picture, canvas: Canvas, cameras: Sequence[Camera]) -> Picture:
    """Options that keep the rest of the canvas's look when one of them is changed."""
    check_size(canvas, cameras)
    if not 0.1 <= canvas.scale <= 1e9:
        raise ProjectError("the panorama's width (w) and field of view (v) do not go together")
    scale = float(np.clip(canvas.scale / native_scale(cameras), 1e-6, 1e6))
    options = replace(options, projection=canvas.projection, pitch=0.0, crop="none", scale=scale)
    # A plane or a cylinder may show a part of photos that it could not hold whole.
    widest = {"planar": 160, "cylindrical": 360}.get(canvas.projection)
    if widest and not reach(drawn_cameras(cameras), canvas) <= tan(radians(80)):
        return replace(options, fov=float(np.clip(field_of_view(canvas), 0.01, widest)))
    return options
