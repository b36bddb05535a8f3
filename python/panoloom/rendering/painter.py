"""Drawing a panorama's picture, region by region."""

from collections.abc import Sequence

import numpy as np

from panoloom import _core
from panoloom.arrays import Pixels
from panoloom.camera import Camera, core_cameras
from panoloom.files.read import resize
from panoloom.options import Picture
from panoloom.photo import Photo
from panoloom.rendering.canvas import Canvas
from panoloom.workers import Workers

# A photo that is drawn smaller than this is first reduced with a filter that leaves no aliasing.
_REDUCE_BELOW = 0.8


class Painter:
    """Plans the picture once. After that, `draw` is thread-safe."""

    def __init__(
        self,
        photos: Sequence[Photo],
        cameras: Sequence[Camera],
        canvas: Canvas,
        picture: Picture,
        workers: Workers,
    ) -> None:
        placed = core_cameras(cameras, canvas.pitch)
        # Sorted by place, so that the order in which the photos came leaves no trace in a sum.
        drawn = [i for i, camera in enumerate(cameras) if camera.drawn]
        drawn.sort(key=lambda i: placed[i].camera_from_world.tolist())
        self._photos = [photos[i] for i in drawn]
        self._canvas = canvas.to_core()
        self._width = canvas.width
        cameras, placed = [cameras[i] for i in drawn], [placed[i] for i in drawn]

        def prepare(i: int) -> tuple[_core.Reduced, Pixels | None]:
            return self._photos[i].proxy(), self._reduce(self._photos[i], placed[i])

        prepared = list(workers.map("Preparing", prepare, range(len(drawn))))
        proxies = [proxy for proxy, _ in prepared]
        self._reduced = [reduced for _, reduced in prepared]
        context = _core.Context(workers.threads)
        self._plan = _core.Plan(
            proxies,
            placed,
            _exposures(picture, proxies, cameras, placed, context),
            [camera.sharpness for camera in cameras],
            _core.Projection.__members__[canvas.projection],
            _core.SeamMethod.__members__[picture.seams],
            _core.Blend.__members__[picture.blend],
            picture.bands,
            context,
        )

    def draw(self, top: int, rows: int) -> Pixels:
        out = np.empty((rows, self._width, 3), np.uint8)
        self.draw_into(out, 0, top)
        return out

    def draw_into(self, out: Pixels, left: int, top: int) -> None:
        pixels: list[Pixels | None] = [None] * len(self._photos)
        for i in self._plan.photos_for(self._canvas, left, top, out.shape[1], out.shape[0]):
            pixels[i] = self._photos[i].pixels() if self._reduced[i] is None else self._reduced[i]
        self._plan.render(self._canvas, pixels, left, top, out, _core.Context(1))

    def _reduce(self, photo: Photo, camera: _core.Camera) -> Pixels | None:
        lens = camera.lens
        near_middle = np.array([[0, 0], [1, 0], [0, 1]]) + [lens.width / 2, lens.height / 2]
        here, *beside = self._canvas.to_pixel(camera.to_world(near_middle))
        factor = np.linalg.svd(beside - here, compute_uv=False).min()
        if factor >= _REDUCE_BELOW:
            return None
        width, height = (max(round(side * factor), 1) for side in (lens.width, lens.height))
        return resize(photo.pixels(), width, height)


def _exposures(
    picture: Picture,
    proxies: list[_core.Reduced],
    cameras: Sequence[Camera],
    placed: list[_core.Camera],
    context: _core.Context,
) -> list[_core.Exposure]:
    if picture.exposure == "gain":
        return _core.solve_gains(proxies, placed, context)
    if picture.exposure == "none":
        return [_core.Exposure() for _ in cameras]
    lights = (camera.light for camera in cameras)
    return [_core.Exposure(li.gain, li.vignetting, li.local, li.toe, li.white) for li in lights]
