"""Priors on poses and on steps place what ties cannot, and give way where ties can."""

import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import scenes
from aligned import core_inputs
from panoloom import _core
from panoloom._core import PlacedBy, PosePrior
from panoloom.api.camera import cameras_of
from panoloom.io.sources import sources_of
from panoloom.pipeline.frames.cache import PhotoCache
from panoloom.pipeline.pile import Known, align_pile
from panoloom.runtime.workers import Workers
from panoloom.scene.options import Picture

VIEWS = scenes.row(5, step=33, pitch=8)
# The priors' world is not the solver's.
WORLD = scenes.View(70, -40, 25).rotation
SIGMA = np.radians(0.5)


def aligned(photos, priors, motion="auto"):
    known = Known(motion, priors=pickle.loads(pickle.dumps(priors)))
    found = align_pile(sources_of(photos), known, Picture(), PhotoCache(), Workers())
    [cameras] = map(cameras_of, found.compositions)
    assert len(cameras) == len(photos)
    return cameras


def placed_by(photos, priors):
    """As the core says it, which tells more cases apart than a camera does."""
    context = _core.Context(1)
    inputs = *core_inputs(photos), priors, _core.AlignOptions(), photos.__getitem__
    [group] = _core.align_group(*inputs, lambda *_: None, context).reconstructions
    return [one.placed_by for one in sorted(group.members, key=lambda one: one.photo)]


def blanked(photos, *places):
    return [np.full_like(p, 100 + i) if i in places else p for i, p in enumerate(photos)]


@pytest.fixture(scope="module")
def photos():
    return scenes.shoot_all(scenes.world(), VIEWS)


def poses(views):
    return [PosePrior.turning(i, view.rotation @ WORLD, SIGMA) for i, view in enumerate(views)]


def steps(views):
    rotations = [b.rotation @ a.rotation.T for a, b in pairwise(views)]
    return [PosePrior.turning(i + 1, step, SIGMA, origin=i) for i, step in enumerate(rotations)]


def errors_deg(cameras):
    """Of each camera beside the first."""
    worlds = [c.rotation.T @ view.rotation for c, view in zip(cameras, VIEWS, strict=True)]
    return np.degrees([np.linalg.norm(world - worlds[0]) / np.sqrt(2) for world in worlds])


@pytest.mark.parametrize("priors", [poses, steps])
def test_a_blank_frame_is_placed_and_joins_the_two_sides(photos, priors):
    cameras = aligned(blanked(photos, 2), priors(VIEWS))
    assert errors_deg(cameras).max() < 0.1
    assert cameras[2].focal == pytest.approx(VIEWS[2].focal, rel=0.005)
    assert cameras[2].placed_by == "prior"
    first, second, blank, third, fourth = placed_by(blanked(photos, 2), priors(VIEWS))
    assert blank == PlacedBy.PRIOR
    assert (first, third) == (second, fourth)
    assert {first, third} == {PlacedBy.TIES, PlacedBy.TIES_AND_PRIOR}


def test_frames_without_any_tie_lie_where_their_priors_say(photos):
    cameras = aligned(blanked(photos, *range(5)), poses(VIEWS))
    assert errors_deg(cameras).max() < 1e-6
    assert {camera.placed_by for camera in cameras} == {"prior"}
    assert set(placed_by(blanked(photos, *range(5)), poses(VIEWS))) == {PlacedBy.PRIOR}


@pytest.mark.parametrize("wrong_by", [1, 40])
def test_ties_overrule_a_wrong_prior_and_it_misleads_no_blank_frame(photos, wrong_by):
    said = [replace(VIEWS[0], yaw=VIEWS[0].yaw + wrong_by), *VIEWS[1:]]
    errors = errors_deg(aligned(blanked(photos, 4), poses(said)))
    # A prior that is nearly right is no outlier, and pulls a little on the focal length.
    assert errors[:4].max() < (0.1 if wrong_by == 1 else 0.05)
    assert errors[4] < (0.3 if wrong_by == 1 else 0.1)


def test_two_priors_on_a_frame_are_weighed_by_their_sigmas(photos):
    off = replace(VIEWS[4], yaw=VIEWS[4].yaw + 0.5).rotation @ VIEWS[3].rotation.T
    priors = [steps(VIEWS)[3], PosePrior.turning(4, off, 2 * SIGMA, origin=3)]
    assert errors_deg(aligned(blanked(photos, 4), priors))[4] == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("kind", ["poses", "steps"])
def test_blank_tiles_are_placed_by_a_stage(kind):
    tiles, corners = scenes.tiles(scenes.sheet(), 3, 2)
    if kind == "poses":  # The stage's axes are turned, and its zero is far away.
        places = (corners @ (1, 1j)) * np.exp(0.7j) + 50_000 - 20_000j
        priors = [PosePrior.flat(i, (z.real, z.imag), 3, 0.7, 0.01) for i, z in enumerate(places)]
    else:
        moves = enumerate(np.diff(corners, axis=0))
        priors = [PosePrior.flat(i + 1, move, 3, 0, 0.01, origin=i) for i, move in moves]
    cameras = aligned(blanked(tiles, 1, 4), priors)
    for camera, (x, y) in zip(cameras, corners, strict=True):
        found = np.linalg.inv(cameras[0].homography) @ camera.homography
        assert found[:2, 2] == pytest.approx((x, y), abs=0.3)
        assert found[:2, :2] == pytest.approx(np.eye(2), abs=1e-3)
    ways = placed_by(blanked(tiles, 1, 4), priors)
    assert [i for i, how in enumerate(ways) if how == PlacedBy.PRIOR] == [1, 4]


def test_priors_propose_the_pairs_that_overlap():
    views, none = scenes.ring(8), _core.Mask()
    infos = [_core.PhotoInfo(_core.Lens(*v.size, 1), 0, v.focal, 1, none, none) for v in views]
    neighbours = sorted([(0, 7), *((i, i + 1) for i in range(7))])
    assert _core.propose_pairs(infos, poses(views)) == neighbours
    assert _core.propose_pairs(infos, steps(views)) == neighbours
    assert _core.propose_pairs(infos, steps(views)[2:4]) == [(2, 3), (3, 4)]


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (PosePrior.turning(2, np.eye(3), SIGMA), "on the photos"),
        (PosePrior.turning(1, np.eye(3), SIGMA, origin=1), "between two"),
        (PosePrior.turning(1, np.eye(3), 0, origin=0), "sigma"),
        (PosePrior.turning(1, 2 * np.eye(3), SIGMA, origin=0), "rotation"),
        (PosePrior.flat(1, (np.nan, 0), 1, 0, 1, origin=0), "finite"),
        (PosePrior.flat(1, (200, 0), 1, 0, 1, origin=0), "all flat or all turning"),
    ],
)
def test_a_bad_prior_is_refused(photos, prior, message):
    with pytest.raises(ValueError, match=message):
        aligned(photos[:2], [prior], motion="rotation")
