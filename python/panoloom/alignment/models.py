"""Choosing how a group was shot: the simplest model that explains its ties."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, log
from statistics import median
from typing import Any

import numpy as np

from panoloom import _core, options
from panoloom._core import Motion
from panoloom.alignment.graph import Components
from panoloom.alignment.shots import Shot

# Errors in half diagonals.
_NEGLIGIBLE = 1e-4
_GLARING = 0.025
# In typical errors of a link.
_MISFIT = 8


@dataclass(frozen=True)
class Hypothesis:
    motion: Motion = Motion.ROTATION
    fisheye: bool = False
    exif: bool = True
    """Whether the focal lengths in EXIF are believed."""
    distortion: bool = True
    shift: bool = False
    zoom: bool = False


@dataclass(frozen=True)
class Fit:
    hypothesis: Hypothesis
    cameras: list[_core.Camera]
    links: list[_core.Link]
    """Those that the cameras bear out."""
    error: float
    """The typical error over all links, in half diagonals. Infinite if the solve failed."""

    @property
    def solved(self) -> bool:
        return bool(self.cameras)

    @property
    def flat(self) -> bool:
        return self.hypothesis.motion != Motion.ROTATION

    def errors(self, links: Sequence[_core.Link]) -> list[float]:
        """The root mean square of each link, in half diagonals."""
        ends = ((self.cameras[link.a], self.cameras[link.b], link) for link in links)
        return [_core.summarise_link(a, b, link, 1)[0] / a.lens.radius for a, b, link in ends]

    def holds(self, links: Sequence[_core.Link]) -> bool:
        """Whether the photos of each of these links still meet, roughly."""
        return self.solved and all(error < 4 * _GLARING for error in self.errors(links))

    def beats(self, other: "Fit", by: float) -> bool:
        return by * (self.error + _NEGLIGIBLE) < other.error + _NEGLIGIBLE


class Fitter:
    """Fits models to one connected group."""

    def __init__(
        self,
        shots: Sequence[Shot],
        motion: options.Motion,
        lens: options.Lens,
        context: _core.Context,
    ) -> None:
        self._shots = shots
        self._motion = motion
        self._lens = lens
        self._context = context
        kinds = [(shot.photo.header.exif.lens, shot.width, shot.height) for shot in shots]
        self.lens_groups = [kinds.index(kind) for kind in kinds]

    def choose(self, links: list[_core.Link]) -> Fit:
        if self._motion == "flat":
            return self._flat(links)
        turning = self._turning(links)
        if not turning.solved:
            return self._flat(links) if self._motion == "auto" else turning
        if self._motion == "rotation" or turning.hypothesis.fisheye or _spans_widely(turning):
            return turning
        flat = self._flat(links)
        return flat if self._looks_flat(turning, flat) else turning

    def extend(self, fit: Fit, links: list[_core.Link]) -> Fit:
        """The same model with more links."""
        solution = _core.resolve_cameras(
            fit.cameras, links, self._model(fit.hypothesis), self._context
        )
        return _fit_of(fit.hypothesis, solution, links)

    def polish(self, fit: Fit, links: list[_core.Link]) -> Fit:
        """Adjust to exact ties, and free each further parameter that earns it."""
        best = self._adjust(fit.hypothesis, fit.cameras, links)
        if not best.solved:
            return best
        steps: list[tuple[dict[str, Any], float]]
        if fit.flat:
            steps = [
                ({"motion": Motion.AFFINE}, 1.15),
                ({"motion": Motion.HOMOGRAPHY}, 1.15),
                ({"distortion": True}, 1.15),
            ]
        else:
            steps = [({"shift": True}, 1.1), ({"zoom": True}, 1.25)]
        radius = median(camera.lens.radius for camera in best.cameras)
        for change, worth in steps:
            freer = replace(best.hypothesis, **change)
            if best.error * radius < 0.12:
                break
            if freer != best.hypothesis and freer.motion.value >= best.hypothesis.motion.value:
                tried = self._adjust(freer, best.cameras, links)
                best = tried if tried.beats(best, worth) else best
        return best

    def _turning(self, links: list[_core.Link]) -> Fit:
        has_exif = any(shot.photo.header.exif.focal for shot in self._shots)
        best = self._solve(Hypothesis(fisheye=self._lens == "fisheye", exif=has_exif), links)
        if has_exif and (self._strains_exif(best) or not _is_good(best, links)):
            tried = self._solve(replace(best.hypothesis, exif=False), links)
            best = tried if tried.beats(best, 0.9 if self._strains_exif(best) else 1.3) else best
        if self._lens == "auto" and (_barrel(best) > 0.05 or not _is_good(best, links)):
            tried = self._solve(Hypothesis(fisheye=True, exif=False), links)
            # Each kind can mimic the other with distortion terms, but the right one needs less.
            wide = any(c.lens.focal / c.lens.radius < 1.3 for c in tried.cameras)
            simpler = abs(_barrel(tried)) < _barrel(best)
            best = tried if wide and tried.beats(best, 0.95 if simpler else 1.3) else best
        if not _is_good(best, links):
            tried = self._solve(replace(best.hypothesis, zoom=True), links)
            best = tried if tried.beats(best, 1.5) else best
        return best

    def _flat(self, links: list[_core.Link]) -> Fit:
        stiff = self._solve(Hypothesis(Motion.SIMILARITY, distortion=False), links)
        if _is_good(stiff, links):
            return stiff
        free = self._solve(Hypothesis(Motion.HOMOGRAPHY, distortion=False), links)
        return free if free.beats(stiff, 1.3) else stiff

    def _looks_flat(self, turning: Fit, flat: Fit) -> bool:
        """Homographies fit a turning camera too, and parallax a little better; that is no proof."""
        if turning.hypothesis.exif:
            return flat.beats(turning, 1.3 if flat.hypothesis.motion == Motion.SIMILARITY else 3)
        # The link that closes a ring is one that no plane can keep.
        sliding = _may_slide(turning) and len(flat.links) >= len(turning.links)
        if flat.hypothesis.motion == Motion.SIMILARITY:
            return flat.beats(turning, 0.75 if sliding else 1.1)
        return flat.beats(turning, 1.2 if sliding else 3)

    def _strains_exif(self, fit: Fit) -> bool:
        return fit.solved and any(
            abs(log(camera.lens.focal / shot.photo.header.exif.focal)) > 0.15
            for shot, camera in zip(self._shots, fit.cameras, strict=True)
            if shot.photo.header.exif.focal
        )

    def _model(self, hypothesis: Hypothesis) -> _core.Model:
        known = [shot.photo.header.exif.focal if hypothesis.exif else None for shot in self._shots]
        priors = list(map(_core.LensPrior.of, self._lenses(hypothesis), self.lens_groups, known))
        return _core.Model(
            hypothesis.motion, priors, hypothesis.distortion, hypothesis.shift, hypothesis.zoom
        )

    def _lenses(self, hypothesis: Hypothesis) -> list[_core.Lens]:
        return [_core.Lens(s.width, s.height, 1, hypothesis.fisheye) for s in self._shots]

    def _solve(self, hypothesis: Hypothesis, links: list[_core.Link]) -> Fit:
        lenses = self._lenses(hypothesis)
        solution = _core.solve_cameras(lenses, links, self._model(hypothesis), self._context)
        return _fit_of(hypothesis, solution, links)

    def _adjust(
        self, hypothesis: Hypothesis, cameras: list[_core.Camera], links: list[_core.Link]
    ) -> Fit:
        found = _core.adjust_bundle(cameras, links, self._model(hypothesis), self._context)
        if not found.summary.usable:
            return Fit(hypothesis, [], [], inf)
        return Fit(hypothesis, found.cameras, links, _core.typical_error(found.cameras, links))


def _fit_of(hypothesis: Hypothesis, solution: _core.Solution, links: list[_core.Link]) -> Fit:
    if not solution.summary.usable:
        return Fit(hypothesis, [], [], inf)
    kept = [link for link, keep in zip(links, solution.kept, strict=True) if keep]
    return Fit(hypothesis, solution.cameras, kept, solution.typical_error)


def without_misfits(fit: Fit) -> list[_core.Link]:
    """Drop the links that fit far worse than the others, unless one is all that holds a photo.

    They tie a sliver of the foreground, or a thing that moved, and would bend the rest.
    """
    errors = fit.errors(fit.links)
    most = max(_MISFIT * median(errors), _GLARING)
    joined = Components(len(fit.cameras))
    order = sorted(range(len(errors)), key=errors.__getitem__)
    kept = [k for k in order if joined.join(fit.links[k].a, fit.links[k].b) or errors[k] <= most]
    return [fit.links[k] for k in sorted(kept)]


def _is_good(fit: Fit, links: Sequence[_core.Link]) -> bool:
    """Whether it is nearly as good as a free homography for each pair."""
    return fit.error < 1.5 * median(link.noise for link in links) + _NEGLIGIBLE


def _barrel(fit: Fit) -> float:
    """The share by which distortion pulls the corners in."""
    return -median(camera.lens.k1 + camera.lens.k2 for camera in fit.cameras) if fit.solved else 0


def _may_slide(fit: Fit) -> bool:
    """Sliding over a subject looks like turning with a long lens, if EXIF does not vouch for it."""
    return (
        not fit.hypothesis.exif and median(c.lens.focal / c.lens.radius for c in fit.cameras) > 4.5
    )


def _spans_widely(fit: Fit) -> bool:
    """Whether two cameras look so far apart that no plane holds both photos."""
    axes = np.array([camera.camera_from_world[2] for camera in fit.cameras])
    some = axes[:: -(-len(axes) // 64)]
    return bool((some @ axes.T).min() < -0.5) and fit.error < 0.01 and not _may_slide(fit)
