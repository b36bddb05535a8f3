"""Writing pictures in strips, judged by other libraries' readers."""

import io
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
import pyvips
import simplejpeg
import tifffile
from PIL import Image, JpegImagePlugin

from panoloom.io.encoders import tiff, whole
from panoloom.io.read import read_photo
from panoloom.io.targets import check_target
from panoloom.io.write import fit, make_encoder, write_strips
from panoloom.scene.errors import OutputError
from panoloom.scene.metadata import Metadata
from panoloom.scene.pixels import FLOAT32, UINT8, UINT16, Layout, PixelFormat
from photo_files import (
    contents,
    difference,
    encoded,
    noise,
    opened,
    ramps,
    write_pixels,
)

SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".dzi"]


def saved_whole(pixels, quality):
    space, sampling = ("RGB", "444" if quality >= 90 else "420")
    if pixels.shape[2] == 1:
        space, sampling = "GRAY", "Gray"
    return opened(io.BytesIO(simplejpeg.encode_jpeg(pixels.copy(), quality, space, sampling)))


@pytest.mark.parametrize(("channels", "quality"), [(3, 1), (3, 89), (3, 90), (3, 100), (1, 75)])
@pytest.mark.parametrize(
    "size",
    [
        (1, 1),
        (64, 128),
        (33, 129),
        (250, 1100),
        (65_500, 3),
        pytest.param((65_500, 70), marks=pytest.mark.slow),
    ],
)
def test_joined_jpeg_strips_equal_one_whole_save(tmp_path, size, channels, quality):
    pixels = noise(*size, channels)
    path = write_pixels(tmp_path / "a.jpg", pixels, quality=quality)
    assert np.array_equal(opened(path), saved_whole(pixels, quality))
    with Image.open(path) as image:
        assert channels == 1 or JpegImagePlugin.get_sampling(image) == (0 if quality >= 90 else 2)


@pytest.mark.parametrize("deep", [False, True])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("size", [(1, 1), (1025, 257), (70_000, 3)])
def test_png_and_tiff_are_lossless(tmp_path, size, channels, deep):
    pixels = noise(*size, channels, deep)
    png = write_pixels(tmp_path / "a[1].png", pixels).read_bytes()
    image = pyvips.Image.pngload_buffer(png, fail_on="warning")
    assert np.array_equal(image.numpy().reshape(pixels.shape), pixels)
    with tifffile.TiffFile(write_pixels(tmp_path / "a.TIFF", pixels)) as file:
        assert np.array_equal(file.asarray().reshape(pixels.shape), pixels)
        assert file.pages[0].extrasamples == (() if channels % 2 else (2,))
        assert file.pages[0].is_tiled and not file.is_bigtiff
    assert len(list(tmp_path.iterdir())) == 2


def test_the_checksums_of_a_png_hold(tmp_path):
    data, stream = write_pixels(tmp_path / "a.png", noise(3000, 300)).read_bytes()[8:], b""
    while data:
        end = 8 + int.from_bytes(data[:4], "big")
        assert zlib.crc32(data[4:end]).to_bytes(4, "big") == data[end : end + 4]
        stream += data[8:end] if data[4:8] == b"IDAT" else b""
        data = data[end + 4 :]
    assert len(zlib.decompress(stream)) == 300 * 9001


def test_a_large_tiff_is_a_bigtiff(tmp_path, monkeypatch):
    monkeypatch.setattr(tiff, "_BIGTIFF_FROM_BYTES", 1000)
    path = write_pixels(tmp_path / "a.tif", noise(600, 200))
    assert path.read_bytes().startswith(b"II+\0")
    assert np.array_equal(tifffile.imread(path), noise(600, 200))
    assert np.array_equal(read_photo(path).pixels, noise(600, 200))


def test_blank_tiles_cost_almost_nothing(tmp_path):
    pixels = np.zeros((2000, 4000, 4), np.uint8)
    pixels[700, 900] = 1
    path = write_pixels(tmp_path / "a.tif", pixels)
    assert path.stat().st_size < 4000
    assert np.array_equal(opened(path), pixels) and np.array_equal(tifffile.imread(path), pixels)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(("suffix", "deep"), [(".webp", False), (".avif", False), (".avif", True)])
def test_webp_and_avif_keep_the_picture(tmp_path, suffix, deep, channels):
    colours, shown = ramps(161, 131)[..., : 1 if channels < 3 else 3], ramps(161, 131)[..., 0] > 60
    pixels = colours if channels % 2 else np.dstack([colours, shown * np.uint8(255)])
    path = write_pixels(tmp_path / f"a{suffix}", pixels * np.uint16(257) if deep else pixels)
    found = opened(path)
    assert np.abs(found[..., :3].astype(int) - colours)[shown].mean() < 2.5
    assert found.shape[2] == 3 if channels % 2 else np.array_equal(found[..., 3] > 127, shown)
    assert read_photo(path).pixels.dtype == (np.uint16 if deep else np.uint8)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("size", [(1, 1), (512, 256), (513, 1301), (700, 3)])
def test_deep_zoom_has_every_tile_of_every_level(tmp_path, size, channels):
    pixels = ramps(*size)[..., :channels]
    root = ElementTree.parse(write_pixels(tmp_path / "a.dzi", pixels, quality=98)).getroot()
    assert root.tag == "{http://schemas.microsoft.com/deepzoom/2008}Image"
    assert root.attrib == {"Format": "jpg", "Overlap": "0", "TileSize": "256"}
    assert root[0].attrib == {"Width": str(size[0]), "Height": str(size[1])}
    expected, tiles = pixels.astype(float), set()
    for level in range(int(np.ceil(np.log2(max(size)))), -1, -1):
        height, width, _ = expected.shape
        for y, x in np.ndindex(-(-height // 256), -(-width // 256)):
            tiles.add(tile := tmp_path / f"a_files/{level}/{x}_{y}.jpg")
            assert difference(opened(tile), expected[y * 256 :, x * 256 :][:256, :256]) < 3
        even = np.pad(expected, [(0, height % 2), (0, width % 2), (0, 0)], mode="edge")
        expected = even.reshape(len(even) // 2, 2, -1, 2, channels).mean(axis=(1, 3))
    assert set(tmp_path.rglob("*.jpg")) == tiles


@pytest.mark.parametrize("quality", [80, 95])
def test_tiles_that_are_cut_from_a_run_equal_those_saved_alone(tmp_path, quality):
    pixels = noise(2600, 256)
    write_pixels(tmp_path / "a.dzi", pixels, quality=quality)
    for x in range(11):
        alone = saved_whole(pixels[:, x * 256 :][:, :256], quality)
        assert np.array_equal(opened(tmp_path / f"a_files/12/{x}_0.jpg"), alone)


def test_deep_zoom_replaces_only_a_pyramid(tmp_path):
    path = write_pixels(tmp_path / "a.dzi", ramps(600, 300), overwrite=False)
    write_pixels(path, ramps(2, 2))
    assert {file.parent.name for file in tmp_path.rglob("*.jpg")} == {"0", "1"}
    path.unlink()
    with pytest.raises(OutputError, match="a_files already exists"):
        check_target(path, overwrite=False)
    (tmp_path / "a_files/1/holiday.jpg").touch()
    before = contents(tmp_path)
    with pytest.raises(OutputError, match="holiday"):
        check_target(path, overwrite=True)
    with pytest.raises(OutputError, match="holiday"):
        write_pixels(path, ramps())
    assert contents(tmp_path) == before


def test_formats_take_the_nearest_layout_that_they_hold(tmp_path):
    deep = PixelFormat(UINT16, 3, alpha=True)
    held = {".jpg": PixelFormat(), ".dzi": PixelFormat(), ".webp": PixelFormat(alpha=True)}
    for suffix in SUFFIXES:
        fitted = fit(tmp_path / f"a{suffix}", Layout(9, 8, deep))
        assert fitted == Layout(9, 8, held.get(suffix, deep))
    assert fit(tmp_path / "a.JPG", Layout(9, 8, PixelFormat(UINT8, 1, True))).format.samples == 1


@pytest.mark.parametrize(
    ("suffix", "wanted", "held"),
    [
        (".png", PixelFormat(FLOAT32), PixelFormat(UINT16)),
        (".png", PixelFormat.of(UINT16, 1), PixelFormat(UINT16, 1, linear=True)),
        (".png", PixelFormat.of(np.int16, 1), PixelFormat(UINT16, 1)),
        (".png", PixelFormat.of(UINT8, 2), PixelFormat()),
        (".avif", PixelFormat.of(UINT16, 1), PixelFormat(UINT16, 1)),
        (".jpg", PixelFormat.of(FLOAT32, 7), PixelFormat()),
        (".tif", PixelFormat.of(np.int8, 7, True), PixelFormat.of(np.int8, 7, True)),
    ],
)
def test_data_stays_exact_or_becomes_a_picture_to_look_at(tmp_path, suffix, wanted, held):
    assert fit(tmp_path / f"a{suffix}", Layout(9, 8, wanted)).format == held


@pytest.mark.parametrize(
    ("suffix", "side"), [(".jpg", 65_500), (".png", 10**6), (".webp", 16_383), (".avif", 16_384)]
)
def test_formats_hold_their_longest_side_and_refuse_more(tmp_path, suffix, side):
    path = write_pixels(tmp_path / f"a{suffix}", noise(side, 2))
    assert opened(path).shape == (2, side, 3)
    with pytest.raises(OutputError, match=rf"TIFF.*--max-size {side}"):
        fit(path, Layout(2, side + 1))


def test_wrong_use_is_refused(tmp_path):
    path = tmp_path / "a.jpg"
    with pytest.raises(OutputError, match=r"must end in \.jpg"):
        fit(tmp_path / "a.heic", Layout(9, 9))
    with pytest.raises(ValueError, match="quality"):
        encoded(path, noise(1, 1), quality=0)
    with pytest.raises(ValueError, match="cannot hold"):
        encoded(path, noise(1, 1, 4))
    encoder, strips = encoded(path, noise(9, 300))
    for top, strip in [(0, noise(9, 44)), (1, noise(9, 128)), (0, noise(9, 128, deep=True))]:
        with pytest.raises(ValueError, match="no strip"):
            encoder.encode(top, strip)
    with pytest.raises(ValueError, match="shorter"):
        write_strips(path, encoder, strips[:-1], overwrite=False, threads=1)
    assert not contents(tmp_path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_bytes_do_not_depend_on_threads_or_machines(tmp_path, suffix):
    pixels, here, there = ramps(1100, 600), tmp_path / "here", tmp_path / "there"
    here.mkdir(), there.mkdir()
    path = write_pixels(here / f"a{suffix}", pixels, threads=1)
    encoder = pickle.loads(pickle.dumps(encoded(path, pixels)[0]))
    tops = range(0, 600, encoder.rows)[::-1]
    sent = [pickle.dumps(encoder.encode(top, pixels[top : top + encoder.rows])) for top in tops]
    strips = map(pickle.loads, reversed(sent))
    write_strips(there / path.name, encoder, strips, overwrite=False, threads=16)
    assert contents(here) == contents(there) and encoder.rows % 32 == 0


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".dzi"])
def test_a_tall_picture_streams_within_the_stated_memory(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    encoder = make_encoder(path, Layout(4096, 4096), Metadata(), 92)
    strip = noise(4096, encoder.rows)
    tracemalloc.start()
    try:
        sent = pickle.dumps(encoder.encode(0, strip))
        assert strip.nbytes + tracemalloc.get_traced_memory()[1] - len(sent) < encoder.strip_bytes
        tracemalloc.clear_traces()
        strips = (pickle.loads(sent) for _ in range(4096 // encoder.rows))
        write_strips(path, encoder, strips, overwrite=False, threads=2)
        assert tracemalloc.get_traced_memory()[1] < encoder.join_bytes < encoder.layout.nbytes / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_ctrl_c_between_strips_leaves_only_the_older_picture(tmp_path, suffix):
    path = write_pixels(tmp_path / f"a{suffix}", ramps(8, 8))
    before = contents(tmp_path)
    encoder, strips = encoded(path, noise(10, 900))

    def interrupted():
        yield from strips[:2]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_strips(path, encoder, interrupted(), overwrite=True, threads=2)
    assert contents(tmp_path) == before


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".webp", ".avif"])
def test_ctrl_c_stops_a_long_compression_at_once(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    encoder, strips = encoded(path, np.tile(noise(1000, 500), (8, 4, 1)))
    pressed = []

    def press():
        pressed.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    def then_press():
        yield from strips
        threading.Timer(0.1, press).start()

    with pytest.raises(KeyboardInterrupt):
        write_strips(path, encoder, then_press(), overwrite=False, threads=1)
    assert time.monotonic() - pressed[0] < 1
    assert not contents(tmp_path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_keeps_the_older_picture(tmp_path, suffix):
    path = write_pixels(tmp_path / f"a{suffix}", ramps(8, 8))
    before = contents(tmp_path)
    # A limit on the size of files fails a write just as a full disk does.
    script = """
import pickle, resource, sys
from panoloom.io.write import write_strips
resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
write_strips(*pickle.load(sys.stdin.buffer), overwrite=True, threads=2)
"""
    job = pickle.dumps((path, *encoded(path, noise(300, 300))))
    run = subprocess.run([sys.executable, "-c", script], input=job, capture_output=True)
    assert re.search(r"OutputError: .*: file too large$", run.stderr.decode())
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_webp_holds_16_megapixels_of_fine_detail(tmp_path):
    path = write_pixels(tmp_path / "a.webp", noise(4096, 4096))
    with Image.open(path) as image:
        assert image.size == (4096, 4096)


@pytest.mark.parametrize("suffix", [".webp", ".avif"])
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("import no_such_codec", "failed: ModuleNotFoundError: No module named 'no_such_codec';"),
        ("import sys; sys.exit('warning\\n' * 50_000 + 'the cause')", "failed: the cause;"),
        ("raise MemoryError", "failed: MemoryError;"),
        ("import os; os._exit(3)", "failed: exit status 3;"),
        ("import signal; signal.raise_signal(signal.SIGTERM)", r"was stopped \(Terminated"),
        ("import signal; signal.raise_signal(signal.SIGKILL)", "was killed, .* out of memory"),
    ],
)
def test_an_encoder_that_dies_is_reported(tmp_path, monkeypatch, suffix, script, cause):
    (tmp_path / "whole_process.py").write_text(script)
    monkeypatch.setattr(whole, "__file__", str(tmp_path / "whole.py"))
    with pytest.raises(OutputError, match=f"the encoder {cause}"):
        write_pixels(tmp_path / f"a{suffix}", noise(300, 300))
    assert list(contents(tmp_path)) == ["whole_process.py"]


@pytest.mark.parametrize(
    ("suffix", "cause"), [(".webp", "webpsave: image too large"), (".avif", "heifsave: .*large")]
)
def test_a_codecs_own_error_is_passed_on(tmp_path, monkeypatch, suffix, cause):
    monkeypatch.setattr("panoloom.io.write.fit", lambda path, layout: layout)
    with pytest.raises(OutputError, match=f"the encoder failed: {cause}"):
        write_pixels(tmp_path / f"a{suffix}", noise(70_000, 2))


@pytest.mark.slow
def test_too_much_detail_for_webp_is_named(tmp_path, monkeypatch):
    """At effort 1 the first partition overflows in a picture that is small enough for a test."""
    monkeypatch.setattr(whole.WebpEncoder, "_options", lambda self: {"effort": 1})
    monkeypatch.setattr(whole, "_WEBP_SURE_PIXELS", 10**6)
    with pytest.raises(OutputError, match=r"4096 × 4096 .* more than WebP holds.*TIFF"):
        write_pixels(tmp_path / "a.webp", noise(4096, 4096))
    assert not contents(tmp_path)
