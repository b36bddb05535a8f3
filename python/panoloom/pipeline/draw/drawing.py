"""What was last worked out for a panorama, so that region after region does not start afresh."""

from collections.abc import Sequence
from typing import NamedTuple

from panoloom.camera import Camera
from panoloom.photos.photo import Photo

from panoloom.pipeline.draw.framing import choose_canvas
from panoloom.pipeline.draw.painter import Painter
from panoloom.pipeline.draw.planning import Plan, make_plan, plan_key
from panoloom.runtime.machine import cores
from panoloom.runtime.workers import Workers
from panoloom.scene.canvas import Canvas
from panoloom.scene.options import Picture


class _Framed(NamedTuple):
    key: object
    canvas: Canvas


class _Planned(NamedTuple):
    key: object
    plan: Plan
    painter: Painter


class Cache:
    """Shared by a panorama and its variants. A key holds all that its value depends on.

    Thread-safe, as an entry is read once and replaced whole: at worst, work is done twice.
    """

    def __init__(self) -> None:
        self._framed: _Framed | None = None
        self._planned: _Planned | None = None

    def canvas(self, cameras: Sequence[Camera], picture: Picture) -> Canvas:
        key, last = (tuple(cameras), picture), self._framed
        if last is None or last.key != key:
            last = self._framed = _Framed(key, choose_canvas(cameras, picture, cores()))
        return last.canvas

    def painter(
        self,
        photos: Sequence[Photo],
        cameras: Sequence[Camera],
        canvas: Canvas,
        picture: Picture,
        workers: Workers,
    ) -> tuple[Plan, Painter]:
        key, last = (*photos, *cameras, plan_key(cameras, canvas, picture)), self._planned
        if last is None or last.key != key:
            last = self._planned = None  # Freed before the next is made.
            plan = make_plan(photos, cameras, canvas, picture, workers)
        elif last.painter.canvas == canvas:
            return last.plan, last.painter
        else:
            plan = last.plan
        painter = Painter.of(plan, cameras, canvas)
        self._planned = _Planned(key, plan, painter)
        return plan, painter

    def clear(self) -> None:
        self._framed = self._planned = None
