"""Where the stage stood for each tile, from the best that is known without seeing a pixel."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from panoloom.pipeline.frames.names import natural_order, stations_by_name
from panoloom.scene.frame import Source
from panoloom.scene.header import Header
from panoloom.scene.station import Station

Stations = dict[int, Station]
"""By a photo's index."""


def stations_of(headers: Mapping[Source, Header], listed: Mapping[int, Station]) -> Stations:
    """One for each source: as a caller or a positions file `listed` it, or by header or name."""
    by_index = {source.index: source for source in headers}
    named = _named(headers)
    stations = dict(named)
    for scan in _scans(named):
        stations |= _stated({i: named[i] for i in scan}, [headers[by_index[i]] for i in scan])
    for scan in _scans({i: station for i, station in listed.items() if i in named}):
        if len({listed[i].position for i in scan}) > 1:  # Fiji lists unknown positions as (0, 0).
            numbers = _numbers([by_index[i] for i in scan], named)
            stations |= {i: replace(listed[i], number=numbers[i]) for i in scan}
    return stations


def _scans(stations: Stations) -> Iterable[list[int]]:
    scans: dict[str, list[int]] = {}
    for index, station in stations.items():
        scans.setdefault(station.scan, []).append(index)
    return scans.values()


def _named(sources: Iterable[Source]) -> Stations:
    stations: Stations = {}
    folders: dict[str, list[Source]] = {}
    for source in sources:
        if source.path:
            folders.setdefault(str(source.path).removesuffix(source.name), []).append(source)
        else:
            stations[source.index] = Station("arrays", number=source.index)
    for folder, tiles in folders.items():
        by_name = stations_by_name(tile.name for tile in tiles)
        for tile in tiles:
            own = by_name[tile.name]
            stations[tile.index] = Station(folder + own.scan, own.position, number=own.number)
    return stations


def _stated(scan: Stations, headers: Sequence[Header]) -> Stations:
    """What the tiles' own files say, if that tells them apart and is in one unit."""
    stating = [header for header in headers if header.stage_position]
    units = {header.stage_in_pixels for header in stating}
    if len({header.stage_position for header in stating}) < 2 or len(units) > 1:
        return {}
    return {
        index: replace(station, position=header.stage_position, in_pixels=header.stage_in_pixels)
        for (index, station), header in zip(scan.items(), headers, strict=True)
    }


def _numbers(tiles: Sequence[Source], named: Stations) -> dict[int, int | None]:
    """The numbers in names of different patterns or folders cannot be compared."""
    if len({named[tile.index].scan for tile in tiles}) == 1:
        return {tile.index: named[tile.index].number for tile in tiles}
    places = natural_order(map(str, tiles))
    return {tile.index: places[str(tile)] for tile in tiles}
