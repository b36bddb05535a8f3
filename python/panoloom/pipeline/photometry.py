"""Evening out the photos' light, once their geometry is known."""

from collections.abc import Hashable, Sequence

from panoloom import _core
from panoloom.pipeline.frames.cache import PhotoCache
from panoloom.pipeline.frames.proxies import check_scales, format_of, proxies_of
from panoloom.runtime.workers import Workers
from panoloom.scene.composition import masked_cameras, order_by_pose
from panoloom.scene.frame import Frame
from panoloom.scene.photometry import Light, Photometry
from panoloom.scene.reconstruction import Reconstruction


def solve_photometry(
    frames: Sequence[Frame], reconstruction: Reconstruction, cache: PhotoCache, workers: Workers
) -> Photometry:
    """Photos of one size whose EXIF names the same lens, or none, share their shading."""
    common = format_of(frames, cache)
    if reconstruction.exact:
        return (Light(linear=common.linear),) * len(frames)
    proxies = proxies_of(frames, common, cache, workers)
    check_scales(frames, proxies, cache)
    workers.report("Evening light")
    cameras = masked_cameras(frames, reconstruction)
    order = order_by_pose(cameras)
    groups: dict[Hashable, int] = {}
    exposures = _core.solve_exposures(
        [proxies[i] for i in order],
        [cameras[i] for i in order],
        [groups.setdefault(cache.header(frames[i].source).lens_key, len(groups)) for i in order],
        [reconstruction.drawn[i] for i in order],
        workers.context(),
        reconstruction.flat,
        common.is_radiance,
    )
    lights = dict(zip(order, map(Light.of, exposures), strict=True))
    return tuple(lights[i] for i in range(len(frames)))
