"""Panoramas as plain JSON values, and back with every value checked."""

import os
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TypeVar, get_args

import numpy as np

from panoloom.arrays import Floats
from panoloom.camera import Camera, Light
from panoloom.options import Picture
from panoloom.panorama import Panorama
from panoloom.photo import Photo
from panoloom.rendering.canvas import MAX_SIDE, Canvas, Surface, check_size

T = TypeVar("T")

_LARGEST = 1e9
_KINDS: dict[type, str] = {
    str: "text",
    bool: "true or false",
    int: "a whole number",
    list: "a list",
    dict: "an object",
}


class Record:
    """A JSON object whose readers raise ValueError with the place of what is wrong."""

    def __init__(self, values: object, place: str = "") -> None:
        if not isinstance(values, dict):
            raise ValueError(f"{place.rstrip('.') or 'the whole'} must be an object")
        self.values: dict[str, Any] = values
        self._place = place

    def wrong(self, key: str, wanted: str) -> ValueError:
        return ValueError(f"{self._place}{key} must be {wanted}")

    def has(self, key: str) -> bool:
        return self.values.get(key) is not None

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.values.get(key, default)
        if type(value) is not kind:
            raise self.wrong(key, _KINDS[kind])
        return value

    def whole(self, key: str, least: int, most: int = 2**31 - 1) -> int:
        if not least <= self.get(key, int) <= most:
            raise self.wrong(key, f"from {least} to {most}")
        return self.get(key, int)

    def numbers(self, key: str, *shape: int, limit: float = _LARGEST) -> Floats:
        """A zero in the shape stands for any length."""
        with suppress(ValueError):
            array = np.array(self.values.get(key))
            sizes = tuple(want or got for want, got in zip(shape, array.shape, strict=True))
            if array.dtype.kind in "if" and array.shape == sizes and (abs(array) <= limit).all():
                return array.astype(np.float64)
        count = " × ".join(str(size or "n") for size in shape)
        raise self.wrong(key, f"{f'{count} numbers' if shape else 'a number'} within ±{limit:g}")

    def number(self, key: str, least: float, most: float = _LARGEST) -> float:
        value = float(self.numbers(key))
        if not least <= value <= most:
            raise self.wrong(key, f"from {least:g} to {most:g}")
        return value

    def nodes(self, key: str, channels: int, limit: float) -> Floats | None:
        """A spline, stored as one grid for each channel."""
        if not self.has(key):
            return None
        grids = self.numbers(key, channels, 0, 0, limit=limit)
        if min(grids.shape[1:]) < 3:
            raise self.wrong(key, "grids of at least 3 × 3")
        return np.ascontiguousarray(grids.transpose(1, 2, 0))

    def child(self, key: str) -> "Record":
        return Record(self.values.get(key), f"{self._place}{key}.")

    def list(self, key: str) -> "list[Record]":
        items = self.get(key, list)
        return [Record(item, f"{self._place}{key}[{k}].") for k, item in enumerate(items)]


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
    }


def to_panorama(record: Record, folder: Path) -> Panorama:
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
    photos = [Photo(c.index, c.path, (c.width, c.height)) for c in cameras]
    return Panorama(photos, cameras, record.number("rms", 0), Picture(**options), canvas)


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
    }


def _to_camera(record: Record, folder: Path) -> Camera:
    width, height = record.whole("width", 1, MAX_SIDE), record.whole("height", 1, MAX_SIDE)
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
        ),
        sharpness=record.number("sharpness", -100, 100),
        drawn=record.get("drawn", bool),
    )


def _to_canvas(record: Record) -> Canvas:
    projection: Any = record.get("projection", str)
    if projection not in get_args(Surface):
        raise record.wrong("projection", f"one of {', '.join(get_args(Surface))}")
    left, top = (record.whole(key, -(2**30), 2**30) for key in ("left", "top"))
    width, height = (record.whole(key, 1, MAX_SIDE) for key in ("width", "height"))
    pitch, scale = record.number("pitch", -90, 90), record.number("scale", 1e-3)
    return Canvas(projection, pitch, scale, left, top, width, height)
