"""A thing that moved is whole or gone, and is not drawn twice if a seam can avoid it."""

import numpy as np
import pytest

import near
import scenes
from given import drawing_only, given
from near import PAIR, box, mended, walker

COAT = 34 * 50


def coats(picture):
    return (abs(picture.astype(int) - (255, 0, 255)).sum(2) < 90).sum() / COAT


def walking(*places, seed=0):
    """The overlap runs from -185 to 185."""
    views = zip(PAIR, places, strict=True)
    return [near.shoot(view, walker(u), contrast=0.6, seed=seed) for view, u in views]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "places", [(-80, 70), (-130, 140), (-40, 260), (-270, 60)], ids=lambda places: f"{places}"
)
def test_a_walker_is_drawn_once(places, seed):
    photos = walking(*places, seed=seed)
    assert coats(given(PAIR, photos, seams="nearest").render()) == pytest.approx(2, abs=0.25)
    panorama = mended(PAIR, photos)
    assert coats(panorama.render()) == pytest.approx(1, abs=0.15)
    assert panorama.verdict.flaws == ()


def test_a_seam_does_not_slip_through_a_part_that_has_the_colour_of_the_ground():
    """Such as the white shirt of someone who lies in the snow."""
    things = [(box(u, 0, 14, 30), (255, 0, 255)) for u in (-26, 26)]
    photos = [near.shoot(PAIR[0], things), near.shoot(PAIR[1], [])]
    share = coats(given(PAIR, photos, seams="nearest").render()) * COAT / (2 * 28 * 60)
    assert share == pytest.approx(0.5, abs=0.1)
    share = coats(mended(PAIR, photos).render()) * COAT / (2 * 28 * 60)
    assert min(share, abs(1 - share)) < 0.1


def test_other_photos_keep_the_seams_unless_someone_stands_on_them():
    empty = [near.shoot(view, [], contrast=0.6) for view in PAIR]
    panorama = mended(PAIR, empty)
    owners = panorama.owners()
    assert np.array_equal(panorama.with_photos([photo // 2 for photo in empty]).owners(), owners)
    u = np.flatnonzero(np.diff(owners[round(32 - panorama.canvas.top)]))[0] + panorama.canvas.left
    later = [near.shoot(PAIR[0], walker(u), contrast=0.6), empty[1]]
    assert 0.2 < coats(panorama.renderer()(later)) < 0.8
    share = coats(panorama.with_photos(later).render())
    assert min(share, abs(1 - share)) < 0.1


def test_seams_are_placed_anew_if_a_photo_is_no_longer_drawn():
    views = scenes.row(3, step=15, size=near.SIZE)
    photos = [near.shoot(view, walker(0) if view is views[0] else []) for view in views]
    share = coats(drawing_only(mended(views, photos), [True, False, True]).render())
    assert min(share, abs(1 - share)) < 0.1
