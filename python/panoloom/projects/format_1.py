"""The migration from format 1, which release 0.1 wrote, to format 2. It reads no photo.

Only the nesting is checked here. The values are checked once they are in their new places.
"""

from typing import Any

import msgspec
from msgspec import Struct

Object = dict[str, Any]

_FRAME = "index", "path", "width", "height", "excluded", "kept", "fingerprint"
_LENS = "width", "height", "fisheye", "distortion", "shift"


class _Panorama(Struct):
    rms: Any
    options: Object
    canvas: Object
    cameras: list[Object]
    links: list[Object]


class _Project(Struct):
    format: str
    panoramas: list[_Panorama]
    unmatched: list[Object]
    masks: list[Object] | None = None


def migrate(values: object) -> Object:
    project = msgspec.convert(values, _Project)
    return {
        "format": project.format,
        "version": 2,
        "panoramas": [_panorama(panorama) for panorama in project.panoramas],
        "unmatched": project.unmatched,
        "masks": [mask.get("path") for mask in project.masks or ()],
    }


def _panorama(old: _Panorama) -> Object:
    # Format 1 does not say. Cameras that were aligned always have links.
    placed_by = "ties" if old.links else "given"
    options = old.options | {"interpolation": "cubic"}
    flat = any(camera.get("homography") for camera in old.cameras)
    if flat and options.get("crop", "auto") == "auto":
        options["crop"] = "clean"
    return {
        "options": options,
        "canvas": old.canvas,
        "frames": [_pick(camera, *_FRAME) for camera in old.cameras],
        "reconstruction": {
            "rms": old.rms,
            "lenses": [_lens(camera) for camera in old.cameras],
            "viewpoints": [_viewpoint(one, k, placed_by) for k, one in enumerate(old.cameras)],
            "links": old.links,
        },
        "photometry": [_light(camera.get("light")) for camera in old.cameras],
    }


def _lens(camera: Object) -> Object:
    # A camera that turned and lacks its focal length must be refused, and not pass for flat.
    focal = None if camera.get("homography") else camera.get("focal") or 0
    return _pick(camera, *_LENS) | {"focal": focal, "valid": {"rectangle": None, "circle": None}}


def _viewpoint(camera: Object, lens: int, placed_by: str) -> Object:
    pose = camera.get("homography") or camera.get("rotation")
    placed = {"lens": lens, "placed_by": placed_by, "pose": pose}
    return placed | _pick(camera, "drawn", "sharpness", "warp")


def _light(light: object) -> object:
    """It was measured on a scale that was guessed from the photos, and the guess was not stored."""
    return light | {"linear": False, "guessed_depth": True} if isinstance(light, dict) else light


def _pick(values: Object, *keys: str) -> Object:
    return {key: values.get(key) for key in keys}
