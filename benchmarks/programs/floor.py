"""floor.py THREADS QUALITY PIXELS OUTPUT PHOTO...: only decode the photos, and encode PIXELS.

The pixels are bands of the photos. They go into one file as a run of separate JPEGs.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["VIPS_CONCURRENCY"] = "1"  # The photos already fill all cores.

import pyvips

threads, quality, pixels = map(int, sys.argv[1:4])
output, *photos = sys.argv[4:]


def recode(path: str) -> bytes:
    photo = pyvips.Image.new_from_file(path, access="sequential").copy_memory()
    rows = max(round(pixels / len(photos) / photo.width), 1)
    band = photo.embed(0, 0, photo.width, rows, extend="repeat")
    return bytes(band.jpegsave_buffer(Q=quality, subsample_mode="on"))


pyvips.cache_set_max(0)
with ThreadPoolExecutor(threads) as pool, Path(output).open("wb") as file:
    file.writelines(pool.map(recode, photos))
