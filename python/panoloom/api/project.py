"""The result of aligning a pile, and its file."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from panoloom.api.panorama import Panorama
from panoloom.io.targets import atomic_file, check_target
from panoloom.projects.panoramas import of_panorama, of_path, to_panorama, to_path
from panoloom.projects.record import Record, readable
from panoloom.runtime.store import Store
from panoloom.scene.errors import PanoloomError, ProjectError
from panoloom.scene.options import RunOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

FORMAT = "panoloom project"
VERSION = 1


@dataclass(frozen=True)
class Unmatched:
    """A photo that is in no panorama."""

    index: int
    """Its place in the list that was aligned."""
    path: Path | None
    reason: str
    unreadable: bool = False


@dataclass(frozen=True)
class Project:
    panoramas: tuple[Panorama, ...]
    """The largest first."""
    unmatched: tuple[Unmatched, ...]
    masks: tuple[Path, ...] = ()
    """The mask files that it was aligned with. Like its photos, they are never replaced."""

    @property
    def paths(self) -> list[Path]:
        """Those of all its photos that are files."""
        paths = [camera.path for panorama in self.panoramas for camera in panorama.cameras]
        return [path for path in paths + [photo.path for photo in self.unmatched] if path]

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write JSON that names the photos relative to itself, and never over one of them.

        A .pto is Hugin's project instead, with a numbered file for each of several panoramas.
        What that cannot hold raises ProjectError, or is named in a LossWarning.
        """
        path, inputs = Path(path), [*self.paths, *self.masks]
        if _is_hugin(path):
            from panoloom.projects.hugin import write_pto

            names = [u.path.name if u.path else f"photo {u.index}" for u in self.unmatched]
            write_pto(path, self.panoramas, names, overwrite=overwrite, inputs=inputs)
            return
        check_target(path, overwrite=overwrite, inputs=inputs)
        folder = path.parent.resolve()
        record = {
            "format": FORMAT,
            "version": VERSION,
            "panoramas": [of_panorama(panorama, folder) for panorama in self.panoramas],
            "unmatched": [
                {
                    "index": photo.index,
                    "path": of_path(photo.path, folder),
                    "reason": photo.reason,
                    "unreadable": photo.unreadable,
                }
                for photo in self.unmatched
            ],
        }
        if self.masks:
            record["masks"] = [{"path": of_path(mask, folder)} for mask in self.masks]
        with atomic_file(path, overwrite=overwrite) as file:
            file.write(f"{readable(record)}\n".encode())

    def write_report(
        self,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        **options: "Unpack[RunOptions]",
    ) -> None:
        """Write one HTML page that shows each panorama and how well it came out."""
        from panoloom.report import write_report

        write_report(self, Path(path), overwrite=overwrite, **options)

    def _repr_html_(self) -> str:
        from panoloom.report import preview_project

        return preview_project(self)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Project":
        """Raises ProjectError. The photos are not opened until a picture is drawn.

        A .pto is read as Hugin's project, along with the headers of those photos that are there.
        What cannot be carried over is named in a LossWarning.
        """
        path = Path(path)
        try:
            if _is_hugin(path):
                from panoloom.projects.hugin import read_pto

                return Project((read_pto(path),), ())
            record = Record(json.loads(path.read_bytes()))
            if record.get("format", str, "") != FORMAT:
                raise ProjectError("this is not a panoloom project")
            if record.whole("version", 1) > VERSION:
                raise ProjectError("it is from a newer panoloom; upgrade to open it")
            folder = path.resolve().parent
            store, inputs = Store(), [path.absolute()]
            items = record.list("panoramas")
            panoramas = tuple(to_panorama(item, folder, store, inputs) for item in items)
            unmatched = tuple(
                Unmatched(
                    item.whole("index", 0),
                    to_path(item, folder),
                    item.get("reason", str),
                    item.get("unreadable", bool),
                )
                for item in record.list("unmatched")
            )
            named = record.list("masks") if record.has("masks") else []
            masks = tuple(mask for item in named if (mask := to_path(item, folder)))
            inputs += [*(photo.path for photo in unmatched if photo.path), *masks]
            return Project(panoramas, unmatched, masks)
        except OSError as error:
            raise ProjectError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from error
        except PanoloomError as error:
            raise ProjectError(f"{path}: {error}") from error
        except (ValueError, RecursionError) as error:
            raise ProjectError(f"{path}: this is not a sound project file: {error}") from error


def _is_hugin(path: Path) -> bool:
    return path.suffix.lower() == ".pto"
