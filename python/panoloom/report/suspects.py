"""Finding where along its seams a picture is most likely to be wrong."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from panoloom.pipeline.draw.painter import Painter
from panoloom.report.lines import Seam
from panoloom.scene.arrays import Floats
from panoloom.scene.pixels import PixelFormat

_PATCH = 16
_MOST_PROBES = 2000


class Suspect(NamedTuple):
    score: float
    owners: tuple[int, int]
    point: Floats


def find_suspects(
    painter: Painter, seams: Sequence[Seam], strains: Mapping[tuple[int, int], float]
) -> list[Suspect]:
    """Points of the seams, the worst first, by how much the two photos differ there.

    The painter's picture may be too small to show a misfit, so the pair's strain counts as well.
    """
    probes = [(seam.owners, point) for seam in seams for point in seam.points[2::4]]
    suspects = [
        Suspect(
            _difference(painter, owners, point) * sqrt(1 + strains.get(owners, 0)), owners, point
        )
        for owners, point in probes[:: ceil(len(probes) / _MOST_PROBES) or 1]
    ]
    return sorted(suspects, key=lambda suspect: -suspect.score)


def varied(
    suspects: Sequence[Suspect], count: int, apart: Floats, shown: Sequence[Floats]
) -> list[Suspect]:
    """The first few that are `apart` in x or y, also from those `shown`, and of several pairs."""
    per_pair = max(ceil(count / max(len({suspect.owners for suspect in suspects}), 1)), 2)
    chosen: list[Suspect] = []
    taken: Counter[tuple[int, int]] = Counter()
    for suspect in suspects:
        if len(chosen) == count:
            break
        if taken[suspect.owners] < per_pair and all(
            (np.abs(suspect.point - point) >= apart).any()
            for point in (*shown, *(other.point for other in chosen))
        ):
            chosen.append(suspect)
            taken[suspect.owners] += 1
    return chosen


def _difference(painter: Painter, owners: tuple[int, int], point: Floats) -> float:
    """Without that of their means, which the blend hides."""
    canvas = np.array([painter.canvas.width, painter.canvas.height])
    size = np.minimum(canvas, _PATCH)
    left, top = (point - size / 2).clip(0, canvas - size).astype(int).tolist()
    patches = np.zeros((2, size[1], size[0], 4), np.uint8)
    for owner, patch in zip(owners, patches, strict=True):
        painter.draw_layer_into(owner, patch, PixelFormat(alpha=True), left, top)
    a, b = patches[:, patches[..., 3].all(0), :3].astype(np.float32)
    return float(np.abs(a - b - (a - b).mean(0)).sum() / _PATCH**2) if len(a) else 0.0
