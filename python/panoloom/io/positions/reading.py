"""From a positions file to the positions of the photos that it names."""

import json
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import StringIO
from itertools import islice
from pathlib import Path

from panoloom.io.positions import fiji, table
from panoloom.io.positions.entry import Entry, error_at, quoted
from panoloom.io.targets import identity
from panoloom.scene.errors import PositionsError
from panoloom.scene.frame import Source

Positions = dict[int, tuple[float, float]]
"""By a photo's index."""

# Room for a line for each photo of the largest run.
_MAX_BYTES, _MAX_LINES = 32 << 20, 250_000


def read_positions(path: Path, sources: Sequence[Source]) -> Positions:
    """Raises PositionsError, which names the file and the line."""
    with _naming(path):
        lines = _lines(path)
        read = fiji.read_entries if fiji.is_fiji(lines) else table.read_entries
        if positions := _assigned(list(read(lines)), path.parent, sources):
            return positions
        raise PositionsError("it names none of the photos")


def read_sidecar(path: Path, sources: Sequence[Source]) -> Positions:
    """Nobody asked for this file, so its faults matter only if it mentions one of the photos."""
    with _naming(path):
        lines = _lines(path)
        mentioned = {_bare(line.partition(";")[0].strip()) for line in lines}
        if mentioned.isdisjoint(_bare(source.name) for source in sources):
            return {}
        return _assigned(list(fiji.read_entries(lines)), path.parent, sources)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PositionsError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from error
    except UnicodeError as error:
        raise PositionsError(f"{path}: it is not sound text; save it as UTF-8") from error
    except PositionsError as error:
        raise PositionsError(f"{path}: {error}") from error


def _lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise PositionsError(f"it is over the limit of {_MAX_BYTES >> 20} MiB")
    text = data.decode(json.detect_encoding(data), "surrogateescape")  # As file names are.
    lines = list(islice(StringIO(text, newline=""), _MAX_LINES + 1))
    if len(lines) > _MAX_LINES:
        raise PositionsError(f"it is over the limit of {_MAX_LINES:,} lines")
    return lines


def _assigned(entries: Sequence[Entry], folder: Path, sources: Sequence[Source]) -> Positions:
    """A name is a path from the folder, or else the name of a photo that no path leads to."""
    by_file: dict[object, list[Source]] = {}
    for source in sources:  # A file may be given twice.
        by_file.setdefault(identity(source.path) if source.path else source, []).append(source)
    files = [identity(_path(entry, folder)) for entry in entries]
    by_name: dict[str, list[object]] = {}
    for unlisted in by_file.keys() - set(files):
        by_name.setdefault(_bare(by_file[unlisted][0].name), []).append(unlisted)
    beside = _names_in({source.path.parent for source in sources if source.path})

    listed: dict[object, Entry] = {}
    for entry, file in zip(entries, files, strict=True):
        key = file if file in by_file else _namesake(entry, folder, by_name, beside) or file
        if (first := listed.setdefault(key, entry)) is not entry:
            raise error_at(entry.line, f"{quoted(entry.name)} is already on line {first.line}")
    return {one.index: e.position for key, e in listed.items() for one in by_file.get(key, ())}


def _namesake(
    entry: Entry, folder: Path, by_name: dict[str, list[object]], beside: set[str]
) -> object:
    """None for a tile that is there, but is not among the photos."""
    path, name = _path(entry, folder), _bare(entry.name)
    there = os.path.lexists(path)
    if there and path.parent != folder:
        return None
    if len(namesakes := by_name.get(name, [])) > 1:
        raise error_at(entry.line, f"several photos are called {quoted(entry.name)}; give a path")
    if not (namesakes or there or name in beside):
        garbled = any("\udc80" <= letter <= "\udcff" for letter in entry.name)
        remedy = "; save the list as UTF-8" if garbled else ""
        raise error_at(entry.line, f"there is no tile {quoted(entry.name)}{remedy}")
    return namesakes[0] if namesakes else None


def _path(entry: Entry, folder: Path) -> Path:
    if "\0" in entry.name:
        raise error_at(entry.line, "this is not text")
    return folder / entry.name.replace("\\", "/")


def _bare(name: str) -> str:
    """Without folders, and spelt alike whichever system wrote it."""
    return unicodedata.normalize("NFC", name.replace("\\", "/").rpartition("/")[2]).casefold()


def _names_in(folders: Iterable[Path]) -> set[str]:
    names: set[str] = set()
    for folder in folders:
        with suppress(OSError):
            names.update(_bare(path.name) for path in folder.iterdir())
    return names
