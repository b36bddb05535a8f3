"""Keeping other files safe."""

import os
import re
from pathlib import Path

import pytest

from panoloom.io.atomic import atomic_file, atomic_folder
from panoloom.io.targets import check_folder, check_target
from panoloom.scene.errors import OutputError
from photo_files import contents

OWN = re.compile(r"(sub/)?[0-9]\.tif")


@pytest.fixture
def layers(tmp_path):
    with atomic_folder(tmp_path / "layers", overwrite=False, own=OWN) as folder:
        (folder / "sub").mkdir()
        (folder / "sub/1.tif").write_text("old")
    return tmp_path / "layers"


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


def test_a_folder_replaces_an_older_one_at_the_end(tmp_path, layers):
    with atomic_folder(layers, overwrite=True, own=OWN) as folder:
        (folder / "2.tif").write_text("new")
        assert (layers / "sub/1.tif").exists()
    assert contents(tmp_path).keys() == {"layers", "layers/.panoloom", "layers/2.tif"}
    assert (layers / "2.tif").read_text() == "new"


def test_a_folder_that_cannot_take_its_place_brings_the_older_back(tmp_path, layers, monkeypatch):
    before, rename = contents(tmp_path), Path.rename

    def interrupted(path, target):
        if path == folder:
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), atomic_folder(layers, overwrite=True, own=OWN) as folder:
        (folder / "2.tif").touch()
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["notes.txt", "1.tif.bak", ".hidden", "sub/sub/1.tif"])
def test_a_folder_that_gains_another_file_is_kept(tmp_path, layers, name):
    refusal = pytest.raises(OutputError, match=f"other files: {name}")
    with refusal, atomic_folder(layers, overwrite=True, own=OWN):
        (layers / name).parent.mkdir(exist_ok=True)
        (layers / name).touch()
    assert list(tmp_path.iterdir()) == [layers] and (layers / name).exists()


def test_folders_are_checked(tmp_path, layers):
    (tmp_path / "file").touch()
    (tmp_path / "link").symlink_to(layers)
    for name, cause in {"file": "in the way", "link": "in the way", "no/a": "no folder"}.items():
        with pytest.raises(OutputError, match=cause):
            check_folder(tmp_path / name, overwrite=True, own=OWN)
    with pytest.raises(OutputError, match=r"--force.*overwrite=True"):
        check_folder(layers, overwrite=False, own=OWN)
    with pytest.raises(OutputError, match="is an input"):
        check_folder(layers, overwrite=True, own=OWN, inputs=[tmp_path / "link/sub/1.tif"])
    (layers / "2.tif").symlink_to(tmp_path / "file")
    with pytest.raises(OutputError, match="other files"):
        check_folder(layers, overwrite=True, own=OWN)
