"""What a gimbal's tags tell, where the photos that match bear them out."""

from collections.abc import Mapping, Sequence

import numpy as np

from panoloom import _core
from panoloom.pipeline.align.poses import Poses, agree, worlds
from panoloom.pipeline.align.surveys import Survey
from panoloom.scene.angles import turn
from panoloom.scene.arrays import Floats
from panoloom.scene.header import Gimbal

# The tags do not always know of a camera that is on its side, or of photos that were turned since.
_QUARTER_TURNS = (0, 90, -90, 180)
# Pitch and roll come from gravity, so all photos agree on the vertical, whatever the compass does.
_MOST_SCATTER = np.radians(1.5)


def gimbal_poses(tags: Mapping[int, Gimbal], solved: Poses) -> Poses:
    """Those of all the tagged photos, in a level world; or none."""
    own = {i: one.yaw for i, one in tags.items()}
    # Some gimbals count their yaw from the aircraft's nose.
    flown = {i: one.yaw + one.flight_yaw for i, one in tags.items() if one.flight_yaw is not None}
    for yaws in (own, flown):
        for roll in _QUARTER_TURNS:
            stated = {i: turn(yaw, tags[i].pitch, tags[i].roll + roll) for i, yaw in yaws.items()}
            if agree(stated, solved):
                return stated
    return {}


def down_from_gimbal(surveys: Sequence[Survey], cameras: Sequence[_core.Camera]) -> Floats | None:
    tags = {i: one.header.gimbal for i, one in enumerate(surveys) if one.header.gimbal}
    solved = {i: cameras[i].camera_from_world.T for i in tags}
    if not (stated := gimbal_poses(tags, solved)):
        return None
    downs = worlds(stated, solved)[:, :, 1]
    down: Floats = np.median(downs, axis=0)
    down /= np.linalg.norm(down)
    return down if np.median(downs @ down) > np.cos(_MOST_SCATTER) else None
