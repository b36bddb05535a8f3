"""How well a panorama came out, judged from its cameras and links without opening a photo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import hypot
from statistics import median
from typing import Literal, get_args

import numpy as np
from panoloom.camera import Camera, Link, core_cameras
from panoloom.pipeline.align.graph import Components

from panoloom.pipeline.verdict.holes import find_holes
from panoloom.pipeline.verdict.ring import Ring, find_ring

Grade = Literal["good", "unchecked", "fair", "poor"]
"""From best to worst."""
Finding = tuple[Grade, str]

# Errors in thousandths of a photo's diagonal, from which the grade is fair and poor. Most real
# panoramas have 0.3 to 0.7, and those with parallax up to 2.5.
_PANORAMA_ERROR = (1.2, 2.0)
_LINK_ERROR = (4.0, 15.0)
_LEAST_DIAGONAL = 1000  # However small the photos are, an error of a pixel does not show.
_FEW_TIES = 12
_SLIVER = 0.08
_LARGE_GAPS = 0.02


@dataclass(frozen=True)
class Gap:
    """A hole that photos surround but none fills."""

    share: float
    """Its area over that of all that was shot."""
    near: str
    """The name of the nearest photo."""


@dataclass(frozen=True)
class WeakLink:
    photos: tuple[str, str]
    """Their names."""
    cameras: tuple[int, int]
    """Their places in the panorama's cameras."""
    ties: int
    error: float
    """In pixels of the photos."""
    reason: str


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    error: float | None
    """The root mean square of the ties' errors in pixels of the photos. None without links."""
    closed: bool | None
    """Whether links go all the way round. None if it is no ring, nor nearly one."""
    gaps: tuple[Gap, ...]
    """The largest first."""
    weakest: WeakLink | None
    advice: tuple[str, ...]
    """What is wrong and what to do about it, the worst first. Empty if the grade is good."""


def judge(cameras: Sequence[Camera], links: Sequence[Link], rms: float) -> Verdict:
    flat, placed = cameras[0].rotation is None, core_cameras(cameras)
    drawn = [i for i, camera in enumerate(cameras) if camera.drawn]
    holes = find_holes([placed[i] for i in drawn], flat=flat)
    gaps = tuple(Gap(float(f"{share:.2g}"), name_of(cameras[drawn[i]])) for share, i in holes)
    ring = None if flat else find_ring(placed, links)

    findings = list(_on_gaps(gaps, masked=any(camera.excluded for camera in cameras)))
    weakest = None
    if links:
        # The link that fits worst, of those that can show; and the one that most hangs on.
        shown = [link for link in links if cameras[link.a].drawn and cameras[link.b].drawn]
        worst = max(shown or links, key=lambda link: strain(link, cameras))
        thinnest, loose = _bottleneck(len(cameras), links)
        weakest = _weakest(cameras, worst, thinnest)
        findings += _on_ring(cameras, ring)
        findings += _on_errors(cameras, rms, worst)
        findings += _on_ties(cameras, thinnest, loose)
    else:
        findings.append(
            ("unchecked", "It has no ties to check the alignment by. Align the photos to get some.")
        )
    findings.sort(key=lambda finding: -get_args(Grade).index(finding[0]))
    return Verdict(
        grade=findings[0][0] if findings else "good",
        error=round(rms, 3) if links else None,
        closed=ring.closed if ring else None,
        gaps=gaps,
        weakest=weakest,
        advice=tuple(advice for _, advice in findings),
    )


def name_of(camera: Camera) -> str:
    return camera.path.name if camera.path else f"photo {camera.index}"


def strain(link: Link, cameras: Sequence[Camera]) -> float:
    """Its error in thousandths of its photos' diagonal."""
    return _relative(link.rms, [cameras[link.a], cameras[link.b]])


def grade_link(link: Link, cameras: Sequence[Camera]) -> Grade:
    return _grade(strain(link, cameras), _LINK_ERROR)


def _relative(error: float, cameras: Sequence[Camera]) -> float:
    diagonal = median(hypot(camera.width, camera.height) for camera in cameras)
    return 1000 * error / max(diagonal, _LEAST_DIAGONAL)


def _grade(error: float, limits: tuple[float, float]) -> Grade:
    return "good" if error < limits[0] else "fair" if error < limits[1] else "poor"


def _both(cameras: Sequence[Camera], a: int, b: int) -> str:
    return f"{name_of(cameras[a])} and {name_of(cameras[b])}"


def _bottleneck(count: int, links: Sequence[Link]) -> tuple[Link, list[int]]:
    """The last link needed when the strongest are taken first, and the photos that stay loose."""
    parts = Components(count)
    needed = [k for k in sorted(links, key=lambda k: -k.count) if parts.join(k.a, k.b)]
    return needed[-1], [i for i in range(count) if parts.of(i) != parts.of(needed[0].a)]


def _weakest(cameras: Sequence[Camera], worst: Link, thinnest: Link) -> WeakLink:
    """Whichever of the two is nearer to its limit, or further past it."""
    if strain(worst, cameras) / _LINK_ERROR[0] >= _FEW_TIES / thinnest.count:
        link, reason = worst, f"it fits worst, with an error of {worst.rms:.1f} px"
    else:
        link = thinnest
        reason = f"it has {link.count} ties, and no stronger link joins the two sides"
    names = name_of(cameras[link.a]), name_of(cameras[link.b])
    return WeakLink(names, (link.a, link.b), link.count, link.rms, reason)


def _on_gaps(gaps: Sequence[Gap], *, masked: bool) -> Iterator[Finding]:
    if gaps:
        holes = "a gap" if len(gaps) == 1 else f"{len(gaps)} gaps, the largest"
        remedy = "Add a photo of that spot" + (", or mask less." if masked else ".")
        grade: Grade = "fair" if sum(gap.share for gap in gaps) < _LARGE_GAPS else "poor"
        yield grade, f"The photos leave {holes} near {gaps[0].near}. {remedy}"


def _on_ring(cameras: Sequence[Camera], ring: Ring | None) -> Iterator[Finding]:
    if not ring or ring.closed:
        return
    ends = _both(cameras, *ring.ends)
    if ring.missing_deg:
        short = f"The circle is {max(ring.missing_deg, 1):.0f}° short of closing."
        yield "fair", f"{short} For a full 360°, add a photo between {ends}."
    else:
        unlinked = f"The photos go all the way round, but nothing ties {ends} together"
        yield "poor", f"{unlinked}, so expect a break there. Add a photo that overlaps both."


def _on_errors(cameras: Sequence[Camera], rms: float, worst: Link) -> Iterator[Finding]:
    if (grade := grade_link(worst, cameras)) != "good":
        pair = f"{_both(cameras, worst.a, worst.b)} disagree by {worst.rms:.0f} px."
        remedy = "If their seam shows, mask what moved or stood close, or leave one of them out."
        yield grade, f"{pair} {remedy}"
    if (grade := _grade(_relative(rms, cameras), _PANORAMA_ERROR)) != "good":
        remedy = (
            "The subject may not be flat: flatten it, or shoot from further away."
            if cameras[0].rotation is None
            else "The camera probably moved: next time, turn it about its lens."
        )
        yield grade, f"The photos fit only to {rms:.1f} px, so check the seams. {remedy}"


def _on_ties(cameras: Sequence[Camera], thinnest: Link, loose: list[int]) -> Iterator[Finding]:
    if thinnest.count < _FEW_TIES:
        pair = _both(cameras, thinnest.a, thinnest.b)
        yield "fair", f"Too few ties ({thinnest.count}) hold {pair}. Add a photo between them."
    elif cameras[thinnest.a].warp is not None and cameras[0].rotation is not None:
        # With parallax, ties in a sliver say little about the rest of its seam.
        camera = cameras[thinnest.a]
        across = 12**0.5 * np.linalg.svd(np.cov(thinnest.ties[:, :2].T, bias=True))[1][1] ** 0.5
        if across < _SLIVER * min(camera.width, camera.height):
            pair = _both(cameras, thinnest.a, thinnest.b)
            yield (
                "fair",
                f"{pair} share only a sliver. Check their seam, or add a photo there.",
            )
    if loose:
        names = name_of(cameras[loose[0]]) + (f" and {len(loose) - 1} more" if loose[1:] else "")
        yield "unchecked", f"No ties join {names} to the rest. Align the photos to get some."
