"""The worked example of docs/method.md. `pytest -s` prints the figures of its table."""

import functools
import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import scenes
from gains import SIGMA_G, SIGMA_N, shared_part, solved_gains
from given import given
from panoloom import _core
from panoloom.pipeline.align.level import down_from_cameras

SIZE, FOCAL, COUNT = (200, 150), 200, 12
HFOV = math.degrees(2 * math.atan(SIZE[0] / 2 / FOCAL))
LEVEL, TILTED = (scenes.ring(COUNT, pitch=pitch, hfov=HFOV, size=SIZE) for pitch in (0, 10))
NEIGHBOURS = [(i, (i + 1) % COUNT) for i in range(COUNT)]
PIXELS = np.moveaxis(np.indices(SIZE), 0, -1).swapaxes(0, 1)
DRAWS = 40
EXPOSURES = np.random.default_rng(7).uniform(0.8, 1.25, COUNT)


def brightness(view):
    """The scene is two waves in longitude and latitude."""
    x, y, z = np.moveaxis(view.rays(PIXELS), -1, 0)
    east, south = np.arctan2(x, z), np.arcsin(y)
    return 127.5 + 51 * np.sin(9 * east) * np.cos(7 * south) + 25.5 * np.sin(23 * east + 3 * south)


def as_photo(values):
    return np.dstack(3 * [np.rint(values).astype(np.uint8)])


def report(name, values, digits=2):
    low, middle, high = np.percentile(values, [0, 50, 100])
    print(f"\n{name}: {middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})", end="")


def cylinder_shifts(views, rotations):
    """How far each pixel that two photos share moves between their cylinders."""
    here = PIXELS.reshape(-1, 2)
    there = views[1].pixels(views[0].rays(here))
    shared = views[1].contains(there)
    cylinder, lens = _core.Surface(_core.Projection.cylindrical), _core.Lens(*SIZE, FOCAL)
    first, second = (
        cylinder.places(_core.Camera(lens, rotation).to_world(pixels[shared]))
        for pixels, rotation in zip((here, there), rotations, strict=True)
    )
    return FOCAL * (first - second)


def test_a_turn_is_a_shift_on_the_cylinder():
    shifts = cylinder_shifts(LEVEL, [np.eye(3)] * 2)
    report("Shift", shifts[:, 0], 4)
    assert np.abs(shifts - [104.7198, 0]).max() < 1e-4


def test_a_tilt_spoils_the_shift_until_it_is_levelled():
    views = TILTED
    tilted = cylinder_shifts(views, [np.eye(3)] * 2)
    deviation = np.linalg.norm(tilted - tilted.mean(0), axis=1).max()
    report("Deviation when tilted", deviation)
    assert deviation == pytest.approx(7.27, abs=0.01)

    down = down_in_first_camera([view.rotation for view in views])
    right = np.array([1.0, 0, 0])
    levelled = cylinder_shifts(views, [np.column_stack([right, down, np.cross(right, down)])] * 2)
    report("Shift when levelled", levelled[:, 0], 4)
    assert np.abs(levelled - [104.7198, 0]).max() < 1e-4


def down_in_first_camera(rotations):
    return rotations[0] @ down_from_cameras(np.array(rotations), sky=np.zeros(3))[0]


@functools.cache
def noisy_links(seed):
    """Sixty ties for each pair of neighbours, with half a pixel of noise at both ends."""
    rng, views, links = np.random.default_rng(seed), TILTED, []
    for a, b in NEIGHBOURS:
        rays = rng.normal(size=(8000, 3))
        here, there = views[a].pixels(rays), views[b].pixels(rays)
        ties = np.hstack([here, there])[views[a].contains(here) & views[b].contains(there)]
        links.append(_core.Link(a, b, ties[:60] + rng.normal(0, 0.5, (60, 4))))
    return links


def model(own_focals):
    """The first guess of the focal length is a tenth too long."""
    priors = [_core.LensPrior(0, 1.1 * FOCAL, False)] * COUNT
    return _core.Model(_core.Motion.ROTATION, priors, False, False, zoom=own_focals)


@functools.cache
def adjusted(seed, own_focals=True, grown=False):
    """The cameras, or None if the ring did not close. A start with zoom grows photo by photo."""
    lenses, links, context = [_core.Lens(*SIZE, 1)] * COUNT, noisy_links(seed), _core.Context(1)
    start = _core.solve_cameras(lenses, links, model(grown), context)
    if not all(start.kept):
        return None
    return _core.adjust_bundle(start.cameras, links, model(own_focals), context).cameras


def rotations_of(cameras):
    return np.array([camera.camera_from_world for camera in cameras])


def worst_turn(found, true):
    """In degrees, once the first cameras of both are made to agree."""
    traces = np.sum((found @ found[0].T) * (true @ true[0].T), axis=(1, 2))
    return math.degrees(math.acos(min((traces.min() - 1) / 2, 1)))


def homography(ties):
    """The normalised direct linear transform."""
    frames = []
    for points in ties[:, :2], ties[:, 2:]:
        (x, y), reach = points.mean(0), math.sqrt(points.var(0).mean())
        frames.append(np.array([[1, 0, -x], [0, 1, -y], [0, 0, reach]]) / reach)
    source, target = lifted(ties[:, :2]) @ frames[0].T, lifted(ties[:, 2:]) @ frames[1].T
    u, v, _ = target.T[..., None]
    system = np.block([[source, 0 * source, -u * source], [0 * source, source, -v * source]])
    inner = np.linalg.svd(system, full_matrices=False)[2][-1].reshape(3, 3)
    return np.linalg.solve(frames[1], inner @ frames[0])


def lifted(points):
    return np.column_stack([points, np.ones(len(points))])


def drift(links):
    """How far a grid on the first photo has moved after going round the ring."""
    start = np.array(list(itertools.product(*(np.linspace(0, side - 1, 5) for side in SIZE))))
    points = lifted(start)
    for link in links:
        points = points @ homography(link.ties).T
    return np.linalg.norm(points[:, :2] / points[:, 2:] - start, axis=1).mean()


def test_chained_homographies_drift_by_pixels():
    drifts = [drift(noisy_links(seed)) for seed in range(DRAWS)]
    report("Drift", drifts, 1)
    lower, upper = np.percentile(drifts, [25, 75])
    assert 3.4 < lower < 5.7 < upper < 12  # The example's least is 3.4, and its median 5.7.


@pytest.mark.parametrize("own_focals", [True, False])
def test_adjustment_recovers_the_cameras(own_focals):
    true = np.array([view.rotation for view in TILTED])
    turns, focals, residuals = [], [], []
    for seed in range(DRAWS):
        cameras = adjusted(seed, own_focals)
        turns.append(worst_turn(rotations_of(cameras), true))
        focals.append(max(100 * abs(camera.lens.focal / FOCAL - 1) for camera in cameras))
        residuals.append(_core.root_mean_square(cameras, noisy_links(seed)) / math.sqrt(2))
    report(f"Worst rotation, {own_focals=}", turns)
    report("Worst focal length, %", focals)
    report("Residual", residuals)
    print(f"\nWithin 0.4° and 0.5%: {np.less(turns, 0.4).sum()}, {np.less(focals, 0.5).sum()}")
    assert np.percentile(turns, 75) < 0.4
    assert np.percentile(focals, 75) < 0.5
    assert 0.66 < np.median(residuals) < 0.72


def test_a_tree_and_growing_reach_the_same_cameras():
    pairs = [(adjusted(seed), adjusted(seed, grown=True)) for seed in range(DRAWS)]
    apart = [worst_turn(rotations_of(tree), rotations_of(grown)) for tree, grown in pairs if grown]
    report(f"Growing closed {len(apart)} rings, apart by", apart, 3)
    assert len(apart) >= 0.95 * DRAWS
    assert max(apart) < 0.05


def test_the_vertical_is_recovered():
    true = TILTED[0].rotation[:, 1]
    rotations = (rotations_of(adjusted(seed)) for seed in range(DRAWS))
    tilts = np.degrees(np.arccos([down_in_first_camera(found) @ true for found in rotations]))
    report("Vertical", tilts)
    assert np.median(tilts) < 0.13


def spread(gains):
    return np.max(gains * EXPOSURES) / np.min(gains * EXPOSURES)


def exposed():
    return EXPOSURES[:, None, None] * [brightness(view) for view in TILTED]


def test_gains_narrow_the_spread_of_exposures():
    after = spread(solved_gains([as_photo(values) for values in exposed()], TILTED)[:, 0])
    report("Spread before", spread(1), 5)
    report("Spread after", after, 5)
    assert spread(1) == pytest.approx(1.50024, abs=1e-5)
    assert after == pytest.approx(1.12572, abs=0.002)


@pytest.mark.parametrize(("own_pixels", "expected"), [(0, 1.12572), (math.prod(SIZE), 1.20100)])
def test_a_photos_own_term_holds_the_gains_back(own_pixels, expected):
    """The product leaves that term out, so this solves the normal equations itself."""
    views, photos = TILTED, exposed()
    counts, means = np.zeros((2, COUNT, COUNT))
    for i, j in itertools.permutations(range(COUNT), 2):
        counts[i, j], means[i, j] = shared_part(photos[i], views[i], views[j])
    weights = (counts + counts.T) / SIGMA_N**2
    priors = (counts.sum(1) + own_pixels) / SIGMA_G**2
    system = np.diag((weights * means**2).sum(1) + priors) - weights * means * means.T
    found = spread(np.linalg.solve(system, priors))
    report(f"Spread with {own_pixels=}", found, 5)
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("seams", "cuts"), [("graphcut", False), ("dp", False), ("nearest", True)])
def test_a_seam_goes_round_what_moved(seams, cuts):
    views = LEVEL[:2]
    middle = views[1].pixels(scenes.View(yaw=15).rotation[2])
    disc = np.linalg.norm(PIXELS - middle, axis=-1) <= 12
    photos = [as_photo(brightness(views[0])), as_photo(np.where(disc, 20, brightness(views[1])))]
    panorama = given(views, photos, projection="cylindrical", seams=seams)
    x, y = np.rint(panorama.to_canvas(1, PIXELS[disc])).astype(int).T
    owners = panorama.owners()
    rows = sum(np.ptp(owners[row, x[y == row]]) > 0 for row in set(y))
    report(f"Rows of the object cut by {seams}", rows, 0)
    assert rows >= 23 if cuts else np.ptp(owners[y, x]) == 0


def test_the_constants_of_verification_follow_from_bayes():
    inlier_if_true, inlier_if_false, prior, wanted = 0.6, 0.1, 1e-6, 0.999

    def log_odds(chance):
        return math.log(chance / (1 - chance))

    worth = log_odds(inlier_if_true) - log_odds(inlier_if_false)
    alpha = (log_odds(wanted) - log_odds(prior)) / worth
    beta = math.log((1 - inlier_if_false) / (1 - inlier_if_true)) / worth
    report("Alpha", alpha, 4)
    report("Beta", beta, 4)
    assert_allclose([alpha, beta], [7.9619, 0.3116], atol=5e-5)
    options = _core.VerifyOptions()
    assert (options.alpha, options.beta) == (round(alpha, 1), round(beta, 1))
