"""The match graph as SVG: photos about where they lie in the panorama, and the links between."""

from math import log10, pi, sqrt

import numpy as np

from panoloom import _core
from panoloom.pipeline.verdict import Verdict, grade_link
from panoloom.report.words import counted, escape
from panoloom.scene.angles import widest_gap
from panoloom.scene.arrays import Floats
from panoloom.scene.composition import Composition
from panoloom.scene.reconstruction import Link, Reconstruction

_SIZE = np.array([520, 400])
_LARGEST_RADIUS = 13
_SMALLEST_NUMBERED = 7
_MOST_SEPARATED = 300
_MOST_LINKS = 5000


def match_graph(composition: Composition, verdict: Verdict) -> str:
    frames, found, weakest = composition.frames, composition.reconstruction, verdict.weakest
    radius = min(_LARGEST_RADIUS, 70 / sqrt(len(frames)))
    points = _fitted(_places(found, ring=verdict.closed is not None))
    _separate(points, 2.7 * radius)
    margin = 2.5 * _LARGEST_RADIUS
    size = np.maximum(np.ptp(points, axis=0) + 2 * margin, [_SIZE[0], _SIZE[1] / 2.5])
    points += (size - points.min(0) - points.max(0)) / 2

    def rank(link: Link) -> tuple[bool, bool, int]:
        is_weakest = weakest is not None and (link.a, link.b) == weakest.cameras
        return is_weakest, grade_link(link, frames) != "good", link.count

    parts = []
    for link in sorted(found.links, key=rank)[-_MOST_LINKS:]:  # The last lie on top.
        kind = grade_link(link, frames) + " weakest" * rank(link)[0]
        width = sqrt(radius / _LARGEST_RADIUS) * max(1.7 * log10(link.count) - 0.7, 0.8)
        facts = f"{link.a + 1} and {link.b + 1}: {counted(link.count, 'tie')}, {link.rms:.1f} px"
        parts.append(
            f'<path class="{kind}" stroke-width="{width:.1f}" '
            f'd="{_arc(points[link.a], points[link.b], size / 2)}"><title>{facts}</title></path>'
        )
    for i, (frame, (x, y)) in enumerate(zip(frames, points, strict=True)):
        number = f'<text font-size="{radius:.0f}">{i + 1}</text>' * (radius >= _SMALLEST_NUMBERED)
        parts.append(
            f'<g class="{"drawn" if found.drawn[i] else "spare"}" '
            f'transform="translate({x:.1f} {y:.1f})"><title>{escape(frame.source.name)}</title>'
            f'<circle r="{radius:.1f}"/>{number}</g>'
        )
    label = f"{counted(len(frames), 'photo')} joined by {counted(len(found.links), 'link')}"
    box = f"0 0 {size[0]:.0f} {size[1]:.0f}"
    return (
        f'<svg class="graph" viewBox="{box}" role="img" aria-label="{label}">{"".join(parts)}</svg>'
    )


def _places(found: Reconstruction, *, ring: bool) -> Floats:
    """A ring is seen from above, with its higher photos further in."""
    placed = found.cameras()
    rays = np.concatenate(
        [one.to_world([[one.lens.width / 2, one.lens.height / 2]]) for one in placed]
    )
    if found.flat:
        return np.nan_to_num(_core.Surface(_core.Projection.planar).places(rays))
    yaws, dips = _core.Surface(_core.Projection.spherical).places(rays).T
    if ring:
        radii = dips + pi / 2
        return np.column_stack([radii * np.sin(yaws), -radii * np.cos(yaws)])
    return np.column_stack([(yaws - widest_gap(yaws, yaws)[1] + pi) % (2 * pi), dips])


def _fitted(places: Floats) -> Floats:
    room = _SIZE - 5 * _LARGEST_RADIUS
    return places * float((room / np.maximum(np.ptp(places, axis=0), 1e-9)).min())


def _separate(points: Floats, spacing: float) -> None:
    """Photos of one view would hide each other."""
    if len(points) > _MOST_SEPARATED:
        return
    turns = 2.4 * np.arange(len(points))  # The golden angle, so that no two part the same way.
    points += 0.3 * np.column_stack([np.cos(turns), np.sin(turns)])
    for _ in range(40):
        offsets = points[:, None] - points
        distances = np.maximum(np.linalg.norm(offsets, axis=2, keepdims=True), 1e-6)
        points += 0.3 * (offsets * np.maximum(spacing / distances - 1, 0)).sum(1)


def _arc(start: Floats, end: Floats, centre: Floats) -> str:
    """Bent, so that the links of photos in one row do not hide each other."""
    middle, bend = (start + end) / 2, (end - start)[::-1] * [0.24, -0.24]
    control = middle + (bend if bend @ (centre - middle) > 0 else -bend)
    return "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(*start, *control, *end)
