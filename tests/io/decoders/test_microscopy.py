"""OME-TIFF and ImageJ files: their planes, channels, calibration and stage positions."""

import numpy as np
import pytest
import tifffile

from panoloom.io.decoders import ome
from panoloom.io.header import read_header
from panoloom.io.read import read_mask, read_photo
from panoloom.scene.metadata import Acquisition, Channel
from photo_files import cause_of

KINDS = [{"imagej": True}, {"ome": True}, {}]
SCHEMA = "http://www.openmicroscopy.org/Schemas/OME/2016-06"


@pytest.fixture
def tif(tmp_path):
    return tmp_path / "a.tif"


def data(*shape, dtype=np.uint16):
    return np.random.default_rng(1).integers(0, 250, (*shape, 20, 30)).astype(dtype)


def write(path, pixels, axes, stated=None, **options):
    options.setdefault("photometric", "minisblack")
    tifffile.imwrite(path, pixels, metadata={"axes": axes, **(stated or {})}, **options)
    return path


def described(path, pixels, body, uuid=""):
    root = f'<OME xmlns="{SCHEMA}"' + (f' UUID="{uuid}"' if uuid else "")
    xml = f'<?xml version="1.0"?>{root}>{body}</OME>'.encode()
    tifffile.imwrite(path, pixels, photometric="minisblack", description=xml, metadata=None)
    return path


def image(inside="<TiffData/>", channels=1, stated="", before=""):
    sizes = f'SizeX="30" SizeY="20" SizeC="{channels}" SizeZ="1" SizeT="1"'
    return (
        f'<Image>{before}<Pixels DimensionOrder="XYCZT" {sizes} {stated}>{inside}</Pixels></Image>'
    )


def page(file, channel, index):
    uuid = f'<UUID FileName="{file}.tif">urn:uuid:{file}</UUID>'
    return f'<TiffData FirstC="{channel}" IFD="{index}" PlaneCount="1">{uuid}</TiffData>'


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("axes", ["TZC", "ZC", "TC", "TZ", "Z", "T", "CZT", "ZTC"])
def test_every_plane_of_a_stack(tif, kind, compression, axes):
    if "imagej" in kind and axes in ("CZT", "ZTC"):
        axes = "TZC"
    whole = data(
        *(size if axis in axes else 1 for axis, size in zip("TZC", (2, 5, 4), strict=True))
    )
    stored = np.einsum(f"TZCYX->{axes}YX", whole).astype(np.uint16)
    header = read_header(write(tif, stored, f"{axes}YX", compression=compression, **kind))
    assert header.stack == whole.shape[:2] and header.format.channels == whole.shape[2]
    for plane in header.stack.planes:
        assert (read_photo(tif, plane=plane).pixels == np.dstack(whole[plane])).all()
    assert (read_photo(tif).pixels == np.dstack(whole[0, whole.shape[1] // 2])).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_stack_of_colour_pictures(tif, kind):
    stack = np.moveaxis(data(4, 3, dtype=np.uint8), 1, -1)
    header = read_header(write(tif, stack, "ZYXS", photometric="rgb", **kind))
    assert header.stack == (1, 4) and not header.format.linear
    assert (read_photo(tif, plane=(0, 3)).pixels == stack[3]).all()
    assert "a mask is one picture" in cause_of(tif, read_mask)


@pytest.mark.parametrize("kind", KINDS)
def test_three_channels_are_data_and_not_colours(tif, kind):
    assert read_header(write(tif, data(3), "CYX", **kind)).format.linear


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_pyramid_is_read_at_full_size_and_its_label_passed_over(tif, compression):
    pixels, options = data(2), {"tile": (16, 16), "compression": compression}
    with tifffile.TiffWriter(tif, ome=True) as file:
        file.write(pixels, subifds=1, metadata={"axes": "CYX"}, **options)
        file.write(pixels[:, ::2, ::2], subfiletype=1, **options)
        file.write(np.zeros((9, 9, 3), np.uint8))
    assert (read_photo(tif).pixels == np.dstack(pixels)).all()


def test_what_ome_says_of_its_samples(tif):
    stated = {
        "Channel": {"Name": ["DAPI", "λ<&>"], "Color": [65535, -16776961]},
        "PhysicalSizeX": 650,
        "PhysicalSizeXUnit": "nm",
        "PhysicalSizeY": 0.5,
        "PhysicalSizeZ": 2,
        "TimeIncrement": 3,
        "TimeIncrementUnit": "min",
    }
    channels = Channel("DAPI", 0x0000FF), Channel("λ<&>", 0xFF0000)
    header = read_header(write(tif, data(2), "CYX", stated, ome=True))
    assert header.acquisition == Acquisition(channels, (0.65, 0.5), 2, 180)
    assert header.stage_position is None


@pytest.mark.parametrize(("unit", "size"), [("um", 0.25), ("mm", 250), ("pixel", None)])
def test_what_imagej_says_of_its_samples(tif, unit, size):
    luts = [np.outer(colour, range(256)).astype(np.uint8) for colour in ([0, 1, 0], [1, 0, 1])]
    stated = {"unit": unit, "Labels": ["GFP", "Cy5"], "LUTs": luts}
    write(tif, data(2), "CYX", stated, imagej=True, resolution=(4, 4))
    channels = Channel("GFP", 0x00FF00), Channel("Cy5", 0xFF00FF)
    assert read_header(tif).acquisition == Acquisition(channels, size and (size, size))


@pytest.mark.parametrize("label", [False, True])
@pytest.mark.parametrize(
    ("unit", "size", "position", "in_pixels"),
    [
        ("mm", 0.5, (4000, -6000), True),
        ("mm", None, (2000, -3000), False),
        ("reference frame", 0.5, (2, -3), False),
        (None, 0.5, (2, -3), False),
        ("pixel", None, (2, -3), True),
    ],
)
def test_the_stage_position(tif, label, unit, size, position, in_pixels):
    place = '{0}X="2" {0}Y="-3"' + (f' {{0}}XUnit="{unit}" {{0}}YUnit="{unit}"' if unit else "")
    stated = f'PhysicalSizeX="{size}" PhysicalSizeY="{size}"' if size else ""
    before = f"<StageLabel {place.format('')}/>" if label else ""
    plane = '<Plane PositionX="NaN"/>' if label else f"<Plane {place.format('Position')}/>"
    header = read_header(described(tif, data(), image(f"<TiffData/>{plane}", 1, stated, before)))
    assert (header.stage_position, header.stage_in_pixels) == (position, in_pixels)


@pytest.mark.parametrize("by_uuid", [False, True])
def test_a_tile_finds_its_own_part_of_a_scan_that_is_parsed_once(tmp_path, by_uuid):
    scan = "".join(
        image(f'{page(k, 0, 1)}{page(k, 1, 0)}<Plane PositionX="{k}" PositionY="7"/>', 2)
        for k in range(50)
    )
    ome._by_file.cache_clear()
    for k in (3, 40):
        path = tmp_path / f"{k + by_uuid}.tif"  # The UUID counts, even under another's name.
        described(path, data(2), scan, f"urn:uuid:{k}" * by_uuid)
        assert read_header(path).stage_position == (k, 7)
        assert (read_photo(path).pixels == np.dstack(data(2)[::-1])).all()
    assert ome._by_file.cache_info().misses == 1


def test_a_file_with_one_channel_of_several_gives_that_one(tif):
    channels = '<Channel Name="DAPI"/><Channel Name="FITC"/>'
    described(tif, data(), image(channels + page("b", 0, 0) + page("a", 1, 0), 2))
    assert read_header(tif).acquisition.channels == (Channel("FITC"),)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<BinaryOnly MetadataFile="scan.companion.ome"/>', "in another file"),
        ("<Image>", "damaged"),
        (image(channels=10**12), "not in it"),
        (image(channels="many"), "damaged"),
        (image(channels=0), "not in it"),
    ],
)
def test_what_cannot_be_read_whole_is_refused_by_name(tif, body, cause):
    assert cause in cause_of(described(tif, data(2), body), read_header)


def test_no_series_is_taken_for_its_whole_file(tif):
    described(tif, data(2), image('<TiffData IFD="0"/>') + image('<TiffData IFD="1"/>'))
    assert read_header(tif).series == 2 and "holds 2 tiles" in cause_of(tif)
    assert (read_photo(tif, series=1).pixels[..., 0] == data(2)[1]).all()


def test_entities_are_never_expanded(tif):
    xml = f'<!DOCTYPE OME [<!ENTITY a "b">]><OME xmlns="{SCHEMA}">{image()}&a;</OME>'
    tifffile.imwrite(tif, data(), description=xml, metadata=None)
    assert "DOCTYPE" in cause_of(tif, read_header)
