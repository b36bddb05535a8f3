"""The stages one by one, for those who bring their own matches or cameras.

Positions are pixel centres of the upright, full-size photo. Matches are N × 4 arrays: x and y in
one photo, then in the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from panoloom import _core
from panoloom._core import Features
from panoloom.alignment.given import Matches, checked_matches
from panoloom.alignment.known import with_light
from panoloom.api import align
from panoloom.arrays import Floats
from panoloom.camera import Camera
from panoloom.options import Lens, Motion, Options, Picture, check_whole, split
from panoloom.panorama import Panorama
from panoloom.photos.mask import to_core
from panoloom.photos.photo import Photo, PhotoLike
from panoloom.project import Project
from panoloom.workers import Workers

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "Features",
    "Verification",
    "adjust",
    "candidates",
    "features",
    "from_cameras",
    "match",
    "verify",
]


@dataclass(frozen=True, eq=False)
class Verification:
    accepted: bool
    """Whether there are more than 8 + 0.3 × `in_overlap` inliers."""
    inliers: Floats
    in_overlap: int
    """How many of the matches lie where the inliers say that the photos overlap."""


def features(photo: PhotoLike, *, count: int | None = None) -> Features:
    """SIFT points spread over the photo, with `keypoints` (x, y, σ, angle) and `descriptors`."""
    options, source = _core.SiftOptions(), Photo(0, photo)
    if count is not None:
        check_whole("count", count, 1, 100_000)
        options.max_features = count
    thumbnail, working = source.study(again=False)
    size = source.header.width, source.header.height
    return _core.detect_features(working, *size, options, to_core(thumbnail.transparent))


def candidates(photos: Sequence[Features]) -> list[tuple[int, int]]:
    """The pairs that are worth matching, the likeliest first."""
    options, context = _core.CandidateOptions(), Workers().context()
    return _core.candidate_pairs(photos, range(len(photos)), options, context)


def match(a: Features, b: Features) -> Floats:
    """Mutual nearest neighbours that pass the ratio test, the most distinct first."""
    return _core.match_features(a, b, _core.VerifyOptions())


def verify(matches: ArrayLike, size_a: tuple[int, int], size_b: tuple[int, int]) -> Verification:
    """RANSAC on the matches of two photos, each of the given width and height."""
    for side in (*size_a, *size_b):
        check_whole("a photo's side", side, 1, 2**24)
    lenses = _core.Lens(*size_a, 1), _core.Lens(*size_b, 1)
    link = _core.Link(0, 1, checked_matches(matches))
    found = _core.verify_ties(*lenses, link, _core.VerifyOptions())
    return Verification(found.outcome == _core.Outcome.LINKED, found.link.ties, found.matches)


def adjust(
    photos: Sequence[PhotoLike],
    matches: Matches,
    *,
    motion: Motion = "auto",
    lens: Lens = "auto",
    **options: "Unpack[Options]",
) -> Project:
    """Group the photos and adjust their cameras, starting from these matches."""
    return align(photos, motion=motion, lens=lens, matches=matches, **options)


def from_cameras(
    photos: Sequence[PhotoLike], cameras: Sequence[Camera], **options: "Unpack[Options]"
) -> Panorama:
    """The panorama of cameras that are known, one for each photo. Only their light is solved."""
    if not cameras or len(photos) != len(cameras):
        raise ValueError("there must be one camera for each photo")
    if len({camera.rotation is None for camera in cameras}) > 1:
        raise ValueError("the cameras must all have rotations, or all homographies")
    drawing, run = split(options)
    picture, workers = Picture(**drawing), Workers(**run)
    sizes = [(camera.width, camera.height) for camera in cameras]
    pile = [Photo(i, photo, sizes[i], workers.store) for i, photo in enumerate(photos)]
    return Panorama(tuple(pile), with_light(pile, cameras, workers), 0.0, picture)
