"""Whether a photo that matches nothing looks like its neighbours, where it is said to lie."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from panoloom import _core
from panoloom.pipeline.align.surveys import Survey
from panoloom.scene.arrays import Floats
from panoloom.scene.mask import to_core

Cameras = Mapping[int, _core.Camera]

_CELLS = 48  # Along a photo. A cell is about as large as the error of an inferred pose.
_FEWEST_CELLS = 12
# In grey levels: what keeps the logarithm of black steady, a lens cap, and where colours bleach.
_TOE, _BLACK, _BURNT = 4, 12, 240
# The rest are in logarithms of stored values. Metering on the sky changes exposure by 2.5 stops.
_MOST_GAIN = 0.8
# Automatic white balance tints a sky, and the tone curve pales it as it gets brighter.
_MOST_TINT, _TINT_PER_GAIN = 0.15, 0.4
# What vignetting and drifting clouds leave. Stronger shapes must be the same in both photos.
_MOST_DIFFERENCE, _SHARED_CONTRAST = 0.12, 0.5
# Between neighbouring pixels of a proxy: grain and soft clouds stay below this. So does this
# percentile of a plain photo's cells.
_PLAIN, _PLAIN_CELLS = 0.02, 80
_DETAIL_RATIO = 3
_MOST_CELLS = 90  # A percentile, which passes over a bird or the tip of a mast.
_MOST_DISSENT = 0.25  # The share of the overlaps that may differ, as where the sun flares.


class _Thumbnail(NamedTuple):
    levels: Floats
    """Rows × columns × channels."""
    detail: Floats
    cell_px: int

    def at(self, pixels: Floats) -> tuple[Floats, Floats]:
        last = np.subtract(self.detail.shape[::-1], 1)
        x, y = (pixels // self.cell_px).astype(int).clip(0, last).T
        return self.levels[y, x], self.detail[y, x]


class Likeness:
    """Compares photos on thumbnails, which it makes as they are needed."""

    def __init__(self, surveys: Sequence[Survey]) -> None:
        self._surveys = surveys
        self._thumbnails: dict[int, _Thumbnail] = {}

    def is_plain(self, photo: int) -> bool:
        """Whether it has nothing to match, but for dust or a strip of ground."""
        return bool(np.percentile(self._thumbnail(photo).detail, _PLAIN_CELLS) < _PLAIN)

    def is_black(self, photo: int) -> bool:
        return bool(np.percentile(self._thumbnail(photo).levels, _MOST_CELLS) < _log(_BLACK))

    def camera(self, photo: int, lens: _core.Lens, pose: Floats) -> _core.Camera:
        """One that does not see what is masked."""
        hidden = to_core(self._surveys[photo].unmatchable)
        return _core.Camera(lens, pose.T).masked(hidden, _core.Mask(), 0)

    def fits(self, new: Cameras, placed: Cameras, neighbours: Mapping[int, Sequence[int]]) -> bool:
        """Whether the new photos overlap placed ones, and look like them there."""
        alike = unlike = 0
        for photo, camera in new.items():
            if not (others := [i for i in neighbours[photo] if i in placed]):
                continue
            own = self._thumbnail(photo)
            middles = (np.indices(own.detail.shape)[::-1].reshape(2, -1).T + 0.5) * own.cell_px
            rays = camera.to_world(middles)
            shown = camera.sees(rays)
            for other in others:
                seen = shown & placed[other].sees(rays)
                if (count := int(seen.sum())) < _FEWEST_CELLS:
                    continue
                theirs = self._thumbnail(other).at(placed[other].to_pixel(rays[seen]))
                if _look_alike(*own.at(middles[seen]), *theirs):
                    alike += count
                else:
                    unlike += count
        return unlike < _MOST_DISSENT * (alike + unlike)

    def _thumbnail(self, photo: int) -> _Thumbnail:
        if photo not in self._thumbnails:
            self._thumbnails[photo] = _thumbnail_of(self._surveys[photo])
        return self._thumbnails[photo]


def _thumbnail_of(survey: Survey) -> _Thumbnail:
    proxy, unit = survey.proxy, 255 / survey.header.format.full_scale
    cell = -(-max(proxy.pixels.shape[:2]) // _CELLS)
    green = proxy.pixels[..., proxy.pixels.shape[2] // 2].astype(np.float32)
    steps = np.abs(np.diff(green, axis=0, append=green[-1:]))
    steps += np.abs(np.diff(green, axis=1, append=green[:, -1:]))
    levels = _log(unit * _core.shrink(proxy.pixels, cell).pixels.astype(np.float64))
    step = unit / 2 * _core.shrink(steps[..., None], cell, True).pixels[..., 0]
    return _Thumbnail(levels, step / np.exp(levels.mean(2)), cell * proxy.factor)


def _log(grey: Floats | float) -> Floats:
    return np.asarray(np.log(np.fmax(grey, 0) + _TOE))


def _look_alike(new: Floats, new_detail: Floats, old: Floats, old_detail: Floats) -> bool:
    gain = abs(np.median(new.mean(1) - old.mean(1)))
    if gain > _MOST_GAIN:
        return False
    # A photo that was exposed for the ground does not know its sky's colour, nor its clouds.
    known = old.max(1) < _log(_BURNT)
    if known.sum() < _FEWEST_CELLS:
        return True
    new, old = new[known], old[known]
    tint = np.ptp(np.median(new - old, axis=0))
    less, more = sorted(np.percentile([new_detail[known], old_detail[known]], _MOST_CELLS, axis=1))
    contrast = np.hypot(new.mean(1).std(), old.mean(1).std())
    return bool(
        tint < _MOST_TINT + _TINT_PER_GAIN * gain
        and more < _DETAIL_RATIO * less + _PLAIN
        and (new - old).mean(1).std() < max(_MOST_DIFFERENCE, _SHARED_CONTRAST * contrast)
    )
