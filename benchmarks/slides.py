"""Generated microscope slides: 16-bit tiles of a fluorescent section, in a snake."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvips
import tifffile
from numpy.typing import NDArray

OVERLAP = 0.1
_STAGE_MISS_PX = 6
# The section's texture: the pixels to a cell of each layer of noise.
_CELLS = 7, 32


@dataclass(frozen=True)
class Slide:
    columns: int
    rows: int
    side: int

    @property
    def count(self) -> int:
        return self.columns * self.rows

    @property
    def name(self) -> str:
        return f"{self.count} × {self.side**2 / 1e6:.2g} MP"

    def folder(self, cache: Path) -> Path:
        """The tiles as tile_0001.tif and so on, which are made only once."""
        folder = cache / f"slide-{self.columns}-{self.rows}-{self.side}"
        paths = [folder / f"tile_{k + 1:04}.tif" for k in range(self.count)]
        if not paths[-1].exists():
            folder.mkdir(parents=True, exist_ok=True)
            rng = np.random.default_rng(0)
            layers = [self._layer(cell, rng) for cell in _CELLS]
            for k, path in enumerate(paths):
                tifffile.imwrite(path, self._tile(k, layers, rng))
        return folder

    def _layer(self, cell: int, rng: np.random.Generator) -> pyvips.Image:
        shape = np.array([self.rows, self.columns]) * self.side // cell + 2
        cells = pyvips.Image.new_from_array(rng.integers(256, size=shape, dtype=np.uint8))
        return cells.resize(cell, kernel="linear").cast("float")

    def _tile(
        self,
        number: int,
        layers: list[pyvips.Image],
        rng: np.random.Generator,
    ) -> NDArray[np.uint16]:
        row, column = divmod(number, self.columns)
        place = np.array([self.columns - 1 - column if row % 2 else column, row])
        corner = place * round(self.side * (1 - OVERLAP)) + rng.integers(_STAGE_MISS_PX, size=2)
        x, y = (start + np.arange(self.side) for start in corner)
        stain = sum(one.crop(*corner.tolist(), self.side, self.side).numpy() for one in layers)
        # The section is an ellipse, so that the tiles in the corners are empty.
        u, v = (
            np.float32(along / (count * self.side * (1 - OVERLAP)) - 0.5) ** 2
            for along, count in ((x, self.columns), (y, self.rows))
        )
        section = np.clip(100 * (0.22 - u - v[:, None]), 0, 1)
        off_axis = np.linspace(-0.6, 0.4, self.side, dtype=np.float32) ** 2
        light = (200 + section * 1500 * np.exp((stain - 255) / 200)) * (
            1 - 0.4 * (off_axis + off_axis[:, None])
        )
        grain = rng.standard_normal(light.shape, np.float32)
        return np.asarray(100 + light + np.sqrt(light) * grain).astype(np.uint16)
