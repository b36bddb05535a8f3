"""Masks that are painted over a copy of their photo."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from panoloom.io.vips import compute, image_of
from panoloom.scene.arrays import Flags, Pixels
from panoloom.scene.errors import MaskError

# At this side, compression and resampling have averaged out, and a brush stroke has not.
_SIDE = 400
# A small copy is reduced by this at least, since JPEG halves the resolution of colours.
_LEAST_REDUCTION = 4

# Levels of 255.
_EXTREME = 24  # This near to black or white, a mask and its photo may agree by chance.
_ROUGH = 4  # A larger bend between samples is texture, and no gradient.
_SAME = 8  # What saving again does to most pixels.
_PAINTED = 24  # What saving again does to none.

# Shares of the picture.
_SOME_SHADING = 0.02  # Less is too little to know a photo by.
_PHOTO_TEXTURE = 0.15  # The soft edges of a drawing make less.

_ADVICE = "paint on black, or on an empty layer, and save only that"


def find_overpaint(
    pixels: Pixels, shown: Flags | None, original: Callable[[], Pixels | None]
) -> Flags | None:
    """The paint, at a reduced size. None for a drawing, and MaskError for any other photo."""
    shaded, textured = _shading(pixels, shown)
    if shaded < _SOME_SHADING:
        return None
    # Data has no one look, so a painted copy of it cannot be compared with it.
    if (photo := original()) is not None and photo.dtype.kind == "u" and photo.shape[2] in (1, 3):
        height, width = pixels.shape[:2]
        scale = min(_SIDE / max(width, height), 1 / _LEAST_REDUCTION)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        copy = _reduced(pixels, *size)
        change = np.abs(copy - _reduced(photo, *size)).max(axis=2)
        value = copy.max(axis=2)
        telling = _is_middling(value) & (value != np.roll(value, 1, axis=1))
        if 2 * (change[telling] <= _SAME).sum() > telling.sum():
            if shown is not None:
                raise MaskError(f"it is the photo with parts erased; {_ADVICE}")
            return _paint(copy, change > _PAINTED)
    if textured > _PHOTO_TEXTURE:
        raise MaskError(f"it looks like a photo, in which paint cannot be told; {_ADVICE}")
    return None


def _paint(copy: NDArray[np.int16], changed: Flags) -> Flags:
    if not changed.any():
        raise MaskError(f"it is the photo, with no paint on it; {_ADVICE}")
    marks = _grown(changed)  # A stroke's edge covers a part of a reduced pixel.
    like_paint = np.abs(copy - np.median(copy[changed], axis=0)).max(axis=2) <= _SAME
    # Paint is flat. If its colour goes on where nothing changed, it may or may not be paint.
    if 2 * like_paint[changed].sum() > changed.sum() and (like_paint & ~marks)[_grown(marks)].any():
        raise MaskError(f"it is painted over the photo in one of the photo's colours; {_ADVICE}")
    return marks


def _shading(pixels: Pixels, shown: Flags | None) -> tuple[float, float]:
    """The share of the picture whose tones vary, and the share in which they are rough too."""
    step = max(max(pixels.shape) // _SIDE, 1)
    if min(pixels.shape[:2]) <= 2 * step:
        return 0, 0
    here, left, right = (
        _in_bytes(pixels[::step, start::step].max(axis=2))[:, : pixels.shape[1] // step - 2]
        for start in (step, 0, 2 * step)
    )
    # Labels and hard strokes are flat on one side at least.
    shaded = _is_middling(here) & (here != left) & (here != right)
    if shown is not None:
        shaded &= shown[::step, step::step][:, : here.shape[1]]
    return shaded.mean(), (shaded & (np.abs(left + right - 2 * here) > _ROUGH)).mean()


def _is_middling(value: NDArray[np.int16]) -> Flags:
    return (value > _EXTREME) & (value < 255 - _EXTREME)


def _in_bytes(samples: Pixels) -> NDArray[np.int16]:
    return (samples >> 8 * (samples.itemsize - 1)).astype(np.int16)


def _reduced(pixels: Pixels, width: int, height: int) -> NDArray[np.int16]:
    image = image_of(pixels)
    across, down = width / image.width, height / image.height
    return _in_bytes(compute(image.resize(across, vscale=down, kernel="linear")))


def _grown(marks: Flags) -> Flags:
    return np.asarray(sliding_window_view(np.pad(marks, 1), (3, 3)).any(axis=(2, 3)))
