"""From the rough ties of matching to exact ones all over every overlap."""

from collections.abc import Sequence

from panoloom import _core
from panoloom.alignment.models import Fit
from panoloom.alignment.shots import Shot
from panoloom.workers import Workers

_LINKS_PER_CALL = 32
# Few links get many ties each, which a local warp needs; many links hold each other in place.
_TIES_IN_ALL = 5000
_TIES_PER_LINK = (28, 220)


def refine_ties(
    shots: Sequence[Shot], fit: Fit, workers: Workers, context: _core.Context
) -> list[_core.Link]:
    known = {(link.a, link.b) for link in fit.links}
    predicted = [
        _core.Link(a, b)
        for a, b, share in _core.distinct_overlaps(fit.cameras)
        if share > 0.06 and (a, b) not in known
    ]
    links = sorted(fit.links + predicted, key=lambda link: (link.a, link.b))
    least, most = _TIES_PER_LINK
    cells = min(max(_TIES_IN_ALL // len(links), least), most)
    features = [shot.features for shot in shots]
    refined = []
    for start in range(0, len(links), _LINKS_PER_CALL):
        workers.report("Aligning", start, len(links))
        batch = links[start : start + _LINKS_PER_CALL]
        needed = {link.a for link in batch} | {link.b for link in batch}
        pixels = [shot.photo.pixels() if i in needed else None for i, shot in enumerate(shots)]
        refined += _core.refine_links(pixels, features, fit.cameras, batch, cells, context)
    return [link for link in refined if len(link)]
