"""Reading photos: pixels, orientation, EXIF and refusals."""

import math
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import pyvips

from panoloom.errors import PhotoError
from panoloom.files.exif import Exif
from panoloom.files.read import read_photo, resize


def ramps(width=320, height=240):
    y, x = np.mgrid[:height, :width]
    channels = [x * 255 / width, y * 255 / height, 128 + 100 * np.sin(x / 9) * np.cos(y / 13)]
    return np.dstack(channels).astype(np.uint8)


def save(path, pixels, interpretation="srgb", fields=None, **options):
    image = pyvips.Image.new_from_array(pixels, interpretation=interpretation).copy()
    for name, value in (fields or {}).items():
        gtype = pyvips.GValue.gint_type if isinstance(value, int) else pyvips.GValue.gstr_type
        image.set_type(gtype, name, value)
    path.write_bytes(image.write_to_buffer(path.suffix, **options))
    return path


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


def cause_of(path):
    with pytest.raises(PhotoError) as refusal:
        read_photo(path)
    assert refusal.value.photo == str(path)
    return refusal.value.cause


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


@pytest.mark.parametrize("orientation", UPRIGHT)
@pytest.mark.parametrize(("suffix", "loss"), [(".jpg", 3), (".png", 0), (".tif", 0)])
def test_photos_come_upright(tmp_path, suffix, loss, orientation):
    path = save(tmp_path / f"a{suffix}", ramps(), fields={"orientation": orientation})
    pixels = read_photo(path).pixels
    assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous
    assert difference(pixels, UPRIGHT[orientation](ramps())) <= loss


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("interpretation", ["b-w", "grey16", "srgb", "rgb16"])
def test_any_layout_becomes_rgb(tmp_path, suffix, alpha, interpretation):
    colours = ramps() if "rgb" in interpretation else ramps()[..., :1]
    stored = np.dstack([colours, np.full_like(colours[..., 0], 255)]) if alpha else colours
    if "16" in interpretation:
        stored = stored.astype(np.uint16) * 257
    pixels = read_photo(save(tmp_path / f"a{suffix}", stored, interpretation)).pixels
    assert np.array_equal(pixels, np.broadcast_to(colours, ramps().shape))


def test_palette(tmp_path):
    colours = np.where(ramps() > 128, 255, 0).astype(np.uint8)
    path = save(tmp_path / "a.png", colours, palette=True, dither=0)
    assert difference(read_photo(path).pixels, colours) < 1


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk(tmp_path, suffix):
    inks = np.zeros((32, 64, 4), np.uint8)
    inks[:, 32:, 1:3] = 255
    pixels = read_photo(save(tmp_path / f"a{suffix}", inks, "cmyk")).pixels
    assert pixels[16, 8].min() > 245
    assert pixels[16, 56, 0] > 200 and pixels[16, 56, 1:].max() < 70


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


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.9])
@pytest.mark.parametrize(
    ("suffix", "options"), [(".jpg", {}), (".jpg", {"interlace": True}), (".png", {}), (".tif", {})]
)
def test_a_truncated_file_is_refused_quietly(tmp_path, capfd, suffix, options, kept):
    path = save(tmp_path / f"a{suffix}", ramps(), **options)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    assert "damaged or cut short" in cause_of(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("restart_interval", [0, 20])
def test_a_jpeg_that_lost_its_middle_is_refused(tmp_path, restart_interval):
    path = save(tmp_path / "a.jpg", ramps(), restart_interval=restart_interval)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + data[len(data) * 3 // 4 :])
    assert "damaged" in cause_of(path)


@pytest.mark.parametrize("quirk", ["padding between segments", "zero scan parameters", "trailer"])
def test_quirks_of_cameras_are_harmless(tmp_path, capfd, quirk):
    path = save(tmp_path / "a.jpg", ramps())
    expected, data = read_photo(path).pixels, path.read_bytes()
    scan = data.index(b"\xff\xda")
    quirky = {
        "padding between segments": data[:scan] + b"\0\0\0" + data[scan:],
        "zero scan parameters": data[: scan + 11] + b"\0\0\0" + data[scan + 14 :],
        "trailer": data[:-2] + b"\1" * 40 + data[-2:] + b"a video",
    }
    path.write_bytes(quirky[quirk])
    assert np.array_equal(read_photo(path).pixels, expected)
    assert capfd.readouterr().err == ""


def test_other_files_are_refused_with_their_cause(tmp_path):
    (tmp_path / "empty.jpg").touch()
    (tmp_path / "a.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    raw = save(tmp_path / "a.tif", ramps()).rename(tmp_path / "a.nef")
    webp = save(tmp_path / "a.webp", ramps()).rename(tmp_path / "webp.jpg")
    assert cause_of(tmp_path / "missing.jpg") == "no such file"
    assert cause_of(tmp_path) == "not a file"
    assert cause_of(tmp_path / "empty.jpg") == "the file is empty"
    assert cause_of(tmp_path / "a.HEIC").startswith("HEIC is not supported")
    assert cause_of(raw).startswith("camera RAW is not supported")
    assert cause_of(webp) == "not a JPEG, PNG or TIFF file"
    assert "16 bits" in cause_of(save(tmp_path / "a.tif", ramps().astype(np.float32), "scrgb"))


def test_an_absurd_size_is_refused_from_the_header(tmp_path):
    path = save(tmp_path / "a.png", ramps())
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 30_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    assert cause_of(path) == "30000 × 20000 pixels is over the limit of 500 megapixels"


def exif_of(tmp_path, **tags):
    fields = {f"exif-ifd{0 if tag == 'Model' else 2}-{tag}": text for tag, text in tags.items()}
    return read_photo(save(tmp_path / "a.jpg", ramps(), fields=fields)).exif


SENSOR_32_MM = {"FocalPlaneXResolution": "254/1", "FocalPlaneResolutionUnit": "2"}


@pytest.mark.parametrize(
    ("tags", "focal"),
    [
        ({"FocalLengthIn35mmFilm": "24"}, 24 * 400 / math.hypot(36, 24)),
        ({"FocalLength": "50/1", **SENSOR_32_MM}, 500),
        ({"FocalLength": "50/1", "FocalLengthIn35mmFilm": "0", **SENSOR_32_MM}, 500),
        ({"FocalLength": "50/1"}, None),
        ({"FocalLength": "0/0", **SENSOR_32_MM}, None),
        ({"FocalLength": "50/1", "FocalPlaneXResolution": "1/1"}, None),
        ({"FocalLengthIn35mmFilm": "65535"}, None),
    ],
)
def test_focal_length(tmp_path, tags, focal):
    assert exif_of(tmp_path, **tags).focal == pytest.approx(focal)


def test_lens_tells_cameras_and_zoom_settings_apart(tmp_path):
    tags = {"Model": "One", "FocalLength": "18/1", "BodySerialNumber": "4711"}
    lens = exif_of(tmp_path, **tags).lens
    assert lens and "4711" not in lens
    assert exif_of(tmp_path, **tags | {"FocalLength": "180/10"}).lens == lens
    assert exif_of(tmp_path, **tags | {"FocalLength": "19/1"}).lens != lens
    assert exif_of(tmp_path, **tags | {"Model": "Two"}).lens != lens
    assert exif_of(tmp_path, **tags | {"DigitalZoomRatio": "2/1"}).lens != lens
    assert exif_of(tmp_path) == Exif()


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
