"""File formats by their suffixes, and their limits. Light to import."""

import re
from pathlib import Path

from panoloom.scene.errors import OutputError

MAX_PIXELS = 500_000_000
"""Of one photo."""

_BOTH_WAYS = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WebP",
    ".avif": "AVIF",
}
_RAW = (
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .fff .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef "
    ".raf .rw2 .rwl .sr2 .srf .srw"
)

PHOTO_SUFFIXES = {
    **_BOTH_WAYS,
    ".mpo": "JPEG",
    **dict.fromkeys((".heic", ".heif", ".hif"), "HEIC"),
    **dict.fromkeys(_RAW.split(), "RAW"),
    ".jxl": "JPEG XL",  # Not readable, but a shot that should not go missing unnamed.
}
PICTURE_SUFFIXES = {**_BOTH_WAYS, ".dzi": "Deep Zoom"}

TILE_NAMES = re.compile(r"[0-9]+/[0-9]+_[0-9]+\.jpg")
"""The files in the folder of a Deep Zoom picture."""


def picture_format(path: Path) -> str:
    """The format to write, or OutputError."""
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise OutputError(f"{path}: the name must end in .jpg, .png, .tif, .webp, .avif or .dzi")
    return PICTURE_SUFFIXES[path.suffix.lower()]


def tiles_folder(path: Path) -> Path:
    """Where viewers look for the tiles of a .dzi file."""
    return path.with_name(f"{path.stem}_files")


def check_depth(path: Path, depth: int | None) -> None:
    if depth == 32 and picture_format(path) != "TIFF":
        raise OutputError(f"{path}: only a TIFF (.tif) holds 32-bit floats")
