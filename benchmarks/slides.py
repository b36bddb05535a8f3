"""Generated microscope slides: 16-bit tiles of a fluorescent section, in a snake."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvips
import tifffile
from numpy.typing import NDArray

OVERLAP = 0.1
_STAGE_MISS_PX = 6
# Layers of texture whose periods share no factor, so that their sum does not repeat.
_PERIODS, _SIGMAS = (1021, 1279, 1531), (1.5, 5, 20)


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
            layers = [_texture(rng, *both) for both in zip(_PERIODS, _SIGMAS, strict=True)]
            for k, path in enumerate(paths):
                tifffile.imwrite(path, self._tile(k, layers, rng))
        return folder

    def _tile(
        self,
        number: int,
        layers: list[NDArray[np.float32]],
        rng: np.random.Generator,
    ) -> NDArray[np.uint16]:
        row, column = divmod(number, self.columns)
        place = np.array([self.columns - 1 - column if row % 2 else column, row])
        corner = place * round(self.side * (1 - OVERLAP)) + rng.integers(_STAGE_MISS_PX, size=2)
        x, y = (start + np.arange(self.side) for start in corner)
        stain = sum(one.take(y, 0, mode="wrap").take(x, 1, mode="wrap") for one in layers)
        # The section is an ellipse, so that the tiles in the corners are empty.
        u, v = (
            np.float32(along / (count * self.side * (1 - OVERLAP)) - 0.5) ** 2
            for along, count in ((x, self.columns), (y, self.rows))
        )
        section = np.clip(100 * (0.22 - u - v[:, None]), 0, 1)
        off_axis = np.linspace(-0.6, 0.4, self.side, dtype=np.float32) ** 2
        light = (200 + section * 1500 * np.exp(0.3 * stain)) * (
            1 - 0.4 * (off_axis + off_axis[:, None])
        )
        grain = rng.standard_normal(light.shape, np.float32)
        return np.asarray(100 + light + np.sqrt(light) * grain).astype(np.uint16)


def _texture(rng: np.random.Generator, period: int, sigma: float) -> NDArray[np.float32]:
    margin = int(4 * sigma)
    white = np.pad(rng.standard_normal((period, period), np.float32), margin, "wrap")
    blurred = pyvips.Image.new_from_array(white).gaussblur(sigma, min_ampl=0.01, precision="float")
    field: NDArray[np.float32] = blurred.numpy()[margin:-margin, margin:-margin]
    return field / field.std()
