"""Valid files of every writer and layout give their pixels, or are refused with the true cause."""

import itertools
import subprocess
import sys

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from panoloom.io.header import read_header
from photo_files import UPRIGHT, cause_of, difference, ramps, read, save, save_heic

# More than two of the decoder's strips high, and no multiple of a tile or a byte wide.
WIDTH, HEIGHT = 37, 300
RGB = ramps(WIDTH, HEIGHT)
GREY = RGB[..., 2:]
ALPHA = np.tile(np.repeat(np.uint8([0, 255, 160]), [16, 16, 5]), (HEIGHT, 1))[..., None]
STORED = {"L": GREY, "LA": np.dstack([GREY, ALPHA]), "RGB": RGB, "RGBA": np.dstack([RGB, ALPHA])}
LOSSY = 3


def check(path, stored, orientation=1, loss=0):
    """`stored` is grey or RGB, and perhaps alpha. Colours count only where they show."""
    upright, photo = UPRIGHT[orientation](stored), read(path)[1]
    channels, shown = stored.shape[2], np.ones(upright.shape[:2], bool)
    assert photo.pixels.dtype == stored.dtype
    if channels % 2:
        assert photo.alpha is None
    else:
        shown = upright[..., -1] > np.iinfo(stored.dtype).max // 2
        assert np.array_equal(photo.alpha > np.iinfo(stored.dtype).max // 2, shown)
    colours = upright[..., [0] if channels < 3 else [0, 1, 2]]
    assert difference(photo.pixels[shown], colours[shown]) <= loss


def deepen(pixels):
    """With two unlike bytes, so that their order matters."""
    return pixels.astype(np.uint16) * 256 + 7


def pillow(mode):
    return Image.fromarray(STORED[mode].squeeze())


def write_tiff(path, stored, planar=False, orientation=1, **options):
    channels = stored.shape[2]
    options.setdefault("photometric", "rgb" if channels > 2 else "minisblack")
    options.setdefault("extrasamples", ["unassalpha"] if channels % 2 == 0 else None)
    if channels > 1:
        options["planarconfig"] = "separate" if planar else "contig"
    data = np.moveaxis(stored, -1, 0) if planar else stored
    tifffile.imwrite(path, data.squeeze(), extratags=[(274, "H", 1, orientation)], **options)
    return path


@pytest.fixture
def tif(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("mode", STORED)
@pytest.mark.parametrize("rows", [1, 5, 33, 100, 129, HEIGHT, "tiles"])
def test_tiff_in_any_strips_depth_byte_order_and_orientation(tif, mode, rows):
    pieces = {"tile": (48, 16)} if rows == "tiles" else {"rowsperstrip": rows}
    depths = [(STORED[mode], "<"), (deepen(STORED[mode]), "<"), (deepen(STORED[mode]), ">")]
    codings = [{}, {"compression": "zlib", "predictor": True, "bigtiff": True}]
    orientations = itertools.cycle([1, 6, 1, 2, 3, 4, 5, 7, 8])
    for (stored, order), coding in itertools.product(depths, codings):
        for orientation in itertools.islice(orientations, 2):
            write_tiff(tif, stored, orientation=orientation, byteorder=order, **pieces, **coding)
            check(tif, stored, orientation)


@pytest.mark.parametrize("mode", ["LA", "RGB", "RGBA"])
@pytest.mark.parametrize("rows", [1, 33, HEIGHT])
def test_tiff_in_planes(tif, mode, rows):
    for stored in (STORED[mode], deepen(STORED[mode])):
        write_tiff(tif, stored, planar=True, rowsperstrip=rows, compression="zlib", byteorder=">")
        check(tif, stored)


@pytest.mark.parametrize("mode", STORED)
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits"])
def test_tiff_by_pillow(tif, mode, compression):
    pillow(mode).save(tif, compression=compression, strip_size=1500)
    check(tif, STORED[mode])


@pytest.mark.parametrize("mode", ["L", "RGB", "YCbCr"])
def test_jpeg_in_tiff_by_pillow(tif, mode):
    pillow("L" if mode == "L" else "RGB").convert(mode).save(tif, compression="jpeg", quality=95)
    check(tif, STORED.get(mode, RGB), loss=LOSSY)


@pytest.mark.parametrize("compression", ["raw", "tiff_ccitt", "group3", "group4"])
def test_tiff_of_one_bit(tif, compression):
    Image.fromarray(GREY[..., 0] > 128).save(tif, compression=compression)
    check(tif, (GREY > 128) * np.uint8(255))


@pytest.mark.parametrize("tile", [False, True])
@pytest.mark.parametrize("compression", ["lzw", "jpeg", "webp"])
def test_tiff_by_libvips(tif, compression, tile):
    save(
        tif, RGB, fields={"orientation": 8}, compression=compression, Q=89, tile=tile, pyramid=tile
    )
    check(tif, RGB, 8, 0 if compression == "lzw" else LOSSY)


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_tiff_in_which_zero_is_white(tif, mode):
    for stored in (STORED[mode], deepen(STORED[mode])):
        inverted = np.dstack([~stored[..., :1], stored[..., 1:]])
        check(write_tiff(tif, inverted, photometric="miniswhite", rowsperstrip=33), stored)


def test_tiff_with_a_palette(tif):
    palette = np.random.default_rng(2).integers(0, 256, (256, 3), np.uint8)
    write_tiff(tif, GREY, photometric="palette", colormap=palette.T * np.uint16(257))
    check(tif, palette[GREY[..., 0]])


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("alpha", [False, True])
def test_cmyk_tiff(tif, planar, alpha):
    inks = np.dstack([np.zeros_like(RGB), 255 * (GREY > 128).astype(np.uint8), *[ALPHA] * alpha])
    extras = ["unassalpha"] * alpha
    write_tiff(tif, inks, planar, photometric="separated", extrasamples=extras, rowsperstrip=33)
    photo = read(tif)[1]
    assert np.array_equal(photo.pixels.mean(-1) < 60, GREY[..., 0] > 128)
    assert np.array_equal(photo.alpha, ALPHA[..., 0] if alpha else None)


@pytest.mark.parametrize("step", [1, -1])
def test_alpha_is_found_beside_a_saved_selection(tif, step):
    stored, extras = np.dstack([RGB, *[GREY, ALPHA][::step]]), ["unspecified", "unassalpha"][::step]
    photoshop = [(34377, "B", 4, b"8BIM")]
    tifffile.imwrite(tif, stored, photometric="rgb", extrasamples=extras, extratags=photoshop)
    check(tif, STORED["RGBA"])


@pytest.mark.parametrize("suffix", [".tif", ".heic", ".avif"])
def test_premultiplied_colours_get_their_brightness_back(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    dimmed = np.dstack([np.rint(RGB * (ALPHA / 255)).astype(np.uint8), ALPHA])
    if suffix == ".tif":
        write_tiff(path, dimmed, extrasamples=["assocalpha"])
    elif suffix == ".heic":
        save_heic(path, dimmed, "RGBa", quality=95, chroma=444)
    else:
        pillow("RGBA").save(path, alpha_premultiplied=True, quality=95, subsampling="4:4:4")
    check(path, STORED["RGBA"], loss=LOSSY)


@pytest.mark.parametrize(
    ("stored", "options", "cause"),
    [
        (RGB, {"photometric": "ycbcr", "subsampling": (1, 1)}, "YCbCr"),
        (RGB, {"photometric": "cielab"}, "Lab"),
        (RGB, {"photometric": "icclab"}, "Lab"),
        (GREY, {"photometric": "cfa"}, "camera RAW"),
        (RGB, {"subfiletype": 1}, "starts with a preview"),
        (GREY, {"tile": (16, 784), "photometric": "miniswhite"}, "tiles of 784 × 16"),
        (GREY.astype(np.uint64), {}, "uint64 samples"),
        (GREY.astype(np.int32), {}, "int32 samples"),
        (GREY.astype(np.float16), {}, "float16 samples"),
        (GREY.astype(np.complex64), {}, "complex64 samples"),
    ],
)
def test_tiff_that_libvips_cannot_decode_is_not_called_damaged(tif, stored, options, cause):
    assert cause in cause_of(write_tiff(tif, stored, **options), read_header)


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (RGB, {"planar": True, "tile": (16, 16)}),
        (STORED["LA"], {"planar": True}),
        (RGB, {"photometric": "minisblack"}),
        (RGB, {"tile": (16, 768)}),
        (RGB, {"tile": (16, 784)}),
    ],
)
@pytest.mark.parametrize("compression", [None, "zlib", "lzma"])
def test_rarer_layouts_of_tiff(tif, stored, options, compression):
    check(write_tiff(tif, stored, compression=compression, **options), stored)


@pytest.mark.parametrize(
    ("suffix", "modes", "loss"),
    [
        (".tif", ["L", "RGB", "RGBA"], 0),
        (".png", ["L", "RGB", "RGBA"], 0),
        (".webp", ["RGB", "RGBA"], 0),
        (".jpg", ["L", "RGB"], LOSSY),
    ],
)
def test_files_by_opencv(tmp_path, suffix, modes, loss):
    path = tmp_path / f"a{suffix}"
    for stored in map(STORED.get, modes):
        for samples in (stored, deepen(stored)) if suffix in (".tif", ".png") else (stored,):
            channels = samples.shape[2]
            assert cv2.imwrite(path, samples[..., [2, 1, 0, 3][:channels] if channels > 1 else 0])
            check(path, samples, loss=loss)


@pytest.mark.parametrize(
    ("suffix", "modes", "options", "loss"),
    [
        (".jpg", ["L", "RGB"], {"quality": 95, "subsampling": "4:2:2", "optimize": True}, LOSSY),
        (".jpg", ["L", "RGB"], {"quality": 95, "progressive": True}, LOSSY),
        (".jpg", ["RGB"], {"quality": 95, "keep_rgb": True, "restart_marker_rows": 1}, LOSSY),
        (".png", STORED, {}, 0),
        (".webp", ["RGB", "RGBA"], {"lossless": True, "method": 0}, 0),
        (".webp", ["RGB", "RGBA"], {"quality": 95, "method": 0}, LOSSY),
        (".avif", ["L", "RGB", "RGBA"], {"quality": 95, "speed": 10}, LOSSY),
        (".avif", ["RGB"], {"quality": 95, "speed": 10, "range": "limited"}, LOSSY),
    ],
)
@pytest.mark.parametrize("orientation", [1, 6])
def test_files_by_pillow(tmp_path, suffix, modes, options, loss, orientation):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[274] = orientation
    for mode in modes:
        pillow(mode).save(path, exif=exif.tobytes(), **options)
        check(path, STORED[mode], orientation, loss)


@pytest.mark.parametrize("mode", STORED)
def test_interlaced_png(tmp_path, mode):
    stored, space = deepen(STORED[mode]), "rgb16" if "RGB" in mode else "grey16"
    check(save(tmp_path / "a.png", stored, space, interlace=True), stored)


def test_png_with_a_transparent_colour(tmp_path):
    pillow("L").save(tmp_path / "a.png", transparency=128)
    check(tmp_path / "a.png", np.dstack([GREY, (GREY != 128) * np.uint8(255)]))


@pytest.mark.parametrize("suffix", [".png", ".webp", ".avif"])
def test_an_animation_gives_its_first_frame(tmp_path, suffix):
    path, later = tmp_path / f"a{suffix}", [Image.fromarray(~RGB)]
    pillow("RGB").save(path, save_all=True, append_images=later, quality=95, speed=10)
    check(path, RGB, loss=LOSSY)


@pytest.mark.parametrize(("mode", "chroma"), [("L", 420), ("RGB", 422), ("RGBA", 444)])
def test_heic_layouts(tmp_path, mode, chroma):
    path = save_heic(tmp_path / "a.heic", STORED[mode], mode, quality=95, chroma=chroma)
    check(path, STORED[mode], loss=LOSSY)


def test_heic_in_tiles_as_phones_write_it(tmp_path):
    check(save_heic(tmp_path / "a.heic", RGB, quality=95, tile_size=128), RGB, loss=LOSSY)


def test_avif_in_too_many_tiles_is_not_called_damaged(tmp_path):
    def box(name, content):
        return (8 + len(content)).to_bytes(4, "big") + name + content

    tiles = box(b"iinf", bytes(4) + (257).to_bytes(2, "big") + box(b"infe", bytes(13)) * 257)
    (tmp_path / "a.avif").write_bytes(box(b"ftyp", b"avif") + box(b"meta", bytes(4) + tiles))
    assert "over 256 tiles" in cause_of(tmp_path / "a.avif")


def test_heif_with_a_codec_that_libheif_lacks_is_not_called_damaged(tmp_path):
    path = save(tmp_path / "a.avif", RGB, effort=0)
    path.write_bytes(path.read_bytes().replace(b"avif", b"mif1"))
    assert "libheif cannot decode it" in cause_of(path)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [(b"\xc1\0\x11\x0c", "12-bit JPEG"), (b"\xc5\0\x11\x08", "JPEG with hierarchical coding")],
)
def test_rare_kinds_of_jpeg_are_named(tmp_path, frame, cause):
    path = save(tmp_path / "a.jpg", RGB)
    path.write_bytes(path.read_bytes().replace(b"\xff\xc0\0\x11\x08", b"\xff" + frame))
    assert cause_of(path, read_header).startswith(cause)


def test_only_heic_needs_pillow_heif(tmp_path):
    script = """
import sys, pathlib
sys.modules["pillow_heif"] = sys.modules["PIL"] = None
from panoloom import PhotoError, stitch
from panoloom.io.read import read_photo
print(read_photo(pathlib.Path(sys.argv[1])).pixels.shape)
try:
    read_photo(pathlib.Path(sys.argv[2]))
except PhotoError as error:
    print(error.cause)
"""
    files = save(tmp_path / "a.avif", RGB, effort=0), save_heic(tmp_path / "a.heic", RGB)
    said = subprocess.check_output([sys.executable, "-c", script, *files], text=True)
    assert said.splitlines() == [str(RGB.shape), "to read HEIC files, run: pip install pillow-heif"]
