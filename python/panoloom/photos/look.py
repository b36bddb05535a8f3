"""The depth and colours that all photos of a panorama are brought to."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from panoloom.arrays import Pixels
from panoloom.files.colour import common_profile
from panoloom.files.header import Header


@dataclass(frozen=True)
class Look:
    white: int
    """The value of white in its 16-bit photos."""
    deep: bool
    grey: bool
    alpha: bool
    profile: bytes | None
    white_balance: tuple[float, ...] | None
    """That of its RAW photos."""

    @staticmethod
    def of(headers: Sequence[Header], whites: Sequence[int]) -> "Look":
        """The least that loses nothing of any photo."""
        deep = [white for header, white in zip(headers, whites, strict=True) if header.deep]
        balances = [header.white_balance for header in headers if header.white_balance]
        return Look(
            white=max(deep) if len(deep) == len(headers) else 65535,
            deep=bool(deep),
            grey=all(header.grey for header in headers),
            alpha=any(header.alpha for header in headers),
            profile=common_profile([header.profile for header in headers]),
            white_balance=tuple(map(median, zip(*balances, strict=False))) or None,
        )


def white_of(pixels: Pixels) -> int:
    """Instruments save 8, 10 or 12 bits in 16-bit files, which would otherwise seem black."""
    peak = pixels.max()
    return next(white for white in (255, 1023, 4095, 65535) if peak <= white)
