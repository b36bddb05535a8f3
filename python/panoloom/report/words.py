"""Text that is safe to put in a page that will be shared."""

import html
import os
import re
from collections.abc import Sequence

from panoloom.pipeline.draw.drawing import Drawing
from panoloom.scene.composition import Unmatched
from panoloom.scene.errors import CanvasError, LimitError, PanoloomError, PhotoError

# Control characters, changes of direction, and the undecodable bytes of names.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# A folder's name can hold anything, so all from the start of a path to the last separator goes.
_FOLDERS = re.compile(r"\S*[/\\](?:.*[/\\])?", re.DOTALL)


def escape(text: str) -> str:
    return html.escape(_UNPRINTABLE.sub("\ufffd", text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(drawings: Sequence[Drawing], unmatched: Sequence[Unmatched]) -> str:
    photos = sum(len(drawing.composition.frames) for drawing in drawings) + len(unmatched)
    found = counted(len(drawings), "panorama") if drawings else "No panorama"
    return f"{found} from {counted(photos, 'photo')}"


def outline(drawing: Drawing) -> str:
    photos = counted(len(drawing.composition.frames), "photo")
    try:
        canvas = drawing.canvas
    except CanvasError:
        return photos
    return f"{photos} · {canvas.width:,} × {canvas.height:,} px · {canvas.projection}"


def stray(photo: Unmatched) -> tuple[str, str]:
    """Its name and its reason, without folders."""
    name = photo.path.name if photo.path else f"photo {photo.index}"
    # Unlike Path.is_dir, this never raises.
    is_folder = photo.path and os.path.isdir(photo.path)  # noqa: PTH112
    return "a folder" if is_folder else name, _FOLDERS.sub("", photo.reason)


def failure(error: PanoloomError | MemoryError) -> str:
    """Why there is no picture, without folders."""
    if isinstance(error, LimitError | MemoryError):  # These can name the scratch folder.
        cause = "there is too little memory or scratch space"
    elif isinstance(error, PhotoError):
        cause = f"{_FOLDERS.sub('', error.photo)}: {_FOLDERS.sub('', error.cause)}"
    else:
        cause = _FOLDERS.sub("", str(error))
    return f"It could not be drawn: {cause}."
