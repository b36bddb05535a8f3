"""Writing OME-TIFF."""

from pathlib import Path

import numpy as np
import pytest
import pyvips
import tifffile

from panoloom.io.header import read_header
from panoloom.io.ownership import is_ours
from panoloom.io.read import read_photo
from panoloom.io.scan import find_photos
from panoloom.io.targets import numbered
from panoloom.io.write import fit, write_strips
from panoloom.scene.metadata import Acquisition, Channel, Metadata
from panoloom.scene.pixels import SAMPLE_TYPES, Layout, PixelFormat
from photo_files import encoded


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.ome.tif"


def data(dtype, channels, width=700, height=523):
    return (
        np.random.default_rng(2).integers(-30_000, 30_000, (height, width, channels)).astype(dtype)
    )


def write(path, pixels, metadata=None, threads=2):
    own = PixelFormat.of(pixels.dtype, pixels.shape[2])
    write_strips(path, *encoded(path, pixels, metadata, own=own), overwrite=True, threads=threads)
    return path


def levels_of(path):
    with tifffile.TiffFile(path) as file:
        assert file.is_ome and file.is_bigtiff and file.pages[0].is_tiled
        series = file.series[0]
        levels = [level.asarray() for level in series.levels]
        return [np.dstack(one) if "C" in series.axes else np.atleast_3d(one) for one in levels]


def squares(pixels):
    rows, width, channels = pixels.shape
    even = np.pad(pixels, [(0, rows % 2), (0, width % 2), (0, 0)], "edge").astype(float)
    return even.reshape(len(even) // 2, 2, -1, 2, channels)


@pytest.mark.parametrize("dtype", SAMPLE_TYPES, ids=str)
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_each_level_is_the_mean_of_the_one_before(path, dtype, channels):
    pixels = data(dtype, channels)
    pixels[:256, 256:512] = 0
    full, half, quarter = levels_of(write(path, pixels))
    assert full.dtype == dtype and np.array_equal(full, pixels)
    for large, small in [(full, half), (half, quarter)]:
        assert abs(small - squares(large).mean((1, 3))).max() <= 0.5
    assert np.array_equal(read_photo(path).pixels, pixels)
    own, by_libvips = (
        read_header(path).format,
        pyvips.Image.tiffload(path, subifd=0, fail_on="warning"),
    )
    assert own == PixelFormat.of(dtype, channels)
    assert np.array_equal(np.atleast_3d(by_libvips.numpy()), half[..., :1] if own.linear else half)


def test_means_leave_out_what_has_no_data(path):
    pixels = np.full((4, 300, 1), 3e38, np.float32)
    pixels[:2, :6, 0] = [[np.nan, 2, np.nan, np.nan, np.inf, 1], [4, 6, np.nan, np.nan, 1, 1]]
    expected = np.float32([4, np.nan, 1, 3e38])
    assert np.array_equal(levels_of(write(path, pixels))[1][0, :4, 0], expected, equal_nan=True)


def test_labels_stay_labels(path):
    pixels = data(np.uint16, 2)
    assert (levels_of(write(path, pixels, Metadata(discrete=True)))[2] == pixels[::4, ::4]).all()


def test_a_small_picture_has_one_level(path):
    assert len(levels_of(write(path, data(np.uint8, 3, 256, 1)))) == 1


def test_the_bytes_do_not_depend_on_the_threads(path):
    pixels = data(np.uint16, 2, 4500, 300)
    assert (
        write(path, pixels, threads=1).read_bytes() == write(path, pixels, threads=3).read_bytes()
    )


def test_channels_and_calibration_come_along(path):
    channels = Channel('λ-"tubulin" <&>', 0xFF8000), Channel("488", 0x0000FF)
    acquisition = Acquisition(channels, (0.65, 0.5), 2.0, 30.0)
    write(path, data(np.uint16, 2), Metadata(acquisition=acquisition))
    assert read_header(path).acquisition == acquisition
    with tifffile.TiffFile(path) as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
        assert file.pages[0].get_resolution("micrometer") == pytest.approx((1 / 0.65, 2))
    assert (pixels["PhysicalSizeX"], pixels["Channel"][0]["Name"]) == (0.65, channels[0].name)


def test_there_is_no_alpha(path):
    assert fit(path, Layout(9, 9, PixelFormat(alpha=True))) == Layout(9, 9)


@pytest.mark.parametrize(
    ("name", "second"),
    [("a.ome.tif", "a-2.ome.tif"), ("a.b.OME.TIFF", "a.b-2.OME.TIFF"), ("a.b.tif", "a.b-2.tif")],
)
def test_the_double_suffix_stays_whole(name, second):
    assert numbered(Path(name), 2) == Path(second)


def test_earlier_results_are_known_and_passed_over(path):
    ours, other = write(numbered(path, 1), data(np.uint16, 2)), numbered(path, 2)
    tifffile.imwrite(other, np.zeros((9, 9), np.uint8))
    assert is_ours(ours) and find_photos([path.parent], [path]) == [other]
