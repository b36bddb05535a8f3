"""What a microscope's TIFF file says of its pages, in terms that OME and ImageJ share."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from panoloom.scene.metadata import Acquisition
from panoloom.scene.stack import Stack

MICROMETRES = {
    **{"pm": 1e-6, "Å": 1e-4, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "dm": 1e5, "m": 1e6},
    **dict.fromkeys(("µm", "μm", "um", "micron", "microns", r"\u00B5m"), 1.0),
    **dict.fromkeys(("in", "inch"), 25_400.0),
}
SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0, "min": 60.0, "h": 3600.0}


class StagePosition(NamedTuple):
    xy: tuple[float, float] | None = None
    in_pixels: bool = False


class Contents(NamedTuple):
    pages: Sequence[Sequence[Sequence[int]]] = (((0,),),)
    """Their indices in the file, by time point, z slice and channel."""
    acquisition: Acquisition = Acquisition()
    position: StagePosition = StagePosition()
    series: int = 1
    """How many tiles the file holds, of which the rest describes one."""

    @property
    def stack(self) -> Stack:
        return Stack(len(self.pages), len(self.pages[0]))


def finite(text: object) -> float | None:
    with suppress(ValueError):
        return value if math.isfinite(value := float(str(text))) else None
    return None


def step(amount: object, unit: object, units: Mapping[str, float]) -> float | None:
    """In the unit that `units` count in. None unless it is positive and its unit is known."""
    value = (finite(amount) or 0) * units.get(str(unit), 0)
    return value if 0 < value < math.inf else None
