"""File formats by their suffixes. Light to import."""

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
