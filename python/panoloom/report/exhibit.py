"""All that the page shows of one panorama's picture."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from panoloom.pipeline.draw.drawing import Drawing
from panoloom.pipeline.draw.painter import Painter
from panoloom.pipeline.draw.planning import Plan
from panoloom.pipeline.verdict import strain
from panoloom.report import pictures
from panoloom.report.flaws import Flaw, find_flaws, varied
from panoloom.report.lines import Seam, trace_outline, trace_seams
from panoloom.runtime.workers import Workers
from panoloom.scene.arrays import Floats
from panoloom.scene.canvas import Canvas
from panoloom.scene.composition import Composition

_LONGEST_SIDE = 8192  # The largest texture that phones take.
_PIXELS_A_TRACED_ONE = 4
_CROP_SIZE = (384, 256)


@dataclass(frozen=True)
class Crop:
    url: str
    size: tuple[int, int]
    cameras: tuple[int, int]
    seams: list[Floats]
    """In its own pixels."""
    place: Floats
    """In those of the overview."""


@dataclass(frozen=True)
class Exhibit:
    url: str
    """Of the overview."""
    canvas: Canvas
    geometry: dict[str, object]
    """What the viewer's script needs, in the overview's pixels, counted from its corner."""
    crops: list[Crop]


def exhibit(drawing: Drawing, pixels: float, crops: int, workers: Workers) -> Exhibit:
    """With an overview of at most so many pixels. Raises PanoloomError if it cannot be drawn."""
    workers.report("Framing")
    full, composition = drawing.canvas, drawing.composition
    canvas = pictures.reduced(full, pixels, _LONGEST_SIDE)
    painter = drawing.painter(workers, canvas)
    url = pictures.whole(painter, workers)

    workers.report("Checking seams")
    seams = _seams(painter, pictures.reduced(canvas, pixels / _PIXELS_A_TRACED_ONE, _LONGEST_SIDE))
    flaws = find_flaws(painter, seams, _strains(composition, painter.plan)) if crops else []
    chosen = varied(flaws, crops, np.multiply(_CROP_SIZE, canvas.scale / full.scale))
    details = []
    if chosen:
        painter = drawing.painter(workers)
        details = [_crop(painter, flaw, canvas, workers) for flaw in chosen]
    return Exhibit(url, canvas, _geometry(composition, canvas, seams), details)


def _seams(painter: Painter, coarse: Canvas) -> list[Seam]:
    owners = replace(painter, canvas=coarse).owners(0, 0, coarse.width, coarse.height)
    return [
        Seam(seam.owners, pictures.carry(seam.points, coarse, painter.canvas))
        for seam in trace_seams(owners)
    ]


def _strains(composition: Composition, plan: Plan) -> dict[tuple[int, int], float]:
    """By the plan's numbers of the photos."""
    owners = {camera: owner for owner, camera in enumerate(plan.members)}
    strains = {}
    for link in composition.reconstruction.links:
        if link.a in owners and link.b in owners:
            a, b = sorted((owners[link.a], owners[link.b]))
            strains[a, b] = strain(link, composition.frames)
    return strains


def _crop(painter: Painter, flaw: Flaw, overview: Canvas, workers: Workers) -> Crop:
    whole = np.array([painter.canvas.width, painter.canvas.height])
    size = np.minimum(whole, _CROP_SIZE)
    middle = pictures.carry(flaw.point, overview, painter.canvas)
    left, top = (middle - size / 2).clip(0, whole - size).astype(int).tolist()
    width, height = size.tolist()
    url = pictures.part(painter, (left, top, width, height), workers)
    seams = [seam.points + 0.5 for seam in trace_seams(painter.owners(left, top, width, height))]
    a, b = sorted(painter.plan.members[owner] for owner in flaw.owners)
    return Crop(url, (width, height), (a, b), seams, flaw.point + 0.5)


def _geometry(composition: Composition, canvas: Canvas, seams: list[Seam]) -> dict[str, object]:
    photos = []
    for i, (frame, placed) in enumerate(
        zip(composition.frames, composition.cameras(), strict=True)
    ):
        if composition.reconstruction.drawn[i]:
            middle = canvas.to_pixel(placed.to_world([[frame.width / 2, frame.height / 2]]))
            if canvas.wraps:
                middle[:, 0] %= canvas.width
            label = _listed([middle])[0] if np.isfinite(middle).all() else None
            outline = _listed(trace_outline(placed, canvas))
            photos.append({"number": i + 1, "label": label, "outline": outline})
    ring = {"projection": canvas.projection, "scale": canvas.scale, "top": canvas.top}
    return {
        "width": canvas.width,
        "height": canvas.height,
        "ring": ring if canvas.wraps else None,
        "photos": photos,
        "seams": _listed(seam.points for seam in seams),
    }


def _listed(lines: Iterable[Floats]) -> list[list[float]]:
    return [(line + 0.5).round(1).ravel().tolist() for line in lines]
