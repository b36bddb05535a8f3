"""From a video to a JPEG, against decoding it alone."""

import tempfile
from pathlib import Path

import click

from benchmarks.measure import PROGRAMS, Settings, checked, placed, run_panoloom, run_python, show
from benchmarks.shoots import pan

_PHONE_BITS_A_PIXEL = 0.27  # 17 Mbit/s at 1080p and 30 frames a second.


@click.command("video")
@click.argument("videos", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.pass_obj
def command(settings: Settings, videos: tuple[Path, ...] = ()) -> None:
    """A pan of 15 seconds at 1080p, or your own VIDEOS. The aim is at most 1.5 floors."""
    rows = []
    for video in videos or [_filmed(settings)]:
        floor = checked(run_python(PROGRAMS / "decode.py", video, repeat=settings.repeat))
        with tempfile.TemporaryDirectory() as folder:
            run = run_panoloom(video, "stitch", Path(folder, "out.jpg"), repeat=settings.repeat)
        times = run.seconds, floor.seconds, run.seconds / floor.seconds
        rows.append([video.name, int(floor.stdout), placed(run), *times, run.megabytes])
    show("Video", ["Video", "Frames", "Placed", "Seconds", "Floor s", "Floors", "MB"], rows)


def _filmed(settings: Settings) -> Path:
    import films  # The other benchmarks run without PyAV.

    count, width, degrees = (30, 480, 70) if settings.tiny else (450, 1920, 180)
    video = settings.cache / f"pan-{count}-{width}.mp4"
    if not video.exists():
        click.echo(f"Generating {video}", err=True)
        settings.cache.mkdir(parents=True, exist_ok=True)
        rate = round(_PHONE_BITS_A_PIXEL * 30 * width**2 * 9 / 16)
        # As most phones do: a key frame a second, and no frames out of order.
        options = {"crf": "-1", "bf": "0", "g": "30"}
        frames = (frame.numpy() for frame in pan(count, width, degrees))
        partial = video.with_stem("partial")
        films.write(partial, frames, options=options, bit_rate=rate).rename(video)
    return video
