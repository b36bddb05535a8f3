"""Writing a picture that is drawn strip by strip."""

import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyvips
from numpy.typing import NDArray

from panoloom.errors import OutputError
from panoloom.files.formats import picture_format
from panoloom.files.jpeg import STRIP_ROWS, encode_strip, join_strips
from panoloom.files.targets import atomic_file
from panoloom.files.vips import image_of
from panoloom.options import check_whole
from panoloom.workers import Workers

Draw = Callable[[int, int], NDArray[np.uint8]]
"""Takes a first row and a number of rows, and returns rows×width×3 pixels. Thread-safe."""

_MAX_SIDE = {"JPEG": 65_500, "PNG": 1_000_000, "TIFF": 10_000_000}
_BIGTIFF_FROM_BYTES = 4_000_000_000  # Under 4 GiB by enough for pixels that do not compress.


def check_picture(path: Path, width: int, height: int) -> None:
    """Raise OutputError unless the suffix names a format that can hold the picture."""
    kind = picture_format(path)
    if max(width, height) > _MAX_SIDE[kind]:
        advice = "use" if kind == "TIFF" else "write a TIFF (.tif) or use"
        raise OutputError(
            f"{path}: {width} × {height} pixels is too large for {kind}; "
            f"{advice} --max-size {_MAX_SIDE[kind]}"
        )


def write_picture(
    path: Path,
    width: int,
    height: int,
    draw: Draw,
    *,
    quality: int,
    overwrite: bool,
    workers: Workers,
) -> None:
    """Write a JPEG, PNG or TIFF file, by its suffix. `quality` matters to JPEG only."""
    check_whole("quality", quality, 1, 100)
    check_picture(path, width, height)
    kind = picture_format(path)
    tops = range(0, height, STRIP_ROWS)

    def draw_strip(top: int) -> NDArray[np.uint8]:
        return np.ascontiguousarray(draw(top, min(STRIP_ROWS, height - top)))

    def draw_jpeg_strip(top: int) -> bytes:
        return encode_strip(draw_strip(top), quality)

    with atomic_file(path, overwrite=overwrite) as file:
        if kind == "JPEG":
            join_strips(file, workers.map("Drawing", draw_jpeg_strip, tops), height)
            return
        # libvips pulls its pixels, so they wait in a nameless file, which need not fit in memory.
        with tempfile.TemporaryFile(dir=path.parent) as scratch:
            for strip in workers.map("Drawing", draw_strip, tops):
                scratch.write(strip.data)
            scratch.flush()
            pixels = np.memmap(scratch, np.uint8, "r", shape=(height, width, 3))
            workers.report("Compressing", 0, 1)
            try:
                _compress(file, pixels, kind)
            except pyvips.Error as error:
                raise OutputError(f"{path}: cannot be written; the disk may be full") from error
            workers.report("Compressing", 1, 1)


def _compress(file: BinaryIO, pixels: NDArray[np.uint8], kind: str) -> None:
    image = image_of(pixels)
    target = pyvips.Target.new_to_descriptor(file.fileno())

    def save() -> None:
        # On photos, the filter does the work: harder deflating takes much longer for little.
        if kind == "PNG":
            image.pngsave_target(target, compression=2, filter="sub", keep="none")
        else:
            big = pixels.nbytes >= _BIGTIFF_FROM_BYTES
            image.tiffsave_target(target, compression="deflate", level=2, bigtiff=big, keep="none")

    # Python hears Ctrl-C only outside libvips, so this thread waits and another one saves.
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(save).result()
        finally:
            image.set_kill(True)
