"""A whole picture as strips, drawn on this machine's threads or on a cluster."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from statistics import median
from typing import TypeVar

from panoloom.pipeline.draw.painter import Painter, Region, Source
from panoloom.runtime.workers import Workers
from panoloom.scene.arrays import Pixels
from panoloom.scene.pixels import Layout

T = TypeVar("T")

_FEWEST_BANDS = 4


def draw_strips(
    painter: Painter,
    layout: Layout,
    rows: int,
    finish: Callable[[int, Pixels], T],
    workers: Workers,
) -> Iterator[T]:
    """What `finish` makes of each strip and its first row, from top to bottom."""
    tops = range(0, layout.height, rows)
    if workers.executor is None:
        prepare_photos(painter, workers, (0, 0, layout.width, layout.height))
        return workers.map(
            "Drawing", lambda top: finish(top, painter.draw(layout, top, rows)), tops
        )
    # A worker decodes every photo that its band meets, so a band is about a photo high.
    tall = median(source.photo.header.height * source.factor for source in painter.sources)
    count = max(min(round(tall / rows), len(tops) // _FEWEST_BANDS), 1)
    bands = [tops[first : first + count] for first in range(0, len(tops), count)]
    jobs = [(painter.only(band[0], len(band) * rows), band) for band in bands]
    job = partial(_draw_band, layout=layout, finish=finish)
    return chain.from_iterable(workers.spread("Drawing", job, jobs, layout.nbytes // len(bands)))


def prepare_photos(painter: Painter, workers: Workers, region: Region) -> None:
    """Beforehand, since threads on neighbouring strips would wait for the same photo."""
    shown = painter.needed(*region)
    if absent := [painter.sources[i] for i in shown if not painter.sources[i].ready]:
        for _ in workers.map("Reading", Source.prepare, absent):
            pass


def _draw_band(
    job: tuple[Painter, range], layout: Layout, finish: Callable[[int, Pixels], T]
) -> list[T]:
    painter, tops = job
    return [finish(top, painter.draw(layout, top, tops.step)) for top in tops]
