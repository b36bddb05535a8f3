"""From a .pto to a panorama."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from math import radians, tan
from pathlib import Path

import numpy as np

from panoloom.io.formats import MAX_PIXELS
from panoloom.pipeline.draw.framing import check_size
from panoloom.pipeline.draw.views import reach
from panoloom.projects.hugin.canvases import field_of_view, read_canvas
from panoloom.projects.hugin.crops import read_crop
from panoloom.projects.hugin.lens import HuginLens
from panoloom.projects.hugin.light import Development, is_neutral, read_light
from panoloom.projects.hugin.losses import Losses
from panoloom.projects.hugin.masks import Polygon, read_polygons, to_mask
from panoloom.projects.hugin.optics import fit_optics
from panoloom.projects.hugin.photos import HuginPhoto, find_photo, hugin_photo
from panoloom.projects.hugin.points import overall_rms, read_links
from panoloom.projects.hugin.poses import flattened, has_moved, read_rotation
from panoloom.projects.hugin.script import Line, Script, parse
from panoloom.scene.arrays import Flags, Floats
from panoloom.scene.canvas import Canvas
from panoloom.scene.composition import Composition
from panoloom.scene.errors import ProjectError
from panoloom.scene.frame import Frame, Source
from panoloom.scene.mask import Mask
from panoloom.scene.options import Picture
from panoloom.scene.reconstruction import Reconstruction, Viewpoint

# A few bytes of text make a mask of up to a megabyte.
_MAX_MASKS = 1000
_MAX_PHOTO_SIDE = 200_000


def read_pto(path: Path) -> Composition:
    """Raises OSError, or a PanoloomError that does not name the file."""
    script, losses = parse(path.read_bytes()), Losses()
    drawn = [not line.disabled for line in script.images]
    if not any(drawn):
        raise ProjectError("all of its photos are switched off")
    canvas = read_canvas(script.panorama, losses)
    photos, frames, viewpoints = _photos(script, path.resolve().parent, losses)

    found = Reconstruction(viewpoints, drawn, [0.0] * len(drawn))
    if any(map(has_moved, script.images)):
        found, canvas = flattened(found, script.images, canvas)
    links = read_links(script.points, found.cameras(), photos, losses)
    found = replace(found, links=links, rms=overall_rms(links))

    development = Development.read(script)
    lights = [
        read_light(line, development, photo, camera.lens, losses)
        for line, photo, camera in zip(script.images, photos, found.cameras(), strict=True)
    ]
    options = Picture(exposure="gain" if all(map(is_neutral, lights)) else "auto")
    composition = Composition(frames, found, lights, options)
    if canvas:
        composition = replace(composition, options=_framing(composition, canvas), canvas=canvas)
    _name_what_is_ignored(script, losses)
    losses.warn(path)
    return composition


def _photos(
    script: Script, folder: Path, losses: Losses
) -> tuple[list[HuginPhoto], list[Frame], list[Viewpoint]]:
    # Most photos share their lens and their masks with others.
    optics_of, excluded_of, kept_of = cache(fit_optics), cache(_excluded), cache(to_mask)
    photos, frames, viewpoints = [], [], []
    polygons = read_polygons(script.masks, script.images)
    for index, (line, (excluding, including)) in enumerate(
        zip(script.images, polygons, strict=True)
    ):
        path = find_photo(line, folder)
        photo = hugin_photo(path, *_size(line), losses, stored=True)
        lens, valid = HuginLens.read(line, photo), read_crop(line, photo)
        try:
            optics = optics_of(lens, valid, losses)
        except ProjectError as error:
            raise line.error(str(error)) from error
        excluded = excluded_of(lens, excluding, optics.limit) if excluding or optics.limit else None
        kept = kept_of(photo, including) if including else None
        if excluded_of.cache_info().currsize + kept_of.cache_info().currsize > _MAX_MASKS:
            raise line.error(f"more than {_MAX_MASKS} photos have masks of their own")
        rotation = photo.upright_from_stored @ read_rotation(line)
        photos.append(photo)
        frames.append(Frame(Source(index, path), photo.width, photo.height, excluded, kept))
        viewpoints.append(Viewpoint(optics.lens, rotation, optics.warp, "given"))
    return photos, frames, viewpoints


def _size(line: Line) -> tuple[int, int]:
    width, height = (line.whole(key, least=1, most=_MAX_PHOTO_SIDE) for key in "wh")
    if width * height > MAX_PIXELS:
        raise line.error(f"the photo has more than {MAX_PIXELS:,} pixels")
    return width, height


def _excluded(lens: HuginLens, polygons: Sequence[Polygon], limit: float | None) -> Mask | None:
    def beyond_the_lens(pixels: Floats) -> Flags:
        return np.asarray(np.linalg.norm(lens.offsets(pixels), axis=-1) > limit)

    return to_mask(lens.photo, polygons, beyond_the_lens if limit else None)


def _name_what_is_ignored(script: Script, losses: Losses) -> None:
    if script.panorama.whole("R", 0):
        losses.add("the picture is an ordinary one, not one of high dynamic range")
    if script.compresses_range:
        losses.add("range compression is not applied, so the picture is darker than Hugin's")
    if any(line.sources.keys() & {"j", "y"} for line in script.images):
        losses.add("the exposures of a stack are not fused; each part comes from one of them")


def _framing(composition: Composition, canvas: Canvas) -> Picture:
    """Options that keep the rest of the canvas's look when one of them is changed."""
    check_size(canvas, composition.frames)
    if not 0.1 <= canvas.scale <= 1e9:
        raise ProjectError("the panorama's width (w) and field of view (v) do not go together")
    scale = float(np.clip(canvas.scale / composition.reconstruction.native_scale, 1e-6, 1e6))
    options = replace(
        composition.options, projection=canvas.projection, pitch=0.0, crop="none", scale=scale
    )
    # A plane or a cylinder may show a part of photos that it could not hold whole.
    widest = {"planar": 160, "cylindrical": 360}.get(canvas.projection)
    if widest and not reach(composition.drawn_cameras(), canvas) <= tan(radians(80)):
        return replace(options, fov=float(np.clip(field_of_view(canvas), 0.01, widest)))
    return options
