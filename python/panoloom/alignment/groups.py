"""From linked photos to aligned groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from panoloom import _core, options
from panoloom.alignment.describe import Group, describe
from panoloom.alignment.graph import split
from panoloom.alignment.models import Fit, Fitter, without_misfits
from panoloom.alignment.shots import Shot, Stray
from panoloom.alignment.ties import refine_ties
from panoloom.workers import Workers

_SAME_VIEW_DEG = 3.3
_SAME_VIEW_ZOOM = 1.055
_SAME_VIEW_SHIFT = 0.17  # In half diagonals: through a long lens, 3° is another view.


def align_group(
    shots: Sequence[Shot],
    links: list[_core.Link],
    motion: options.Motion,
    lens: options.Lens,
    workers: Workers,
) -> Iterator[Group | Stray]:
    """Photos that links join may still fall apart, where the cameras show links to be false."""
    workers.report("Adjusting")
    context = workers.context()
    features = [shot.features for shot in shots]
    fitter = Fitter(shots, motion, lens, context)
    fit = fitter.choose(links)
    check = _core.VerifyOptions()
    if fit.solved and (more := _core.verify_overlaps(features, fit.cameras, links, check, context)):
        extended = fitter.extend(fit, links + more)
        # Frames close together tell little of the model; the wider pairs may tell otherwise.
        fit = fitter.choose(links + more) if fit.beats(extended, 1.5) else extended
    if not fit.solved:
        yield from _unsolved(shots)
        return

    parts = split(len(shots), fit.links)
    if len(parts) > 1:
        for members, kept in parts:
            if kept:
                yield from align_group([shots[i] for i in members], kept, motion, lens, workers)
            else:
                reason = "it matches other photos, but was not taken from the same spot"
                yield Stray(shots[members[0]].photo.index, reason)
        return
    if _show_one_view(fit):
        for shot in shots:
            other = shots[1 if shot is shots[0] else 0].photo.name
            reason = f"it shows the same view as {other}, and none goes further"
            yield Stray(shot.photo.index, reason)
        return

    ties = refine_ties(shots, fit, workers)

    def finish(fit: Fit, ties: list[_core.Link]) -> Fit:
        workers.report("Adjusting")
        fit = fitter.polish(fit, ties)
        if not fit.solved:
            return fit
        workers.report("Fitting parallax")
        return replace(fit, cameras=_core.fit_local_warps(features, fit.cameras, ties, context))

    fit = finish(fit, ties)
    if not fit.solved:
        yield from _unsolved(shots)
        return
    sound = without_misfits(fit)
    # A link without which the ends of a ring would drift apart has to stay.
    if len(sound) < len(ties) and (freed := finish(fit, sound)).holds(fit.links):
        fit = freed
    yield describe(shots, fit, fitter.lens_groups, workers)


def _unsolved(shots: Sequence[Shot]) -> list[Stray]:
    reason = "it matches other photos, but no cameras could be fitted to the matches"
    return [Stray(shot.photo.index, reason) for shot in shots]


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
