"""The work behind the commands. Each job ends the program with its exit status."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import zip_longest
from pathlib import Path
from typing import NoReturn

import panoloom
from panoloom import Panorama, Project
from panoloom.cli.flags import Settings
from panoloom.cli.report import Report
from panoloom.cli.targets import Targets
from panoloom.cli.terminal import describe, progress_bar
from panoloom.errors import CanvasError
from panoloom.files.scan import find_photos
from panoloom.options import Picture


def stitch(inputs: Sequence[Path], targets: Targets, settings: Settings) -> NoReturn:
    photos = find_photos(inputs, targets.pictures(1))
    targets.check(1, photos, overwrite=settings.force)
    if not photos:
        report = Report(settings)
        report.failed(f"no JPEG, PNG or TIFF photos in {', '.join(map(str, inputs))}")
        report.exit()
    with progress_bar(quiet=settings.quiet) as progress:
        project = panoloom.align(
            photos,
            motion=settings.motion,
            lens=settings.lens,
            threads=settings.threads,
            progress=progress,
            **settings.picture,
        )
    _deliver(project, photos, targets, settings)


def render(source: Path, targets: Targets, settings: Settings) -> NoReturn:
    project = Project.load(source)
    paths = [camera.path for panorama in project.panoramas for camera in panorama.cameras]
    paths += [photo.path for photo in project.unmatched]
    if settings.picture:
        changed = (panorama.with_options(**settings.picture) for panorama in project.panoramas)
        project = replace(project, panoramas=tuple(changed))
    _deliver(project, [source, *filter(None, paths)], targets, settings)


def _deliver(
    project: Project, inputs: Sequence[Path], targets: Targets, settings: Settings
) -> NoReturn:
    """Write every target that can be written, whatever becomes of the others."""
    report = Report(settings)
    report.left_out(project.unmatched)
    count = len(project.panoramas)
    if not count:
        report.failed("no panorama found")
        report.exit()
    targets.check(count, inputs, overwrite=settings.force)

    if targets.project:
        try:
            _savable(project).save(targets.project, overwrite=settings.force)
            report.saved(targets.project)
        except Exception as error:
            report.failed(describe(error))

    for panorama, output in zip_longest(project.panoramas, targets.pictures(count)):
        try:
            if output:
                _write(panorama, output, settings)
            report.finished(panorama, output)
        except Exception as error:
            report.lost(panorama, error)
    report.exit()


def _write(panorama: Panorama, output: Path, settings: Settings) -> None:
    with progress_bar(quiet=settings.quiet) as progress:
        panorama.write(
            output,
            quality=settings.quality,
            overwrite=settings.force,
            threads=settings.threads,
            progress=progress,
        )


def _savable(project: Project) -> Project:
    """A project stores canvases, so a panorama that has none falls back to the default options."""
    panoramas = []
    for panorama in project.panoramas:
        if not _has_canvas(panorama):
            panorama = panorama.with_options(**asdict(Picture()))
        if _has_canvas(panorama):
            panoramas.append(panorama)
    return replace(project, panoramas=tuple(panoramas))


def _has_canvas(panorama: Panorama) -> bool:
    with suppress(CanvasError, MemoryError):
        return panorama.width > 0
    return False
