"""Tags in and out, judged by ExifTool, and the directories that hold them."""

import itertools
import math
import re
from dataclasses import replace
from datetime import datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from panoloom.io import ifd
from panoloom.io.decoders import tiff_pages
from panoloom.io.decoders.tiff_tags import directories_of
from panoloom.io.directories import parse_block
from panoloom.io.encoders.blocks import exif_block
from panoloom.io.exif import read_exif, read_tags
from panoloom.io.header import read_header
from panoloom.io.icc import named_profile
from panoloom.scene.header import Exif
from panoloom.scene.metadata import Location, Metadata, Sphere, Tags, carried
from panoloom.scene.pixels import Layout
from photo_files import exiftool, ramps, save, tags_in, write_pixels

SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif"]
TAGS = Tags(
    date=datetime(2024, 2, 29, 23, 59, 1),
    offset=-timedelta(hours=3, minutes=30),
    make="Maker (Ltd)",
    model="Öne",
    artist="""全景 <script>"it's" & [red]</script>""",
    copyright="© Ελένη",
    location=Location(-33.875, -70.625, -12.5),
)


def warnings_about(path):
    lines = exiftool("-validate", "-a", "-s3", "-warning", "-error", path).decode().splitlines()[1:]
    # ExifTool holds a TIFF file to EXIF's own kind of TIFF, which has plain strips.
    expected = "TIFF IFD0 tag .*Strip|Compression|TIFF GPS tag .*ProcessingMethod"
    return [line for line in lines if not re.search(expected, line)]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_listed_tags_are_read_and_no_others_are_written(tmp_path, suffix):
    photo = save(tmp_path / f"a{suffix}", ramps(64, 48))
    written = {
        "DateTimeOriginal": "2024:02:29 23:59:01",
        "OffsetTimeOriginal": "-03:30",
        "Make": TAGS.make,
        "Model": TAGS.model,
        "Artist": TAGS.artist,
        "Copyright": TAGS.copyright,
        "GPSLatitude": 33.875,
        "GPSLatitudeRef": "S",
        "GPSLongitude": 70.625,
        "GPSLongitudeRef": "W",
        "GPSAltitude": 12.5,
        "GPSAltitudeRef": 1,
    }
    private = dict.fromkeys(["SerialNumber", "OwnerName", "UserComment", "GPSMapDatum"], "secret")
    exiftool("-n", *(f"-EXIF:{tag}={value}" for tag, value in (written | private).items()), photo)
    header = read_header(photo)
    assert header.tags == TAGS and not header.stitched

    profile = named_profile("Display P3")
    metadata = Metadata(header.tags, Sphere(640, 320, 17, 40, -1.5, 2.25, photos=7))
    picture = write_pixels(tmp_path / f"b{suffix}", ramps(), metadata, profile=profile)
    found = tags_in(picture)
    assert not warnings_about(picture)
    assert {tag: found[f"EXIF:{tag}"] for tag in written} == written
    assert (found["XMP:Creator"], found["XMP:Rights"]) == (TAGS.artist, TAGS.copyright)
    gpano = {
        "ProjectionType": "equirectangular",
        "UsePanoramaViewer": True,
        "CroppedAreaImageWidthPixels": 320,
        "CroppedAreaImageHeightPixels": 240,
        "FullPanoWidthPixels": 640,
        "FullPanoHeightPixels": 320,
        "CroppedAreaLeftPixels": 17,
        "CroppedAreaTopPixels": 40,
        "PosePitchDegrees": -1.5,
        "PoseRollDegrees": 2.25,
        "SourcePhotosCount": 7,
    }
    assert {tag: found[f"XMP:{tag}"] for tag in gpano} == gpano
    assert b"secret" not in picture.read_bytes()
    with Image.open(picture) as image:
        assert image.info["icc_profile"] == profile
    again = read_header(picture)
    assert (again.tags, again.format.profile, again.stitched) == (TAGS, profile, True)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_picture_without_metadata_names_only_its_maker(tmp_path, suffix):
    picture = write_pixels(tmp_path / f"a{suffix}", ramps(64, 48))
    found = tags_in(picture)
    assert not warnings_about(picture)
    assert not [tag for tag in found if re.match("XMP|ICC|EXIF:(GPS|Make|Date|ImageDesc)", tag)]
    assert read_header(picture).stitched


def test_a_narrow_panorama_stays_flat_and_no_text_can_break_its_xmp(tmp_path):
    odd = '\0\x1b\ud800 GPano:FullPanoWidthPixels="1"' + '"' * 70_000
    metadata = Metadata(Tags(None, None, odd, odd, odd, odd), Sphere(642, 321, 0, 0))
    data = write_pixels(tmp_path / "a.jpg", ramps(), metadata).read_bytes()
    packet = re.search(rb"<x:xmpmeta.*</x:xmpmeta>", data, re.DOTALL)[0]
    ElementTree.fromstring(packet)
    assert re.findall(rb'GPano:FullPanoWidthPixels="(\d+)"', packet) == [b"642"]
    assert b'GPano:UsePanoramaViewer="False"' in packet


def test_the_earliest_photo_gives_its_tags_in_any_order():
    earlier = replace(TAGS, date=TAGS.date + timedelta(hours=1), offset=timedelta(), model="Two")
    photos = [Tags(), Tags(make="Undated"), TAGS, earlier, replace(earlier, model="Zed")]
    assert {carried(order, gps=True) for order in itertools.permutations(photos)} == {earlier}
    assert carried(photos, gps=False) == replace(earlier, location=None)
    assert carried([TAGS, replace(earlier, offset=None)], gps=True) == TAGS
    assert carried(photos[:2], gps=True).make == "Undated"
    assert carried([], gps=True) == Tags()


def test_unset_and_old_tags(tmp_path):
    exif = Image.Exif()
    exif.update({271: b"Caf\xe9  \0leftover", 33432: b"Author\0Editor"})
    exif[0x8769] = {0x9003: "0000:00:00 00:00:00", 0x9011: "+01:00"}
    exif[0x8825] = {1: "N", 2: (0.0, 0.0, 0.0), 3: "E", 4: (0.0, 0.0, 0.0)}
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg", exif=exif)
    assert read_header(tmp_path / "a.jpg").tags == Tags(make="Café", copyright="Author Editor")


def test_directories_come_back_as_they_were_packed():
    child = {1: ifd.text_field("odd"), 2: ifd.Field(ifd.RATIONAL, [1, 4, 5, 0])}
    fields = {9: child, 3: ifd.text_field("a long, odd text"), 4: ifd.Field(ifd.SHORT, [1, 2, 3])}
    data = ifd.pack_header(16).ljust(16) + ifd.pack_directory(fields, 16)
    first = ifd.unpack_directory(data)
    assert list(first) == [3, 4, 9]
    assert (first[3], first[4], first[9][0] % 2) == (b"a long, odd text\0", (1, 2, 3), 0)
    assert ifd.unpack_directory(data, first[9][0]) == {1: b"odd\0", 2: (0.25, 0.0)}


def test_a_bigtiff_keeps_its_tags(tmp_path, monkeypatch):
    monkeypatch.setattr("panoloom.io.encoders.tiff._BIGTIFF_FROM_BYTES", 0)
    path = write_pixels(tmp_path / "a.tif", ramps(64, 48), Metadata(TAGS))
    assert path.read_bytes().startswith(b"II+") and read_header(path).tags == TAGS


@pytest.mark.parametrize("start", [b"II*\0", b"IIRO", b"IIU\0"], ids=["TIFF", "ORF", "RW2"])
def test_the_tags_of_raw_files_need_no_picture_beside_them(tmp_path, start):
    (path := tmp_path / "a").write_bytes(start + exif_block(Layout(9, 9), Metadata(TAGS))[4:])
    with tiff_pages.opened(path) as file:
        assert read_tags(directories_of(file.pages.first)) == TAGS


@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".webp"])
def test_every_reader_of_tags_finds_the_lens_and_the_bearing(tmp_path, suffix):
    photo = save(tmp_path / f"a{suffix}", ramps())
    tags = ["FocalLength=4.5", "FocalPlaneXResolution=1270", "GPSImgDirection=12.5", "LensModel=L"]
    exiftool(*(f"-EXIF:{tag}" for tag in tags), photo)
    header = read_header(photo)
    assert header.exif == Exif(pytest.approx(225), "L 4.5mm (0mm) 1x")
    assert header.tags.bearing == (12.5, False)


@pytest.mark.parametrize("start", [b"II*\0", b"MM\0*", b"II+\0"])
def test_whatever_is_read_from_damaged_exif_can_be_written(start):
    layout, random = Layout(9, 9), np.random.default_rng(3)
    block = start + exif_block(layout, Metadata(tags=TAGS))[4:]
    cases = [block[:length] for length in range(len(block))]
    for _ in range(1500):
        damaged = np.frombuffer(block, np.uint8).copy()
        damaged[random.integers(2, len(block), 8)] = random.choice([*range(19), 128, 255], 8)
        cases.append(damaged.tobytes())
    for case in cases:
        directories = parse_block(case)
        read_exif(directories.main, 9, 9)
        tags = read_tags(directories)
        again = read_tags(parse_block(exif_block(layout, Metadata(tags=tags))))
        assert replace(again, location=None) == replace(tags, location=None, bearing=None)


def exif_of(tmp_path, **tags):
    fields = {f"exif-ifd{0 if tag == 'Model' else 2}-{tag}": text for tag, text in tags.items()}
    return read_header(save(tmp_path / "a.jpg", ramps(), fields=fields)).exif


SENSOR_32_MM = {"FocalPlaneXResolution": "254/1", "FocalPlaneResolutionUnit": "2"}


@pytest.mark.parametrize(
    ("tags", "focal"),
    [
        ({"FocalLengthIn35mmFilm": "24"}, 24 * 400 / math.hypot(36, 24)),
        ({"FocalLength": "50/1", **SENSOR_32_MM}, 500),
        ({"FocalLength": "50/1", "FocalLengthIn35mmFilm": "0", **SENSOR_32_MM}, 500),
        ({"FocalLength": "50/1"}, None),
        ({"FocalLength": "0/0", **SENSOR_32_MM}, None),
        ({"FocalLength": "50/1", "FocalPlaneXResolution": "1/1"}, None),
        ({"FocalLengthIn35mmFilm": "65535"}, None),
    ],
)
def test_focal_length(tmp_path, tags, focal):
    assert exif_of(tmp_path, **tags).focal == pytest.approx(focal)


def test_lens_tells_cameras_and_zoom_settings_apart(tmp_path):
    tags = {"Model": "One", "FocalLength": "18/1", "BodySerialNumber": "4711"}
    lens = exif_of(tmp_path, **tags).lens
    assert lens and "4711" not in lens
    assert exif_of(tmp_path, **tags | {"FocalLength": "180/10"}).lens == lens
    assert exif_of(tmp_path, **tags | {"FocalLength": "19/1"}).lens != lens
    assert exif_of(tmp_path, **tags | {"Model": "Two"}).lens != lens
    assert exif_of(tmp_path, **tags | {"DigitalZoomRatio": "2/1"}).lens != lens
    assert exif_of(tmp_path) == Exif()
