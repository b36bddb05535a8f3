"""The work behind the commands. Each job ends the program with its exit status."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import zip_longest
from pathlib import Path
from typing import NoReturn

import click

import panoloom
from panoloom import Panorama, Project
from panoloom.cli.report import showing_losses
from panoloom.cli.run import Run
from panoloom.cli.settings import Settings
from panoloom.cli.targets import Targets
from panoloom.cli.terminal import describe, printable
from panoloom.errors import CanvasError
from panoloom.files.scan import find_photos
from panoloom.files.targets import check_folder, identity
from panoloom.options import Picture
from panoloom.rendering.layers import layer_files


def stitch(inputs: Sequence[Path], targets: Targets, settings: Settings) -> NoReturn:
    photos = find_photos(inputs, targets.pictures(1), recursive=settings.recursive)
    exclude, keep = (_masks(pairs, photos) for pairs in (settings.exclude, settings.keep))
    masks = [*exclude.values(), *keep.values()]
    if masks:
        are_masks = set(map(identity, masks))
        photos = [photo for photo in photos if identity(photo) not in are_masks]
    targets.check(1, 1, photos + masks, overwrite=settings.force)
    with Run(settings) as run:
        if not photos:
            run.report.failed(f"no photos in {', '.join(map(str, inputs))}")
            _write_report(Project((), ()), targets, run)
            run.finish()
        with run.step() as options:
            project = panoloom.align(
                photos,
                motion=settings.motion,
                lens=settings.lens,
                exclude=exclude,
                keep=keep,
                **settings.picture,
                **options,
            )
        _deliver(project, photos + masks, targets, run)


def render(source: Path, frames: Sequence[Path], targets: Targets, settings: Settings) -> NoReturn:
    with showing_losses():
        project = Project.load(source)
    inputs = [source, *project.paths]
    if frames:
        photos = [photo for frame in frames for photo in find_photos([frame], targets.pictures(1))]
        project = _with_photos(project, photos)
        inputs += photos
    changed = (panorama.with_options(**settings.picture) for panorama in project.panoramas)
    with Run(settings) as run:
        _deliver(replace(project, panoramas=tuple(changed)), inputs, targets, run)


def _masks(pairs: Sequence[str], photos: Sequence[Path]) -> dict[Path, Path]:
    """Either name may hold "=" itself. A photo may go by its name alone, if no other has it."""
    masks: dict[Path, Path] = {}
    for pair in pairs:
        splits = [(Path(pair[:k]), Path(pair[k + 1 :])) for k, c in enumerate(pair) if c == "="]
        found = [
            (p, mask) for name, mask in splits for p in photos if identity(p) == identity(name)
        ]
        found = found or [(p, mask) for name, mask in splits for p in photos if p.name == str(name)]
        if len(found) != 1 or found[0][0] in masks:
            cause = "it must be PHOTO=MASK, for one of the photos, and one mask of a kind for each"
            raise click.BadParameter(f"{printable(pair)}: {cause}")
        masks.update(found)
    return masks


def _with_photos(project: Project, photos: Sequence[Path]) -> Project:
    """They stand for those that were aligned, with or without the ones that were left out."""
    placed = sorted(camera.index for panorama in project.panoramas for camera in panorama.cameras)
    given = sorted(placed + [photo.index for photo in project.unmatched])
    if len(photos) not in (len(placed), len(given)):
        cause = f"the project has {len(placed)} cameras, but there are {len(photos)} photos"
        raise click.BadParameter(cause, param_hint="'--photos'")
    by_index = dict(zip(placed if len(photos) == len(placed) else given, photos, strict=True))
    panoramas = (p.with_photos([by_index[c.index] for c in p.cameras]) for p in project.panoramas)
    return Project(tuple(panoramas), ())


def _deliver(project: Project, inputs: Sequence[Path], targets: Targets, run: Run) -> NoReturn:
    """Write every target that can be written, whatever becomes of the others."""
    report, force, count = run.report, run.settings.force, len(project.panoramas)
    report.left_out(project.unmatched)
    if not count:
        report.failed("no panorama found")
        targets = Targets(None, None, report=targets.report)
    run.timings.enter("Framing")
    savable = _savable(project) if targets.project else project
    targets.check(count, len(savable.panoramas), inputs, overwrite=force)
    folders = targets.layer_folders(count)
    for panorama, folder in zip(project.panoramas, folders, strict=False):
        check_folder(folder, overwrite=force, own=layer_files(panorama.cameras), inputs=inputs)
    if targets.project:
        try:
            run.timings.enter("Saving")
            with showing_losses():
                savable.save(targets.project, overwrite=force)
            for path in targets.projects(len(savable.panoramas)):
                report.saved(path)
        except Exception as error:
            report.failed(describe(error))
    for panorama, output, folder in zip_longest(
        project.panoramas, targets.pictures(count), folders
    ):
        try:
            if output:
                _write(panorama, output, folder, run)
            if count > 1:
                panorama.release()
            report.finished(panorama, output)
        except Exception as error:
            report.lost(panorama, error)
    _write_report(project, targets, run)
    run.finish()


def _write(panorama: Panorama, output: Path, layers: Path | None, run: Run) -> None:
    settings = run.settings
    with run.step() as options:
        panorama.write(
            output,
            quality=settings.quality,
            depth=settings.depth,
            strip_metadata=settings.strip_metadata,
            gps=settings.gps,
            overwrite=settings.force,
            **options,
        )
        if layers:
            panorama.write_layers(layers, depth=settings.depth, overwrite=settings.force, **options)
    if layers:
        run.report.saved(layers)


def _write_report(project: Project, targets: Targets, run: Run) -> None:
    if not targets.report:
        return
    from panoloom.report import write_report

    try:
        with run.step() as options:
            write_report(project, targets.report, overwrite=run.settings.force, **options)
        run.report.saved(targets.report)
    except Exception as error:
        run.report.failed(describe(error))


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
