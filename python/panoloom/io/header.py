"""What can be known of a photo without decoding it. Thread-safe."""

from dataclasses import dataclass, field
from pathlib import Path

import pyvips

from panoloom.io import icc
from panoloom.io.decoders import open_photo
from panoloom.io.decoders.base import STRIP_ROWS, Decoder
from panoloom.io.directories import Directories, Tag, number, text
from panoloom.io.exif import Exif, read_exif, read_tags
from panoloom.scene.metadata import SOFTWARE, Tags

_INTEROP_INDEX = 1
_SRGB = 1
_BASE_BYTES = 4 << 20


@dataclass(frozen=True)
class Header:
    width: int
    """Upright, as `read_photo` gives it."""
    height: int
    deep: bool = False
    """More than 8 bits a sample."""
    grey: bool = False
    alpha: bool = False
    profile: bytes | None = None
    """The ICC profile of the decoded pixels; None means sRGB. A grey photo's may be a grey one."""
    orientation: int = 1
    """The EXIF orientation that is applied. It is 1 for HEIC and AVIF, which turn themselves."""
    exif: Exif = field(default_factory=Exif)
    tags: Tags = field(default_factory=Tags)
    white_balance: tuple[float, ...] | None = None
    """Of a RAW file, as shot: four factors, of which the second (green) is 1."""
    decode_bytes: int = 0
    """The peak memory of one `read_photo` call, with its result."""
    stitched: bool = False
    """Whether panoloom wrote the file."""


def read_header(path: Path) -> Header:
    """Describe a photo, or raise PhotoError."""
    with open_photo(path) as decoder:
        directories, layout = decoder.directories(), decoder.layout
        width, height = decoder.size
        return Header(
            width,
            height,
            deep=layout.deep,
            grey=layout.grey,
            alpha=layout.alpha,
            profile=_profile(decoder, directories),
            orientation=decoder.orientation,
            exif=read_exif(directories.main, width, height),
            tags=read_tags(directories),
            white_balance=decoder.white_balance(),
            decode_bytes=_decode_bytes(decoder),
            stitched=text(directories.main, Tag.SOFTWARE).partition(" ")[0] == SOFTWARE,
        )


def _profile(decoder: Decoder, directories: Directories) -> bytes | None:
    if decoder.converts:
        return None
    space = icc.space_of(decoder.profile)
    if space == b"RGB " or (space == b"GRAY" and decoder.layout.grey):
        return decoder.profile
    # A camera that is set to Adobe RGB says so in EXIF, and embeds no profile.
    adobe = text(directories.interop, _INTEROP_INDEX) == "R03"
    if adobe and number(directories.main, Tag.COLOUR_SPACE) != _SRGB:
        return icc.named_profile("Adobe RGB")
    return None


def _decode_bytes(decoder: Decoder) -> int:
    layout = decoder.layout
    result = layout.width * layout.height * (3 * layout.dtype.itemsize + layout.alpha)
    # libvips keeps about a strip of past rows for each core, even if only one works.
    held: int = STRIP_ROWS * max(12, pyvips.concurrency_get() + 2)
    rows = min(held, layout.height) + 4 * min(STRIP_ROWS, layout.height)
    return result + rows * layout.row_bytes + decoder.work_bytes + _BASE_BYTES
