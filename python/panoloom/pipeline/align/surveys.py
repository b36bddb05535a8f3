"""Reading each photo once, and what alignment keeps of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from panoloom import _core
from panoloom.pipeline.frames.cache import PhotoCache
from panoloom.pipeline.frames.proxies import first_look
from panoloom.runtime import needs
from panoloom.runtime.workers import Workers
from panoloom.scene.composition import Unmatched
from panoloom.scene.errors import PhotoError
from panoloom.scene.frame import Frame
from panoloom.scene.header import Header, is_slide
from panoloom.scene.lens import ValidRegion
from panoloom.scene.mask import Mask, to_core, union
from panoloom.scene.station import Station

# In pixels of the working copy. Smaller holes in the data are closed up before features are sought.
_SMALLEST_HOLE = 4
# A tile of a slide gets a quarter of the features and of the pixels for tracking, from its proxy.
_LIGHT_FEATURES, _LIGHT_COARSE_PIXELS = 350, 32e3


@dataclass(frozen=True, eq=False)
class Survey:
    frame: Frame
    """With its transparency and its fingerprint."""
    header: Header
    valid: ValidRegion
    unmatchable: Mask | None
    """What is excluded, lies outside the valid region, or holds no data."""
    features: _core.Features
    proxy: _core.Reduced
    station: Station = field(default_factory=Station)


def survey_frames(
    frames: Sequence[Frame],
    valid: Mapping[int, ValidRegion],
    stations: Mapping[int, Station],
    cache: PhotoCache,
    workers: Workers,
    stage: str = "Reading",
) -> tuple[list[Survey], list[Unmatched]]:
    """The surveys come sorted by their content, so that no result depends on the input's order."""
    headers = [cache.header(frame.source) for frame in frames]
    again = not workers.executor and needs.fit_the_disk_cache(headers)
    jobs = [(frame, valid.get(frame.source.index, ValidRegion())) for frame in frames]
    surveys, unmatched = [], []
    survey = partial(_survey, cache=cache, again=again, lightly=is_slide(headers))
    results = workers.spread(stage, survey, jobs)
    for frame, found in zip(frames, results, strict=True):
        if isinstance(found, Unmatched):
            unmatched.append(found)
            continue
        # A cluster sends back a copy of the source, which the cache does not know.
        own, station = replace(found.frame, source=frame.source), stations.get(frame.source.index)
        surveys.append(replace(found, frame=own, station=station or Station()))
        cache.keep_proxy(frame.source, found.proxy)
    return sorted(surveys, key=by_content), unmatched


def fine_features(survey: Survey, cache: PhotoCache) -> _core.Features:
    pixels, linear = cache.pixels(survey.frame.source, again=False), survey.header.format.linear
    return _core.detect_fine_features(pixels, linear, to_core(survey.unmatchable))


def photo_infos(surveys: Sequence[Survey]) -> list[_core.PhotoInfo]:
    groups: dict[object, int] = {}
    scans: dict[str, int] = {}
    return [
        _core.PhotoInfo(
            _core.Lens(one.frame.width, one.frame.height, 1, valid=one.valid.to_core()),
            groups.setdefault(one.header.lens_key, i),
            one.header.exif.focal or None,
            _core.exposure_quality(one.proxy),
            to_core(one.frame.excluded),
            to_core(one.frame.kept),
            _core.Station(
                scans.setdefault(one.station.scan, i),
                one.station.position,
                one.station.in_pixels,
                one.station.number,
            ),
        )
        for i, one in enumerate(surveys)
    ]


def _survey(
    job: tuple[Frame, ValidRegion], cache: PhotoCache, again: bool, lightly: bool
) -> Survey | Unmatched:
    frame, valid = job
    try:
        header, seen = cache.header(frame.source), first_look(frame.source, cache, again=again)
    except PhotoError as error:
        return Unmatched.of(frame.source, error.cause, unreadable=True)
    frame = seen.completed(frame)
    mask = union(frame.excluded, union(_outside(valid, frame), _holes(seen.working, frame)))
    size, options = (frame.width, frame.height), _core.SiftOptions()
    if lightly:
        options.max_features, options.coarse_pixels = _LIGHT_FEATURES, _LIGHT_COARSE_PIXELS
        options.double_below_pixels = 0
    features = _core.detect_features(
        seen.proxy if lightly else seen.working, *size, options, to_core(mask)
    )
    return Survey(frame, header, valid, mask, features, seen.proxy)


def _outside(valid: ValidRegion, frame: Frame) -> Mask | None:
    if valid == ValidRegion():
        return None
    cell = _core.working_factor(frame.width, frame.height)
    x, y = np.meshgrid(*(np.arange(0, side, cell) for side in (frame.width, frame.height)))
    middles = np.column_stack([x.ravel(), y.ravel()]) + (cell - 1) / 2
    return Mask(valid.to_core().insets(middles).reshape(x.shape) < cell / 2, cell)


def _holes(working: _core.Reduced, frame: Frame) -> Mask | None:
    if working.pixels.dtype.kind != "f":
        return None
    rows, columns = working.pixels.shape[:2]
    holes = np.isnan(_core.shrink(working.pixels, _SMALLEST_HOLE, True).pixels).all(2)
    cells = holes.repeat(_SMALLEST_HOLE, 0).repeat(_SMALLEST_HOLE, 1)[:rows, :columns]
    return Mask(np.ascontiguousarray(cells), working.factor) if holes.any() else None


def by_content(survey: Survey) -> tuple[int, str, float, int]:
    """Blank tiles may be identical, and then go by their numbers."""
    exif = survey.header.exif
    return _core.content_hash(survey.proxy), exif.lens, exif.focal or 0, survey.station.number or 0
