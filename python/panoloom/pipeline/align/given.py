"""Links from matches that a caller brings, and its priors."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from panoloom import _core
from panoloom.pipeline.align.surveys import Survey
from panoloom.scene.arrays import Floats

Matches = Mapping[tuple[int, int], ArrayLike]
"""By the places of two photos in the list."""

_FEWEST = 3  # Any two fit some pose.
_FARTHEST_PX = 1e9  # Outside any photo, and far from overflow.


def checked_matches(matches: ArrayLike) -> Floats:
    ties = np.asarray(matches, np.float64)
    if ties.ndim != 2 or ties.shape[1] != 4 or not (np.abs(ties) < _FARTHEST_PX).all():
        raise ValueError(f"matches must be N × 4 finite numbers, not of shape {ties.shape}")
    return ties


def given_links(surveys: Sequence[Survey], matches: Matches, photos: int) -> list[_core.Link]:
    """Matches must pass verification, unless they are too few for it, as control points are."""
    options = _core.VerifyOptions()
    places = {survey.frame.source.index: k for k, survey in enumerate(surveys)}
    links = {}
    for (first, second), given in matches.items():
        if first == second or not 0 <= min(first, second) <= max(first, second) < photos:
            raise ValueError(f"matches must join two of the photos, not {first} and {second}")
        ties = checked_matches(given)
        if first not in places or second not in places or len(ties) < _FEWEST:
            continue
        a, b = sorted((places[first], places[second]))
        link = _core.Link(a, b, ties if a == places[first] else ties[:, [2, 3, 0, 1]])
        if len(ties) > options.alpha / (1 - options.beta):
            lens_a, lens_b = (
                _core.Lens(surveys[i].frame.width, surveys[i].frame.height, 1) for i in (a, b)
            )
            found = _core.verify_ties(lens_a, lens_b, link, options)
            if found.outcome != _core.Outcome.LINKED:
                continue
            link = found.link.between(a, b)
        links[a, b] = link
    return [links[pair] for pair in sorted(links)]


def given_priors(
    surveys: Sequence[Survey], priors: Sequence[_core.PosePrior], photos: int
) -> list[_core.PosePrior]:
    """Those on photos that could be read, renumbered to the surveys and in their order."""
    places: dict[int | None, int] = {
        survey.frame.source.index: k for k, survey in enumerate(surveys)
    }
    kept = []
    for prior in priors:
        ends = [prior.photo] if prior.origin is None else [prior.photo, prior.origin]
        if not 0 <= min(ends) <= max(ends) < photos:
            raise ValueError(f"a prior must be on the photos, not on {ends}")
        if all(end in places for end in ends):
            kept.append(prior.between(places[prior.photo], places.get(prior.origin)))
    return sorted(kept, key=lambda p: (p.photo, -1 if p.origin is None else p.origin))
