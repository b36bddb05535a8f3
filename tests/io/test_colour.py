"""Profiles: reading them, choosing one, and converting to it."""

import io
import itertools

import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms

from panoloom.io.colour import common_profile, convert, same_space
from panoloom.io.header import read_header
from panoloom.io.icc import named_profile, space_of
from photo_files import difference, noise, ramps, save, save_heic, write_pixels


def built_in(name):
    return bytes(pyvips.Operation.call("profile_load", name))


SRGB, GREY = built_in("srgb"), built_in("sgrey")
OTHER_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
P3, ADOBE, WIDEST = map(named_profile, ["Display P3", "Adobe RGB", "BT.2020"])
DAMAGED = [b"", b"nonsense", P3[:200], P3[:128] + bytes(len(P3) - 128), built_in("cmyk")]


def linear_grey():
    """The built-in grey profile, with a gamma of 1."""
    entry = GREY.index(b"kTRC")
    at = int.from_bytes(GREY[entry + 4 : entry + 8], "big")
    return GREY[:at] + b"curv\0\0\0\0\0\0\0\1\1\0" + GREY[at + 14 :]


def test_equivalent_profiles_are_one_space():
    spaces = [[None, SRGB, OTHER_SRGB, GREY], [P3], [ADOBE], [WIDEST]]
    named = [(number, profile) for number, space in enumerate(spaces) for profile in space]
    for (first, a), (second, b) in itertools.product(named, repeat=2):
        assert same_space(a, b) == (first == second)


@pytest.mark.parametrize(
    ("profiles", "allowed"),
    [
        ([], [None]),
        ([None, None], [None]),
        ([ADOBE, ADOBE], [ADOBE]),
        ([GREY, GREY], [GREY]),
        ([SRGB, None, OTHER_SRGB], [SRGB, OTHER_SRGB]),
        ([None, P3, SRGB], [P3]),
        ([P3, WIDEST, ADOBE, None], [WIDEST]),
        ([GREY, None], [None]),
        ([linear_grey(), P3], [P3]),
        ([DAMAGED[3]], [None]),
        ([*DAMAGED[2:], ADOBE], [ADOBE]),
    ],
)
def test_the_common_profile_is_theirs_or_the_widest_in_any_order(profiles, allowed):
    (chosen,) = {common_profile(order) for order in itertools.permutations(profiles)}
    assert chosen in allowed


@pytest.mark.parametrize(
    ("target", "red"), [(P3, (234, 51, 35)), (ADOBE, (219, 0, 0)), (WIDEST, (208, 75, 35))]
)
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_srgb_red_and_white_have_their_known_values(target, red, scale):
    pixels = np.array([[[255, 0, 0], [255, 255, 255]]], np.uint8) * scale
    converted = convert(pixels, None, target)
    assert converted.dtype == pixels.dtype
    assert converted[0] / scale == pytest.approx(np.array([red, [255] * 3]), abs=2)


def test_conversion_agrees_with_pillow():
    profiles = (ImageCms.ImageCmsProfile(io.BytesIO(one)) for one in (ADOBE, P3))
    expected = ImageCms.profileToProfile(Image.fromarray(ramps()), *profiles)
    assert difference(convert(ramps(), ADOBE, P3), np.asarray(expected)) < 0.5


@pytest.mark.parametrize("channels", [1, 3])
def test_a_grey_profile_converts_by_its_curve(channels):
    half_light = np.full((2, 2, channels), 128, np.uint8)
    assert convert(half_light, linear_grey(), P3).shape == half_light.shape
    assert np.abs(convert(half_light, linear_grey(), P3).astype(int) - 188).max() <= 1


@pytest.mark.parametrize("profile", DAMAGED, ids=range(len(DAMAGED)))
def test_a_damaged_profile_counts_as_srgb(tmp_path, capfd, profile):
    pixels = ramps(32, 24)
    assert convert(pixels, profile, None) is pixels
    assert np.array_equal(convert(pixels, profile, P3), convert(pixels, None, P3))
    assert (
        read_header(write_pixels(tmp_path / "a.png", pixels, profile=profile)).format.profile
        is None
    )
    assert capfd.readouterr().err == ""


def test_randomly_damaged_profiles_never_fail():
    random = np.random.default_rng(5)
    for profile in [SRGB, GREY] * 20:
        damaged = np.frombuffer(profile, np.uint8).copy()
        damaged[random.integers(0, len(profile), 4)] = random.integers(0, 256, 4)
        target = common_profile([damaged.tobytes(), ADOBE])
        for source in (damaged.tobytes(), ADOBE):
            assert convert(noise(4, 4), source, target).shape == (4, 4, 3)


def test_spaces_that_files_only_name_get_a_profile(tmp_path):
    heic = save_heic(tmp_path / "a.heic", ramps(64, 64), color_primaries=12)
    assert same_space(read_header(heic).format.profile, P3)
    fields = {"exif-ifd2-ColorSpace": "65535", "exif-ifd4-InteroperabilityIndex": "R03"}
    assert read_header(save(tmp_path / "a.jpg", ramps(), fields=fields)).format.profile == ADOBE


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_a_picture_holds_the_kind_of_profile_that_suits_it(tmp_path, suffix):
    path, grey = tmp_path / f"a{suffix}", linear_grey()
    as_colour = read_header(write_pixels(path, noise(8, 8), profile=grey)).format.profile
    assert space_of(as_colour) == b"RGB " and same_space(as_colour, grey)
    as_grey = read_header(write_pixels(path, noise(8, 8, 1), profile=grey)).format.profile
    assert as_grey == (as_colour if suffix == ".webp" else grey)


def test_jpeg_files_and_tiles_hold_a_profile_of_several_segments(tmp_path):
    large = (150_000).to_bytes(4, "big") + P3[4:].ljust(150_000 - 4, b"\0")
    for name in ("a.jpg", "a.dzi"):
        write_pixels(tmp_path / name, ramps(8, 8), profile=large)
    for name in ("a.jpg", "a_files/3/0_0.jpg"):
        with Image.open(tmp_path / name) as image:
            assert image.info["icc_profile"] == large
