"""The poses of a motorised head's shots, from those of the shots that match.

A head pans about an axis that is fixed in the world, and tilts about one that is fixed in the
camera. So after u pans and v tilts the pose is Pan^u · First · Tilt^v, however the tripod leans and
however the camera is mounted.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.linalg import matrix_power

from panoloom.pipeline.align.poses import Poses, angles, misses, robust_mean
from panoloom.pipeline.graph import Components
from panoloom.pipeline.infer.layouts import Flags, Layout, find_layouts
from panoloom.pipeline.infer.shoots import Numbers
from panoloom.scene.arrays import Floats

Pairs = Sequence[tuple[int, int]]
Cells = dict[int, tuple[int, int]]

FEWEST_TIED = 4  # Fewer may be evenly spaced by chance.
# Of a step. A head with backlash misses by a fiftieth of it, and a hand by a tenth or more.
_MOST_MISS = 0.05
_MOST_PHOTOS = 90  # The percentile that must keep to it.
# In half diagonals: photos that are nearer than this along an axis share a row or a column.
_IN_LINE = 0.1
_MOST_LAYOUTS = 8


def pattern_poses(numbers: Numbers, solved: Poses, pairs: Pairs, radius: float) -> Iterator[Poses]:
    """Each reading of the pattern that the solved photos allow, the likeliest first.

    `pairs` are their links, and `radius` is half a diagonal in radians.
    """
    solved = {i: pose for i, pose in solved.items() if i in numbers}
    pairs = [(a, b) for a, b in pairs if a in solved and b in solved]
    if len(solved) < FEWEST_TIED or not pairs:
        return
    aligned = _aligned(solved, pairs, radius)
    ends = np.array([(numbers[a], numbers[b]) for a, b in pairs]).T
    layouts = find_layouts(ends, aligned, max(numbers.values()) + 1, _repeats(pairs, aligned))
    grids = sorted((_grid(layout, numbers, solved) for layout in layouts), key=lambda g: g[1])
    for cells, _ in grids[:_MOST_LAYOUTS]:
        transposed = {i: (place, line) for i, (line, place) in cells.items()}
        fits = [_fit(one, solved, pairs) for one in (cells, transposed)]
        miss, poses = min(fits, key=lambda fit: fit[0])
        if miss < _MOST_MISS:
            yield poses
    yield _across_gaps(numbers, solved)


def _aligned(solved: Poses, pairs: Pairs, radius: float) -> Flags:
    steps = np.array([solved[a].T @ solved[b] for a, b in pairs])
    # Where each photo sees the other's middle. A row bends alike for both, which cancels.
    offsets = (steps[:, :2, 2] - steps[:, 2, :2]) / 2
    return np.asarray(np.abs(offsets.T) < _IN_LINE * radius)


def _repeats(pairs: Pairs, aligned: Flags) -> int:
    views = Components(max(map(max, pairs)) + 1)
    for k in np.flatnonzero(aligned.all(0)).tolist():
        views.join(*pairs[k])
    counts = np.unique([views.of(i) for i in set().union(*pairs)], return_counts=True)[1]
    return int(np.percentile(counts, 75))  # The darkest of a bracket may not match.


def _grid(layout: Layout, numbers: Numbers, solved: Poses) -> tuple[Cells, int]:
    """The shots' cells, and by how many shots they differ from a full grid."""
    lines, places = layout.cells(np.array(list(numbers.values())))
    full = layout.length * layout.repeats
    tied = set(lines[[i in solved for i in numbers]].tolist())
    # A head finishes its lines. A few shots before or after them are strays.
    kept = {k for k, n in zip(*np.unique(lines, return_counts=True), strict=True) if 2 * n > full}
    kept |= tied
    cells = {
        i: (line, place)
        for i, line, place in zip(numbers, lines.tolist(), places.tolist(), strict=True)
        if line in kept
    }
    return cells, len(numbers) + full * len(kept) - 2 * len(cells)


def _fit(cells: Cells, solved: Poses, pairs: Pairs) -> tuple[float, Poses]:
    """For cells that count pans and then tilts. The miss is a share of the shorter step."""
    pans, tilts = [], []
    for pair in pairs:
        a, b = sorted(pair, key=cells.__getitem__)
        move = cells[b][0] - cells[a][0], cells[b][1] - cells[a][1]
        if move == (1, 0):
            pans.append(solved[b] @ solved[a].T)
        elif move == (0, 1):
            tilts.append(solved[a].T @ solved[b])
    if len(pans) + len(tilts) < FEWEST_TIED - 1:
        return np.inf, {}
    pan, tilt = (robust_mean(np.array(one))[0] if one else np.eye(3) for one in (pans, tilts))
    u0, v0 = cells[next(iter(solved))]
    # A step that no link has measured cannot be taken.
    moves = {
        i: (matrix_power(pan, u - u0), matrix_power(tilt, v - v0))
        for i, (u, v) in cells.items()
        if (pans or u == u0) and (tilts or v == v0)
    }
    if not solved.keys() <= moves.keys():
        return np.inf, {}
    first = robust_mean(np.array([moves[i][0].T @ solved[i] @ moves[i][1].T for i in solved]))[0]
    poses = {i: panned @ first @ tilted for i, (panned, tilted) in moves.items()}
    step = min(angles(mean) for mean, measured in ((pan, pans), (tilt, tilts)) if measured)
    miss = np.percentile(misses(poses, solved), _MOST_PHOTOS)
    return (float(miss / step) if step else np.inf), poses


def _across_gaps(numbers: Numbers, solved: Poses) -> Poses:
    """Where rows differ in length there is no grid, but a row keeps its step across a gap."""
    photos = {number: i for i, number in numbers.items()}
    known = {numbers[i]: pose for i, pose in solved.items()}
    poses = dict(solved)
    for a, b in pairwise(sorted(known)):
        if b - a == 1 or a - 1 not in known or b + 1 not in known:
            continue
        step: Floats = known[a] @ known[a - 1].T
        walk = {n: matrix_power(step, n - a) @ known[a] for n in range(a + 1, b + 2)}
        if max(angles(walk[n] @ known[n].T) for n in (b, b + 1)) < _MOST_MISS * angles(step):
            poses |= {photos[n]: walk[n] for n in range(a + 1, b) if n in photos}
    return poses
