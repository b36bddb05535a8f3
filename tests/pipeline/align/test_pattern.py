"""The pattern of a motorised head, and a gimbal's poses, from exact poses and no pixels."""

from itertools import combinations

import numpy as np
import pytest

from panoloom.pipeline.align.gimbal import gimbal_poses
from panoloom.pipeline.align.poses import misses
from panoloom.pipeline.infer.pattern import pattern_poses
from panoloom.scene.angles import turn
from panoloom.scene.header import Gimbal

TRIPOD = turn(50, 6, -4)
RADIUS = np.radians(22)
YAWS, PITCHES = range(0, 360, 30), (-20, 0, 20, 40, 60)


def readings(angles, blank, mount=(0, 0, 0)):
    """For each, the shots that it places and its worst error in degrees."""
    rng = np.random.default_rng(0)
    truth = {
        i: TRIPOD @ turn(*one, 0) @ turn(*mount) @ turn(*rng.normal(0, 0.05, 3))
        for i, one in enumerate(angles)
    }
    solved = {i: pose for i, pose in truth.items() if not blank(*angles[i])}
    near = np.cos(1.75 * RADIUS)
    pairs = [(a, b) for a, b in combinations(solved, 2) if truth[a][:, 2] @ truth[b][:, 2] > near]
    for poses in pattern_poses({i: i for i in truth}, solved, pairs, RADIUS):
        yield len(poses), np.degrees(misses(poses, truth).max())


@pytest.mark.parametrize("mount", [(0, 0, 0), (1, 0, 91)])
@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("snake", [False, True])
@pytest.mark.parametrize("by_rows", [False, True])
def test_a_full_circle_is_continued_upwards(by_rows, snake, repeats, mount):
    lines = [[(yaw, pitch) for yaw in YAWS] for pitch in PITCHES[::-1]]
    lines = lines if by_rows else list(zip(*lines, strict=True))
    lines = [line[::-1] if snake and k % 2 else line for k, line in enumerate(lines)]
    angles = [one for line in lines for one in line for _ in range(repeats)]
    count, error = next(readings(angles, lambda _, pitch: pitch > 20, mount))
    assert count == len(angles)
    assert error < 0.5


def test_one_row_does_not_tell_the_step_to_the_next():
    angles = [(yaw, pitch) for yaw in YAWS for pitch in (0, 20)]
    assert {count for count, _ in readings(angles, lambda _, pitch: pitch > 0)} == {len(YAWS)}


def test_rows_of_different_lengths_keep_their_steps_across_gaps():
    angles = [(yaw, 20 * k) for k, step in enumerate((24, 30, 36)) for yaw in range(0, 360, step)]
    [(count, error)] = readings(angles, lambda yaw, pitch: pitch == 40 and 100 < yaw < 200)
    assert count == len(angles)
    assert error < 0.7


@pytest.mark.parametrize("kind", ["plain", "on its side", "yaw from the nose"])
def test_tags_are_read_in_the_way_that_the_matches_bear_out(kind):
    angles = [(0, -10), (35, -10), (70, -30), (20, 40)]
    truth = {i: TRIPOD @ turn(*one, 90 * (kind == "on its side")) for i, one in enumerate(angles)}
    tags = {
        i: Gimbal(0 if kind == "yaw from the nose" else yaw, pitch, 0, flight_yaw=yaw)
        for i, (yaw, pitch) in enumerate(angles)
    }
    stated = gimbal_poses(tags, {i: truth[i] for i in range(3)})
    assert len(stated) == 4
    assert misses(stated, truth).max() < 1e-6
