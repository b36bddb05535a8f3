"""Control points as links, and back."""

from collections.abc import Iterator, Sequence

import numpy as np

from panoloom import _core
from panoloom.projects.hugin.losses import Losses
from panoloom.projects.hugin.photos import HuginPhoto
from panoloom.projects.hugin.script import Line, format_line
from panoloom.scene.reconstruction import Link


def read_links(
    lines: Sequence[Line],
    cameras: Sequence[_core.Camera],
    photos: Sequence[HuginPhoto],
    losses: Losses,
) -> tuple[Link, ...]:
    pairs: dict[tuple[int, int], list[list[float]]] = {}
    for line in lines:
        a, b = (line.whole(key, most=len(cameras) - 1) for key in "nN")
        if line.whole("t", 0) or a == b:
            losses.add("control points on lines are not kept; the picture is the same without them")
        else:
            tie = [line.number(key, least=-1e8, most=1e8) for key in ("xyXY" if a < b else "XYxy")]
            pairs.setdefault((min(a, b), max(a, b)), []).append(tie)
    links = []
    for (a, b), ties in sorted(pairs.items()):
        stored = np.array(ties)
        in_a, in_b = photos[a].to_upright(stored[:, :2]), photos[b].to_upright(stored[:, 2:])
        errors = np.linalg.norm(cameras[b].to_pixel(cameras[a].to_world(in_a)) - in_b, axis=1)
        # A point that falls behind the other camera counts as a whole photo off.
        rms = float(np.sqrt(np.mean(np.fmin(errors, 2 * photos[b].radius) ** 2)))
        links.append(Link(a, b, len(ties), rms, np.hstack([in_a, in_b])))
    return tuple(links)


def overall_rms(links: Sequence[Link]) -> float:
    squares = sum(link.count * link.rms**2 for link in links)
    return float(np.sqrt(squares / max(sum(link.count for link in links), 1)))


def point_lines(links: Sequence[Link], photos: Sequence[HuginPhoto]) -> Iterator[str]:
    for link in links:
        in_a = photos[link.a].to_stored(link.ties[:, :2])
        in_b = photos[link.b].to_stored(link.ties[:, 2:])
        for tie in np.hstack([in_a, in_b]).round(4):
            places = dict(zip("xyXY", tie, strict=True))
            yield format_line("c", {"n": link.a, "N": link.b, **places, "t": 0})
