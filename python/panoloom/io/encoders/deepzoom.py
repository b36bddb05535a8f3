"""Deep Zoom: JPEG tiles at every power of two, down to one pixel.

Tiles do not overlap, which frees each strip from its neighbours.
"""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from panoloom.io.atomic import atomic_file, atomic_folder
from panoloom.io.colour import same_space
from panoloom.io.encoders.jpeg import compress_tiles, profile_segments, with_segments
from panoloom.io.encoders.pyramid import TILE_PX, PyramidEncoder, Row, halve, tiles_of
from panoloom.io.formats import TILE_NAMES, tiles_folder
from panoloom.scene.arrays import Pixels


class DeepZoomEncoder(PyramidEncoder):
    def write(self, path: Path, strips: Iterable[Row], *, overwrite: bool, threads: int) -> None:
        profile = self.layout.format.profile
        segments = b"" if same_space(profile, None) else profile_segments(profile)
        halvings = (max(self.layout.width, self.layout.height) - 1).bit_length()

        def save(level: int, y: int, row: Row) -> None:
            place = folder / str(halvings - level)  # Deep Zoom counts from the smallest.
            place.mkdir(exist_ok=True)
            for x, tile in enumerate(row.tiles):
                (place / f"{x}_{y}.jpg").write_bytes(with_segments(tile, segments))

        with (
            atomic_file(path, overwrite=overwrite) as file,
            atomic_folder(tiles_folder(path), overwrite=overwrite, own=TILE_NAMES) as folder,
            ThreadPoolExecutor(threads) as pool,
        ):
            file.write(self._descriptor().encode())
            file.flush()  # A full disk must show before the tiles take the older ones' place.
            self._stream(strips, halvings + 1, save, pool)

    def _encode_run(self, run: Pixels, half: Pixels) -> list[bytes]:
        halve(run, half)
        return compress_tiles(tiles_of(run), self.quality)

    def _descriptor(self) -> str:
        return (
            '<?xml version="1.0" encoding="UTF-8"?>\n'
            '<Image xmlns="http://schemas.microsoft.com/deepzoom/2008"'
            f' Format="jpg" Overlap="0" TileSize="{TILE_PX}">\n'
            f'  <Size Width="{self.layout.width}" Height="{self.layout.height}"/>\n'
            "</Image>\n"
        )
