"""A file that no longer shows the view that was aligned is named; one with other tones is drawn."""

import json

import numpy as np
import pytest
import pyvips

import panoloom
import scenes
from aligned import noisy, whole
from command import run, save_all
from panoloom import stages
from panoloom.api.panorama import drawing_of
from panoloom.pipeline.frames.fingerprint import FORM, fingerprint, likeness, same_view

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def as_bytes(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def compressed(photo):
    jpeg = pyvips.Image.new_from_array(photo).jpegsave_buffer(Q=40)
    return pyvips.Image.new_from_buffer(jpeg, "").numpy()


def alike(a, b):
    return same_view(fingerprint(a), fingerprint(b))


@pytest.fixture(scope="module")
def photos():
    return scenes.shoot_all(scenes.world(), scenes.row(2, step=30))


@pytest.fixture
def paths(photos):
    paths = save_all("photos", photos)
    panoloom.align(paths, scale=0.3).save("p.json")
    return paths


def loaded():
    return panoloom.Project.load("p.json").panoramas[0]


def fingerprints_of(panorama):
    return [frame.fingerprint for frame in drawing_of(panorama).composition.frames]


EDITS = {
    "lighter": lambda photo: as_bytes(255 * (photo / 255) ** 0.5),
    "darker": lambda photo: as_bytes(255 * (photo / 255) ** 2),
    "overexposed": lambda photo: as_bytes(photo * 1.6),
    "underexposed": lambda photo: as_bytes(photo * 0.3),
    "warmer": lambda photo: as_bytes(photo * [1.25, 1, 0.7]),
    "grey": lambda photo: as_bytes(photo.mean(-1, keepdims=True)).repeat(3, -1),
    "compressed": compressed,
    "retouched": scenes.stamped,
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_photo_shows_the_same_view(photos, edit):
    assert alike(photos[0], EDITS[edit](photos[0]))


def test_neighbours_and_mirrored_or_turned_photos_show_another(photos):
    photo = photos[0]
    assert not alike(photo[:, :400], photo[:, 40:440])
    assert not alike(photo[:300], photo[30:330])
    for other in photo[::-1], photo[:, ::-1], photo[::-1, ::-1], np.rot90(photo), photo * 0:
        assert not alike(photo, other)


def test_a_horizon_that_neighbours_share_does_not_make_them_alike(photos):
    seascape = as_bytes(photos[0] * 0.2 + np.repeat([190, 20], 180)[:, None, None])
    assert not alike(seascape[:, :400], seascape[:, 40:440])


def test_a_blank_photo_stays_itself():
    sky = as_bytes(np.linspace(120, 180, 360)[:, None, None] + np.zeros((480, 3)))
    for blank in sky, sky * 0, sky[:1, :1], sky[:5, :9], *noisy([sky], 3):
        assert FORM.fullmatch(fingerprint(blank))
        assert alike(blank, blank) and alike(blank, compressed(blank))


def test_the_digits_are_those_that_projects_store():
    pixels = np.zeros((34, 51, 3), np.uint8)
    pixels[2:4, 6:9] = 10
    digits = fingerprint(pixels)
    assert digits == "4714".ljust(16, "4") + "4174".ljust(240, "4")
    assert likeness(digits, "4" * 256) == pytest.approx((32 / (36 + 32)) ** 0.5)


def test_swapped_photos_are_named_and_can_be_drawn_on_purpose(photos, paths):
    for path, photo in zip(paths, photos[::-1], strict=True):
        scenes.save(path, photo)
    with pytest.raises(panoloom.PhotoError, match=r"0\.png: it no longer shows.*one of 2"):
        loaded().render()
    assert loaded().with_photos(paths).render().any()
    run("render p.json --photos photos --project q.json")
    assert panoloom.Project.load("q.json").panoramas[0].render().any()


def test_only_the_photo_with_another_view_is_refused(photos, paths):
    scenes.save(paths[0], EDITS["darker"](photos[0]))
    assert loaded().render().any()
    scenes.save(paths[1], photos[1][:, ::-1])
    with pytest.raises(panoloom.PhotoError) as refusal:
        loaded().write("pano.jpg")
    assert refusal.value.photo == str(paths[1].absolute())


def test_known_cameras_take_the_fingerprints_of_their_new_photos(photos, paths):
    panorama = stages.from_cameras(photos[::-1], loaded().cameras, scale=0.3)
    before, now = (fingerprints_of(one) for one in (loaded(), panorama))
    assert now == before[::-1] and panorama.render().any()


def test_photos_that_are_converted_for_drawing_are_still_themselves(photos):
    panorama = whole([photos[0] * np.uint16(257), photos[1] * np.uint16(4)], scale=0.3)
    assert panorama.render().any()


@pytest.mark.parametrize("wrong", ["444", "9" * 256, 4])
def test_a_damaged_fingerprint_is_refused(tmp_path, paths, wrong):
    record = json.loads((tmp_path / "p.json").read_text())
    record["panoramas"][0]["frames"][0]["fingerprint"] = wrong
    (tmp_path / "p.json").write_text(json.dumps(record))
    with pytest.raises(panoloom.ProjectError, match=r"frames\[0\]\.fingerprint"):
        loaded()
