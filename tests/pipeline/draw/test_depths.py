"""Grey, alpha, 16 bits and colour profiles come out as they went in."""

import functools

import numpy as np
import pytest
import pyvips

import scenes
from aligned import whole
from command import opened, pixels_of, save_all
from given import depths, given, psnr, truth
from panoloom import LossWarning
from panoloom.io.icc import named_profile

VIEWS = scenes.row(3, step=25)
KINDS = {
    "grey": (1, 255),
    "grey and alpha": (2, 255),
    "RGB": (3, 255),
    "RGBA": (4, 255),
    "16-bit grey": (1, 65535),
    "16-bit RGB": (3, 65535),
    "16-bit RGBA": (4, 65535),
    "12-bit grey": (1, 4095),
    "12-bit RGB": (3, 4095),
}


@functools.cache
def photos():
    return scenes.shoot_all(scenes.world(), VIEWS)


def as_kind(photo, kind):
    channels, white = KINDS[kind]
    dtype = np.uint8 if white == 255 else np.uint16
    colour = np.rint((photo if channels > 2 else photo[..., 1:2]) * (white / 255)).astype(dtype)
    if channels % 2 == 0:
        return np.dstack([colour, np.full(photo.shape[:2], np.iinfo(dtype).max, dtype)])
    return colour.squeeze()


def likeness(picture, true, white):
    return psnr(picture * (255 / white), true * (255 / white))


@pytest.mark.parametrize("kind", KINDS)
def test_arrays_and_files_come_out_as_they_went_in(tmp_path, kind):
    arrays = [as_kind(photo, kind) for photo in photos()]
    panorama = whole(arrays)
    picture, true = panorama.render(), as_kind(truth(panorama, VIEWS), kind)
    assert (picture.dtype, picture.shape) == (true.dtype, true.shape)
    assert likeness(picture, true, KINDS[kind][1]) > 40
    for suffix in (".png", ".tif"):
        whole(save_all(tmp_path / suffix, arrays, suffix)).write(tmp_path / f"pano{suffix}")
        assert np.array_equal(pixels_of(tmp_path / f"pano{suffix}"), picture)


@pytest.mark.parametrize("as_files", [False, True], ids=["arrays", "files"])
@pytest.mark.parametrize(
    ("kinds", "result"),
    [
        (("grey", "RGB", "grey"), "RGB"),
        (("grey", "16-bit grey", "grey"), "16-bit grey"),
        (("16-bit grey", "RGBA", "RGB"), "16-bit RGBA"),
        (("16-bit RGB", "RGB", "16-bit grey"), "16-bit RGB"),
        (("12-bit RGB", "12-bit RGB", "12-bit grey"), "12-bit RGB"),
    ],
)
def test_a_mix_loses_nothing(tmp_path, kinds, result, as_files):
    greys = [photo[..., [1, 1, 1]] for photo in photos()]
    pile = [as_kind(photo, kind) for photo, kind in zip(greys, kinds, strict=True)]
    panorama = whole(save_all(tmp_path / "photos", pile) if as_files else pile)
    picture, true = panorama.render(), as_kind(truth(panorama, VIEWS)[..., [1, 1, 1]], result)
    assert (picture.dtype, picture.shape) == (true.dtype, true.shape)
    assert likeness(picture, true, KINDS[result][1]) > 38


def test_a_photo_without_highlights_is_not_taken_for_one_of_fewer_bits():
    pile = [as_kind(photo, "12-bit RGB") for photo in photos()]
    pile[0][100:110, 100:110] = 60_000
    panorama = given(VIEWS, pile, exposure="none")
    picture, true = panorama.render(), as_kind(truth(panorama, VIEWS), "12-bit RGB")
    assert picture.max() > 55_000
    assert likeness(picture[:, -200:], true[:, -200:], 4095) > 38


@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_16_bit_ramp_keeps_its_steps(scale):
    ramp = np.broadcast_to(30_000 + np.arange(360, dtype=np.uint16)[:, None, None], (360, 480, 3))
    pair = [scenes.View(), scenes.View(yaw=0.01)]
    column = given(pair, [ramp, ramp], scale=scale).render()[4:-4, 100, 1]
    assert np.ptp(column) > 330
    assert abs(np.diff(np.int32(column)) - 1 / scale).max() <= 1


@pytest.mark.parametrize(("kind", "depth"), [("RGB", 16), ("16-bit RGB", 8)])
def test_another_depth_keeps_the_brightness(kind, depth):
    panorama = given(VIEWS, [as_kind(photo, kind) for photo in photos()])
    picture = panorama.render(depth=depth)
    assert picture.itemsize == depth // 8
    assert psnr(picture * (255 / (2**depth - 1)), truth(panorama, VIEWS)) > 40


def test_twelve_bits_in_a_16_bit_photo_are_dark_in_eight():
    panorama = given(VIEWS, [as_kind(photo, "12-bit RGB") for photo in photos()])
    with pytest.warns(LossWarning, match="nearly black; keep 16 bits"):
        assert abs(panorama.render(depth=8) - panorama.render() / 257).max() < 1


@pytest.mark.parametrize("scale", [1, 0.3])
@pytest.mark.parametrize("kind", ["grey and alpha", "RGBA", "16-bit RGBA"])
def test_transparent_pixels_are_never_drawn(tmp_path, kind, scale):
    def picture(hidden):
        pile = [as_kind(photo, kind) for photo in photos()]
        pile[1][100:260, 150:330] = pile[0][150:200, 20:70] = 0
        pile[1][100:260, 150:330, :-1] = pile[0][150:200, 20:70, :-1] = hidden
        return whole(pile, crop="none", scale=scale)

    white = KINDS[kind][1]
    panorama = picture(white)
    found, true = panorama.render(), as_kind(truth(panorama, VIEWS), kind)
    x, y = panorama.to_canvas(0, [[45, 175]])[0].round().astype(int)
    assert not found[y, x].any()
    x, y = panorama.to_canvas(1, [[240, 180]])[0].round().astype(int)
    assert found[y, x, -1] == white
    shot = found[..., -1] > 0
    assert found[shot][:, :-1].max() < 0.92 * white
    assert likeness(found[shot], true[shot], white) > (40 if scale == 1 else 27)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".avif"])
def test_alpha_is_where_nothing_was_shot(tmp_path, suffix):
    panorama = given(VIEWS, photos(), crop="none")
    panorama.write(tmp_path / f"pano{suffix}")
    alpha, seen = pixels_of(tmp_path / f"pano{suffix}")[..., 3], depths(panorama, VIEWS).max(0)
    assert alpha[seen > 0.5].min() > 240 and alpha[seen < -0.5].max() < 15


def test_a_planet_has_alpha_in_its_hole(tmp_path):
    given(scenes.ring(8, size=(160, 120)), projection="stereographic").write(tmp_path / "pano.png")
    picture = pixels_of(tmp_path / "pano.png")
    assert picture.shape[2] == 4 and not picture[len(picture) // 2, len(picture) // 2].any()


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize("kind", ["grey", "RGBA", "16-bit RGB", "16-bit RGBA"])
def test_strides_and_byte_order_do_not_matter(kind):
    pile = [as_kind(photo, kind) for photo in photos()]
    expected = given(VIEWS, pile).render()
    for rearranged in (
        np.asfortranarray,
        misaligned,
        lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
        lambda array: array.repeat(2, axis=1)[:, ::2],
        lambda array: array.astype(array.dtype.newbyteorder()),
    ):
        assert np.array_equal(given(VIEWS, list(map(rearranged, pile))).render(), expected)


def converted(tmp_path, pixels, space):
    """An image in that space which looks as the sRGB pixels do."""
    (tmp_path / "space.icc").write_bytes(named_profile(space))
    image = pyvips.Image.new_from_array(pixels, interpretation="auto")
    depth, target = 8 * pixels.itemsize, str(tmp_path / "space.icc")
    return image.icc_transform(target, input_profile="srgb", intent="relative", depth=depth)


@pytest.mark.parametrize(
    ("kind", "tagged"), [("16-bit RGB", [0, 1, 2]), ("RGB", [0, 1, 2]), ("RGB", [1])]
)
def test_a_profile_is_kept_and_a_mixed_set_is_converted_to_it(tmp_path, kind, tagged):
    world = np.uint8(scenes.world() * [1.1, 0.6, 0.35])
    pile = [as_kind(photo, kind) for photo in scenes.shoot_all(world, VIEWS)]
    paths = save_all(tmp_path / "photos", pile)
    for i in tagged:
        converted(tmp_path, pile[i], "Display P3").write_to_file(paths[i])
    panorama, white = whole(paths), KINDS[kind][1]
    srgb = as_kind(truth(panorama, VIEWS, world), kind)
    true = converted(tmp_path, srgb, "Display P3").numpy()
    assert likeness(srgb, true, white) < 33
    for exposure in ("auto", "none"):
        panorama.write(tmp_path / "pano.tif", exposure=exposure, overwrite=True)
        assert opened(tmp_path / "pano.tif").get("icc-profile-data") == named_profile("Display P3")
        assert likeness(pixels_of(tmp_path / "pano.tif"), true, white) > 40


def test_a_wrong_depth_is_named():
    with pytest.raises(ValueError, match="depth must be one of 8, 16, 32"):
        given(VIEWS, photos()).render(depth=12)
