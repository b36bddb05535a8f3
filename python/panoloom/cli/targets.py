"""The files that one run writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from panoloom.cli.terminal import printable
from panoloom.errors import OutputError
from panoloom.files.formats import picture_format
from panoloom.files.targets import check_target, identity, numbered


@dataclass(frozen=True)
class Targets:
    picture: Path | None
    project: Path | None
    layers: bool = False

    def __post_init__(self) -> None:
        if self.picture:
            try:
                picture_format(self.picture)
            except OutputError as error:
                raise click.BadParameter(printable(str(error)), param_hint="'-o'") from error

    def pictures(self, count: int) -> list[Path]:
        """The names of `count` panoramas: none at all if this run draws nothing."""
        if not self.picture:
            return []
        if count == 1:
            return [self.picture]
        return [numbered(self.picture, number + 1) for number in range(count)]

    def layer_folders(self, count: int) -> list[Path]:
        return [
            path.with_name(f"{path.stem}-layers") for path in self.pictures(count) if self.layers
        ]

    def check(self, count: int, inputs: Sequence[Path], *, overwrite: bool) -> None:
        """Raise OutputError unless everything can be written for `count` panoramas."""
        pictures = self.pictures(count)
        for path in pictures:
            check_target(path, overwrite=overwrite, inputs=inputs)
        if self.project:
            if identity(self.project) in map(identity, pictures):
                raise OutputError(f"{self.project} cannot be both the project and a picture")
            check_target(self.project, overwrite=overwrite, inputs=inputs)
