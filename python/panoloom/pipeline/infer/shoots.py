"""Which photos one camera took in one go and from one spot, and in what order."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise
from math import cos, hypot, radians
from statistics import median

from panoloom.pipeline.align.surveys import Survey
from panoloom.pipeline.frames.names import natural_order
from panoloom.scene.metadata import Location

Numbers = dict[int, int]
"""For each photo, which shot of its shoot it was. Shots may be missing."""

# A pause ends a shoot if it is longer than a pilot hesitates, and than so many usual intervals.
_PAUSE_S, _PAUSE_INTERVALS = 120, 5
_HOVER_M = 15  # A hovering drone and its GPS stay within this.
_METRES_PER_DEGREE = 111e3
_MOST_NUMBERS_PER_PHOTO = 2  # Sparser numbers count something else.


@dataclass(frozen=True)
class Shoot:
    photos: Sequence[int]
    """Places among the surveys, in the order in which they were taken."""
    seconds: Sequence[float]
    """When. They are all zero if that is not known."""

    def separation(self, photo: int, others: Container[int]) -> tuple[float, int]:
        """The longest pause between a photo and the nearest of the others, and how far that is."""
        here = self.photos.index(photo)
        spans = (sorted((here, k)) for k, i in enumerate(self.photos) if i in others)
        return min(
            (max(b - a for a, b in pairwise(self.seconds[first : last + 1])), last - first)
            for first, last in spans
        )


def find_shoots(surveys: Sequence[Survey]) -> Iterator[Shoot]:
    """Data has none. Photos without a time go by folder and name, and arrays by their list."""
    cameras: dict[object, list[int]] = {}
    spots: list[Location] = []
    for i, survey in enumerate(surveys):
        header, path = survey.header, survey.frame.source.path
        if not header.format.linear:
            folder = None if header.tags.date else str(path and path.parent)
            # The GPS of a camera on the ground jumps too far to tell.
            spot = _spot(header.tags.location, spots) if header.gimbal else None
            cameras.setdefault((header.lens_key, folder, spot), []).append(i)
    for photos in cameras.values():
        yield from _between_pauses(photos, surveys)


def numberings(shoot: Shoot, surveys: Sequence[Survey], black: set[int]) -> list[Numbers]:
    """Names and times show where a shot was deleted. A black one may be no part of the pattern."""
    intervals = [b - a for a, b in pairwise(shoot.seconds)]
    beat = median(intervals)
    counts = [
        list(range(len(shoot.photos))),
        [_number_in_name(surveys[i]) for i in shoot.photos],
        list(accumulate((round(one / beat) for one in intervals), initial=0)) if beat else [],
    ]
    found = [
        {i: number - count[0] for i, number in zip(shoot.photos, count, strict=True)}
        for count in counts
        if count
        and all(a < b for a, b in pairwise(count))
        and count[-1] - count[0] < _MOST_NUMBERS_PER_PHOTO * len(count)
    ]
    found.append({i: k for k, i in enumerate(i for i in shoot.photos if i not in black)})
    return [numbers for k, numbers in enumerate(found) if numbers not in found[:k]]


def _between_pauses(photos: Sequence[int], surveys: Sequence[Survey]) -> Iterator[Shoot]:
    sources = {i: surveys[i].frame.source for i in photos}
    ranks = natural_order(map(str, sources.values()))
    times = {
        i: ((surveys[i].header.tags.date or datetime.min) - datetime.min).total_seconds()
        for i in photos
    }
    order = sorted(photos, key=lambda i: (times[i], ranks[str(sources[i])]))
    seconds = [times[i] for i in order]
    intervals = [b - a for a, b in pairwise(seconds)]
    longest = max(_PAUSE_S, _PAUSE_INTERVALS * median(intervals or [0]))
    starts = [k + 1 for k, interval in enumerate(intervals) if interval > longest]
    for first, end in pairwise([0, *starts, len(order)]):
        yield Shoot(order[first:end], seconds[first:end])


def _spot(location: Location | None, spots: list[Location]) -> Location | None:
    """The one among those so far at which it lies. It is added if it is new."""
    if location is None:
        return None
    for spot in spots:
        north = (location.latitude - spot.latitude) * _METRES_PER_DEGREE
        east = (location.longitude - spot.longitude) * _METRES_PER_DEGREE
        up = (location.altitude or 0) - (spot.altitude or 0)
        if hypot(north, east * cos(radians(spot.latitude)), up) < _HOVER_M:
            return spot
    spots.append(location)
    return location


def _number_in_name(survey: Survey) -> int:
    path = survey.frame.source.path
    return int(["0", *re.findall("[0-9]+", path.stem if path else "")][-1])
