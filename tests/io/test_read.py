"""Reading photos and masks: pixels, orientation and headers."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from panoloom.io.header import read_header
from panoloom.io.read import read_mask, read_photo, resize
from panoloom.scene.header import Header
from photo_files import UPRIGHT, difference, noise, ramps, read, save, save_dng, save_heic


@pytest.mark.parametrize("orientation", UPRIGHT)
@pytest.mark.parametrize(("suffix", "loss"), [(".jpg", 3), (".png", 0), (".tif", 0), (".webp", 3)])
def test_photos_come_upright(tmp_path, suffix, loss, orientation):
    path = save(tmp_path / f"a{suffix}", ramps(), fields={"orientation": orientation})
    header, photo = read(path)
    assert header.orientation == orientation
    assert difference(photo.pixels, UPRIGHT[orientation](ramps())) <= loss


@pytest.mark.parametrize("orientation", [1, 3, 5, 6])
@pytest.mark.parametrize("suffix", [".heic", ".avif"])
def test_heif_is_turned_once(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif.update({274: orientation, 272: "One"})
    if suffix == ".heic":
        save_heic(path, ramps(), exif=exif.tobytes(), quality=90)
    else:
        Image.fromarray(ramps()).save(path, exif=exif, quality=90, speed=10)
    header, photo = read(path)
    assert difference(photo.pixels, UPRIGHT[orientation](ramps())) < 3
    assert header.tags.model == "One"


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("deep", [False, True])
def test_any_layout_keeps_its_values(tmp_path, suffix, channels, deep):
    stored = noise(70, 150, channels, deep)
    space = [["b-w", "grey16"], ["srgb", "rgb16"]][channels > 2][deep]
    header, photo = read(save(tmp_path / f"a{suffix}", stored, space, {"orientation": 6}))
    upright = UPRIGHT[6](stored)
    own = header.format
    assert (own.channels == 1, own.alpha, own.dtype) == (
        channels < 3,
        channels % 2 == 0,
        stored.dtype,
    )
    assert (photo.pixels == upright[..., : 1 if channels < 3 else 3]).all()
    if header.format.alpha:
        assert np.array_equal(photo.alpha, upright[..., -1])


def test_twelve_bits_in_a_16_bit_file_stay_as_they_are(tmp_path):
    stored = noise(40, 30, deep=True) >> 4
    tifffile.imwrite(tmp_path / "a.tif", stored, byteorder=">", bigtiff=True)
    assert np.array_equal(read(tmp_path / "a.tif")[1].pixels, stored)


@pytest.mark.parametrize("name", ["10.avif", "12.avif", "10.heic"])
def test_deep_heif_fills_the_range(tmp_path, name):
    stored = np.zeros((64, 64, 3), np.uint16)
    stored[:, 32:] = 65535
    if name.endswith(".heic"):
        path = save_heic(tmp_path / name, stored, "RGB;16", quality=-1, chroma=444)
    else:
        path = save(tmp_path / name, stored, "rgb16", bitdepth=int(name[:2]), lossless=True)
    assert np.array_equal(read(path)[1].pixels, stored)


@pytest.mark.parametrize("mode", ["L", "RGBA"])
@pytest.mark.parametrize("suffix", [".heic", ".avif"])
def test_grey_and_alpha_in_heif(tmp_path, suffix, mode):
    path, shown = tmp_path / f"a{suffix}", ramps()[..., 0] > 100
    stored = np.dstack([ramps(), shown * np.uint8(255)]) if mode == "RGBA" else ramps()[..., 2]
    if suffix == ".heic":
        save_heic(path, stored, mode, quality=90)
    else:
        Image.fromarray(stored).save(path, quality=90, speed=10)
    header, photo = read(path)
    assert header.format.channels == (1 if mode == "L" else 3)
    assert difference(photo.pixels[..., -1], ramps()[..., 2]) < 3
    assert mode == "L" or np.array_equal(photo.alpha > 127, shown)


@pytest.mark.parametrize("mode", ["1", "P"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_few_colours(tmp_path, suffix, mode):
    image = Image.fromarray(ramps()).convert(mode)
    image.save(tmp_path / f"a{suffix}")
    expected = np.atleast_3d(image.convert("L" if mode == "1" else "RGB"))
    assert np.array_equal(read(tmp_path / f"a{suffix}")[1].pixels, expected)


@pytest.mark.parametrize(("suffix", "options"), [(".jpg", {"progressive": True}), (".mpo", {})])
def test_kinds_of_jpeg_give_their_first_picture(tmp_path, suffix, options):
    if suffix == ".mpo":
        options = {"save_all": True, "append_images": [Image.new("RGB", (50, 50))]}
    Image.fromarray(ramps()).save(tmp_path / f"a{suffix}", **options)
    assert difference(read(tmp_path / f"a{suffix}")[1].pixels, ramps()) < 3


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_becomes_srgb(tmp_path, suffix):
    inks = np.zeros((32, 64, 4), np.uint8)
    inks[:, 32:, 1:3] = 255
    header, photo = read(save(tmp_path / f"a{suffix}", inks, "cmyk", profile="cmyk"))
    assert header.format.profile is None and not header.format.alpha
    assert photo.pixels[16, 8].min() > 245
    assert photo.pixels[16, 56, 0] > 200 and photo.pixels[16, 56, 1:].max() < 70


def test_a_saved_selection_in_a_tiff_is_not_alpha(tmp_path):
    stored = noise(20, 20, 4)
    tifffile.imwrite(
        tmp_path / "a.tif",
        stored,
        photometric="rgb",
        extrasamples=["unspecified"],
        extratags=[(34377, "B", 4, b"8BIM")],
    )
    _, photo = read(tmp_path / "a.tif")
    assert photo.alpha is None and np.array_equal(photo.pixels, stored[..., :3])


@pytest.mark.parametrize("tile", [None, (32, 32)])
def test_flaws_beside_the_first_picture_of_a_tiff_do_not_matter(tmp_path, tile):
    path = tmp_path / "a.tif"
    with tifffile.TiffWriter(path) as file:
        file.write(ramps(), tile=tile, extratags=[(65000, "s", 0, "private")])
        file.write(ramps(32, 32))
    with tifffile.TiffFile(path) as file:
        strip_offsets = file.pages[1].tags[273].offset
    data = bytearray(path.read_bytes())
    data[strip_offsets : strip_offsets + 2] = b"\1\2"
    path.write_bytes(data)
    assert np.array_equal(read(path)[1].pixels, ramps())
    assert path.read_bytes() == data


def test_raw_is_developed_alike_whatever_else_is_in_the_frame(tmp_path):
    light = np.full((64, 96), 0.09)
    levels = []
    for corner in (0.09, 0.8, 5.0):
        light[:24, :24] = corner
        header, photo = read(save_dng(tmp_path / "a.dng", light))
        levels.append(photo.pixels[48, 64].tolist())
    assert levels[0] == levels[1] == levels[2]
    assert np.divide(levels[0], 257) == pytest.approx([118] * 3, abs=1)  # Mid-grey in sRGB.
    assert photo.pixels[8, 8].min() > 65000
    assert header.format.white_balance == pytest.approx((2, 1, 4 / 3, 1))
    assert header.tags.make == "Maker" and header.exif.focal == pytest.approx(64, abs=0.1)


def test_raw_highlights_ease_into_white(tmp_path):
    light = np.tile(np.repeat([0.4, 0.5, 0.6, 0.7, 0.8], 16), (32, 1))
    levels = read_photo(save_dng(tmp_path / "a.dng", light)).pixels[16, 8::16, 1].astype(int)
    assert (np.diff(levels) > 0).all() and (np.diff(levels, 2) < 0).all()


def test_raw_takes_the_white_balance_of_the_set(tmp_path):
    path = save_dng(tmp_path / "a.dng", np.full((64, 96), 0.09))
    own = read_photo(path, read_header(path).format.white_balance).pixels
    assert np.array_equal(own, read_photo(path).pixels)
    red, green, blue = read_photo(path, (3, 1, 1, 1)).pixels[32, 48]
    assert red > green == own[32, 48, 1] > blue


@pytest.mark.parametrize("orientation", UPRIGHT)
def test_raw_comes_upright(tmp_path, orientation):
    light = ramps(96, 64)[..., :2] @ [0.001, 0.0005]
    stored = read_photo(save_dng(tmp_path / "a.dng", light)).pixels
    header, photo = read(save_dng(tmp_path / "é\udcff.DNG", light, orientation=orientation))
    assert header.orientation == orientation
    assert np.array_equal(photo.pixels, UPRIGHT[orientation](stored))


def test_a_plain_photo_has_the_header_of_a_plain_array(tmp_path):
    header = read_header(save(tmp_path / "a.png", ramps(), keep="none"))
    assert header == Header(320, 240, decode_bytes=header.decode_bytes)


def test_a_jpeg_job_imports_no_other_codec(tmp_path):
    script = """
import sys, pathlib
from panoloom.io import header, read, scan
header.read_header(pathlib.Path(sys.argv[1])), read.read_photo(pathlib.Path(sys.argv[1]))
assert not {"PIL", "pillow_heif", "rawpy", "tifffile"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, save(tmp_path / "a.jpg", ramps())], check=True)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        (".jpg", {"fields": {"orientation": 6}}),
        (".jpg", {"interlace": True, "Q": 95}),
        (".png", {"interlace": True, "compression": 1}),
        (".tif", {"fields": {"orientation": 6}, "tile_height": 33}),
        (".tif", {"compression": "deflate"}),
        (".webp", {"effort": 0}),
    ],
)
def test_decode_bytes_is_a_close_bound(tmp_path, suffix, options):
    script = """
import sys, pathlib
from panoloom.io import header, read
def status(name):
    return 1024 * int(pathlib.Path("/proc/self/status").read_text().split(name)[1].split()[0])
path = pathlib.Path(sys.argv[1])
said, before = header.read_header(path).decode_bytes, status("VmRSS:")
read.read_photo(path)
print((status("VmHWM:") - before) / said)
"""
    path = save(tmp_path / f"a{suffix}", np.tile(ramps(), (20, 6, 1)), **options)
    assert 0.5 < float(subprocess.check_output([sys.executable, "-c", script, path])) <= 1


@pytest.mark.parametrize("name", ["a[1].jpg", "a.jpg[shrink=2]", "全景 'é'.JPG", "jpeg.png"])
def test_the_name_does_not_matter(tmp_path, name):
    path = save(tmp_path / "a.jpg", ramps()).rename(tmp_path / name)
    assert difference(read_photo(path).pixels, ramps()) < 3


def test_a_changed_file_is_read_anew(tmp_path):
    for level in (10, 200):
        path = save(tmp_path / "a.png", np.full((8, 8), level, np.uint8), "b-w")
        assert (read_photo(path).pixels == level).all()


def test_no_file_stays_open(tmp_path):
    path = save(tmp_path / "a.png", ramps()[..., 0], "b-w")
    before = len(list(Path("/dev/fd").iterdir()))
    read_photo(path)
    assert len(list(Path("/dev/fd").iterdir())) <= before


def test_threads_do_not_mix_photos(tmp_path):
    paths = [save(tmp_path / f"{i}.png", ramps() // (i + 1)) for i in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for i, photo in enumerate(pool.map(read_photo, paths)):
            assert np.array_equal(photo.pixels, ramps() // (i + 1))


@pytest.mark.parametrize("deep", [False, True])
def test_a_mask_is_where_it_is_bright_and_opaque(tmp_path, deep):
    half = 32768 if deep else 128
    grey = np.array([[0, half - 1, half, 2 * half - 1]] * 2, np.uint16 if deep else np.uint8)
    alpha = np.array([[half] * 4, [half - 1] * 4], grey.dtype)
    space, bright = "grey16" if deep else "b-w", [False, False, True, True]
    path = save(tmp_path / "a.png", grey, space, {"orientation": 3})
    assert read_mask(path).tolist() == [bright[::-1]] * 2
    path = save(tmp_path / "a.png", np.dstack([grey, alpha]), space)
    assert read_mask(path).tolist() == [bright, [False] * 4]


@pytest.mark.parametrize("hidden", [(90, 0, 0), (255, 255, 255)])
def test_a_mask_of_one_colour_is_its_alpha(tmp_path, hidden):
    brush = np.array([[(*hidden, 0), (90, 0, 0, 255), (90, 0, 0, 200)]], np.uint8)
    assert read_mask(save(tmp_path / "a.png", brush)).tolist() == [[False, True, True]]
    assert not read_mask(save(tmp_path / "a.png", brush[:, 1:2])).any()


@pytest.mark.parametrize(
    ("width", "height"), [(1001, 751), (1000, 750), (640, 481), (333, 250), (143, 108), (77, 58)]
)
def test_resize_keeps_pixel_centres(width, height):
    y, x = np.mgrid[:751, :1001]
    for spot in [(170.3, 580.8), (830.6, 160.1)]:
        glow = 250 * np.exp(-((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / (2 * 30**2))
        small = resize(np.dstack([glow.round().astype(np.uint8)] * 3), width, height)
        assert small.shape == (height, width, 3)
        weight = small[..., 0] / small[..., 0].sum()
        found = weight.sum(0) @ np.arange(width), weight.sum(1) @ np.arange(height)
        expected = (np.add(spot, 0.5) * (width / 1001, height / 751)) - 0.5
        assert found == pytest.approx(expected, abs=0.1)


def test_resize_does_not_alias():
    stripes = np.zeros((300, 400, 3), np.uint8)
    stripes[:, ::2] = 200
    assert np.abs(resize(stripes, 130, 97)[:, 3:-3].astype(int) - 100).max() <= 2


def test_resize_keeps_16_bits():
    small = resize(np.full((90, 120, 3), 40_001, np.uint16), 40, 31)
    assert small.dtype == np.uint16 and small.shape == (31, 40, 3)
    assert (small == 40_001).all()


@pytest.mark.parametrize("channels", [1, 2, 5])
@pytest.mark.parametrize(
    "value", [np.uint8(255), np.int8(-128), np.uint16(65535), np.int16(-30_001), np.float32(-0.1)]
)
def test_resize_keeps_a_flat_image_of_any_format(value, channels):
    for width, height in [(11, 9), (100, 77)]:
        small = resize(np.full((90, 120, channels), value), width, height)
        assert (small.dtype, small.shape) == (value.dtype, (height, width, channels))
        assert (small == value).all()


@pytest.mark.parametrize("gap", [np.nan, np.inf, -np.inf])
def test_resize_neither_spreads_nor_mixes_in_missing_data(gap):
    pixels = np.full((90, 120, 2), 1234.567, np.float32)
    pixels[:, :30, 0] = pixels[50, 70] = gap
    expected = np.full((30, 40, 2), 1234.567, np.float32)
    expected[:, :10, 0] = np.nan
    assert np.array_equal(resize(pixels, 40, 30), expected, equal_nan=True)
