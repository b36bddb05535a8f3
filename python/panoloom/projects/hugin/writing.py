"""From panoramas to .pto files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from panoloom.api.panorama import Panorama
from panoloom.camera import Camera, Light, core_cameras
from panoloom.io.atomic import atomic_file
from panoloom.io.ownership import SIGNATURE
from panoloom.io.targets import check_target, check_unnamed, numbered
from panoloom.projects.hugin.canvases import canvas_fields
from panoloom.projects.hugin.lens import nearest_lens
from panoloom.projects.hugin.light import light_fields
from panoloom.projects.hugin.losses import Losses
from panoloom.projects.hugin.masks import EXCLUDE, INCLUDE, mask_lines
from panoloom.projects.hugin.photos import Raster, hugin_opens, quoted_name, raster_of
from panoloom.projects.hugin.points import point_lines
from panoloom.projects.hugin.poses import POSITION_KEYS, mosaic_fields, turn_fields
from panoloom.projects.hugin.script import Fields, format_line
from panoloom.scene.errors import ProjectError


def write_pto(
    path: Path,
    panoramas: Sequence[Panorama],
    left_out: Sequence[str],
    *,
    overwrite: bool,
    inputs: Sequence[Path],
) -> None:
    """One file for each panorama, numbered if there are several. All are checked first."""
    if not panoramas:
        raise ProjectError(f"{path}: there is no panorama to write")
    count, losses = len(panoramas), Losses()
    targets = [numbered(path, k + 1) for k in range(count)] if count > 1 else [path]
    for target in targets:
        check_target(target, overwrite=overwrite, inputs=inputs)
        if count > 1:
            check_unnamed(target)
    try:
        texts = ["\n".join(_lines(p, path.parent.resolve(), losses)) for p in panoramas]
    except ProjectError as error:
        raise ProjectError(f"{path}: {error}") from error
    with ExitStack() as stack:
        for target, text in zip(targets, texts, strict=True):
            file = stack.enter_context(atomic_file(target, overwrite=overwrite))
            file.write(os.fsencode(f"{text}\n"))
    for name in left_out:
        losses.add_photo("photos that are in no panorama are left out", name)
    losses.warn(path)


def _lines(panorama: Panorama, folder: Path, losses: Losses) -> Iterator[str]:
    cameras, flat = panorama.cameras, panorama.motion == "flat"
    placed = core_cameras(cameras)
    canvas, ours_from_theirs = canvas_fields(panorama.canvas, placed, losses, flat=flat)
    yield f"# hugin project file\n#hugin_ptoversion 2\n{SIGNATURE}"
    yield format_line("p", {**canvas, "E": 0, "R": 0, "n": '"TIFF_m c:LZW r:CROP"'})
    yield "m i0\n"

    if panorama.options.exposure == "gain":
        losses.add("the gains of exposure 'gain' are not kept; optimise the photometry in Hugin")
    rasters: list[Raster] = []
    lenses: dict[tuple[float, ...], int] = {}
    for image, (camera, core) in enumerate(zip(cameras, placed, strict=True)):
        name, raster = _photo(camera, folder, losses)
        lens = nearest_lens(core, raster, losses)
        pose = raster.upright_from_stored.T @ core.camera_from_world @ ours_from_theirs
        light = Light() if panorama.options.exposure == "none" else camera.light
        exposure, vignetting = light_fields(light, losses)
        width, height = raster.stored_size
        kind: Fields = {"w": width, "h": height, "f": lens.projection}
        shared: Fields = {**lens.fields(), **vignetting}
        # Hugin takes photos whose fields are linked for those of one lens.
        first = lenses.setdefault(_key({**kind, **shared}), image)
        if first != image:
            shared = dict.fromkeys(shared, f"={first}")
        place = mosaic_fields(pose) if flat else turn_fields(pose)
        # Hugin heeds these comments only if every photo has one.
        yield f"#-hugin {'' if camera.drawn else 'disabled'} cropFactor=1"
        yield format_line("i", {**kind, **place, **shared, **exposure, "n": name})
        rasters.append(raster)

    yield ""
    for image in range(1, len(cameras)):
        yield from (f"v {key}{image}" for key in ("y", "p", "r", *(POSITION_KEYS if flat else ())))
    yield "v\n"
    yield from point_lines(panorama.links, rasters)
    for image, (camera, raster) in enumerate(zip(cameras, rasters, strict=True)):
        yield from mask_lines(camera.excluded, EXCLUDE, image, raster)
        yield from mask_lines(camera.kept, INCLUDE, image, raster)


def _photo(camera: Camera, folder: Path, losses: Losses) -> tuple[str, Raster]:
    if camera.path is None:
        raise ProjectError(f"photo {camera.index} is an array, and Hugin needs a file")
    if not hugin_opens(camera.path):
        text = "Hugin cannot open some photos; put upright TIFF copies in their place"
        losses.add_photo(text, camera.path.name)
    raster = raster_of(camera.path, camera.width, camera.height, losses, stored=False)
    return quoted_name(camera.path, folder), raster


def _key(fields: Fields) -> tuple[float, ...]:
    """Equal for fields that differ only by the rounding in a fit."""
    return tuple(round(float(value), 7) for value in fields.values())
