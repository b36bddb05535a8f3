"""Data from TIFF files to a file: exact in TIFF, and with a warning in what cannot hold it."""

import re
import warnings
from pathlib import Path

import numpy as np
import pytest
import tifffile

import scenes
from command import pixels_of
from given import given
from panoloom import Camera, LossWarning, OutputError, stages
from panoloom.io.header import read_header
from panoloom.io.icc import named_profile
from photo_files import save

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

VIEWS = scenes.row(2, step=30, size=(160, 120))
EXACT = {"exposure": "none", "blend": "none", "interpolation": "nearest"}
P3 = named_profile("Display P3")


def stripes(dtype, values, channels=1):
    """Rows that take the values in turn, one step further in each channel."""
    rows = np.arange(120)[:, None, None] // 10 + np.zeros((160, 1), int) + np.arange(channels)
    return np.array(values, dtype)[rows % len(values)]


def from_tiffs(pixels, **options):
    layout = {"planarconfig": "contig"} if pixels.shape[2] > 1 else {}
    photometric = "rgb" if pixels.shape[2] == 3 else "minisblack"
    for name in "0.tif", "1.tif":
        tifffile.imwrite(name, pixels.squeeze(), photometric=photometric, **layout, **options)
    cameras = [Camera(i, None, *v.size, v.rotation, v.focal) for i, v in enumerate(VIEWS)]
    return stages.from_cameras(["0.tif", "1.tif"], cameras, **EXACT)


@pytest.mark.parametrize("channels", [1, 2, 3, 5])
@pytest.mark.parametrize(
    ("dtype", "values"),
    [("u1", [1, 254]), ("i1", [-128, 127]), ("u2", [3, 65535]), ("i2", [-32768, 9])]
    + [("f4", [-1e-6, 3e4])],
)
def test_a_tiff_holds_the_values_that_came_in(dtype, values, channels):
    panorama = from_tiffs(stripes(dtype, values, channels))
    panorama.write("same.tif")
    picture = tifffile.imread("same.tif")
    assert picture.dtype == dtype and np.atleast_3d(picture).shape[2] == channels
    assert np.array_equal(np.unique(picture), np.array(values, dtype))


@pytest.mark.parametrize("dtype", ["i1", "u2", "i2"])
def test_data_in_32_bits_keeps_its_numbers(dtype):
    from_tiffs(stripes(dtype, [5, 100])).write("a.tif", depth=32)
    picture = tifffile.imread("a.tif")
    assert picture.dtype == np.float32 and np.unique(picture).tolist() == [5, 100]


def test_no_data_stays_a_gap():
    tags = [(42113, "s", 0, "-9999")]
    from_tiffs(stripes("f4", [7, 7, 7, -9999]), extratags=tags).write("floats.tif", crop="none")
    floats = tifffile.imread("floats.tif")
    assert floats.ndim == 2 and np.isnan(floats[:, 100]).mean() > 0.2
    assert np.unique(floats[~np.isnan(floats)]).tolist() == [7]
    from_tiffs(stripes("i2", [7, 7, 7, -9999]), extratags=tags).write("whole.tif", crop="none")
    values = tifffile.imread("whole.tif")
    assert np.array_equal(values, np.nan_to_num(floats, nan=-9999)) and values.dtype == np.int16


def test_a_photograph_in_32_bits_keeps_its_profile():
    photo = save(Path("a.png"), stripes("u1", [51, 255], 3), fields={"icc-profile-data": P3})
    panorama = given(VIEWS, [photo, photo], **EXACT)
    panorama.write("a.tif", depth=32)
    assert np.unique(tifffile.imread("a.tif")) == pytest.approx([0.2, 1])
    assert read_header(Path("a.tif")).format.profile == P3
    with pytest.raises(OutputError, match="only a TIFF"):
        panorama.write("b.png", depth=32)


def test_floats_pass_their_profile_on_with_their_values():
    panorama = from_tiffs(stripes("f4", [0.25, 8], 3), iccprofile=P3)
    panorama.write("a.tif")
    assert read_header(Path("a.tif")).format.profile == P3
    assert np.unique(tifffile.imread("a.tif")).tolist() == [0.25, 8]
    with pytest.warns(LossWarning):
        panorama.write("a.png")
    assert read_header(Path("a.png")).format.profile is None


@pytest.mark.parametrize(
    ("dtype", "values"), [("f4", [-2, -1, 2]), ("i2", [-200, -100, 200]), ("u2", [900, 950, 1100])]
)
def test_a_jpeg_shows_data_in_a_linear_window_and_says_which(dtype, values):
    with pytest.warns(LossWarning, match="black to white") as said:
        from_tiffs(stripes(dtype, values)).write("a.jpg", quality=100)
    window = re.search(r"from (\S+) to (\S+) are", str(said[0].message)).groups()
    assert list(map(float, window)) == pytest.approx(values[::2], rel=1e-4)
    assert np.percentile(pixels_of("a.jpg"), [15, 50, 85]) == pytest.approx([0, 64, 255], abs=2)


def test_a_png_holds_16_bit_grey_without_a_word():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        from_tiffs(stripes("u2", [900, 1100])).write("a.png")
    assert np.unique(pixels_of("a.png")).tolist() == [900, 1100]
