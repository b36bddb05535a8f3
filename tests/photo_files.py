"""Generated files and independent judges, for the tests of panoloom.io."""

import json
import pickle
import subprocess

import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image

from panoloom.io.header import read_header
from panoloom.io.read import read_photo
from panoloom.io.write import make_encoder, write_strips
from panoloom.scene.errors import PhotoError
from panoloom.scene.metadata import Metadata
from panoloom.scene.pixels import Layout, PixelFormat


def ramps(width=320, height=240):
    y, x = np.mgrid[:height, :width]
    channels = [x * 255 / width, y * 255 / height, 128 + 100 * np.sin(x / 9) * np.cos(y / 13)]
    return np.dstack(channels).astype(np.uint8)


def noise(width, height, channels=3, deep=False):
    dtype = np.uint16 if deep else np.uint8
    return np.random.default_rng(1).integers(0, 65536, (height, width, channels)).astype(dtype)


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def save(path, pixels, interpretation="srgb", fields=None, **options):
    image = pyvips.Image.new_from_array(pixels, interpretation=interpretation).copy()
    types = {
        int: pyvips.GValue.gint_type,
        str: pyvips.GValue.gstr_type,
        bytes: pyvips.GValue.blob_type,
    }
    for name, value in (fields or {}).items():
        image.set_type(types[type(value)], name, value)
    path.write_bytes(image.write_to_buffer(path.suffix, **options))
    return path


def save_heic(path, pixels, mode="RGB", **options):
    import pillow_heif

    pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes()).save(path, **options)
    return path


def save_dng(path, light, neutral=(2, 4, 3), orientation=1):
    """A 12-bit mosaic of grey `light`, as seen by a sensor that is `neutral` quarters sensitive."""
    red, green, blue = np.divide(neutral, 4)
    mosaic = light * np.tile([[red, green], [green, blue]], np.floor_divide(light.shape, 2))
    tags = [
        (271, "s", 0, "Maker"),
        (272, "s", 0, "One"),
        (274, "H", 1, orientation),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (41989, "H", 1, 24),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50717, "H", 1, 4095),
        (50728, "2I", 3, [part for one in neutral for part in (one, 4)]),
    ]
    samples = np.rint(mosaic.clip(0, 1) * 4095).astype(np.uint16)
    tifffile.imwrite(path, samples, photometric="cfa", extratags=tags)
    return path


UPRIGHT = {
    1: lambda stored: stored,
    2: lambda stored: stored[:, ::-1],
    3: lambda stored: stored[::-1, ::-1],
    4: lambda stored: stored[::-1],
    5: lambda stored: stored.swapaxes(0, 1),
    6: lambda stored: np.rot90(stored, -1),
    7: lambda stored: stored[::-1, ::-1].swapaxes(0, 1),
    8: lambda stored: np.rot90(stored),
}


def read(path, **options):
    """Read a photo, and hold its header to it."""
    header, photo = read_header(path), read_photo(path, **options)
    assert photo.pixels.shape == (header.height, header.width, header.format.channels)
    assert photo.pixels.dtype == header.format.dtype
    assert photo.pixels.flags.c_contiguous and photo.pixels.flags.writeable
    assert header.format.alpha == (photo.alpha is not None)
    assert pickle.loads(pickle.dumps(header)) == header
    return header, photo


def cause_of(path, read=read_photo):
    with pytest.raises(PhotoError) as refusal:
        read(path)
    assert refusal.value.photo == str(path)
    return refusal.value.cause


def format_of(pixels, profile=None):
    """Of a photograph, in which a second or fourth band is alpha."""
    alpha = pixels.shape[2] % 2 == 0
    return PixelFormat(pixels.dtype, pixels.shape[2] - alpha, alpha, profile=profile)


def encoded(path, pixels, metadata=None, quality=92, own=None):
    height, width, _ = pixels.shape
    layout = Layout(width, height, own or format_of(pixels))
    encoder = make_encoder(path, layout, metadata or Metadata(), quality)
    tops = range(0, height, encoder.rows)
    return encoder, [encoder.encode(top, pixels[top : top + encoder.rows]) for top in tops]


def write_pixels(path, pixels, metadata=None, quality=92, threads=2, overwrite=True, profile=None):
    encoder, strips = encoded(path, pixels, metadata, quality, format_of(pixels, profile))
    write_strips(path, encoder, strips, overwrite=overwrite, threads=threads)
    return path


def opened(path):
    """The pixels by Pillow."""
    with Image.open(path) as image:
        return np.atleast_3d(np.asarray(image))


def exiftool(*arguments):
    run = subprocess.run(["exiftool", *map(str, arguments)], capture_output=True, check=True)
    return run.stdout


def tags_in(path):
    return json.loads(exiftool("-json", "-n", "-G0", path))[0]


def contents(folder):
    """Every file's bytes, and None for every folder, hidden ones too."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }
