"""Writing pictures, and keeping other files safe."""

import errno
import os

import numpy as np
import pytest
import pyvips

from panoloom.errors import OutputError
from panoloom.files import write
from panoloom.files.read import read_photo
from panoloom.files.targets import atomic_file, check_target
from panoloom.files.write import check_picture, write_picture
from panoloom.workers import Workers


def noise(width, height):
    return np.random.default_rng(1).integers(0, 256, (height, width, 3), np.uint8)


def write_pixels(path, pixels, quality=92, threads=2):
    def draw(top, rows):
        assert 0 < rows <= min(128, len(pixels) - top)
        return pixels[top : top + rows]

    height, width, _ = pixels.shape
    workers = Workers(threads)
    write_picture(path, width, height, draw, quality=quality, overwrite=True, workers=workers)
    return path


@pytest.mark.parametrize("quality", [1, 75, 100])
@pytest.mark.parametrize("size", [(1, 1), (64, 128), (33, 129), (250, 1100), (65_500, 3)])
def test_joined_jpeg_strips_equal_one_whole_save(tmp_path, size, quality):
    pixels = noise(*size)
    whole = pyvips.Image.new_from_array(pixels, interpretation="srgb").jpegsave_buffer(
        Q=quality, subsample_mode="on", restart_interval=-(-size[0] // 16), keep="none"
    )
    assert write_pixels(tmp_path / "a.jpg", pixels, quality).read_bytes() == whole


@pytest.mark.parametrize(("name", "start"), [("a[1].png", b"\x89PNG"), ("a.TIFF", b"II*\0")])
@pytest.mark.parametrize("size", [(1, 1), (201, 300), (70_000, 2)])
def test_png_and_tiff_are_lossless(tmp_path, name, start, size):
    pixels = noise(*size)[:, ::-1]
    path = write_pixels(tmp_path / name, pixels)
    assert path.read_bytes().startswith(start)
    assert np.array_equal(read_photo(path).pixels, pixels)
    assert list(tmp_path.iterdir()) == [path]


def test_a_large_tiff_is_a_bigtiff(tmp_path, monkeypatch):
    monkeypatch.setattr(write, "_BIGTIFF_FROM_BYTES", 1000)
    path = write_pixels(tmp_path / "a.tif", noise(20, 20))
    assert path.read_bytes().startswith(b"II+\0")
    assert np.array_equal(read_photo(path).pixels, noise(20, 20))


def test_formats_refuse_what_they_cannot_hold(tmp_path):
    with pytest.raises(OutputError, match=r"TIFF.*--max-size"):
        write_pixels(tmp_path / "a.jpg", noise(65_501, 1))
    with pytest.raises(OutputError, match=r"\.jpg, \.png or \.tif"):
        check_picture(tmp_path / "a.gif", 10, 10)
    with pytest.raises(ValueError, match="quality"):
        write_pixels(tmp_path / "a.jpg", noise(1, 1), quality=0)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
@pytest.mark.parametrize(
    ("fault", "seen"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left on device"), OutputError),
    ],
)
def test_a_failure_leaves_only_the_old_file(tmp_path, name, fault, seen):
    def draw(top, rows):
        if top:
            raise fault
        return noise(10, rows)

    path = tmp_path / name
    path.write_text("old")
    with pytest.raises(seen):
        write_picture(path, 10, 500, draw, quality=90, overwrite=True, workers=Workers(2))
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_file_appears_at_the_end_with_ordinary_permissions(tmp_path):
    path, ordinary = tmp_path / ("a" * 250), tmp_path / "ordinary"
    ordinary.touch()
    with atomic_file(path, overwrite=False) as file:
        file.write(b"new")
        assert not path.exists()
    assert path.read_bytes() == b"new"
    assert path.stat().st_mode == ordinary.stat().st_mode


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "a"
    with pytest.raises(OutputError, match="exists"), atomic_file(path, overwrite=False):
        path.write_text("theirs")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


def test_targets_are_checked(tmp_path):
    photo = tmp_path / "photo.jpg"
    photo.touch()
    (tmp_path / "soft.jpg").symlink_to(photo)
    (tmp_path / "hard.jpg").hardlink_to(photo)
    os.mkfifo(tmp_path / "pipe.jpg")
    refusals = {
        "photo.jpg": "is an input",
        "soft.jpg": "is an input",
        "hard.jpg": "is an input",
        "pipe.jpg": "not a regular file",
        ".": "is a folder",
        "missing/a.jpg": "no folder",
        "photo.jpg/a.jpg": "no folder",
    }
    for name, cause in refusals.items():
        with pytest.raises(OutputError, match=cause):
            check_target(tmp_path / name, overwrite=True, inputs=[photo])
    with pytest.raises(OutputError, match="already exists"):
        check_target(photo, overwrite=False, inputs=[])
    check_target(photo, overwrite=True, inputs=[tmp_path / "missing.jpg"])


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_folder_is_refused(tmp_path):
    (tmp_path / "locked").mkdir(0o555)
    with pytest.raises(OutputError, match="not writable"):
        check_target(tmp_path / "locked" / "a.jpg", overwrite=True, inputs=[])
