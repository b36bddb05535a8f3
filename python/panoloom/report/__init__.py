"""A project as one web page to share, and as a preview in a notebook."""

from pathlib import Path
from typing import TYPE_CHECKING

from panoloom.api.panorama import inputs_of
from panoloom.api.project import Project
from panoloom.io.targets import atomic_file, check_target
from panoloom.report.page import page
from panoloom.report.preview import preview_panorama, preview_project
from panoloom.scene.options import RunOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["preview_panorama", "preview_project", "write_report"]


def write_report(
    project: Project, path: Path, *, overwrite: bool, **options: "Unpack[RunOptions]"
) -> None:
    """Whole or not at all, and never over an input. What cannot be drawn is said on the page."""
    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"a report takes no option {min(unknown)!r}")
    inputs = {*project.paths, *project.masks}.union(*map(inputs_of, project.panoramas))
    check_target(path, overwrite=overwrite, inputs=inputs)
    with atomic_file(path, overwrite=overwrite) as file:
        for part in page(project, options):
            file.write(part.encode())
