"""Drawing again what is already aligned: new frames of a rig, and a region of a picture."""

from collections.abc import Callable, Sequence

import click
import numpy as np

import panoloom
from benchmarks.measure import Settings, best_seconds, show
from benchmarks.shoots import Shoot
from panoloom.scene.arrays import Pixels


@click.command("rig")
@click.pass_obj
def command(settings: Settings) -> None:
    """Four 1080p frames beside OpenCV's composePanorama, and a region."""
    shoot = Shoot(4, 1, 35, 640 if settings.tiny else 1920)
    frames = [photo.numpy() for photo in shoot.photos(aspect=16 / 9)]
    (panorama,) = panoloom.align(frames).panoramas
    renderer, width, height = panorama.renderer(), panorama.width, panorama.height
    out = renderer(frames)
    region = width // 2, height // 2, width // 4, height // 4
    calls: dict[str, Callable[[], Pixels]] = {
        "renderer(frames, out=out)": lambda: renderer(frames, out=out),
        "renderer(frames)": lambda: renderer(frames),
        "render()": panorama.render,
        "render(region=a sixteenth)": lambda: panorama.render(region=region),
    }
    if compose := _opencv(frames):
        calls["OpenCV composePanorama"] = compose
    sizes = [np.prod(call().shape[:2]) / 1e6 for call in calls.values()]
    times = [1e3 * best_seconds(call, settings) for call in calls.values()]
    rows = zip(calls, sizes, times, np.divide(times, times[0]), strict=True)
    show("A rig of four cameras", ["Call", "Result MP", "ms", "Times the first"], rows)


def _opencv(frames: Sequence[Pixels]) -> Callable[[], Pixels] | None:
    try:
        import cv2
    except ImportError:
        click.echo("OpenCV is not installed", err=True)
        return None
    stitcher = cv2.Stitcher.create()
    status = stitcher.estimateTransform(frames)
    if status != cv2.Stitcher_OK or len(stitcher.component()) < len(frames):
        click.echo("OpenCV could not align the frames", err=True)
        return None
    return lambda: stitcher.composePanorama(frames)[1]
