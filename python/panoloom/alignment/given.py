"""Links from matches that a caller brings."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from panoloom import _core
from panoloom.alignment.shots import Shot
from panoloom.arrays import Floats

Matches = Mapping[tuple[int, int], ArrayLike]
"""By the places of two photos in the list."""

_FEWEST = 3


def checked_matches(matches: ArrayLike) -> Floats:
    ties = np.asarray(matches, np.float64)
    if ties.ndim != 2 or ties.shape[1] != 4 or not (np.abs(ties) < 1e9).all():
        raise ValueError(f"matches must be N × 4 finite numbers, not of shape {ties.shape}")
    return ties


def given_links(shots: Sequence[Shot], matches: Matches, photos: int) -> list[_core.Link]:
    """Matches must pass verification, unless they are too few for it, as control points are."""
    options = _core.VerifyOptions()
    places = {shot.photo.index: k for k, shot in enumerate(shots)}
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
            lens_a, lens_b = (_core.Lens(shots[i].width, shots[i].height, 1) for i in (a, b))
            verdict = _core.verify_ties(lens_a, lens_b, link, options)
            if verdict.outcome != _core.Outcome.LINKED:
                continue
            link = verdict.link.between(a, b)
        links[a, b] = link
    return [links[pair] for pair in sorted(links)]
