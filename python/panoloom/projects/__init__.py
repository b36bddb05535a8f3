"""Projects as files: panoloom's JSON, or Hugin's .pto. Only the kind that is used is imported."""

from collections.abc import Sequence
from pathlib import Path

from panoloom.scene.composition import Alignment
from panoloom.scene.errors import PanoloomError, ProjectError

# Ten thousand photos with warps take about a twentieth of this.
_MAX_BYTES = 1 << 30


def load(path: Path) -> Alignment:
    """Raises ProjectError, which names the file."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ProjectError(f"this is not a project: it is over {_MAX_BYTES >> 30} GiB")
        if is_hugin(path):
            from panoloom.projects.hugin import read_pto

            return Alignment([read_pto(path)])
        from panoloom.projects.json_file import read_json

        return read_json(path)
    except OSError as error:
        raise ProjectError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from error
    except PanoloomError as error:
        raise ProjectError(f"{path}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise ProjectError(f"{path}: this is not a sound project file: {error}") from error


def save(path: Path, alignment: Alignment, *, overwrite: bool, inputs: Sequence[Path]) -> None:
    """Never over one of `inputs`. Raises OutputError, or ProjectError for what cannot be held."""
    if is_hugin(path):
        from panoloom.projects.hugin import write_pto

        write_pto(path, alignment, overwrite=overwrite, inputs=inputs)
    else:
        from panoloom.projects.json_file import write_json

        write_json(path, alignment, overwrite=overwrite, inputs=inputs)


def is_hugin(path: Path) -> bool:
    return path.suffix.lower() == ".pto"
