"""The result of aligning a pile, and its file."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from panoloom import records
from panoloom.errors import PanoloomError, ProjectError
from panoloom.files.targets import atomic_file, check_target
from panoloom.panorama import Panorama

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

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
        """Write JSON that names the photos relative to itself, and never over one of them."""
        path = Path(path)
        photos = [camera.path for panorama in self.panoramas for camera in panorama.cameras]
        photos += [photo.path for photo in self.unmatched]
        check_target(path, overwrite=overwrite, inputs=filter(None, photos))
        folder = path.parent.resolve()
        record = {
            "format": FORMAT,
            "version": VERSION,
            "panoramas": [records.of_panorama(panorama, folder) for panorama in self.panoramas],
            "unmatched": [
                {
                    "index": photo.index,
                    "path": records.of_path(photo.path, folder),
                    "reason": photo.reason,
                    "unreadable": photo.unreadable,
                }
                for photo in self.unmatched
            ],
        }
        with atomic_file(path, overwrite=overwrite) as file:
            file.write(_readable(record).encode())

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Project":
        """Raises ProjectError. The photos are not opened until a picture is drawn."""
        path = Path(path)
        try:
            record = records.Record(json.loads(path.read_bytes()))
            if record.get("format", str, "") != FORMAT:
                raise ProjectError("this is not a panoloom project")
            if record.whole("version", 1) > VERSION:
                raise ProjectError("it is from a newer panoloom; upgrade to open it")
            folder = path.resolve().parent
            panoramas = (records.to_panorama(item, folder) for item in record.list("panoramas"))
            unmatched = (
                Unmatched(
                    item.whole("index", 0),
                    records.to_path(item, folder),
                    item.get("reason", str),
                    item.get("unreadable", bool),
                )
                for item in record.list("unmatched")
            )
            return Project(tuple(panoramas), tuple(unmatched))
        except OSError as error:
            raise ProjectError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from error
        except PanoloomError as error:
            raise ProjectError(f"{path}: {error}") from error
        except (ValueError, RecursionError) as error:
            raise ProjectError(f"{path}: this is not a sound project file: {error}") from error


def _readable(record: object) -> str:
    """Indented, but with each list of numbers on one line. No text holds a raw line break."""
    text = json.dumps(record, indent=2, allow_nan=False)
    numbers = re.compile(r"\[\n[-+\d.e,\s]+\]")
    return numbers.sub(lambda found: f"[{' '.join(found[0][1:-1].split())}]", text) + "\n"
