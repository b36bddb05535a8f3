"""Writing where the tiles of a flat mosaic lie."""

import re
from collections.abc import Iterable
from pathlib import Path

from panoloom.io.atomic import atomic_file
from panoloom.io.paths import relative_name
from panoloom.io.positions import fiji, table
from panoloom.io.targets import check_file
from panoloom.scene.composition import Composition
from panoloom.scene.errors import OutputError
from panoloom.scene.frame import Source

_DECIMALS = 3
# Any other name could pass for a formula, a number, a date or a comment.
_PLAIN_NAME = re.compile(r"[\w./].*\.[A-Za-z]\w*")


def write_positions(
    path: Path, composition: Composition, *, overwrite: bool, inputs: Iterable[Path]
) -> None:
    """As CSV if the suffix says so, and otherwise for Fiji. Raises OutputError."""
    if not composition.reconstruction.flat:
        raise OutputError(
            f"{path}: only the tiles of a flat subject have positions, and this camera turned; "
            'if it did not, use --motion flat (in Python, motion="flat")'
        )
    check_file(path, overwrite, inputs)
    folder, rows = path.parent.resolve(), []
    for frame, view in zip(composition.frames, composition.reconstruction.viewpoints, strict=True):
        corner = view.pose[:2, 2] / view.pose[2, 2]
        x, y = (corner.round(_DECIMALS) + 0.0).tolist()  # The sum has no -0.
        rows.append((_name(frame.source, folder), x, y, view.placed_by))
    text = table.text_of(rows) if path.suffix.lower() == ".csv" else fiji.text_of(rows)
    with atomic_file(path, overwrite=overwrite) as file:
        file.write(text.encode("utf-8", "surrogateescape"))


def _name(source: Source, folder: Path) -> str:
    if not source.path:
        return source.name
    name = relative_name(source.path, folder) + source.part
    return name if _PLAIN_NAME.fullmatch(name) or Path(name).is_absolute() else f"./{name}"
