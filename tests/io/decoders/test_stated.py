"""Colour spaces that PNG, HEIC and AVIF state in numbers."""

import struct

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from panoloom.io.colour import convert, embeddable
from panoloom.io.header import read_header
from panoloom.io.icc import named_profile
from panoloom.io.read import read_photo
from photo_files import cause_of, ramps, save_heic

P3, ADOBE, WIDEST = map(named_profile, ["Display P3", "Adobe RGB", "BT.2020"])
SMALL = ramps(64, 64)


def cicp(primaries, curve, full_range=1):
    return b"cICP", bytes([primaries, curve, 0, full_range])


def gama(gamma):
    return b"gAMA", struct.pack(">I", round(100_000 / gamma))


def chrm(*colours, white=(0.3127, 0.329)):
    return b"cHRM", struct.pack(">8I", *(round(100_000 * value) for value in (*white, *colours)))


SRGB_CHUNK = b"sRGB", b"\0"
SRGB_POINTS = chrm(0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
P3_POINTS = chrm(0.68, 0.32, 0.265, 0.69, 0.15, 0.06)


def png(path, *chunks, pixels=SMALL, **options):
    info = PngImagePlugin.PngInfo()
    for chunk in chunks:
        info.add(*chunk)
    Image.fromarray(pixels).save(path, pnginfo=info, **options)
    return path


def with_code_points(path, primaries, curve, pixels=SMALL, profile=None):
    if path.suffix == ".png":
        return png(path, cicp(primaries, curve), pixels=pixels)
    if path.suffix == ".heic":
        options = {"color_primaries": primaries, "transfer_characteristics": curve}
        mode = "RGB" if pixels.ndim == 3 else "L"
        return save_heic(path, pixels, mode, icc_profile=profile, **options)
    Image.fromarray(pixels).save(path, speed=10, icc_profile=profile)
    data = path.read_bytes()
    at = data.index(b"colrnclx") + 8
    path.write_bytes(data[:at] + struct.pack(">HH", primaries, curve) + data[at + 4 :])
    return path


def in_srgb(path, colour):
    pixel = np.full((1, 1, 3), colour, np.uint8)
    return convert(pixel, read_header(path).format.profile, None)[0, 0].tolist()


@pytest.fixture(params=[".png", ".heic", ".avif"])
def path(tmp_path, request):
    return tmp_path / f"a{request.param}"


@pytest.mark.parametrize(
    ("primaries", "curve", "expected"),
    [(1, 13, None), (2, 2, None), (1, 1, None), (12, 13, P3), (9, 14, WIDEST)],
    ids=["sRGB", "unspecified", "BT.709", "P3", "BT.2020"],
)
def test_code_points_name_a_space(path, primaries, curve, expected):
    assert read_header(with_code_points(path, primaries, curve)).format.profile == expected


@pytest.mark.parametrize(("curve", "level"), [(4, 129), (5, 106), (8, 188), (17, 118)])
def test_code_points_name_a_curve(path, curve, level):
    assert in_srgb(with_code_points(path, 1, curve), 128) == pytest.approx([level] * 3, abs=1)


def test_primaries_under_another_white_keep_grey_neutral(path):
    with_code_points(path, 11, 13)
    assert in_srgb(path, 128) == pytest.approx([128] * 3, abs=1)
    assert in_srgb(path, (160, 100, 100))[0] > 163


def test_a_grey_photo_gets_a_profile_that_a_grey_picture_can_hold(path):
    with_code_points(path, 12, 8, SMALL[..., 0].copy())
    assert embeddable(read_header(path).format.profile, grey=True)
    assert in_srgb(path, 128) == pytest.approx([188] * 3, abs=1)


@pytest.mark.parametrize(("curve", "name"), [(16, "PQ"), (18, "HLG")])
def test_hdr_is_refused(path, curve, name):
    assert f"HDR photos ({name})" in cause_of(with_code_points(path, 9, curve))


@pytest.mark.parametrize("suffix", [".heic", ".avif"])
def test_in_heif_a_profile_goes_before_code_points(tmp_path, suffix):
    path = with_code_points(tmp_path / f"a{suffix}", 12, 13, profile=ADOBE)
    assert read_header(path).format.profile == ADOBE


@pytest.mark.parametrize(
    ("chunks", "embedded", "expected"),
    [
        ([cicp(12, 13), gama(1)], ADOBE, P3),
        ([cicp(1, 13)], ADOBE, None),
        ([cicp(2, 2)], ADOBE, ADOBE),
        ([gama(1), P3_POINTS], ADOBE, ADOBE),
        ([SRGB_CHUNK, gama(1), P3_POINTS], None, None),
        ([P3_POINTS], None, P3),
        ([gama(2.2), SRGB_POINTS], None, None),
        ([gama(2.2), P3_POINTS], None, P3),
        ([(b"gAMA", bytes(4)), (b"cHRM", bytes(32))], None, None),
        ([(b"cICP", b"\x0c"), chrm(0.64, 0.33, 0.3, 0.6, 0.15, 0.06, white=(0, 0))], None, None),
    ],
    ids=range(10),
)
def test_the_precedence_of_png_chunks(tmp_path, chunks, embedded, expected):
    assert (
        read_header(png(tmp_path / "a.png", *chunks, icc_profile=embedded)).format.profile
        == expected
    )


@pytest.mark.parametrize(("gamma", "level"), [(1, 188), (1.8, 146)])
def test_png_gamma(tmp_path, gamma, level):
    path = png(tmp_path / "a.png", gama(gamma))
    assert np.array_equal(read_photo(path).pixels, SMALL)
    assert in_srgb(path, 128) == pytest.approx([level] * 3, abs=1)


def test_png_chromaticities_and_gamma_together(tmp_path):
    path = png(tmp_path / "a.png", gama(1.8), P3_POINTS)
    # The red of sRGB is 82.25% of P3's red light, 3.32% of its green and 1.71% of its blue.
    red = np.rint(255 * np.power([0.8225, 0.0332, 0.0171], 1 / 1.8))
    assert in_srgb(path, red) == pytest.approx([255, 0, 0], abs=3)


def test_png_in_video_range_fills_the_range(tmp_path):
    narrow = np.uint8([[[0, 200], [16, 100], [126, 130], [235, 125]]])
    photo = read_photo(png(tmp_path / "a.png", cicp(1, 13, full_range=0), pixels=narrow))
    assert photo.pixels[0, :, 0].tolist() == [0, 0, 128, 255]
    assert photo.alpha[0].tolist() == [200, 100, 130, 125]
    deep = np.uint16([[16 * 256, 235 * 256]])
    photo = read_photo(png(tmp_path / "a.png", cicp(1, 13, full_range=0), pixels=deep))
    assert photo.pixels[0, :, 0].tolist() == [0, 65535]
