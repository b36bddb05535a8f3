"""Finding which photos of a pile overlap, and why the others do not."""

from collections.abc import Sequence

from panoloom import _core
from panoloom.alignment.shots import Shot, fine_features, photo_infos
from panoloom.workers import Workers

# With fewer, a photo that overlaps by a third has too few matches for a link.
_FEW_FEATURES = 25


def find_links(
    shots: Sequence[Shot], priors: Sequence[_core.PosePrior], workers: Workers
) -> tuple[list[_core.Link], list[_core.NearMiss | None]]:
    """The links, and each photo's nearest miss. Shots that are hard to link get finer features."""

    def refine(photos: list[int]) -> list[_core.Features]:
        found = list(workers.spread("Looking closer", fine_features, [shots[i] for i in photos]))
        for i, features in zip(photos, found, strict=True):
            shots[i].features = features
        return found

    proposed = _core.propose_pairs(photo_infos(shots), priors) if priors else []
    features = tuple(shot.features for shot in shots)
    return _core.find_links(features, proposed, refine, workers.report, workers.context())


def why_unlinked(shots: Sequence[Shot], photo: int, miss: _core.NearMiss | None) -> str:
    if len(shots) == 1:
        return "there is no other photo to join it to"
    if len(shots[photo].features) < _FEW_FEATURES:
        if shots[photo].excluded:
            return "it has too little detail to match where it is not masked or transparent"
        return "it has too little detail to match: it is blank, blurred or very dark"
    if miss is None:
        return "it overlaps no other photo"
    other = shots[miss.other].photo.name
    if miss.outcome == _core.Outcome.LOOKS_DIFFERENT:
        return f"a part of it looks like {other}, but the rest does not"
    return f"it has too little in common with any other photo; {other} comes nearest"
