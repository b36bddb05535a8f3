"""What is worked out once for a picture: who draws what, in which colours."""

from collections.abc import Sequence
from dataclasses import dataclass

from panoloom.camera import Camera, core_cameras
from panoloom.photos.conform import conform, thumbnails_of
from panoloom.photos.look import Look
from panoloom.photos.photo import Photo

from panoloom import _core
from panoloom.pipeline.frames.fingerprint import fingerprint, same_view
from panoloom.runtime import needs
from panoloom.runtime.workers import Workers
from panoloom.scene.canvas import Canvas, View
from panoloom.scene.errors import CanvasError, PhotoError
from panoloom.scene.options import Picture


@dataclass(frozen=True)
class Plan:
    core: _core.Plan
    members: list[int]
    """The places, among the panorama's cameras, of the photos that the core plan numbers."""
    photos: list[Photo]
    """Those photos, in the plan's look."""
    look: Look


def plan_key(cameras: Sequence[Camera], canvas: Canvas, picture: Picture) -> object:
    """Equal for pictures of one panorama that can share a plan."""
    scale = canvas.scale if any(camera.excluded for camera in cameras) else None
    drawing = picture.exposure, picture.seams, picture.blend, picture.bands
    return _view(cameras, canvas, picture), scale, drawing


def make_plan(
    photos: Sequence[Photo],
    cameras: Sequence[Camera],
    canvas: Canvas,
    picture: Picture,
    workers: Workers,
) -> Plan:
    placed = core_cameras(cameras, canvas.scale)
    # Sorted by place, so that the order in which the photos came leaves no trace in a sum.
    members = [i for i, camera in enumerate(cameras) if camera.drawn]
    members.sort(key=lambda i: placed[i].camera_from_world.tolist())
    cameras, placed = [cameras[i] for i in members], [placed[i] for i in members]
    photos = [photos[i] for i in members]
    workers.make_room(needs.to_plan([photo.header for photo in photos]))
    _check_views(photos, cameras, workers)
    look, photos, proxies = conform(photos, workers)

    workers.report("Placing seams")
    context = workers.context()
    if picture.exposure == "gain":
        exposures = _core.solve_gains(proxies, placed, context)
    elif picture.exposure == "none":
        exposures = [_core.Exposure() for _ in cameras]
    else:
        exposures = [camera.light.to_core() for camera in cameras]
    try:
        core = _core.Plan(
            proxies,
            placed,
            exposures,
            [camera.sharpness for camera in cameras],
            _view(cameras, canvas, picture).surface(),
            _core.SeamMethod.__members__[picture.seams],
            _core.Blend.__members__[picture.blend],
            picture.bands,
            context,
        )
    except ValueError as error:
        raise CanvasError(str(error)) from error
    _core.return_freed_memory()
    return Plan(core, members, photos, look)


def _check_views(photos: Sequence[Photo], cameras: Sequence[Camera], workers: Workers) -> None:
    thumbnails = thumbnails_of(photos, workers)
    changed = sorted(
        str(photo.path or photo.name)
        for photo, camera, seen in zip(photos, cameras, thumbnails, strict=True)
        if camera.fingerprint and not same_view(camera.fingerprint, fingerprint(seen.proxy.pixels))
    )
    if changed:
        more = f" (one of {len(changed)} such photos)" if changed[1:] else ""
        raise PhotoError(
            changed[0],
            f"it no longer shows the view that was aligned{more}; align again, "
            "or draw it as it is with --photos (in Python, with_photos)",
        )


def _view(cameras: Sequence[Camera], canvas: Canvas, picture: Picture) -> View:
    """A view that shows only a part, or distorts much, is planned on the whole sphere."""
    if (canvas.is_plain and not picture.fov) or cameras[0].homography is not None:
        return View(canvas.projection, canvas.yaw, canvas.pitch, canvas.roll)
    return View("spherical", 0, 0, 0)
