"""The process behind `whole`: a job and raw pixels on stdin, and the finished file on stdout."""

import pickle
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
    room = "EXIF-room".ljust(len(exif), "-")
    image.set_type(pyvips.GValue.gstr_type, "exif-ifd0-ImageDescription", room)
    file = bytearray(pyvips.Operation.call(job["saver"], image, **job["options"]))
    end = file.index(room.encode()) + len(room)
    start = file.rindex(b"II*\0", 0, end)
    file[start:end] = exif.ljust(end - start, b"\0")
    return file


if __name__ == "__main__":
    job = pickle.load(sys.stdin.buffer)
    width, height, channels = job["shape"]
    pixels = sys.stdin.buffer.read(width * height * channels * (1 + job["deep"]))
    sys.stdout.buffer.write(compress(job, pixels))
