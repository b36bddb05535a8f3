"""Panoramas as plain JSON values, and back."""

import os
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, get_args

import numpy as np

from panoloom import _core
from panoloom.api.panorama import Panorama
from panoloom.camera import Camera, Light, Link
from panoloom.io.formats import MAX_PIXELS
from panoloom.photos import fingerprint
from panoloom.photos.photo import Photo
from panoloom.pipeline.draw.framing import MAX_SIDE, check_size
from panoloom.projects.record import Record
from panoloom.runtime.store import Store
from panoloom.scene.arrays import Floats
from panoloom.scene.canvas import Canvas
from panoloom.scene.mask import Mask
from panoloom.scene.options import Picture, Surface


def of_path(path: Path | None, folder: Path) -> str | None:
    if path is None:
        return None
    real = path.parent.resolve() / path.name
    return (
        Path(os.path.relpath(real, folder)) if real.anchor == folder.anchor else real
    ).as_posix()


def to_path(record: Record, folder: Path) -> Path | None:
    if not record.has("path"):
        return None
    if "\0" in record.get("path", str):
        raise record.wrong("path", "a file's name")
    return Path(os.path.normpath(folder / record.get("path", str)))


def of_panorama(panorama: Panorama, folder: Path) -> dict[str, object]:
    options = asdict(panorama.options)
    return {
        "rms": panorama.rms,
        "options": {k: v.item() if isinstance(v, np.generic) else v for k, v in options.items()},
        "canvas": asdict(panorama.canvas),
        "cameras": [_of_camera(camera, folder) for camera in panorama.cameras],
        "links": [vars(link) | {"ties": link.ties.ravel().tolist()} for link in panorama.links],
    }


def to_panorama(record: Record, folder: Path, store: Store, inputs: list[Path]) -> Panorama:
    """Adds its photos to `inputs`, which it keeps."""
    cameras = [_to_camera(item, folder) for item in record.list("cameras")]
    canvas = _to_canvas(record.child("canvas"))
    flat = {camera.rotation is None for camera in cameras}
    if len(flat) != 1 or not any(camera.drawn for camera in cameras):
        raise record.wrong("cameras", "all flat or all rotating, and one at least drawn")
    if True in flat and canvas.projection != "planar":
        raise record.wrong("canvas.projection", "planar for a flat subject")
    check_size(canvas, cameras)
    options = record.get("options", dict)
    if unknown := options.keys() - {field.name for field in fields(Picture)}:
        raise record.wrong("options", f"without {min(unknown)!r}")
    photos = tuple(Photo(c.index, c.path, (c.width, c.height), store) for c in cameras)
    links = tuple(_to_link(item, len(cameras)) for item in record.list("links"))
    inputs += [camera.path for camera in cameras if camera.path]
    rms = record.number("rms", 0)
    return Panorama(photos, tuple(cameras), rms, Picture(**options), canvas, links, inputs)


def _to_link(record: Record, cameras: int) -> Link:
    a = record.whole("a", 0, cameras - 2)
    ties = record.numbers("ties", 0)
    if len(ties) % 4 or not len(ties):
        raise record.wrong("ties", "four numbers for each tie")
    b, count = record.whole("b", a + 1, cameras - 1), record.whole("count", 1)
    return Link(a, b, count, record.number("rms", 0), ties.reshape(-1, 4))


def _of_mask(mask: Mask | None) -> object:
    """The lengths of its runs of cells in reading order, starting with an unmarked one."""
    if mask is None:
        return None
    cells = mask.cells.ravel()
    changes = np.flatnonzero(np.diff(cells, prepend=False))
    return {"cell": mask.factor, "runs": np.diff([0, *changes, len(cells)]).tolist()}


def _to_mask(camera: Record, key: str, width: int, height: int) -> Mask | None:
    if not camera.has(key):
        return None
    record = camera.child(key)
    factor = record.whole("cell", _core.working_factor(width, height), max(width, height))
    shape = -(-height // factor), -(-width // factor)
    runs = record.numbers("runs", 0).astype(np.int64)
    if runs.sum() != shape[0] * shape[1] or runs.min() < 0:
        raise record.wrong("runs", f"lengths that add up to {shape[1]} × {shape[0]} cells")
    return Mask((np.arange(len(runs)) % 2 == 1).repeat(runs).reshape(shape), factor)


def _of_nodes(nodes: Floats | None) -> object:
    return None if nodes is None else nodes.transpose(2, 0, 1).tolist()


def _of_camera(camera: Camera, folder: Path) -> dict[str, object]:
    return {
        "index": camera.index,
        "path": of_path(camera.path, folder),
        "width": camera.width,
        "height": camera.height,
        "rotation": None if camera.rotation is None else camera.rotation.tolist(),
        "focal": camera.focal,
        "homography": None if camera.homography is None else camera.homography.tolist(),
        "fisheye": camera.fisheye,
        "distortion": camera.distortion,
        "shift": camera.shift,
        "sharpness": camera.sharpness,
        "drawn": camera.drawn,
        "light": vars(camera.light) | {"local": _of_nodes(camera.light.local)},
        "warp": _of_nodes(camera.warp),
        "excluded": _of_mask(camera.excluded),
        "kept": _of_mask(camera.kept),
        **({"fingerprint": camera.fingerprint} if camera.fingerprint else {}),
    }


def _to_fingerprint(camera: Record) -> str | None:
    if not camera.has("fingerprint"):
        return None
    if not fingerprint.FORM.fullmatch(camera.get("fingerprint", str)):
        raise camera.wrong("fingerprint", "256 digits from 0 to 8")
    return camera.get("fingerprint", str)


def _to_camera(record: Record, folder: Path) -> Camera:
    width, height = record.whole("width", 1, MAX_SIDE), record.whole("height", 1, MAX_SIDE)
    if width * height > MAX_PIXELS:
        raise record.wrong("width", f"that of a photo of at most {MAX_PIXELS:,} pixels")
    rotation = homography = focal = None
    if record.has("homography"):
        homography = record.numbers("homography", 3, 3)
        if not abs(np.linalg.det(homography)) > 1e-30 or np.linalg.cond(homography) > 1e15:
            raise record.wrong("homography", "invertible")
    else:
        rotation = record.numbers("rotation", 3, 3)
        focal = record.number("focal", 0.02 * max(width, height), 1e4 * max(width, height))
        if abs(rotation @ rotation.T - np.eye(3)).max() > 1e-4 or np.linalg.det(rotation) < 0:
            raise record.wrong("rotation", "a rotation matrix")
    light = record.child("light")
    return Camera(
        index=record.whole("index", 0),
        path=to_path(record, folder),
        width=width,
        height=height,
        rotation=rotation,
        focal=focal,
        homography=homography,
        fisheye=record.get("fisheye", bool),
        distortion=tuple(record.numbers("distortion", 2, limit=100).tolist()),
        shift=tuple(record.numbers("shift", 2, limit=10 * max(width, height)).tolist()),
        warp=record.nodes("warp", 2, limit=max(width, height)),
        light=Light(
            gain=tuple(light.numbers("gain", 3, limit=1e3).tolist()),
            vignetting=tuple(light.numbers("vignetting", 3, limit=1e3).tolist()),
            local=light.nodes("local", 3, limit=1e3),
            toe=light.number("toe", 0, 255),
            white=light.number("white", 0, 1),
            clipped=tuple(light.numbers("clipped", 3, limit=1).tolist()),
        ),
        sharpness=record.number("sharpness", -100, 100),
        drawn=record.get("drawn", bool),
        excluded=_to_mask(record, "excluded", width, height),
        kept=_to_mask(record, "kept", width, height),
        fingerprint=_to_fingerprint(record),
    )


def _to_canvas(record: Record) -> Canvas:
    projection: Any = record.get("projection", str)
    if projection not in get_args(Surface):
        raise record.wrong("projection", f"one of {', '.join(get_args(Surface))}")
    left, top = (record.number(key, -1e9) for key in ("left", "top"))
    left, top = (int(edge) if edge.is_integer() else edge for edge in (left, top))
    width, height = (record.whole(key, 1, MAX_SIDE) for key in ("width", "height"))
    yaw, roll = (record.number(key, -360, 360) for key in ("yaw", "roll"))
    pitch, scale = record.number("pitch", -180, 180), record.number("scale", 1e-4)
    if projection == "cube" and width != 6 * height:
        raise record.wrong("width", "six times the height for a cube")
    return Canvas(projection, yaw, pitch, roll, scale, left, top, width, height)
