"""Drawing each plane of stacks with the geometry, seams and gains of the one that was aligned."""

from dataclasses import replace

from panoloom.pipeline.draw.painter import Painter
from panoloom.pipeline.frames.proxies import proxies_of, stack_of
from panoloom.runtime import needs
from panoloom.runtime.workers import Workers
from panoloom.scene.stack import Plane


def painter_for_plane(first: Painter, plane: Plane, workers: Workers) -> Painter:
    """With a blend of its own. The plane's pixels are kept for as long as it is."""
    plan, cache = first.plan, first.cache
    if stack_of(plan.frames, cache).is_single:
        return first
    workers.make_room(needs.to_plan(first.headers))
    for frame in plan.frames:
        cache.release_pixels(frame.source)
    frames = [
        replace(frame, source=replace(frame.source, plane=plane), fingerprint=None)
        for frame in plan.frames
    ]
    proxies = [proxy.pixels for proxy in proxies_of(frames, plan.format, cache, workers)]
    core = plan.core.reblend(proxies, plan.format.linear, workers.context())
    return replace(first, plan=replace(plan, core=core, frames=frames, shared_levels=plan.levels))
