"""The process behind `whole`: a job and raw pixels on stdin, and the finished file on stdout.

If it fails, the last line on stderr says why.
"""

import os
import pickle
import random
import sys
from typing import Any

import pyvips


def compress(job: dict[str, Any], pixels: bytes) -> bytearray:
    width, height, channels = job["shape"]
    deep, exif = job["deep"], job["exif"]
    spaces = ("b-w", "grey16") if channels < 3 else ("srgb", "rgb16")
    kind = "ushort" if deep else "uchar"
    image = pyvips.Image.new_from_memory(pixels, width, height, channels, kind)
    image = image.copy(interpretation=spaces[deep]).colourspace("rgb16" if deep else "srgb").copy()
    for name, blob in (("icc-profile-data", job["profile"]), ("xmp-data", job["xmp"])):
        if blob:
            image.set_type(pyvips.GValue.blob_type, name, blob)
    # libvips rewrites EXIF, and loses all letters beyond ASCII. So it only gets to reserve room.
    room = "reserved".ljust(len(exif), "-")
    image.set_type(pyvips.GValue.gstr_type, "exif-ifd0-ImageDescription", room)
    file = bytearray(pyvips.Operation.call(job["saver"], image, **job["options"]))
    end = file.index(room.encode()) + len(room)
    start = file.rindex(b"II*\0", 0, end)
    if file.startswith(b"RIFF"):  # libvips puts JPEG's prefix first, which WebP must not have.
        start = file.rindex(b"EXIF", 0, start) + 8
    file[start:end] = exif.ljust(end - start, b"\0")
    return file


def keep_to_cores(count: int) -> None:
    """Any will do, but several jobs should not all choose the first."""
    if hasattr(os, "sched_setaffinity") and count < len(cores := list(os.sched_getaffinity(0))):
        os.sched_setaffinity(0, random.sample(cores, count))


if __name__ == "__main__":
    job = pickle.load(sys.stdin.buffer)
    keep_to_cores(job["cores"])
    width, height, channels = job["shape"]
    pixels = sys.stdin.buffer.read(width * height * channels * (1 + job["deep"]))
    try:
        sys.stdout.buffer.write(compress(job, pixels))
    except pyvips.Error as error:  # The first line is the cause, and the others are what followed.
        sys.exit((error.detail.strip() or error.message).splitlines()[0])
