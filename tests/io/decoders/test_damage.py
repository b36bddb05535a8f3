"""Photos that are damaged, odd or not photos: refused with their cause, or read in full."""

import struct
import sys
import zlib
from contextlib import suppress

import numpy as np
import pytest
import tifffile

from panoloom.io.header import read_header
from panoloom.io.read import read_photo
from panoloom.scene.errors import PhotoError
from photo_files import cause_of, ramps, save, save_dng, save_heic, write_pixels

MAKERS = {
    "plain.jpg": lambda path: save(path, ramps()),
    "turned.jpg": lambda path: save(path, ramps(), fields={"orientation": 6}),
    "progressive.jpg": lambda path: save(path, ramps(), interlace=True),
    "grey.jpg": lambda path: save(path, ramps()[..., 2], "b-w"),
    "cmyk.jpg": lambda path: save(path, ramps()[..., [0, 1, 2, 2]], "cmyk"),
    "plain.png": lambda path: save(path, ramps()),
    "alpha.png": lambda path: save(path, ramps()[..., [0, 1, 2, 2]], interlace=True),
    "directory-last.tif": lambda path: write_pixels(path, ramps()),
    "strips.tif": lambda path: tifffile.imwrite(path, ramps(), rowsperstrip=16),
    "tiles.tif": lambda path: tifffile.imwrite(path, ramps(), tile=(64, 64), compression="zlib"),
    "a.webp": lambda path: save(path, ramps()),
    "a.avif": lambda path: save(path, ramps(), effort=0),
    "a.heic": lambda path: save_heic(path, ramps()),
    "a.dng": lambda path: save_dng(path, ramps(96, 64)[..., 2] / 255),
}


@pytest.mark.parametrize("name", MAKERS)
def test_a_truncated_file_is_refused_quietly(tmp_path, capfd, name):
    MAKERS[name](path := tmp_path / name)
    data = path.read_bytes()
    for kept in (0.02, 0.5, 0.9):
        path.write_bytes(data[: int(len(data) * kept)])
        assert "damaged" in cause_of(path)
    assert name == "a.dng" or capfd.readouterr().err == ""  # LibRaw prints a line of its own.


@pytest.mark.parametrize("name", MAKERS)
def test_random_damage_gives_a_refusal_or_what_the_header_says(tmp_path, name):
    MAKERS[name](path := tmp_path / name)
    data, random = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(7)
    for _ in range(40):
        damaged = data.copy()
        damaged[random.integers(-300, 600, 3)] ^= (1 << random.integers(0, 8, 3)).astype(np.uint8)
        path.write_bytes(damaged.tobytes())
        with suppress(PhotoError):
            header = read_header(path)
            if header.decode_bytes < 10**8:
                assert read_photo(path).pixels.shape == (
                    header.height,
                    header.width,
                    header.format.channels,
                )


@pytest.mark.parametrize("restart_interval", [0, 20])
@pytest.mark.parametrize("orientation", [1, 7])
def test_a_jpeg_that_lost_its_middle_is_refused(tmp_path, orientation, restart_interval):
    path = save(
        tmp_path / "a.jpg",
        ramps(),
        fields={"orientation": orientation},
        restart_interval=restart_interval,
    )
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


@pytest.mark.parametrize("read", [read_header, read_photo])
def test_other_files_are_refused_with_their_cause(tmp_path, read):
    files = {
        "empty.jpg": (b"", "the file is empty"),
        "text.jpg": (b"Dear diary", "not a JPEG, PNG, TIFF, WebP, AVIF, HEIC or RAW file"),
        "video.heic": (b"\0\0\0\x10ftypqt  \0\0\0\0", "not a JPEG"),
        "a.HEIC": (b"\0\0\0\x18ftypheic", "the HEIC file is damaged"),
        "a.jxl": (b"\xff\x0a\0\0", "JPEG XL is not supported"),
        "a.nef": (b"MM\0*" + bytes(5000), "the RAW file is damaged"),
    }
    for name, (data, cause) in files.items():
        (tmp_path / name).write_bytes(data)
        assert cause_of(tmp_path / name, read).startswith(cause)
    assert cause_of(tmp_path / "missing.jpg", read) == "no such file"
    assert cause_of(tmp_path, read) == "it is a folder, not a photo"
    tifffile.imwrite(tmp_path / "a.tif", ramps().astype(np.float64), photometric="rgb")
    assert "float64" in cause_of(tmp_path / "a.tif", read)
    tifffile.imwrite(tmp_path / "a.tif", ramps(32, 32))
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as file:
        file.pages[0].tags["Compression"].overwrite(12345)
    assert "compression 12345" in cause_of(tmp_path / "a.tif", read)
    hdr = save_heic(tmp_path / "a.hif", ramps(64, 64), transfer_characteristics=16)
    assert "HDR" in cause_of(hdr, read)


def test_raw_without_rawpy_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "panoloom.io.decoders.raw", raising=False)
    monkeypatch.setitem(sys.modules, "rawpy", None)
    path = save_dng(tmp_path / "a.dng", np.zeros((32, 32)))
    assert 'pip install "panoloom[raw]"' in cause_of(path, read_header)


def test_a_webp_beyond_pillows_limit_is_not_called_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr("PIL.Image.MAX_IMAGE_PIXELS", 100)
    assert "larger than Pillow reads" in cause_of(save(tmp_path / "a.webp", ramps()))


def test_an_absurd_size_is_refused_from_the_header(tmp_path):
    path = save(tmp_path / "a.png", ramps())
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 30_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    for read in (read_header, read_photo):
        assert cause_of(path, read) == "30000 × 20000 pixels is over the limit of 500 megapixels"
