"""The memory that each stage takes, from the sizes of its photos. The figures are measured."""

from collections.abc import Sequence

from panoloom import _core
from panoloom.files.header import Header
from panoloom.memory.machine import free_memory
from panoloom.memory.store import MB, Needs


def to_align(headers: Sequence[Header]) -> Needs:
    """Each photo's features, proxy and overlaps; and a thread's two photos, or its scale space."""
    fixed = 24 * MB + sum(900_000 + 7 * _proxy_pixels(header) for header in headers)
    work = (h.decode_bytes + max(_bytes(h), 24 * _finest_pixels(h)) for h in headers)
    return Needs(fixed, max(work, default=0))


def to_plan(headers: Sequence[Header]) -> Needs:
    """The layers of all photos at once."""
    nodes = sum(map(_proxy_pixels, headers)) * min((24 / len(headers)) ** 0.5, 1)
    work = max(header.decode_bytes + _bytes(header) for header in headers)
    return Needs(_proxies(headers) + int(42 * nodes), max(work, 16 * MB))


def to_draw(headers: Sequence[Header], strip_bytes: int, join_bytes: int = 0) -> Needs:
    """The proxies and the plan; and a thread's strips, and the photos that it decodes or maps."""
    planning = to_plan(headers)
    plan = (planning.fixed - _proxies(headers)) // 3
    return Needs(_proxies(headers) + plan + join_bytes, planning.per_thread + strip_bytes)


def to_draw_any(headers: Sequence[Header]) -> Needs:
    """For a canvas that is not known yet: the photos in one row, or a ring of the longest lens."""
    row = sum(max(header.width, header.height) for header in headers)
    ring = max(7 * (header.exif.focal or row) for header in headers)
    depth = 2 if any(header.deep for header in headers) else 1
    return to_draw(headers, int(min(0.8 * row, ring, 70_000)) * 256 * 4 * depth * 3)


def fit_the_disk_cache(headers: Sequence[Header]) -> bool:
    """If so, spilling a photo is a mere copy, and cheaper than decoding it again."""
    return sum(map(_bytes, headers)) < free_memory() // 2


def _bytes(header: Header) -> int:
    """With the 8-bit copy of a deep photo."""
    return header.width * header.height * (9 if header.deep else 3)


def _proxies(headers: Sequence[Header]) -> int:
    return sum(40_000 + 4 * _proxy_pixels(header) for header in headers)


def _proxy_pixels(header: Header) -> int:
    return header.width * header.height // _core.proxy_factor(header.width, header.height) ** 2


def _finest_pixels(header: Header) -> int:
    """Of the image in which a closer look finds its features."""
    factor = _core.working_factor(header.width, header.height)
    return header.width * header.height * 4 // (2 * ((factor + 1) // 2) if factor > 1 else 1) ** 2
