"""A composition together with what has been worked out for it, so that no call starts afresh."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from panoloom.pipeline.draw.framing import choose_canvas
from panoloom.pipeline.draw.painter import Painter
from panoloom.pipeline.draw.planning import make_plan, plan_key
from panoloom.pipeline.frames.cache import PhotoCache
from panoloom.pipeline.frames.proxies import stack_of
from panoloom.runtime.machine import cores
from panoloom.runtime.workers import Workers
from panoloom.scene.canvas import Canvas
from panoloom.scene.composition import Composition
from panoloom.scene.options import Picture, RunOptions
from panoloom.scene.stack import Stack


@dataclass
class _Last:
    """Each with a key that holds all that it depends on.

    An entry is read once and replaced whole, so at worst two threads do the same work twice.
    """

    canvas: tuple[object, Canvas] | None = None
    painter: tuple[object, Painter] | None = None


@dataclass(frozen=True, eq=False)
class Drawing:
    """Thread-safe. It pickles without what has been worked out."""

    composition: Composition
    cache: PhotoCache
    _last: _Last = field(default_factory=_Last)
    """Shared with the drawings that differ from this one in their options."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Drawing, (self.composition, self.cache)

    @cached_property
    def canvas(self) -> Canvas:
        """Raises CanvasError if the options make it absurd."""
        if self.composition.canvas:
            return self.composition.canvas
        key, last = self.composition.options.framing, self._last.canvas
        if last is None or last[0] != key:
            last = self._last.canvas = key, choose_canvas(self.composition, cores())
        return last[1]

    @property
    def stack(self) -> Stack:
        """From the headers of the photos that are drawn."""
        return stack_of(self.composition.drawn_frames, self.cache)

    def with_options(self, options: Picture) -> "Drawing":
        old = self.composition
        if options == old.options:
            return self
        canvas = old.canvas if options.framing == old.options.framing else None
        return replace(self, composition=replace(old, options=options, canvas=canvas))

    def workers(self, options: RunOptions) -> Workers:
        return Workers(self.cache.store, **options)

    def painter(self, workers: Workers, canvas: Canvas | None = None) -> Painter:
        """For its own canvas or a reduced one, with the plan that it already has if it can."""
        canvas = canvas or self.canvas
        key, last = plan_key(self.composition, canvas), self._last.painter
        if last and last[0] == key and last[1].canvas == canvas:
            return replace(last[1], on_background=self.composition.on_background)
        plan = last[1].plan if last and last[0] == key else None
        last = self._last.painter = None  # Freed before the next is made.
        for frame in self.composition.frames:
            self.cache.release_sizes(frame.source)
        plan = plan or make_plan(self.composition, canvas, self.cache, workers)
        painter = Painter.of(self.composition, plan, canvas, self.cache)
        self._last.painter = key, painter
        return painter

    def release(self) -> None:
        """Free the pixels and the plan. They are made again if they are needed after all."""
        self._last.painter = None
        for frame in self.composition.frames:
            self.cache.release(frame.source)
