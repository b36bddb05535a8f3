"""Where a stage stood for a tile, as far as that is known before any pixel is seen."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Station:
    """A hint, which the pixels overrule. Only stations of one scan can be compared."""

    scan: str = ""
    position: tuple[float, float] | None = None
    """Along the stage's own axes, which may be swapped, mirrored or turned against the tile's."""
    in_pixels: bool = False
    """Whether the position counts in the tile's pixels, and not in columns and rows or the like."""
    number: int | None = None
    """Its place in the order in which the scan's tiles were taken."""
