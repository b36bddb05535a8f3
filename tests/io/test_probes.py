"""Radiance HDR and OpenEXR files, as other programs read them."""

import struct
import zlib

import numpy as np
import pytest
import pyvips

from panoloom.io import icc
from panoloom.io.colour import linear_profile
from panoloom.io.formats import check_depth
from panoloom.io.write import fit, make_encoder, write_strips
from panoloom.scene.errors import OutputError
from panoloom.scene.metadata import Metadata
from panoloom.scene.pixels import FLOAT32, Layout, PixelFormat

LIGHT = np.float32(2 ** np.random.default_rng(0).uniform(-14, 14, (150, 37, 1)) * [1, 0.6, 0.3])
LIGHT[20:60] = 0.25  # Some blocks shrink when they are deflated, and others do not.
LINEAR = PixelFormat(FLOAT32, linear=True)


def write(path, pixels, own=LINEAR):
    encoder = make_encoder(path, Layout(*pixels.shape[1::-1], own), Metadata(), 90)
    tops = range(0, len(pixels), encoder.rows)
    strips = (encoder.encode(top, pixels[top : top + encoder.rows]) for top in tops)
    write_strips(path, encoder, strips, overwrite=False, threads=1)
    return path


def read_exr(path, shape):
    data, blocks = path.read_bytes(), []
    at = 8
    while data[at]:
        at = data.index(0, data.index(0, at) + 1) + 1
        at += 4 + struct.unpack_from("<i", data, at)[0]
    for offset in np.frombuffer(data, "<u8", -(-shape[0] // 16), at + 1).tolist():
        top, size = struct.unpack_from("<ii", data, offset)
        block = data[offset + 8 : offset + 8 + size]
        if size < min(16, shape[0] - top) * shape[1] * shape[2] * 4:
            steps = np.frombuffer(zlib.decompress(block), np.uint8).astype(int)
            split = (np.cumsum(steps - 128) + 128).astype(np.uint8)
            block = split.reshape(2, -1).T.tobytes()
        blocks.append(block)
    lines = np.frombuffer(b"".join(blocks), "<f4").reshape(shape[0], shape[2], shape[1])
    return lines.swapaxes(1, 2)[..., ::-1]


def test_rgbe_keeps_each_pixel_to_a_percent(tmp_path):
    packed = np.frombuffer(write(tmp_path / "a.hdr", LIGHT).read_bytes()[-4 * 150 * 37 :], np.uint8)
    packed = packed.reshape(150, 37, 4).astype(int)
    assert (
        abs(np.ldexp(packed[..., :3], packed[..., 3:] - 136) - LIGHT) / LIGHT[..., :1]
    ).max() < 0.005
    if pyvips.type_find("VipsOperation", "radload"):
        read = pyvips.Image.radload(str(tmp_path / "a.hdr")).rad2float().numpy()
        assert read == pytest.approx(LIGHT, rel=0.03)


def test_exr_is_exact_and_has_alpha(tmp_path):
    pixels = np.dstack([LIGHT, LIGHT[..., 0] > 1])
    path = write(tmp_path / "a.exr", pixels, PixelFormat(FLOAT32, alpha=True, linear=True))
    assert np.array_equal(read_exr(path, pixels.shape), pixels)


def test_a_photograph_becomes_light(tmp_path):
    grey = np.full((4, 4, 1), 0.4613, "f4")
    path = write(tmp_path / "a.exr", grey, PixelFormat(FLOAT32, 1))
    assert read_exr(path, (4, 4, 3)) == pytest.approx(0.18, abs=1e-3)


def test_other_primaries_become_those_of_srgb(tmp_path):
    own = PixelFormat(FLOAT32, linear=True, profile=linear_profile(icc.named_profile("Display P3")))
    path = write(tmp_path / "a.exr", np.float32([[[10, 0, 0], [5, 5, 5]]]), own)
    wanted = np.array([[[12.25, -0.42, -0.2], [5, 5, 5]]])
    assert read_exr(path, (1, 2, 3)) == pytest.approx(wanted, abs=0.03)


def test_what_a_probe_cannot_hold_is_refused(tmp_path):
    with pytest.raises(OutputError, match="only floats"):
        check_depth(tmp_path / "a.hdr", 16)
    with pytest.raises(OutputError, match="5 channels"):
        fit(tmp_path / "a.exr", Layout(9, 9, PixelFormat(FLOAT32, 5, linear=True)))
