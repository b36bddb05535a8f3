"""A harbour town on a hillside at dusk."""

import numpy as np

from panoloom.cli.scenes.camera import HEIGHT, HORIZON
from panoloom.cli.scenes.paint import (
    Floats,
    blur,
    floats,
    fractal,
    gradient,
    mix,
    noise,
    reflection,
    rgb,
)

_WIDTH = 2400
_X, _Y = floats(np.arange(_WIDTH)), floats(np.arange(HORIZON))[:, None]
_WALLS = ("e8845c", "f0b860", "d85c58", "ecd4b4", "64a4ac", "e498a0", "7c90c8", "98b488")
_ROOFS = ("582c3c", "3c3050", "74383c")


def paint_town(rng: np.random.Generator) -> Floats:
    land = _sky(rng)
    for top, colour in ((320, "6c548c"), (365, "483e74")):
        ridge = top + 30 * fractal(rng, (2, _WIDTH), 260)[0]
        land = mix(land, rgb(colour), _Y - ridge)

    hill = 55 + 175 * np.exp(-(((_X - 800) / 400) ** 2)) + 115 * np.exp(-(((_X - 1750) / 300) ** 2))
    for share in np.linspace(1, 0, 7):  # Street by street, from the top of the hill to the quay.
        left = 10
        while left < _WIDTH - 80:
            ground = int(HORIZON - 8 - share * hill[left])
            left += _build_house(rng, land, left, ground, share) + int(rng.integers(-3, 9))
    land[-9:] = rgb("2c2440") * (1 + 0.2 * noise(rng, (9, _WIDTH), 3))[..., None]

    lamps = floats(land * (land[..., :1] > 0.97))
    land += 0.7 * blur(lamps, 6)
    water = blur(reflection(rng, land, HEIGHT - HORIZON, swell=13), 0.9)
    depth = np.linspace(0.28, 0.7, len(water))[:, None]
    return np.vstack([land, mix(water, rgb("101c48"), depth)])


def _sky(rng: np.random.Generator) -> Floats:
    glow = _Y + _X / 40 - 40  # The sun set on the right.
    sky = gradient(glow, {0: "141c50", 120: "343c80", 220: "8058a0", 300: "e08090", 370: "f4b484"})
    wisps = fractal(rng, (HORIZON * 5, _WIDTH // 2), 120)[::5].repeat(2, axis=1)
    sky = mix(sky, rgb("f09ca0"), (wisps - 0.2).clip(0, 1) * _Y / 520)
    stars = blur(floats(rng.random(wisps.shape) < 0.0006), 0.8)
    sky = mix(sky, rgb("f0f0ff"), stars * (1 + noise(rng, (HORIZON, _WIDTH), 4)) * (3 - _Y / 80))
    moon, shadow = np.hypot(_X - 1380, _Y - 140), np.hypot(_X - 1371, _Y - 134)
    sky = mix(sky, rgb("e0d0f0"), 0.3 * np.exp(-moon / 50))
    return mix(sky, rgb("f6f0d8"), np.minimum(24 - moon, shadow - 22))


def _build_house(
    rng: np.random.Generator, land: Floats, left: int, ground: int, distance: float
) -> int:
    """Paint a house, or now and then a tower, and return its width."""
    tower = rng.random() < 0.03
    bay, storey = int(rng.integers(13, 18) - 3 * distance), int(rng.integers(17, 22) - 4 * distance)
    bays, storeys = (2, 5) if tower else (int(rng.integers(2, 5)), int(rng.integers(2, 4)))
    width, eaves = bays * bay + 6, ground - storeys * storey - 4
    dusk = rgb("4c407c")

    # Walls run down to the water, behind the nearer streets, and catch their lamplight.
    wall = mix(rgb(rng.choice(_WALLS)) * rng.uniform(0.7, 0.92), dusk, 0.2 + 0.35 * distance)
    light = np.interp(_Y[eaves:], [eaves, eaves + 5, ground], [0.5, 0.85, 1.05])[..., None]
    house = land[eaves:, left : left + width]
    house[:] = wall * light
    house[:, -4:] *= 0.68
    for floor, column in np.ndindex(storeys, bays):
        top, side = 7 + floor * storey, 5 + column * bay
        lit = rng.random() < 0.42
        pane = mix(rgb("ffa844"), rgb("fff0b8"), rng.random()) if lit else wall * dusk * 1.2
        house[top : top + storey // 2, side : side + bay // 2 - 1] = pane

    rise = 46 if tower else int(rng.integers(8, 20))
    pitch = rise / (width / 2 + 3) * (1 if tower else rng.choice([1, 2.5]))
    x, y = np.arange(-3, width + 3) - (width - 1) / 2, np.arange(rise)[::-1, None]
    tiles = mix(rgb(rng.choice(_ROOFS)), dusk, 0.4 * distance) * (1 - 0.15 * np.sign(x))[:, None]
    roof = land[eaves - rise : eaves, left - 3 : left + width + 3]
    roof[:] = mix(roof, tiles, width / 2 + 3 - np.abs(x) - y / pitch)
    return width
