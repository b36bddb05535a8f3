"""Python and a C++ host align through the same code."""

import pickle
import threading
import weakref

import numpy as np
import pytest

import scenes
from aligned import core_inputs, whole
from panoloom import _core
from panoloom._core import Cause, Motion
from panoloom.api.camera import reconstruction_of

align_as_host = _core.load_kernels().align_as_host


def shot(views):
    return scenes.shoot_all(scenes.world(), views)


def align(photos, pixels=None, progress=lambda *_: None, threads=2, focal=None):
    context, options = _core.Context(threads), pickle.loads(pickle.dumps(_core.AlignOptions()))
    features, infos, links = core_inputs(photos, focal, progress)
    pixels = pixels or photos.__getitem__
    return _core.align_group(features, infos, links, [], options, pixels, progress, context)


@pytest.mark.parametrize("kind", ["turning", "fisheye", "flat"])
def test_a_host_that_states_nothing_gets_the_cameras_that_python_gets(kind):
    if kind == "flat":
        photos = scenes.tiles(scenes.sheet(), 2, 2)[0]
    else:
        photos = shot(scenes.row(3, step=50, hfov=110, fisheye=kind == "fisheye"))
    cameras, motion, left_out, _ = align_as_host(photos)
    assert (motion, left_out) == (Motion.SHIFT if kind == "flat" else Motion.ROTATION, [])
    ours = reconstruction_of(whole(photos).cameras).cameras()
    world = np.linalg.inv(ours[0].camera_from_world) @ cameras[0].camera_from_world
    for host, python in zip(cameras, ours, strict=True):
        assert host.lens.fisheye == python.lens.fisheye == (kind == "fisheye")
        assert (host.lens.focal, host.lens.k1) == pytest.approx((python.lens.focal, python.lens.k1))
        assert host.camera_from_world == pytest.approx(python.camera_from_world @ world, abs=1e-9)


def test_a_host_is_told_which_photos_do_not_join():
    left, right, behind = shot([*scenes.row(2), scenes.View(yaw=180)])
    with pytest.raises(ValueError, match=r"do not join the others: 1$"):
        align_as_host([left, behind, right])
    cameras, _, left_out, picture = align_as_host([left, behind, right], leave_out=True)
    assert (len(cameras), left_out) == (2, [1])
    assert np.abs(picture.astype(int) - align_as_host([left, right])[3]).mean() < 1


def test_groups_and_what_is_left_out_come_back_as_values_that_pickle():
    views = [*scenes.row(2), scenes.View(yaw=120), scenes.View(yaw=121), scenes.View(yaw=-120)]
    found = pickle.loads(pickle.dumps(align(shot(views))))
    [group] = found.reconstructions
    assert [member.photo for member in group.members] == [0, 1]
    assert group.members[1].camera.lens.focal == pytest.approx(views[1].focal, rel=0.01)
    assert group.summary.termination == _core.Termination.CONVERGED
    assert group.links[0].ties > len(group.links[0].sample) == 16
    assert [(left.photo, left.cause, left.other) for left in found.left_out] == [
        (2, Cause.SAME_VIEW, 3),
        (3, Cause.SAME_VIEW, 2),
        (4, Cause.UNLINKED, 4),
    ]


def test_a_thread_holds_two_photos_and_progress_stays_on_the_callers():
    photos, given, held, heard = shot(scenes.row(6)), [], [], set()

    def pixels(i):
        copy = photos[i].copy()
        given.append(weakref.ref(copy))
        held.append(sum(ref() is not None for ref in given))
        return copy

    align(photos, pixels, lambda stage, *_: heard.add((stage, threading.get_ident())), threads=2)
    assert 2 <= max(held) <= 4
    assert all(ref() is None for ref in given)
    names = "Matching", "Adjusting", "Refining", "Fitting parallax"
    assert heard == {(name, threading.get_ident()) for name in names}


def test_a_model_whose_solve_fails_loses(capfd):
    views = scenes.row(2)
    [group] = align(shot(views), focal=np.inf).reconstructions
    assert group.members[0].camera.lens.focal == pytest.approx(views[0].focal, rel=0.01)
    assert capfd.readouterr() == ("", "")


def test_what_the_pixel_source_raises_comes_out():
    with pytest.raises(KeyError):
        align(shot(scenes.row(4)), {}.__getitem__)


@pytest.mark.parametrize(
    ("change", "motion"),
    [
        ([[0, 0, 0], [0, 0, 0], [0, 0, 0]], Motion.SHIFT),
        ([[0, -0.01, 0], [0.01, 0, 0], [0, 0, 0]], Motion.RIGID),
        ([[0.03, -0.01, 0], [0.01, 0.03, 0], [0, 0, 0]], Motion.SIMILARITY),
        ([[0.02, 0.02, 0], [0, -0.02, 0], [0, 0, 0]], Motion.AFFINE),
        ([[0.02, 0.02, 0], [0, -0.02, 0], [-1e-4, 1e-4, 0]], Motion.HOMOGRAPHY),
    ],
)
def test_the_stiffest_flat_model_that_fits_is_chosen(change, motion):
    moved = np.array([[1, 0, 300], [0, 1, 60], [0, 0, 1]]) @ (np.eye(3) + change)
    photos = [scenes.warped(scenes.sheet(), matrix) for matrix in (np.eye(3), moved)]
    assert align(photos).reconstructions[0].motion == motion
