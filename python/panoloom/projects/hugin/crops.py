"""Hugin's crop of a photo as the valid region of its lens, and back."""

import numpy as np

from panoloom.projects.hugin.photos import HuginPhoto
from panoloom.projects.hugin.script import Line
from panoloom.scene.arrays import Flags, Floats
from panoloom.scene.lens import ValidRegion

CIRCULAR_FISHEYE = 2
# The crop of these is the largest circle in the middle of its box.
_CIRCULAR_PROJECTIONS = (CIRCULAR_FISHEYE, 8, 20)


def read_crop(line: Line, photo: HuginPhoto) -> ValidRegion:
    box = line.box()
    if box is None:
        return ValidRegion()
    return _region(box, photo, circular=line.whole("f", 0) in _CIRCULAR_PROJECTIONS)


def crop_field(valid: ValidRegion, photo: HuginPhoto, *, fisheye: bool) -> str | None:
    """The value of S, if a crop is exactly this region. A circle needs `CIRCULAR_FISHEYE` too."""
    if valid.rectangle:
        corners = np.sort(photo.to_stored(np.reshape(valid.rectangle, (2, 2))), axis=0) + 0.5
    elif valid.circle and fisheye:
        middle, radius = photo.to_stored(valid.circle[:2]), valid.circle[2]
        corners = np.array([np.floor(middle - radius), np.ceil(middle + radius)])
    else:
        return None
    box = left, right, top, bottom = tuple(corners.T.ravel().round().astype(int).tolist())
    if left == right or top == bottom or _region(box, photo, circular=not valid.rectangle) != valid:
        return None
    return ",".join(map(str, box))


def _region(box: tuple[float, ...], photo: HuginPhoto, *, circular: bool) -> ValidRegion:
    corners = np.reshape(box, (2, 2)).T
    if circular:
        x, y = photo.to_upright(corners.mean(0)).tolist()
        return ValidRegion(circle=(x, y, float(np.ptp(corners, axis=0).min()) / 2))
    # The box counts pixels, whose edges lie half a pixel from their centres.
    (left, top), (right, bottom) = np.sort(photo.to_upright(corners - 0.5), axis=0).tolist()
    return ValidRegion(rectangle=(left, top, right, bottom))


def holds(valid: ValidRegion, pixels: Floats) -> Flags:
    inside = np.ones(pixels.shape[:-1], bool)
    if box := valid.rectangle:
        inside &= ((box[:2] <= pixels) & (pixels <= box[2:])).all(-1)
    if circle := valid.circle:
        inside &= np.linalg.norm(pixels - circle[:2], axis=-1) <= circle[2]
    return inside
