"""Masks as people make them, in files and in arrays."""

import functools

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

import panoloom
import scenes
from panoloom.pipeline.frames.masks import given_mask
from photo_files import save, save_heic

WIDTH, HEIGHT = 480, 360
Y, X = np.mgrid[:HEIGHT, :WIDTH]
DISC = np.hypot(X - 151, Y - 173) < 60
BOX = (abs(X - 371) < 45) & (abs(Y - 101) < 30)
BOTH = DISC | BOX
RED, WHITE, BLACK = (255, 0, 0), (255, 255, 255), (0, 0, 0)


@functools.cache
def photo():
    return scenes.shoot_all(scenes.world(), scenes.row(2))[0]


def selected(source, original=photo):
    mask = given_mask(source, WIDTH, HEIGHT, "a.jpg", original)
    assert mask.factor == 1
    return mask.cells


def assert_selects(source, marks=BOTH, within=0):
    found, reach = selected(source), np.ones((2 * within + 1,) * 2, np.uint8)
    assert found[cv2.erode(np.uint8(marks), reach) > 0].all()
    assert not found[cv2.dilate(np.uint8(marks), reach) == 0].any()


def painted(disc, box=None, ground=0, dtype=np.uint8):
    picture = np.full((HEIGHT, WIDTH, np.size(disc)), ground, dtype)
    picture[DISC], picture[BOX] = disc, disc if box is None else box
    return picture


def soft(marks=BOTH):
    return cv2.GaussianBlur(np.float32(marks), (0, 0), 4)[..., None]


def layer(colours, opacity):
    return np.dstack([np.broadcast_to(colours, (HEIGHT, WIDTH, 3)), 255.1 * opacity]).astype("u1")


@pytest.mark.parametrize(("suffix", "within"), [(".png", 0), (".jpg", 3), (".webp", 3)])
@pytest.mark.parametrize(
    "colours",
    [(RED,), ((0, 255, 0),), ((0, 0, 255),), ((0, 0, 90),), ((60, 60, 60),), ((126, 126, 126),)]
    + [(WHITE,), (RED, WHITE), (RED, (0, 0, 110)), ((255, 255, 0), (0, 128, 0))],
    ids=str,
)
def test_any_colour_on_black(tmp_path, colours, suffix, within):
    assert_selects(save(tmp_path / f"a{suffix}", painted(*colours)), within=within)


@pytest.mark.parametrize("quality", [20, 50, 70, 95])
@pytest.mark.parametrize("colour", [RED, (0, 0, 255), WHITE, (90, 90, 90)], ids=str)
def test_the_ringing_of_jpeg_is_no_paint(tmp_path, colour, quality):
    Image.fromarray(painted(colour)).save(tmp_path / "a.jpg", quality=quality)
    assert_selects(tmp_path / "a.jpg", within=3)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(
    ("dtype", "labels"),
    [("u1", (1, 1)), ("u1", (1, 7)), ("u2", (1, 1)), ("u2", (255, 255)), ("u2", (1, 900))],
)
def test_labels(tmp_path, dtype, labels, suffix):
    space = "b-w" if dtype == "u1" else "grey16"
    assert_selects(save(tmp_path / f"a{suffix}", painted(*labels, dtype=dtype), space))


def test_many_labels(tmp_path):
    labels = np.uint16((Y // 20 * 24 + X // 20 + 1) * (Y < 200))
    assert_selects(save(tmp_path / "a.png", labels, "grey16"), labels > 0)
    assert_selects(labels, labels > 0)


@pytest.mark.parametrize("options", [{}, {"transparency": 0}, {"bits": 2}], ids=str)
@pytest.mark.parametrize("second", [(0, 128, 0), (224, 224, 192)], ids=str)
def test_a_palette(tmp_path, second, options):
    image = Image.fromarray(painted(1, 2)[..., 0])
    image.putpalette([*BLACK, 128, 0, 0, *second])
    image.save(tmp_path / "a.png", **options)
    assert_selects(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_one_bit(tmp_path, suffix):
    Image.fromarray(BOTH).save(tmp_path / f"a{suffix}")
    assert_selects(tmp_path / f"a{suffix}")


@pytest.mark.parametrize("colour", [WHITE, RED, (135, 135, 135), (40, 40, 40)], ids=str)
def test_a_soft_brush_ends_halfway(tmp_path, colour):
    assert_selects(save(tmp_path / "a.png", np.uint8(soft() * colour + 0.5)), within=4)


@pytest.mark.parametrize("opacity", [1, 0.4, 0.05])
@pytest.mark.parametrize("colours", [BLACK, RED, WHITE, painted(RED, (0, 0, 90))], ids=range(4))
def test_a_brush_on_an_empty_layer(tmp_path, colours, opacity):
    hard = layer(colours, opacity * BOTH)
    assert_selects(hard)
    assert_selects(save(tmp_path / "a.png", hard))
    assert_selects(save(tmp_path / "a.tif", hard * np.uint16(257), "rgb16"))
    assert_selects(save(tmp_path / "a.png", layer(colours, opacity * soft())), within=6)


def test_a_faint_stroke_counts_beside_a_strong_one(tmp_path):
    assert_selects(save(tmp_path / "a.png", layer(RED, DISC + 0.2 * BOX)))


def test_a_faint_layer_is_turned_upright(tmp_path):
    stored = np.ascontiguousarray(np.rot90(layer(RED, 0.3 * BOTH)))
    assert_selects(save(tmp_path / "a.png", stored, fields={"orientation": 6}))


def test_a_faint_layer_in_heic(tmp_path):
    assert_selects(save_heic(tmp_path / "a.heic", layer(RED, 0.3 * BOTH), "RGBA"), within=2)


@pytest.mark.parametrize(
    ("picture", "marks"),
    [
        (painted(WHITE, ground=100), BOTH),
        (painted(WHITE, (100, 100, 100)), DISC),
        (painted(BLACK, ground=255), ~BOTH),
        (painted(RED, ground=255), ~BOTH),
        (painted((253, 231, 37), ground=(68, 1, 84)), BOTH),
        (painted(WHITE, ground=255), Y >= 0),
        (layer(painted(WHITE, BLACK), BOTH), DISC),
        (layer(painted(WHITE), Y >= 0), BOTH),
        (np.uint8(np.dstack([X // 2] * 3)), X >= 256),
    ],
    ids=range(9),
)
def test_beside_white_what_is_under_half_bright_is_background(tmp_path, picture, marks):
    assert_selects(save(tmp_path / "a.png", picture), marks)


@pytest.mark.parametrize(
    "array",
    [BOTH, BOTH[..., None], np.dstack([BOTH] * 3), np.dstack([BOTH] * 4), BOTH * 1, BOTH * -1]
    + [BOTH * 1.0, BOTH * 255.0, BOTH * 1e-6, np.float16(BOTH), (BOTH * 300).astype(">u2")]
    + [painted(1, 255)[..., 0], painted(1, 10**6, dtype=int), painted(0.2, 1, dtype=float)]
    + [painted(RED), painted(RED) / 255, painted(RED, dtype=int), painted((1, 1, 1))]
    + [layer(painted(RED), Y >= 0), layer(BLACK, 0.3 * BOTH) / 255, painted((0, 255))],
    ids=lambda array: f"{array.dtype}{array.shape[2:]}",
)
def test_arrays(array):
    assert_selects(array)


def test_an_array_of_probabilities_is_cut_halfway():
    noise = np.random.default_rng(1).uniform(0, 0.05, (HEIGHT, WIDTH, 1))
    assert_selects(0.95 * soft() + noise, within=4)


def test_an_array_of_ones_selects_all():
    assert selected(np.ones((HEIGHT, WIDTH))).all()


@pytest.mark.parametrize("scale", [1, 0.5])
@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize(("colour", "opacity"), [(RED, 1), ((255, 0, 255), 0.6)])
def test_paint_over_a_copy_of_the_photo(tmp_path, colour, opacity, suffix, scale):
    cover = opacity * BOTH[..., None]
    copy = np.uint8(photo() * (1 - cover) + cover * colour)
    copy = cv2.resize(copy, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    path = save(tmp_path / f"a{suffix}", copy, **({"Q": 85} if suffix == ".jpg" else {}))
    assert_selects(path, within=round(10 / scale))
    assert selected(path)[BOTH].all()


def test_paint_in_a_colour_that_the_photo_has_beside_it_is_refused():
    original = photo().copy()
    original[150:200, :150] = WHITE
    with pytest.raises(panoloom.MaskError, match="in one of the photo's colours"):
        selected(np.maximum(original, painted(WHITE)), lambda: original)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (photo, "with no paint on it"),
        (lambda: layer(photo(), ~BOTH), "with parts erased"),
        (lambda: layer(photo(), DISC), "with parts erased"),
        (lambda: np.maximum(photo() // 2, painted(RED)), "looks like a photo"),
        (lambda: photo()[::-1, ::-1], "looks like a photo"),
        (lambda: np.where(BOTH, np.nan, 0), "not finite"),
    ],
)
def test_what_cannot_be_told_is_refused(make, cause):
    with pytest.raises(panoloom.MaskError, match=f"the mask of a.jpg: .*{cause}"):
        selected(make())


def test_a_drawing_needs_no_decoding_of_the_photo(tmp_path):
    selected(save(tmp_path / "a.jpg", painted(RED)), original=pytest.fail)


@pytest.mark.parametrize("kind", ["exclude", "keep"])
@pytest.mark.parametrize("empty", [painted(BLACK), layer(WHITE, 0 * X)], ids=["black", "clear"])
def test_a_mask_that_selects_nothing_is_an_error(tmp_path, empty, kind):
    for mask in (empty, save(tmp_path / "a.png", empty), X < 0):
        with pytest.raises(panoloom.MaskError, match="the mask of photo 1 selects nothing"):
            panoloom.align([photo(), photo()], **{kind: {1: mask}})


def test_aligning_takes_overpaint_and_a_photos_own_opaque_alpha():
    pile = [layer(each, Y >= 0) for each in scenes.shoot_all(scenes.world(), scenes.row(2))]
    copy = np.where(DISC[..., None], np.uint8(RED), photo())
    first, second = panoloom.align(pile, exclude={0: copy}).panoramas[0].cameras
    assert first.excluded.cells[DISC].all() and first.excluded.cells.sum() < 1.4 * DISC.sum()
    assert second.excluded is None


@pytest.mark.parametrize("label", [np.float32(1), np.float32(0.2), np.int16(-1), np.int8(3)])
def test_a_tiff_of_floats_or_signed_labels(tmp_path, label):
    tifffile.imwrite(tmp_path / "a.tif", BOTH * label)
    assert_selects(tmp_path / "a.tif")


def test_paint_over_a_grey_photo_of_16_bits():
    grey = photo()[..., 1:2]
    copy = np.where(BOTH[..., None], np.uint8(RED), grey)
    assert selected(copy, lambda: grey * np.uint16(257))[BOTH].all()


def test_a_painted_copy_of_data_is_refused():
    copy = np.where(BOTH[..., None], np.uint8(RED), photo())
    with pytest.raises(panoloom.MaskError, match="looks like a photo"):
        selected(copy, lambda: np.float32(photo()))
