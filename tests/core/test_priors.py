"""Priors on poses and on steps place what ties cannot, and give way where ties can."""

import pickle
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import scenes
from panoloom import _core
from panoloom._core import PlacedBy, PosePrior
from panoloom.pipeline.align.pile import align_pile
from panoloom.photos.photo import Photo
from panoloom.runtime.workers import Workers

VIEWS = scenes.row(5, step=33, pitch=8)
# The priors' world is not the solver's.
WORLD = scenes.View(70, -40, 25).rotation
SIGMA = np.radians(0.5)


def aligned(photos, priors, motion="auto"):
    pile = [Photo(i, photo) for i, photo in enumerate(photos)]
    priors = pickle.loads(pickle.dumps(priors))
    [group] = align_pile(pile, {}, {}, motion, "auto", Workers(), priors=priors)
    assert len(group.cameras) == len(photos)
    return group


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


def errors_deg(group):
    """Of each camera beside the first."""
    worlds = [c.rotation.T @ view.rotation for c, view in zip(group.cameras, VIEWS, strict=True)]
    return np.degrees([np.linalg.norm(world - worlds[0]) / np.sqrt(2) for world in worlds])


@pytest.mark.parametrize("priors", [poses, steps])
def test_a_blank_frame_is_placed_and_joins_the_two_sides(photos, priors):
    group = aligned(blanked(photos, 2), priors(VIEWS))
    assert errors_deg(group).max() < 0.1
    assert group.cameras[2].focal == pytest.approx(VIEWS[2].focal, rel=0.005)
    first, second, blank, third, fourth = group.placed_by
    assert blank == PlacedBy.PRIOR
    assert (first, third) == (second, fourth)
    assert {first, third} == {PlacedBy.TIES, PlacedBy.TIES_AND_PRIOR}


def test_frames_without_any_tie_lie_where_their_priors_say(photos):
    group = aligned(blanked(photos, *range(5)), poses(VIEWS))
    assert errors_deg(group).max() < 1e-6
    assert set(group.placed_by) == {PlacedBy.PRIOR}


@pytest.mark.parametrize("wrong_by", [1, 40])
def test_ties_overrule_a_wrong_prior_and_it_misleads_no_blank_frame(photos, wrong_by):
    said = [replace(VIEWS[0], yaw=VIEWS[0].yaw + wrong_by), *VIEWS[1:]]
    errors = errors_deg(aligned(blanked(photos, 4), poses(said)))
    assert errors[:4].max() < 0.05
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
    group = aligned(blanked(tiles, 1, 4), priors)
    for camera, (x, y) in zip(group.cameras, corners, strict=True):
        found = np.linalg.inv(group.cameras[0].homography) @ camera.homography
        assert found[:2, 2] == pytest.approx((x, y), abs=0.3)
        assert found[:2, :2] == pytest.approx(np.eye(2), abs=1e-3)
    assert [i for i, how in enumerate(group.placed_by) if how == PlacedBy.PRIOR] == [1, 4]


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
