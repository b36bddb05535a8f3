"""Where Hugin's cameras look from, and where to.

A camera that moved sees a plane with the normal n, one unit from the origin. From the position t,
the ray d of the picture is its ray R (I - t nᵀ) d. Each camera has a plane of its own, which gives
the eight freedoms of any homography.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import atan2, degrees, hypot
from statistics import median

import numpy as np

from panoloom import _core
from panoloom.pipeline.draw.views import reach
from panoloom.projects.hugin.script import Fields, Line
from panoloom.scene.angles import turn
from panoloom.scene.arrays import Floats
from panoloom.scene.canvas import Canvas
from panoloom.scene.errors import ProjectError
from panoloom.scene.lens import Lens
from panoloom.scene.reconstruction import Reconstruction, mosaic_from_surface

POSITION_KEYS = ("TrX", "TrY", "TrZ")
_BACKWARD_Z = np.array([1, 1, -1])  # TrZ counts away from the plane.


def has_moved(line: Line) -> bool:
    return any(line.number(key, 0) for key in POSITION_KEYS)


def read_rotation(line: Line) -> Floats:
    """From the world to the rays of the stored photo."""
    return turn(*(line.number(key, 0) for key in "ypr")).T


def flattened(
    turning: Reconstruction, lines: Sequence[Line], canvas: Canvas | None
) -> tuple[Reconstruction, Canvas]:
    """The cameras, moved as their lines say, as those of a flat subject; and their canvas."""
    lenses = [viewpoint.lens for viewpoint in turning.viewpoints]
    if not canvas or canvas.projection != "planar" or any(lens.fisheye for lens in lenses):
        raise ProjectError(
            "cameras that moved (TrX, TrY, TrZ) need rectilinear photos and a rectilinear panorama"
        )
    placed = [
        _core.Camera(camera.lens, camera.camera_from_world @ _read_move(line), camera.warp)
        for camera, line in zip(turning.cameras(), lines, strict=True)
    ]
    if not reach(placed, canvas) < 1e6:
        raise ProjectError("the cameras moved (TrX, TrY, TrZ), but not all of them face one plane")
    maps = list(map(_plane_from_photo, lenses, placed))
    pixels_per_unit = median(abs(float(np.linalg.det(matrix))) ** -0.5 for matrix in maps)
    poses = [mosaic_from_surface(pixels_per_unit) @ matrix for matrix in maps]
    if max(map(np.linalg.cond, poses)) > 1e14:
        raise ProjectError("the cameras moved (TrX, TrY, TrZ) too far apart")
    viewpoints = [
        replace(viewpoint, lens=replace(viewpoint.lens, focal=None), pose=pose)
        for viewpoint, pose in zip(turning.viewpoints, poses, strict=True)
    ]
    flat = replace(turning, viewpoints=viewpoints)
    return flat, replace(canvas, scale=canvas.scale * flat.native_scale / pixels_per_unit)


def turn_fields(rotation: Floats) -> Fields:
    yaw, pitch = _direction(rotation[2])
    rolled = turn(yaw, pitch, 0).T @ rotation[0]
    return {"y": yaw, "p": pitch, "r": degrees(atan2(rolled[1], rolled[0]))}


def mosaic_fields(pose: Floats) -> Fields:
    """For any homography: Faugeras and Lustman's decomposition, with the plane that faces us."""
    _, (largest, middle, least), axes = np.linalg.svd(pose)
    pose = pose / middle
    along, off = np.sqrt([middle**2 - least**2, largest**2 - middle**2])[:, None] * axes[::-2]
    normal = max(along + off, along - off, -along + off, -along - off, key=lambda n: n[2])
    yaw, pitch = _direction(normal)
    plane = turn(yaw, pitch, 0)
    # Directions in the plane are only turned.
    right, down, ahead = (pose @ plane).T
    rotation = np.column_stack([right, down, np.cross(right, down)]) @ plane.T
    position = _BACKWARD_Z * (plane[:, 2] - rotation.T @ ahead)
    moved = dict(zip(POSITION_KEYS, position, strict=True))
    return {**turn_fields(rotation), **moved, "Tpy": yaw, "Tpp": pitch}


def _read_move(line: Line) -> Floats:
    position = _BACKWARD_Z * [line.number(key, 0, -1e4, 1e4) for key in POSITION_KEYS]
    normal = turn(line.number("Tpy", 0), line.number("Tpp", 0), 0)[:, 2]
    if position @ normal > 1 - 1e-6:
        raise line.error("the camera (TrX, TrY and TrZ) is not in front of its plane")
    return np.asarray(np.eye(3) - np.outer(position, normal))


def _direction(ray: Floats) -> tuple[float, float]:
    x, y, z = ray
    return degrees(atan2(x, z)), degrees(atan2(-y, hypot(x, z)))


def _plane_from_photo(lens: Lens, camera: _core.Camera) -> Floats:
    """Scaled so that its determinant is the area of a pixel in the middle of the photo."""
    matrix = np.linalg.inv(lens.pixel_from_ray @ camera.camera_from_world)
    return np.asarray(matrix / (matrix[2] @ [lens.width / 2, lens.height / 2, 1]))
