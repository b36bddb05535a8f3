"""Data in TIFF files: every sample type and channel count, in and out."""

import itertools
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
import pyvips
import tifffile
from PIL import Image

from panoloom.io.colour import same_space
from panoloom.io.header import read_header
from panoloom.io.write import write_strips
from panoloom.scene.pixels import FLOAT32, SAMPLE_TYPES, PixelFormat
from photo_files import cause_of, encoded, opened, read

WIDTH, HEIGHT = 37, 150


def data(dtype, channels, width=WIDTH):
    values = np.random.default_rng(4).uniform(-30_000, 30_000, (HEIGHT, width, channels))
    if np.dtype(dtype).kind != "f":
        return values.astype(int).astype(dtype)
    values[3:9, 5:11] = np.nan
    return values.astype(dtype)


def planes(pixels):
    return np.moveaxis(pixels, -1, 0)


def same(found, expected):
    found = np.atleast_3d(found)
    return found.dtype == expected.dtype and np.array_equal(found, expected, equal_nan=True)


def check(path, expected, linear=False):
    header, photo = read(path)
    own = PixelFormat.of(expected.dtype, expected.shape[2])
    assert header.format == replace(own, linear=own.linear or linear)
    assert same(photo.pixels, expected)


def write(path, pixels, own):
    write_strips(path, *encoded(path, pixels, own=own), overwrite=True, threads=1)
    return path


@pytest.fixture
def tif(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("dtype", SAMPLE_TYPES, ids=str)
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 7])
def test_channels_as_samples(tif, dtype, channels):
    pixels = data(dtype, channels)
    codings = [{}, {"compression": "lzw", "predictor": True}]
    pieces = [{"rowsperstrip": 33}, {"tile": (32, 16), "byteorder": ">"}]
    for planar, coding, piece in itertools.product([False, True], codings, pieces):
        config = {"planarconfig": "separate" if planar else "contig"} if channels > 1 else {}
        stored = (planes(pixels) if planar else pixels).squeeze()
        tifffile.imwrite(tif, stored, photometric="minisblack", **config, **coding, **piece)
        check(tif, pixels, linear=channels == 3)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {"photometric": "minisblack"}])
@pytest.mark.parametrize("compression", [None, "lzw"])
def test_channels_as_pages(tif, dtype, kind, compression):
    pixels = data(dtype, 5)
    tifffile.imwrite(tif, planes(pixels), metadata={"axes": "CYX"}, compression=compression, **kind)
    check(tif, pixels)


@pytest.mark.parametrize("arrange", [planes, np.asarray])
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("channels", [2, 6])
def test_an_array_that_tifffile_was_told_nothing_about(tif, arrange, compression, channels):
    pixels = data(np.int16, channels)
    tifffile.imwrite(tif, arrange(pixels), compression=compression)
    check(tif, pixels)


def test_a_stack_along_axes_of_no_known_meaning_is_refused_by_name(tif):
    tifffile.imwrite(tif, np.zeros((2, 2, 20, 30), np.uint16), photometric="minisblack")
    assert "a stack of 4 pictures" in cause_of(tif, read_header)


def test_a_description_that_an_editor_left_behind_is_ignored(tif):
    description = "ImageJ=1.54\nimages=3\nchannels=3\n"
    tifffile.imwrite(tif, data(np.uint16, 1)[..., 0], description=description, metadata=None)
    check(tif, data(np.uint16, 1))


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw"])
def test_an_ordinary_file_of_pages_gives_its_first(tif, dtype, compression):
    first, *others = map(Image.fromarray, planes(data(dtype, 3)).copy())
    first.save(tif, save_all=True, append_images=others, compression=compression)
    check(tif, data(dtype, 3)[..., :1])


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.float32])
@pytest.mark.parametrize("channels", [1, 3])
def test_data_by_opencv(tif, dtype, channels):
    pixels = data(dtype, channels)
    assert cv2.imwrite(tif, pixels[..., ::-1], [cv2.IMWRITE_TIFF_COMPRESSION, 5])
    check(tif, pixels)


@pytest.mark.parametrize("dtype", SAMPLE_TYPES, ids=str)
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("options", [{}, {"compression": "deflate", "tile": True}], ids=str)
def test_data_by_libvips(tif, dtype, channels, options):
    pixels = data(dtype, channels)
    space = "srgb" if channels == 3 else "b-w"
    pyvips.Image.new_from_array(pixels, interpretation=space).tiffsave(tif, **options)
    check(tif, pixels)


@pytest.mark.parametrize("dtype", SAMPLE_TYPES, ids=str)
@pytest.mark.parametrize("channels", [1, 3])
def test_opencv_and_pillow_read_what_we_write(tif, dtype, channels):
    pixels = data(dtype, channels, 300)
    write(tif, pixels, PixelFormat.of(dtype, channels))
    assert same(cv2.imread(tif, cv2.IMREAD_UNCHANGED), pixels[..., ::-1])
    if dtype == np.uint8 or (channels == 1 and dtype != np.int8):  # Pillow has no other modes.
        assert np.array_equal(opened(tif), pixels, equal_nan=True)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_alpha_is_found_among_channels(tif, compression):
    stored, extras = data(np.uint16, 3), ["unassalpha", "unspecified"]
    options = {"photometric": "minisblack", "planarconfig": "contig", "compression": compression}
    tifffile.imwrite(tif, stored, extrasamples=extras, **options)
    photo = read(tif)[1]
    assert same(photo.pixels, stored[..., ::2]) and same(photo.alpha, stored[..., 1:2])


@pytest.mark.parametrize("no_data", ["-9999", "-3.4028234663852886e+38", "nan"])
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_gdals_no_data_becomes_nan(tif, no_data, compression):
    pixels = data(np.float32, 1)
    stored = np.nan_to_num(pixels[..., 0], nan=float(no_data))
    tifffile.imwrite(tif, stored, compression=compression, extratags=[(42113, "s", 0, no_data)])
    check(tif, pixels)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_gdals_no_data_in_a_photograph_is_transparent(tif, compression):
    no_data, channels = np.uint8(0), 3
    pixels = data(no_data.dtype, channels) | 1
    pixels[3:9] = pixels[20, :, 1:] = no_data
    tags = [(42113, "s", 0, str(no_data))]
    tifffile.imwrite(tif, pixels.squeeze(), compression=compression, extratags=tags)
    photo, expected = read(tif)[1], np.full((HEIGHT, WIDTH), np.iinfo(no_data.dtype).max)
    expected[3:9] = 0
    assert same(photo.pixels, pixels) and np.array_equal(photo.alpha, expected)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(("tags", "gap"), [([], 0), ([(42113, "s", 0, "-9999")], np.nan)])
def test_tiles_that_are_left_out(tif, compression, tags, gap):
    tile = np.ones((16, 16), np.float32)
    options = {"tile": tile.shape, "compression": compression, "extratags": tags}
    tifffile.imwrite(tif, iter([tile, None, tile]), shape=(48, 16), dtype=tile.dtype, **options)
    check(tif, np.vstack([tile, tile * gap, tile])[..., None])


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_packed_samples_keep_their_values(tif, bits):
    pixels = data(np.uint16, 1) >> (16 - bits)
    digits = pixels >> np.arange(bits)[::-1] & 1
    tifffile.imwrite(tif, np.packbits(digits.reshape(HEIGHT, -1), axis=1), metadata=None)
    with tifffile.TiffFile(tif, mode="r+") as file:
        file.pages[0].tags["BitsPerSample"].overwrite(bits)
        file.pages[0].tags["ImageWidth"].overwrite(WIDTH)
    check(tif, pixels)


def test_only_rare_kinds_need_imagecodecs(tmp_path):
    script = """
import sys, pathlib
sys.modules["imagecodecs"] = None
from panoloom import PhotoError
from panoloom.io.read import read_photo
for name in sys.argv[1:]:
    try:
        print(read_photo(pathlib.Path(name)).pixels.shape)
    except PhotoError as error:
        print(error.cause)
"""
    planar = {"planarconfig": "separate"}
    kinds = [
        {"compression": "lzw", "predictor": True},
        {"compression": "zlib", **planar},
        {"compression": "lzw", **planar},
        {"compression": "zlib", "predictor": True, **planar},
        {"compression": "lerc"},
    ]
    paths = [tmp_path / f"{number}.tif" for number in range(len(kinds))]
    for path, kind in zip(paths, kinds, strict=True):
        tifffile.imwrite(path, np.ones((5, 20, 30), np.float32), photometric="minisblack", **kind)
    said = subprocess.check_output([sys.executable, "-c", script, *paths], text=True).splitlines()
    assert said[:2] == ["(20, 30, 5)"] * 2
    assert [line.endswith('pip install "panoloom[tiff]"') for line in said[2:]] == [True] * 3


@pytest.mark.parametrize("dtype", SAMPLE_TYPES, ids=str)
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("alpha", [False, True])
def test_what_we_write_reads_back_equal(tif, dtype, channels, alpha):
    pixels, own = data(dtype, channels + alpha, 300), PixelFormat.of(dtype, channels, alpha)
    pixels[128:, :256] = 0
    pixels[128:, 256:] = -1 if dtype.kind != "u" else 1
    with tifffile.TiffFile(write(tif, pixels, own)) as file:
        assert same(file.asarray(), pixels)
        extras = (0,) * (0 if channels == 3 else channels - 1) + (2,) * alpha
        assert file.pages[0].extrasamples == extras
        assert file.pages[0].tags.valueof("GDAL_NODATA") == ("nan" if dtype.kind == "f" else None)
        assert file.pages[0].predictor == (3 if dtype.kind == "f" else 2)
    assert same(pyvips.Image.tiffload(tif, fail_on="warning").numpy(), pixels)
    header, photo = read(tif)
    assert header.format == own and same(photo.pixels, pixels[..., :channels])
    assert not alpha or same(photo.alpha, pixels[..., -1:])


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("linear", [False, True])
def test_a_float_photograph_says_that_it_is_not_linear_light(tif, channels, linear):
    write(tif, data(np.float32, channels), PixelFormat(FLOAT32, channels, linear=linear))
    with tifffile.TiffFile(tif) as file:
        profile = file.pages[0].iccprofile
    assert profile is None if linear else profile and same_space(profile, None)
