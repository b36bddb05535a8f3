"""The kernels that merge brackets and develop radiance, on each CPU target."""

import numpy as np

from panoloom import _core
from simd import target  # noqa: F401

LEVELS = np.arange(256) / 255
WHITE = 0.8 * 65535


def test_shots_merge_to_the_fourth_root_of_their_light():
    light = np.broadcast_to(np.geomspace(2e-4, 0.9, 150)[:, None], (40, 150, 3))
    shots = [
        (np.uint16(65535 * (light * 2**stops).clip(0, 1) ** 0.5), np.zeros((2, 10)), stops)
        for stops in (0, 3, 6)
    ]
    out = np.empty(light.shape, np.uint16)
    _core.merge_bracket(shots, 1, LEVELS**2, out)
    assert abs((out / WHITE) ** 4 / light - 1).max() < 0.01


def test_radiance_is_drawn_as_light_or_in_rising_tones():
    light = np.broadcast_to(np.geomspace(1e-4, 1, 128)[:, None], (64, 128, 3))
    photo, context = np.ascontiguousarray(WHITE * light**0.25, np.uint16), _core.Context(1)
    proxies, surface = [_core.shrink(photo, 1)], _core.Surface(_core.Projection.planar)
    cameras, exposures = (
        [_core.Camera(_core.Lens(128, 64, 100), np.eye(3))],
        [_core.Exposure()],
    )
    ways = _core.SeamMethod.nearest, _core.Blend.none, None, _core.Interpolation.linear
    plan = _core.Plan(
        proxies, cameras, exposures, [0], surface, *ways, context, None, _core.Latitude(3, 6)
    )
    canvas = _core.Canvas(surface, 100, (-64, -32), 128, 64)
    floats, levels = np.empty(photo.shape, "f4"), np.empty(photo.shape, "u2")
    for out in (floats, levels):
        plan.render(canvas, {0: photo}, 0, 0, out, False, None, context)
    assert abs(floats / 65535 / (8 * light) - 1).max() < 0.01
    row = levels[32, :, 1] / 257
    assert np.diff(row).min() > 0
    assert 10 < row[0] < 60
    assert 190 < row[-1] < 250
