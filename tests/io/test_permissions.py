"""What is replaced keeps its permissions, and is never more open on the way."""

import os
import re
import stat
import struct
import sys

import pytest

from panoloom.io.atomic import atomic_file, atomic_folder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
as_root = pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="needs any group")

OWN = re.compile(r"[0-9]/[0-9]")


def mode_of(path):
    return stat.S_IMODE(path.lstat().st_mode)


def rewrite(path):
    with atomic_file(path, overwrite=True) as file:
        assert not os.fstat(file.fileno()).st_mode & 0o77
        file.write(b"new")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("old")
    return tmp_path / "old"


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o444])
def test_a_file_keeps_its_mode(old, mode):
    old.chmod(mode)
    rewrite(old)
    assert (old.read_text(), mode_of(old)) == ("new", mode)


def test_a_link_gives_way_to_a_file_as_private_as_the_one_it_led_to(tmp_path, old):
    old.chmod(0o600)
    (link := tmp_path / "link").symlink_to(old)
    rewrite(link)
    assert (old.read_text(), link.read_text(), mode_of(link)) == ("old", "new", 0o600)


@as_root
def test_a_file_keeps_its_owner_and_group(old):
    os.chown(old, 1234, 5678)
    rewrite(old)
    assert (old.stat().st_uid, old.stat().st_gid) == (1234, 5678)


@as_root
@pytest.mark.parametrize(("before", "after"), [(0o640, 0o600), (0o664, 0o644), (0o604, 0o600)])
def test_another_group_gains_nothing(old, monkeypatch, before, after):
    def refuse(*_):
        raise PermissionError

    os.chown(old, -1, 5678)
    old.chmod(before)
    monkeypatch.setattr(os, "chown", refuse)
    rewrite(old)
    assert mode_of(old) == after


def test_a_file_keeps_its_access_list(old):
    # The owner writes and one other user reads. The mode shows the mask, as if the group read.
    entries = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(old, "system.posix_acl_access", access)
    except (AttributeError, OSError):
        pytest.skip("no access lists here")
    rewrite(old)
    assert os.getxattr(old, "system.posix_acl_access") == access


def test_a_folder_and_all_in_it_keep_their_modes(tmp_path):
    path = tmp_path / "tiles"

    def write(*names):
        with atomic_folder(path, overwrite=True, own=OWN) as folder:
            for name in names:
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).touch()
            return mode_of(folder)

    write("0/0", "0/1")
    modes = {".": 0o755, "0": 0o750, "0/0": 0o664, "0/1": 0o600}
    for name, mode in modes.items():
        (path / name).chmod(mode)
    assert write("0/0", "0/1", "1/0") == 0o700
    modes |= {"1": 0o750, "1/0": 0o600}
    assert {name: mode_of(path / name) for name in modes} == modes
