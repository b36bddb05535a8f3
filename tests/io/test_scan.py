"""Finding the photos among files and folders."""

from pathlib import Path

from panoloom.io.scan import find_photos
from photo_files import ramps, write_pixels


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def stitched(folder, *names):
    return [write_pixels(path, ramps(8, 8)) for path in make(folder, *names)]


def test_a_folder_gives_each_shot_once(tmp_path):
    shots = make(tmp_path, "a.JPG", "b.jpeg", "c.Png", "d.tiff", "e.heic")
    make(tmp_path, "a.CR2", "a.xmp", "._a.JPG", ".hidden.jpg", "clip.mov", "notes")
    (tmp_path / "album.jpg").mkdir()
    make(tmp_path / "album.jpg", "deeper.jpg")
    assert find_photos([tmp_path]) == shots


def test_own_outputs_are_passed_over_in_their_folder_only(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outputs = stitched(tmp_path, "p[1].jpg", "p[1]-1.jpg", "p[1]-12.jpg")
    others = stitched(tmp_path, "p1.jpg", "p[1]-01.jpg", "p[1]-a.jpg", "p[1].png")
    assert find_photos([tmp_path], [Path("p[1].jpg")]) == others
    assert find_photos([tmp_path], [Path("elsewhere/p[1].jpg")]) == sorted(outputs + others)


def test_a_name_alone_makes_nothing_ours(tmp_path):
    theirs = make(tmp_path, "p-1.jpg", "p.jpg", "p-layers/1.tif", "p_files/a.jpg")
    assert find_photos([tmp_path], [tmp_path / "p.jpg"], recursive=True) == theirs


def test_named_files_are_kept_in_order_whatever_they_are(tmp_path):
    named = [*make(tmp_path, "z.txt", ".a.jpg", "pano.jpg"), tmp_path / "missing.jpg"]
    assert find_photos(named, [tmp_path / "pano.jpg"]) == named


def test_a_file_given_twice_is_used_once(tmp_path):
    a, b = make(tmp_path, "a.jpg", "b.jpg")
    (tmp_path / "link.jpg").symlink_to(a)
    assert find_photos([b, tmp_path, a, tmp_path]) == [b, a]


def test_twins_give_the_jpeg_and_other_formats_are_photos_of_their_own(tmp_path):
    shots = make(
        tmp_path, "a.jpg", "a.png", "a.tif", "b.HEIC", "c.nef", "c.webp", "d.avif", "e.jxl"
    )
    make(tmp_path, "A.HEIC", "a.dng", "b.DNG", "b.MOV", "b.AAE", "c.nef.xmp")
    assert find_photos([tmp_path]) == shots


def test_recursion_passes_over_what_is_not_the_users_photos(tmp_path):
    shots = make(tmp_path, "z.jpg", "day/a.jpg", "day/late/a.nef", "my_files/a.jpg")
    make(tmp_path, ".trash/a.jpg", "day/@eaDir/a.jpg/thumb.jpg", "old.dzi", "old_files/0/0_0.jpg")
    stitched(tmp_path, "day/p.dzi", "day/p-2.dzi", "day/p-layers/1.tif", "day/p-2-layers/1.tif")
    (tmp_path / "day/p-2.dzi").unlink()
    (tmp_path / "day/late/up").symlink_to(tmp_path)
    (tmp_path / "day/self").symlink_to("self")
    assert find_photos([tmp_path], [tmp_path / "day/p.dzi"], recursive=True) == shots


def test_a_file_that_was_passed_over_can_still_be_named(tmp_path):
    jpeg, raw = make(tmp_path, "a.jpg", "a.nef")
    assert find_photos([tmp_path, raw]) == [jpeg, raw]
