"""The demo command, which replaces what an earlier demo wrote and nothing else."""

import hashlib
from dataclasses import replace
from pathlib import Path

from panoloom.cli import jobs
from panoloom.cli.outputs import Outputs
from panoloom.cli.scenes import write_photos
from panoloom.cli.settings import Settings
from panoloom.cli.terminal import show
from panoloom.scene.errors import OutputError

_PATTERNS = ("photos/photo-??.jpg", "panorama.jpg", "panorama-?.jpg")


def run_demo(folder: Path, settings: Settings) -> None:
    record = folder / ".panoloom-demo"  # The digests of the files that the last demo wrote.
    own = record.read_text().split() if record.exists() else []
    for path in _demo_files(folder):
        if _digest(path) not in own:
            raise OutputError(f"{path} is not the demo's to replace; give another folder with -o")

    pile = folder / "photos"
    pile.mkdir(parents=True, exist_ok=True)
    try:
        photos = write_photos(pile)
        if not settings.quiet:
            show(f"{len(photos)} photos in {pile}", "Made", "green")
        jobs.stitch(photos, Outputs(folder / "panorama.jpg", None), replace(settings, force=True))
    finally:
        record.write_text("".join(f"{_digest(path)}\n" for path in _demo_files(folder)))


def _demo_files(folder: Path) -> list[Path]:
    return [path for pattern in _PATTERNS for path in sorted(folder.glob(pattern))]


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
