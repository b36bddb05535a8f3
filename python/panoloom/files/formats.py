"""File formats by their suffixes. Light to import."""

from pathlib import Path

from panoloom.errors import OutputError

SUFFIXES = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jpe": "JPEG",
    ".jfif": "JPEG",
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
}
"""What can be read and written."""

_RAW = ".3fr .arw .cr2 .cr3 .dng .erf .iiq .nef .nrw .orf .pef .raf .rw2 .sr2 .srw"

UNSUPPORTED_SUFFIXES = {
    ".avif": "AVIF",
    ".heic": "HEIC",
    ".heif": "HEIC",
    ".jxl": "JPEG XL",
    ".webp": "WebP",
    **dict.fromkeys(_RAW.split(), "camera RAW"),
}
"""Photos that cannot be read, and are refused by the name of their format."""


def picture_format(path: Path) -> str:
    """The format to write, or OutputError."""
    if path.suffix.lower() not in SUFFIXES:
        raise OutputError(f"{path}: the name must end in .jpg, .png or .tif")
    return SUFFIXES[path.suffix.lower()]
