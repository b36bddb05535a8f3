"""Which photos of a pile are brackets: by what they show, and then by their tags."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from statistics import mode

import numpy as np

from panoloom import _core
from panoloom.pipeline.align.surveys import Survey
from panoloom.runtime.workers import Workers
from panoloom.scene.header import is_slide
from panoloom.scene.mask import to_core

_STEPS_A_STOP = 3  # Cameras are set in thirds.
# Between two shots of a bracket, with the slowest shutter and as long again to remove its noise.
_LONGEST_PAUSE_S = 65

Shots = list[Survey]
"""Those of one bracket, from the darkest up."""


def find_brackets(surveys: Sequence[Survey], workers: Workers) -> list[list[Shots]]:
    """For each camera that has any."""
    if is_slide([survey.header for survey in surveys]):
        return []
    cameras: dict[object, list[Survey]] = {}
    for survey in surveys:
        header = survey.header
        still = survey.frame.source.frame is None
        if still and not header.format.linear and header.stack.is_single:
            cameras.setdefault((header.lens_key, header.format.channels), []).append(survey)
    found = []
    for own in cameras.values():
        proxies, masks = [one.proxy for one in own], [to_core(one.unmatchable) for one in own]
        if brackets := _core.find_brackets(proxies, masks, workers.context()):
            found.append(_completed([[own[i] for i in one] for one in brackets], own))
    return found


def _completed(brackets: list[Shots], surveys: Sequence[Survey]) -> list[Shots]:
    """A shot of clear sky, or one that is all black, shows too little to be recognised.

    But it was taken in a run whose exposures go up and down as those of the other brackets do.
    """
    timed = [
        one for one in surveys if one.header.exif.exposure is not None and one.frame.source.path
    ]
    timed.sort(key=lambda one: (one.header.tags.date or datetime.min, str(one.frame.source)))
    runs = [[one for one in timed if one in bracket] for bracket in brackets]
    if (length := max(map(len, runs))) < 2:
        return brackets
    usual = mode(_pattern(run) for run in runs if len(run) == length)
    first = 0
    while len(run := timed[first : first + length]) == length:
        met = [bracket for bracket in brackets if any(one in run for one in bracket)]
        whole = all(one in run for bracket in met for one in bracket)
        if not (whole and _pattern(run) == usual and _is_unbroken(run)):
            first += 1
            continue
        if sum(map(len, met)) < length or met[1:]:
            brackets = [bracket for bracket in brackets if bracket not in met]
            brackets.append(sorted(run, key=lambda one: one.header.exif.exposure or 0))
        first += length
    return brackets


def _pattern(run: Sequence[Survey]) -> tuple[int, ...]:
    stops = [one.header.exif.exposure or 0 for one in run]
    return tuple(np.rint(_STEPS_A_STOP * np.diff(stops)).astype(int).tolist())


def _is_unbroken(run: Sequence[Survey]) -> bool:
    dates = [one.header.tags.date for one in run if one.header.tags.date]
    return all((b - a).total_seconds() <= _LONGEST_PAUSE_S for a, b in pairwise(dates))
