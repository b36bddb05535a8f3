"""Every format from photos to file, with its tags, and the hard cases of a folder."""

import json
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pillow_heif
import pytest

import panoloom
import scenes
from aligned import whole
from command import COMMAND, exiftool, opened, pixels_of, result_of, run, save_all, tags_of
from given import given, plain, psnr, truth
from panoloom.io.icc import named_profile

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

VIEWS = scenes.row(2, step=30)
CARRIED = {
    "DateTimeOriginal": "2021:06:05 14:03:02",
    "Make": "Acme",
    "Model": "Box 2",
    "Artist": 'Zoë "<script>" [red] 写真 & co',
    "Copyright": "© 2021 Zoë",
}
PLACE = {"GPSLatitude": 48.5, "GPSLatitudeRef": "S", "GPSLongitude": 9.25, "GPSLongitudeRef": "W"}


@pytest.fixture(scope="module")
def photos():
    return scenes.shoot_all(scenes.world(), VIEWS)


@pytest.fixture(scope="module")
def tagged(tmp_path_factory, photos):
    folder = tmp_path_factory.mktemp("tagged") / "photos"
    paths = save_all(folder, photos, ".jpg")
    tags = CARRIED | PLACE | {"SerialNumber": "SECRET1", "UserComment": "SECRET2"}
    exiftool("-overwrite_original", *(f"-EXIF:{k}={v}" for k, v in tags.items()), *paths)
    return paths


@pytest.mark.parametrize(
    ("suffix", "least_db"), [(".jpg", 33), (".png", 99), (".tif", 99), (".webp", 33), (".avif", 33)]
)
def test_every_format_holds_the_picture_and_only_the_listed_tags(tagged, suffix, least_db):
    run(f"stitch {tagged[0].parent} -o pano{suffix} --projection spherical")
    picture = whole(tagged, projection="spherical").render()
    assert psnr(pixels_of(f"pano{suffix}"), picture) > least_db
    tags = tags_of(f"pano{suffix}")
    assert {name: tags.get(name) for name in CARRIED} == CARRIED
    assert tags["CroppedAreaImageWidthPixels"] == picture.shape[1]
    assert not any(name.startswith(("GPS", "Thumbnail")) for name in tags)
    assert b"SECRET" not in Path(f"pano{suffix}").read_bytes()


def test_gps_adds_the_location_and_strip_metadata_leaves_all_out(tagged):
    run(f"stitch {tagged[0].parent} -o gps.jpg --gps --project p.json")
    tags = tags_of("gps.jpg")
    assert (tags["GPSLatitude"], tags["GPSLongitude"]) == pytest.approx((-48.5, -9.25))
    run("render p.json -o bare.jpg --strip-metadata")
    assert not tags_of("bare.jpg").keys() & (CARRIED | PLACE).keys()


def test_the_tiles_of_a_deep_zoom_make_up_the_picture(photos):
    panorama = given(VIEWS, photos)
    panorama.write("pano.dzi", quality=98)
    facts = ElementTree.parse("pano.dzi").getroot()
    side, overlap = int(facts.get("TileSize")), int(facts.get("Overlap"))
    picture, level = panorama.render(), (panorama.width - 1).bit_length()
    for y in range(0, panorama.height, side):
        for x in range(0, panorama.width, side):
            rows, columns = (slice(max(at - overlap, 0), at + side + overlap) for at in (y, x))
            tile = pixels_of(f"pano_files/{level}/{x // side}_{y // side}.jpg")
            assert psnr(tile, picture[rows, columns]) > 33
    assert pixels_of("pano_files/0/0_0.jpg").mean() == pytest.approx(picture.mean(), abs=12)


def test_depth_and_what_the_format_holds(photos):
    save_all("deep", [photo * np.uint16(257) for photo in photos])
    run("stitch deep -o same.tif --project p.json")
    run("render p.json -o less.png --depth 8")
    run("render p.json -o less.jpg")
    deep = pixels_of("same.tif")
    assert deep.dtype == np.uint16
    assert (
        psnr(pixels_of("less.png"), deep / 257) > 50
        and psnr(pixels_of("less.jpg"), deep / 257) > 33
    )
    save_all("shallow", photos)
    run("stitch shallow -o more.png --depth 16")
    assert psnr(pixels_of("more.png") / 257, deep / 257) > 50


def strip(width):
    """A ring through a long lens, of stripes that tell every column's place."""
    views = scenes.ring(40, hfov=10, size=(1000, 24))
    levels = np.arange(40) * 5 + 30
    panorama = given(views, plain(views, levels), exposure="none", blend="none", scale=3)
    return panorama.with_options(max_size=width)


@pytest.mark.parametrize(
    ("suffix", "width"), [(".jpg", 40_000), (".png", 40_000), (".tif", 70_000)]
)
def test_a_very_wide_strip_is_written(suffix, width):
    strip(width).write(f"pano{suffix}")
    picture = pixels_of(f"pano{suffix}")
    assert picture.shape[1] == width
    middles = np.roll(picture[len(picture) // 2, :: width // 40, 1], 20)
    assert abs(middles - (np.arange(40) * 5 + 30)).max() <= 1


def test_a_strip_too_wide_for_jpeg_is_refused_before_rendering():
    stages = []
    with pytest.raises(panoloom.OutputError, match=r"TIFF.*--max-size"):
        strip(65_504).write("pano.jpg", progress=lambda stage, *_: stages.append(stage))
    assert stages == ["Framing"] and not any(Path().iterdir())


def test_a_turned_p3_heic_beside_an_srgb_jpeg():
    world = np.uint8(scenes.world() * [1.1, 0.6, 0.35])
    first, second = scenes.shoot_all(world, VIEWS)
    Path("p3.icc").write_bytes(named_profile("Display P3"))

    def in_p3(pixels):
        image = scenes._image(pixels).copy(interpretation="srgb")
        return image.icc_transform("p3.icc", input_profile="srgb", intent="relative").numpy()

    turned = pillow_heif.from_bytes("RGB", (360, 480), np.rot90(in_p3(second)).tobytes())
    exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"
    turned.info["icc_profile"] = named_profile("Display P3")
    turned.save("1.heic", quality=95, chroma=444, exif=exif)
    panorama = whole([scenes.save(Path("0.jpg"), first), Path("1.heic")], exposure="none")
    assert [(camera.width, camera.height) for camera in panorama.cameras] == [(480, 360)] * 2
    panorama.write("pano.png")
    assert opened("pano.png").get("icc-profile-data") == named_profile("Display P3")
    assert psnr(pixels_of("pano.png"), in_p3(truth(panorama, VIEWS, world))) > 36


def test_a_folder_as_people_have_it(photos):
    names = ['my "best" <script> [1].JPG', "[red]写真.jpg"]
    Path("card").mkdir()
    for name, photo in zip(names, photos, strict=True):
        path = scenes.save(Path("card", name), photo)
        for other in (path.with_suffix(".xmp"), path.with_suffix(".CR2"), path.with_suffix(".MOV")):
            other.write_bytes(b"no photo")
        path.with_name(f"._{name}").write_bytes(b"no photo")
    run("stitch card -o card/first.jpg --project p.json")
    found = result_of("stitch card -o card/second.jpg")
    assert sorted(Path(image).name for image in found["panoramas"][0]["images"]) == sorted(names)
    assert [Path(photo["image"]).name for photo in found["unmatched"]] == ["first.jpg"]
    frames = json.loads(Path("p.json").read_text())["panoramas"][0]["frames"]
    assert sorted(Path(frame["path"]).name for frame in frames) == sorted(names)


def test_a_truncated_photo_is_never_drawn(photos):
    paths = save_all("photos", photos, ".jpg")
    cut = scenes.save(Path("cut.jpg"), scenes.shoot(scenes.world(), scenes.View()))
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 2 // 3])
    project = panoloom.align([*paths, cut])
    assert [(photo.index, "cut short" in photo.reason) for photo in project.unmatched] == [
        (2, True)
    ]
    assert np.array_equal(project.panoramas[0].render(), whole(paths).render())


def test_a_kill_while_writing_leaves_the_older_file(photos):
    save_all("photos", photos)
    Path("out").mkdir()
    Path("out/pano.jpg").write_text("old")
    line = "stitch photos -o out/pano.jpg --force --scale 15 --threads 1"
    with subprocess.Popen([*COMMAND, *line.split()]) as process:
        while process.poll() is None and len(list(Path("out").iterdir())) < 2:
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert Path("out/pano.jpg").read_text() == "old"
