"""Reading each photo once, and what alignment keeps of it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from panoloom import _core
from panoloom.errors import PhotoError
from panoloom.photo import Photo
from panoloom.workers import Workers

_SMALLEST_SIDE = 32


@dataclass(eq=False)
class Shot:
    photo: Photo
    width: int
    height: int
    features: _core.Features
    fingerprint: int
    looked_harder: bool = False


@dataclass(frozen=True)
class Stray:
    photo: Photo
    reason: str
    unreadable: bool = False


def read_shots(photos: Sequence[Photo], workers: Workers) -> tuple[list[Shot], list[Stray]]:
    """The shots come sorted by their content, so that no result depends on the input's order."""
    results = list(workers.map("Reading", _read, photos))
    shots = [result for result in results if isinstance(result, Shot)]
    shots.sort(key=lambda s: (s.fingerprint, s.photo.exif.lens, s.photo.exif.focal or 0))
    return shots, [result for result in results if isinstance(result, Stray)]


def look_harder(shot: Shot) -> None:
    """Find more features: fainter ones, and at twice the resolution."""
    factor = _core.working_factor(shot.width, shot.height)
    options = _core.SiftOptions()
    options.max_features *= 4
    options.min_contrast /= 3
    if factor == 1:
        options.double_below_pixels = float("inf")
    finer = _core.shrink(shot.photo.pixels(), (factor + 1) // 2)
    shot.features = _core.detect_features(finer, shot.width, shot.height, options)
    shot.looked_harder = True


def _read(photo: Photo) -> Shot | Stray:
    try:
        height, width = photo.pixels().shape[:2]
    except PhotoError as error:
        return Stray(photo, error.cause, unreadable=True)
    if min(width, height) < _SMALLEST_SIDE:
        return Stray(photo, f"at {width} × {height} pixels it is too small to match")
    features = _core.detect_features(photo.working(), width, height, _core.SiftOptions())
    fingerprint = zlib.crc32(np.ascontiguousarray(photo.proxy().pixels).data)
    return Shot(photo, width, height, features, fingerprint)
