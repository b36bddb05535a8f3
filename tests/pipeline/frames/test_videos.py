"""From a video to its panorama."""

import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import films
import panoloom
import scenes
from panoloom import stages
from panoloom.io.video.reader import Video
from panoloom.pipeline.frames import videos

YAWS = [*np.linspace(-20, -45, 10), *[-45] * 5, *np.linspace(-45, 45, 36), *np.linspace(45, 20, 10)]
VIEWS = [scenes.View(yaw=yaw, size=(240, 320), hfov=45) for yaw in YAWS]


@pytest.fixture(scope="module")
def pan(tmp_path_factory):
    """Upright, as a phone stores it. It pauses and comes back, and every third frame is blurred."""
    frames = scenes.shoot_all(scenes.world(), VIEWS)
    frames = [np.rot90(f if k % 3 else films.smeared(f)).copy() for k, f in enumerate(frames)]
    path, muxer = tmp_path_factory.mktemp("video") / "pan.mp4", {"movflags": "faststart"}
    return films.write(path, frames, turn=(-90,), gop_size=15, muxer=muxer)


@pytest.fixture(scope="module")
def project(pan):
    return panoloom.align([pan])


def numbers(panorama):
    return [camera.frame for camera in panorama.cameras]


def stitch(*arguments, before="pass"):
    program = f"import sys; {before}; from panoloom.cli import main; main()"
    command = [sys.executable, "-c", program, "stitch", *map(str, arguments), "--json"]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def test_a_pan_gives_one_true_panorama_of_its_sharp_frames(project, pan):
    (panorama,), frames = project.panoramas, numbers(project.panoramas[0])
    assert not project.unmatched
    assert frames == sorted(frames)
    assert all(frame % 3 for frame in frames)
    assert len(frames) <= 10
    assert np.ptp([YAWS[frame] for frame in frames]) > 87
    assert [(one.index, one.path) for one in panorama.cameras] == [
        (k, pan) for k in range(len(frames))
    ]
    for camera, view in zip(panorama.cameras, (VIEWS[k] for k in frames), strict=True):
        turn = camera.rotation @ panorama.cameras[0].rotation.T
        assert turn == pytest.approx(view.rotation @ VIEWS[frames[0]].rotation.T, abs=0.01)


def test_the_video_is_decoded_once_and_a_saved_project_once_more(pan, tmp_path, monkeypatch):
    runs, pictures = [], Video.pictures
    monkeypatch.setattr(Video, "pictures", lambda *given: runs.append(1) or pictures(*given))
    project = panoloom.align([pan])
    first = project.panoramas[0].render()
    assert not runs
    project.save(tmp_path / "p.json")
    (loaded,) = panoloom.Project.load(tmp_path / "p.json").panoramas
    assert numbers(loaded) == numbers(project.panoramas[0])
    assert np.array_equal(loaded.render(), first)
    assert len(runs) <= 4 < len(loaded.cameras)


def test_threads_and_a_cluster_change_nothing(project, pan):
    wanted = project.panoramas[0].render()
    assert np.array_equal(panoloom.stitch([pan], threads=1)[0], wanted)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert np.array_equal(panoloom.stitch([pan], executor=pool)[0], wanted)


def test_photos_join_a_video_and_keep_their_places(pan):
    photo = scenes.shoot(scenes.world(), scenes.View(yaw=70))
    (panorama,) = panoloom.align([pan, photo]).panoramas
    assert [camera.index for camera in panorama.cameras if camera.frame is None] == [1]


@pytest.mark.parametrize("by_place", [False, True])
def test_a_mask_holds_for_all_frames(pan, by_place):
    mask = np.zeros((320, 240), bool)
    mask[:20] = True
    (panorama,) = panoloom.align([pan], exclude={0 if by_place else pan: mask}).panoramas
    assert all(camera.excluded for camera in panorama.cameras)


def test_a_slide_over_a_flat_subject_is_flat(tmp_path):
    path = films.write(tmp_path / "a.mkv", films.slide(films.route((0, 0), (2, 0), step=0.05)))
    (picture,) = panoloom.stitch([path])
    assert picture.shape[:2] == pytest.approx((240, 960), abs=14)


def test_a_long_video_needs_no_more_frames_than_a_short_one(tmp_path):
    lap = films.slide(films.route((0, 0), (1.5, 0), (0, 0), step=0.03), (160, 120))
    short, long = (
        panoloom.align([films.write(tmp_path / f"{laps}.mp4", lap * laps)]) for laps in (1, 12)
    )
    assert len(long.panoramas[0].cameras) <= len(short.panoramas[0].cameras) + 1
    long.save(tmp_path / "p.json")
    again = panoloom.Project.load(tmp_path / "p.json").panoramas[0].render()
    assert np.array_equal(again, long.panoramas[0].render())


@pytest.mark.parametrize("gain", [0, 1])
def test_a_camera_that_stands_still_is_told_so(tmp_path, gain):
    path = films.write(tmp_path / "a.mp4", [gain * films.slide([(0, 0)])[0]] * 20)
    (left_out,) = panoloom.align([path]).unmatched
    assert "the camera must turn or slide" in left_out.reason


def test_an_endless_video_is_read_only_so_far(pan, monkeypatch):
    monkeypatch.setattr(videos, "_MOST_FRAMES", 3)
    project = panoloom.align([pan])
    assert len(project.panoramas[0].cameras) == 3
    assert "goes beyond 3 views" in project.unmatched[0].reason


def test_what_needs_one_picture_to_a_file_refuses_a_video(project, pan, tmp_path):
    with pytest.raises(panoloom.ProjectError, match="Hugin needs one for each"):
        project.save(tmp_path / "p.pto")
    with pytest.raises(panoloom.PhotoError, match="one picture is needed"):
        stages.features(pan)


def test_the_command_stitches_what_there_is_of_a_cut_file_and_says_so(pan, tmp_path):
    (cut := tmp_path / "cut.mp4").write_bytes(pan.read_bytes()[: pan.stat().st_size * 7 // 10])
    done = stitch(cut, "-o", tmp_path / "a.jpg", "--report", tmp_path / "a.html")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert 25 < max(result["panoramas"][0]["frames"]) < 50
    for text in (done.stderr, result["unmatched"][0]["reason"], (tmp_path / "a.html").read_text()):
        assert "damaged or cut off" in " ".join(text.split())


def test_a_video_in_a_folder_is_passed_over(pan, tmp_path):
    assert "no photos in" in stitch(pan.parent, "-o", tmp_path / "a.jpg").stderr


def test_without_the_extra_the_message_names_it(pan, tmp_path):
    done = stitch(pan, "-o", tmp_path / "a.jpg", before="sys.modules['av'] = None")
    assert done.returncode == 1
    assert 'pip install "panoloom[video]"' in json.loads(done.stdout)["unmatched"][0]["reason"]


def test_the_cameras_of_a_video_find_their_frames_again(project, pan):
    [panorama] = project.panoramas
    paths = [pan] * len(panorama.cameras)
    assert numbers(panorama.with_photos(paths)) == numbers(panorama)
    assert numbers(stages.from_cameras(paths, panorama.cameras)) == numbers(panorama)
