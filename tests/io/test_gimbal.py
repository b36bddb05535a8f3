"""A gimbal's tags, as drones and editors write them."""

import pytest

from panoloom.io.gimbal import read_gimbal
from panoloom.io.header import read_header
from panoloom.scene.header import Gimbal
from photo_files import ramps, save

ATTRIBUTES = (
    b'<rdf:Description drone-dji:GimbalRollDegree="+0.50" drone-dji:GimbalYawDegree="-179.90"\n'
    b' drone-dji:GimbalPitchDegree="+13.00" drone-dji:FlightYawDegree="+178.00"/>'
)


@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".png", ".webp"])
def test_each_format_gives_them(tmp_path, suffix):
    path = save(tmp_path / f"a{suffix}", ramps(), fields={"xmp-data": ATTRIBUTES})
    assert read_header(path).gimbal == Gimbal(-179.9, 13, 0.5, 178)


def test_elements_under_any_prefix_will_do():
    xmp = b"<a:GimbalYawDegree>7</a:GimbalYawDegree><a:GimbalPitchDegree> -90.0 </a:Gimbal"
    assert read_gimbal(xmp) == Gimbal(7, -90, 0)


@pytest.mark.parametrize("pitch", [b"", b"nan", b"1e999", b"12345", b"\xff"])
def test_a_malformed_angle_gives_none(pitch):
    assert read_gimbal(ATTRIBUTES.replace(b"+13.00", pitch)) is None
