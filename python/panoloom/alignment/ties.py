"""From the rough ties of matching to exact ones all over every overlap."""

from collections.abc import Sequence

from panoloom import _core
from panoloom.alignment.models import Fit
from panoloom.alignment.shots import Shot
from panoloom.workers import Workers

# A job should be long beside the time that Python takes to hand it out.
_TIES_PER_JOB = 300


def refine_ties(shots: Sequence[Shot], fit: Fit, workers: Workers) -> list[_core.Link]:
    known = {(link.a, link.b) for link in fit.links}
    links = fit.links + [
        _core.Link(a, b)
        for a, b, share in _core.distinct_overlaps(fit.cameras)
        if share > 0.06 and (a, b) not in known
    ]
    cells = _core.cells_for(len(links))

    def refine(link: _core.Link) -> _core.Link:
        a, b = shots[link.a], shots[link.b]
        pixels = a.photo.shallow_pixels(), b.photo.shallow_pixels()
        cameras = fit.cameras[link.a], fit.cameras[link.b]
        return _core.refine_link(pixels, (a.features, b.features), cameras, link, cells)

    # From one side of the panorama to the other, so that a photo's links come close together.
    places = [camera.camera_from_world[2, 0] for camera in fit.cameras]
    links.sort(key=lambda link: places[link.a])
    step = _TIES_PER_JOB // cells
    jobs = [links[start : start + step] for start in range(0, len(links), step)]
    done = workers.map("Refining", lambda job: [refine(link) for link in job], jobs)
    return sorted((link for job in done for link in job if len(link)), key=lambda k: (k.a, k.b))
