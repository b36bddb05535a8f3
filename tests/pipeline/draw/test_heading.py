"""With `gps`, a sphere faces the way that its photos' compass says."""

import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import scenes
from given import given, plain
from panoloom.io.encoders.blocks import xmp_packet
from panoloom.pipeline.draw.metadata import agreed_heading
from panoloom.scene.metadata import Bearing, Metadata, Sphere
from panoloom.scene.pixels import Layout

NORTH = -110  # Its yaw in the scene.
SIZE = {"size": (80, 60)}
RING, ROW = scenes.ring(9, **SIZE), scenes.row(3, yaw=25, pitch=20, **SIZE)


def shot(folder, views, bearings=None):
    paths = [folder / f"{i}.jpg" for i in range(len(views))]
    bearings = bearings or [(view.yaw - NORTH) % 360 for view in views]
    for path, photo, bearing in zip(paths, plain(views, 128), bearings, strict=True):
        exif = Image.Exif()
        if bearing is not None:
            exif.get_ifd(0x8825).update({16: "T", 17: float(bearing)})
        Image.fromarray(photo).save(path, exif=exif)
    return given(views, paths, projection="spherical")


def gpano(data):
    return {k.decode(): float(v) for k, v in re.findall(rb'GPano:(\w+)="([-\d.]+)"', data)}


def written(panorama, folder, **options):
    panorama.write(folder / "pano.jpg", overwrite=True, **options)
    return gpano((folder / "pano.jpg").read_bytes())


@pytest.mark.parametrize(
    ("views", "options"),
    [
        (RING, {}),
        (RING, {"yaw": -140, "fov": 100}),
        (ROW, {}),
        (ROW, {"yaw": 70, "pitch": 15, "roll": -10}),
        (ROW, {"yaw": 170}),
        (ROW, {"yaw": -175, "pitch": 10, "roll": 5}),
        (scenes.sphere(**SIZE), {"yaw": 30, "pitch": 90, "roll": 20}),
    ],
)
def test_a_viewer_shows_each_photo_at_its_bearing(tmp_path, views, options):
    panorama = shot(tmp_path, views).with_options(**options)
    tags = written(panorama, tmp_path, gps=True)
    pose = scenes.View(*(tags[f"Pose{name}Degrees"] for name in ("Heading", "Pitch", "Roll")))
    corner = [tags["CroppedAreaLeftPixels"], tags["CroppedAreaTopPixels"]]
    full = np.array([tags["FullPanoWidthPixels"], tags["FullPanoHeightPixels"]])
    for i, view in enumerate(views):
        pixel = panorama.to_canvas(i, [view.centre])[0]
        u, v = (pixel + corner + 0.5 - full / 2) * np.pi / full[1]
        shown = [np.sin(u) * np.cos(v), np.sin(v), np.cos(u) * np.cos(v)] @ pose.rotation
        assert shown == pytest.approx(replace(view, yaw=view.yaw - NORTH).rotation[2], abs=1e-3)


def test_there_is_no_heading_unasked_or_unknown(tmp_path):
    panorama = shot(tmp_path, ROW)
    assert "PoseHeadingDegrees" not in written(panorama, tmp_path)
    assert "PoseHeadingDegrees" not in written(panorama, tmp_path, gps=True, strip_metadata=True)
    assert "PoseHeadingDegrees" not in written(shot(tmp_path, ROW, [None] * 3), tmp_path, gps=True)


def test_one_reading_is_enough_and_steep_photos_have_no_say(tmp_path):
    views = [scenes.View(0, pitch, **SIZE) for pitch in (35, 65, 85)]
    panorama = shot(tmp_path, views, [0, 200, 205])
    heading = written(panorama, tmp_path, gps=True)["PoseHeadingDegrees"]
    assert heading == pytest.approx(panorama.canvas.yaw % 360, abs=0.01)


@pytest.mark.parametrize(
    ("bearings", "heading"),
    [
        ([358, 41, 79, 123], 0),
        ([10, 50, 90, 300], 10),
        ([10, 50, 180, 220], None),
        ([0, 0], None),
    ],
    ids=["across north", "one is wild", "no majority", "stuck"],
)
def test_the_readings_must_agree(bearings, heading):
    assert agreed_heading([(40 * i, Bearing(b)) for i, b in enumerate(bearings)]) == heading


def test_magnetic_readings_count_only_without_true_ones():
    magnetic = [(0, Bearing(22, magnetic=True)), (40, Bearing(62, magnetic=True))]
    assert agreed_heading(magnetic) == 22
    assert agreed_heading([*magnetic, (80, Bearing(90))]) == 10


def test_a_heading_is_never_rounded_up_to_360():
    metadata = Metadata(sphere=Sphere(8, 4, 0, 0, heading=359.99999))
    assert gpano(xmp_packet(Layout(8, 4), metadata))["PoseHeadingDegrees"] == 0
