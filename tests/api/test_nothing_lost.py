"""No file is replaced unasked or because of its name alone, and no photo is dropped in silence."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import panoloom
import scenes
from command import run, save_all
from panoloom import OutputError, Project
from panoloom.cli.outputs import Outputs
from panoloom.io.ownership import is_ours
from photo_files import contents, ramps, write_pixels

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


@pytest.fixture(scope="module")
def photos():
    return scenes.shoot_all(scenes.world(), scenes.row(2, step=30))


@pytest.fixture(scope="module")
def project(photos, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    mask = np.zeros_like(photos[0])
    mask[:20, :20] = 255
    exclude = {0: scenes.save(folder / "mask.png", mask)}
    return panoloom.align(save_all(folder / "photos", photos), exclude=exclude, scale=0.2)


@pytest.mark.parametrize("name", ["a.jpg", "a.dzi", "layers", "a.json", "a.pto", "a.html"])
@pytest.mark.filterwarnings("ignore::panoloom.LossWarning")
def test_a_call_replaces_only_when_asked_and_keeps_the_mode(project, name):
    path, panorama = Path(name), project.panoramas[0]
    calls = {".json": project.save, ".pto": project.save, ".html": project.write_report}
    call = calls.get(path.suffix, panorama.write if path.suffix else panorama.write_layers)
    call(path)
    for made in Path().rglob("*"):
        made.chmod(0o700 if made.is_dir() else 0o600)
    before = {made: made.stat() for made in Path().rglob("*")}
    with pytest.raises(OutputError, match="already exists"):
        call(path)
    assert path.stat().st_ino == before[path].st_ino
    call(path, overwrite=True)
    assert path.stat().st_ino != before[path].st_ino
    assert all(made.stat().st_mode == before[made].st_mode for made in Path().rglob("*"))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".dzi"])
def test_every_format_shows_that_it_is_ours(suffix):
    assert is_ours(write_pixels(Path(f"ours{suffix}"), ramps(16, 16)))
    Path(f"theirs{suffix}").write_text("panoloom")
    assert not is_ours(Path(f"theirs{suffix}"))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_a_picture_too_large_to_read_is_still_ours(monkeypatch, suffix):
    monkeypatch.setattr("panoloom.io.decoders.MAX_PIXELS", 100)
    assert is_ours(write_pixels(Path(f"ours{suffix}"), ramps(16, 16)))
    assert not is_ours(scenes.save(Path(f"theirs{suffix}"), ramps(16, 16)))


@pytest.mark.filterwarnings("ignore::panoloom.LossWarning")
def test_a_numbered_name_is_replaced_only_if_the_file_is_ours(project):
    twice = replace(project, panoramas=project.panoramas * 2)
    outputs = Outputs(Path("lake.tif"), Path("lake.pto"))
    twice.save("lake.pto")
    write_pixels(Path("lake-2.tif"), ramps(16, 16))
    outputs.check(2, 2, [], overwrite=True)
    Path("lake-2.pto").write_text("# hugin project file\n")
    with pytest.raises(OutputError, match=r"lake-2\.pto.*did not make"):
        twice.save("lake.pto", overwrite=True)
    scenes.save(Path("lake-2.tif"), ramps(16, 16))
    with pytest.raises(OutputError, match=r"lake-2\.tif.*did not make"):
        outputs.check(2, 2, [], overwrite=True)


def test_a_retouched_layer_and_another_programs_tiles_are_kept(project):
    panorama = project.panoramas[0]
    panorama.write_layers("layers")
    scenes.save(Path("layers/001-0.tif"), ramps(16, 16))
    Path("a_files/0").mkdir(parents=True)
    scenes.save(Path("a_files/0/0_0.jpg"), ramps(16, 16))
    before = contents(Path())
    with pytest.raises(OutputError, match=r"001-0\.tif"):
        panorama.write_layers("layers", overwrite=True)
    with pytest.raises(OutputError, match=r"0_0\.jpg"):
        panorama.write("a.dzi", overwrite=True)
    assert contents(Path()) == before


def test_a_mask_stays_an_input_of_a_saved_project(project):
    project.save("p.json")
    loaded, (mask,) = Project.load("p.json"), project.masks
    assert loaded.masks == (mask,)
    for call in project.save, loaded.save, loaded.write_report, loaded.panoramas[0].write:
        with pytest.raises(OutputError, match="is an input"):
            call(mask, overwrite=True)
    assert "is an input" in run(f"render p.json --force -o {mask}", 1).stderr


def test_stitch_refuses_a_missing_path_before_any_work(photos):
    with pytest.raises(panoloom.PhotoError, match=r"mistyped\.jpg: no such file"):
        panoloom.stitch(iter([*photos, "mistyped.jpg"]), progress=lambda *_: pytest.fail("work"))


def test_stitch_warns_its_caller_of_each_photo_left_out(photos):
    Path("empty.jpg").touch()
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        assert len(panoloom.stitch(iter([*photos, "empty.jpg", photos[0] * 0]), scale=0.2)) == 1
    assert [(w.category, w.filename) for w in said] == [(panoloom.LeftOutWarning, __file__)] * 2
    assert "empty.jpg is left out: the file is empty" in str(said[0].message)
    assert str(said[1].message).startswith("photo 3 is left out")
