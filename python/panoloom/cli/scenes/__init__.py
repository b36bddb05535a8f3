"""A generated pile of photos to try the stitcher on."""

from pathlib import Path

import numpy as np

from panoloom.cli.scenes.balloons import paint_balloons
from panoloom.cli.scenes.camera import photograph
from panoloom.cli.scenes.lake import paint_lake
from panoloom.cli.scenes.town import paint_town

__all__ = ["write_photos"]

# Each scene's painter, its seed, and the directions in degrees in which it is photographed.
_SHOOTS = (
    (paint_lake, 1, range(0, 360, 36)),
    (paint_town, 2, range(-54, 55, 36)),
    (paint_balloons, 3, range(1)),
)


def write_photos(folder: Path) -> list[Path]:
    """Write shuffled JPEGs into an existing folder: a ring of ten, a sweep of four and a stray.

    They are the same each time, and replace those of an earlier call.
    """
    jpegs = []
    for paint, seed, yaws_deg in _SHOOTS:
        rng = np.random.default_rng(seed)
        scene = paint(rng)
        jpegs += [photograph(rng, scene, yaw_deg) for yaw_deg in yaws_deg]

    paths = [folder / f"photo-{number + 1:02}.jpg" for number in range(len(jpegs))]
    for path, index in zip(paths, np.random.default_rng(0).permutation(len(jpegs)), strict=True):
        path.write_bytes(jpegs[index])
    return paths
