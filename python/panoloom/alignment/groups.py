"""From a pile of photos to aligned groups, and a reason for each photo left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from panoloom import _core, options
from panoloom.alignment.describe import describe
from panoloom.alignment.graph import split
from panoloom.alignment.linking import Linker
from panoloom.alignment.models import Fit, Fitter
from panoloom.alignment.shots import Shot, Stray, read_shots
from panoloom.alignment.ties import refine_ties
from panoloom.camera import Camera
from panoloom.photo import Photo
from panoloom.workers import Workers

_SAME_VIEW_DEG = 3.3
_SAME_VIEW_ZOOM = 1.055
_SAME_VIEW_SHIFT = 0.17  # In half diagonals: through a long lens, 3° is another view.


@dataclass(frozen=True)
class Group:
    photos: list[Photo]
    cameras: list[Camera]
    rms: float


class Aligner:
    def __init__(self, motion: options.Motion, lens: options.Lens, workers: Workers) -> None:
        self._motion = motion
        self._lens = lens
        self._workers = workers
        self._context = _core.Context(workers.threads)

    def align(self, photos: Sequence[Photo]) -> Iterator[Group | Stray]:
        shots, strays = read_shots(photos, self._workers)
        yield from strays
        linker = Linker(shots, self._workers, self._context)
        linker.run()
        parts = split(len(shots), linker.links)
        alone = [members[0] for members, links in parts if not links]
        for photo, reason in zip(alone, linker.reasons(alone), strict=True):
            yield Stray(shots[photo].photo, reason)
        for members, links in parts:
            if links:
                yield from self._align_group([shots[i] for i in members], links)

    def _align_group(self, shots: list[Shot], links: list[_core.Link]) -> Iterator[Group | Stray]:
        features = [shot.features for shot in shots]
        fitter = Fitter(shots, self._motion, self._lens)
        self._workers.report("Aligning", 0, 1)
        fit = fitter.choose(links)
        more = _core.verify_overlaps(
            features, fit.cameras, links, _core.VerifyOptions(), self._context
        )
        if more:
            extended = fitter.extend(fit, links + more)
            # Frames close together tell little of the model; the wider pairs may tell otherwise.
            fit = fitter.choose(links + more) if fit.beats(extended, 1.5) else extended

        parts = split(len(shots), fit.links)
        if len(parts) > 1:
            for members, kept in parts:
                if kept:
                    yield from self._align_group([shots[i] for i in members], kept)
                else:
                    reason = "it matches other photos, but was not taken from the same spot"
                    yield Stray(shots[members[0]].photo, reason)
            return
        if _show_one_view(fit):
            for shot in shots:
                other = shots[1 if shot is shots[0] else 0].photo.name
                yield Stray(shot.photo, f"it shows the same view as {other}, and none goes further")
            return

        fit = fitter.polish(fit, refine_ties(shots, fit, self._workers, self._context))
        fit = replace(
            fit, cameras=_core.fit_local_warps(features, fit.cameras, fit.links, self._context)
        )
        cameras = describe(shots, fit, fitter.lens_groups, self._context)
        yield Group(
            [s.photo for s in shots], cameras, _core.root_mean_square(fit.cameras, fit.links)
        )


def _show_one_view(fit: Fit) -> bool:
    """Whether all are copies, a burst or a bracket."""
    step = -(-len(fit.cameras) // 8)
    for a in fit.cameras[::step]:
        middle = np.array([a.lens.width - 1, a.lens.height - 1]) / 2
        rays = a.to_world(middle + np.array([[0, 0], [0.1 * a.lens.radius, 0]]))
        for b in fit.cameras:
            centre = np.array([b.lens.width - 1, b.lens.height - 1]) / 2
            here, right = (complex(*pixel) for pixel in (b.to_pixel(rays) - centre) / b.lens.radius)
            turn = (right - here) / 0.1
            reach = min(np.radians(_SAME_VIEW_DEG) * b.lens.focal / b.lens.radius, _SAME_VIEW_SHIFT)
            if not (
                abs(here) < (0.6 * _SAME_VIEW_SHIFT if fit.flat else reach)
                and abs(np.angle(turn, deg=True)) < _SAME_VIEW_DEG
                and 1 / _SAME_VIEW_ZOOM < abs(turn) < _SAME_VIEW_ZOOM
            ):
                return False
    return True
