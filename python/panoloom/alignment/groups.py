"""From linked photos to aligned groups."""

from collections.abc import Iterator, Sequence

from panoloom import _core, options
from panoloom.alignment.describe import Group, finish_group
from panoloom.alignment.shots import Shot, Stray, photo_infos
from panoloom.workers import Workers

_MOTIONS = {"rotation": _core.Motion.ROTATION, "flat": _core.Motion.SIMILARITY}
_REASONS = {
    _core.Cause.UNLINKED: "it overlaps no other photo",
    _core.Cause.OTHER_VIEWPOINT: "it matches other photos, but was not taken from the same spot",
    _core.Cause.SAME_VIEW: "it shows the same view as {other}, and none goes further",
    _core.Cause.UNSOLVED: "it matches other photos, but no cameras could be fitted to the matches",
}


def align_options(motion: options.Motion, lens: options.Lens) -> _core.AlignOptions:
    return _core.AlignOptions(_MOTIONS.get(motion), None if lens == "auto" else lens == "fisheye")


def align_group(
    shots: Sequence[Shot],
    links: Sequence[_core.Link],
    priors: Sequence[_core.PosePrior],
    settings: _core.AlignOptions,
    workers: Workers,
) -> Iterator[Group | Stray]:
    """Photos that links join may still fall apart, where the cameras show links to be false."""
    infos = photo_infos(shots)
    found = _core.align_group(
        [shot.features for shot in shots],
        infos,
        links,
        priors,
        settings,
        lambda i: shots[i].photo.shallow_pixels(),
        workers.report,
        workers.context(),
    )
    for left in found.left_out:
        reason = _REASONS[left.cause].format(other=shots[left.other].photo.name)
        yield Stray(shots[left.photo].photo.index, reason)
    for reconstruction in found.reconstructions:
        members = [member.photo for member in reconstruction.members]
        lens_groups = [infos[i].lens_group for i in members]
        yield finish_group([shots[i] for i in members], reconstruction, lens_groups, workers)
