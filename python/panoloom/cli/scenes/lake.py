"""A mountain lake at golden hour, all the way round."""

import numpy as np

from panoloom.cli.scenes.camera import CIRCUMFERENCE, HEIGHT, HORIZON
from panoloom.cli.scenes.paint import (
    Floats,
    floats,
    fractal,
    gradient,
    mix,
    noise,
    reflection,
    rgb,
    sample,
)

_RADIUS = CIRCUMFERENCE / (2 * np.pi)
_COLUMNS = np.arange(CIRCUMFERENCE)
_FROM_SUN = floats(_COLUMNS / _RADIUS - np.pi)  # The angle round the horizon.
_SUNWARD = floats(np.cos(_FROM_SUN / 2) ** 4)  # 1 towards the sun, 0 away from it.
_ALTITUDE = floats(HORIZON - np.arange(HORIZON))[:, None]  # Pixels above the horizon.


def paint_lake(rng: np.random.Generator) -> Floats:
    land = _add_mountains(rng, _sky(rng))
    _plant_firs(rng, land)
    water = reflection(rng, land, HEIGHT - HORIZON, swell=5)
    depth = np.linspace(0.25, 0.6, len(water))[:, None] * (1 - 0.85 * _SUNWARD**12)
    scene = np.vstack([land, mix(water, rgb("0c3c60"), depth)])

    shore = scene[HORIZON - 60 : HORIZON + 20]
    above = np.arange(60, -20, -1)[:, None]
    mist = np.exp(np.minimum(-above / 12, above / 3)) * (1 + 0.4 * noise(rng, shore.shape[:2], 60))
    shore[:] = mix(shore, mix(rgb("c8c4dc"), rgb("ffc080"), _SUNWARD), 0.36 * mist)
    return scene


def _sky(rng: np.random.Generator) -> Floats:
    east = gradient(_ALTITUDE, {40: "f5c0b0", 170: "b5aed0", 300: "6f93c8", 470: "3a62a6"})
    west = gradient(_ALTITUDE, {30: "ff9a48", 140: "ffc888", 290: "b4b4c4", 470: "5580b8"})
    sky = mix(east, west, _SUNWARD)

    # Clouds lie on a ceiling, so they shrink and flatten towards the horizon.
    reach = 115_000 / (_ALTITUDE + 70)
    x, y = reach * np.sin(_FROM_SUN), reach * np.cos(_FROM_SUN)
    ceiling = fractal(rng, (1536, 1536), 56)
    density = sample(ceiling, x, y)
    lit = 0.6 + 0.6 * (density - sample(ceiling, x, y + 7)) - 0.25 * (density - 0.6)
    bright = mix(rgb("ffc4b0"), rgb("ffe0a0"), _SUNWARD)
    shaded = mix(rgb("8f86b4"), rgb("c48488"), _SUNWARD)
    cover = (0.9 * (density - 0.05)).clip(0, 0.92) * (_ALTITUDE / 160 - 0.3).clip(0, 1)
    sky = mix(sky, mix(shaded, bright, lit), cover)

    from_sun = np.hypot(_FROM_SUN * _RADIUS, _ALTITUDE - 135)
    return mix(sky, rgb("fffbe0"), 1.3 * np.exp(-from_sun / 55))


def _add_mountains(rng: np.random.Generator, sky: Floats) -> Floats:
    """Shade a terrain whose rows run from the shore outwards, then look at it from the lake."""
    shape = (420, CIRCUMFERENCE)
    distance = floats(np.linspace(0, 1, shape[0]))[:, None]
    ridges, weight = floats(np.zeros(shape)), floats(1)
    for octave in range(6):
        crest = np.exp(-1.3 * np.abs(noise(rng, shape, 170 / 2.1**octave)))
        ridges += 0.47**octave * crest * weight
        weight = floats(0.45 + 0.55 * crest)  # Valleys stay smooth.
    # Without a bend, a ridge that runs straight at the camera looks like a stitching seam.
    ridges = sample(ridges, _COLUMNS + 22 * noise(rng, shape, 55), np.arange(shape[0])[:, None])
    massif = 1.08 + 0.17 * noise(rng, (2, CIRCUMFERENCE), 450)[0] - 0.6 * _SUNWARD**14
    altitude = floats(massif * distance**0.9 * (60 + 125 * ridges))

    slope_out = np.gradient(altitude, axis=0)
    slope_round = (np.roll(altitude, -1, axis=1) - np.roll(altitude, 1, axis=1)) / 2
    facing_sun = 1.6 * slope_round * np.sin(_FROM_SUN) - slope_out * np.cos(_FROM_SUN)
    sunlight = (0.3 + facing_sun) / np.sqrt(1 + slope_out**2 + slope_round**2)
    grain = noise(rng, shape, 2.2)
    ground = mix(rgb("42603a"), rgb("94786c"), (altitude - 62 + 12 * grain) / 30)
    ground *= 1 + 0.13 * grain[..., None]
    snow = (altitude - 90 + 9 * grain - 42 * np.hypot(slope_out, slope_round)) / 10
    ground = mix(ground, rgb("ffffff"), snow)
    ground *= mix(rgb("566ca4"), 1.15 * rgb("ffc896"), 1.3 * sunlight)
    haze = mix(rgb("a49cc0"), rgb("f0a070"), _SUNWARD**2)
    ground = mix(ground, haze, distance * (0.22 + 0.6 * _SUNWARD**3) + 0.3 * np.exp(-altitude / 25))

    # A pixel shows the nearest ground that reaches its altitude.
    skyline = np.maximum.accumulate(altitude)
    rows = np.transpose([np.searchsorted(column, _ALTITUDE[:, 0]) for column in skyline.T])
    seen = ground[np.minimum(rows, altitude.argmax(axis=0)), _COLUMNS]
    return mix(sky, seen, skyline[-1] - _ALTITUDE + 1)


def _plant_firs(rng: np.random.Generator, land: Floats) -> None:
    """Line the shore with groves, the far and hazy ones first."""
    for tallest, haze, count in ((20, 0.42, 1500), (48, 0.2, 900), (120, 0.03, 330)):
        groves = noise(rng, (2, CIRCUMFERENCE), 130)[0] + 1.1 - tallest / 110 - _SUNWARD**60
        for centre in rng.integers(CIRCUMFERENCE, size=count):
            height = int(tallest * min(groves[centre], 1) * rng.uniform(0.45, 1))
            if height < 6:
                continue
            x, y = np.arange(-height // 3, height // 3 + 1), np.arange(height)[:, None]
            boughs = 0.6 + 0.5 * (y / rng.uniform(4, 7) % 1) + rng.normal(0, 0.13, y.shape)
            needles = rgb("9c7430" if rng.random() < 0.14 else "24452f")
            sunlight = boughs - 0.3 - 6 * x / height * np.sin(_FROM_SUN[centre])
            colour = mix(0.45 * needles, needles, sunlight + rng.normal(0, 0.25, sunlight.shape))
            colour = mix(colour, mix(rgb("8088b0"), rgb("d08a68"), _SUNWARD[centre]), haze)
            columns = (centre + x) % CIRCUMFERENCE
            cover = 0.21 * y * boughs - np.abs(x) + 0.6
            land[-height:, columns] = mix(land[-height:, columns], colour, cover)
