"""Hot-air balloons among clouds: the photo that belongs to no panorama."""

import numpy as np

from panoloom.cli.scenes.camera import HEIGHT
from panoloom.cli.scenes.paint import Floats, floats, fractal, gradient, mix, rgb

_WIDTH = 1000
_X, _Y = floats(np.arange(_WIDTH)), floats(np.arange(HEIGHT))[:, None]


def paint_balloons(rng: np.random.Generator) -> Floats:
    sky = gradient(_Y, {0: "2c74c8", 420: "90c4ec", HEIGHT: "e8eef4"})
    density = fractal(rng, (2 * HEIGHT, _WIDTH), 150)[::2]
    clouds = mix(rgb("c0cce4"), rgb("ffffff"), 0.7 + 0.7 * (density - np.roll(density, 14, 0)))
    sky = mix(sky, clouds, 0.8 * density + (_Y - 470) / 170)
    sky = _add_balloon(sky, 220, 420, 36, ("38a078", "f8f0d8"))
    sky = _add_balloon(sky, 750, 380, 58, ("3858b0", "f8f0d8"))
    return _add_balloon(sky, 450, 270, 120, ("e84038", "f89830", "f8d848", "f89830"))


def _add_balloon(sky: Floats, x: int, y: int, radius: int, stripes: tuple[str, ...]) -> Floats:
    across, down = (_X - x) / radius, (_Y - y) / radius
    # The outline is a circle that runs into a cone.
    girth = np.where(down < 0.6, np.sqrt((1 - down**2).clip(0)), 1.25 - 0.75 * down)
    longitude = np.arcsin((across / girth.clip(1e-6)).clip(-1, 1))
    cloth = np.array([rgb(code) for code in stripes])[
        (4 * longitude + 8).astype(int) % len(stripes)
    ]
    cloth *= (0.62 + 0.4 * np.cos(longitude + 0.6) - 0.1 * down)[..., None]
    sky = mix(sky, cloth, radius * np.minimum(girth - np.abs(across), 1.42 - down))
    ropes = (np.abs(np.abs(across) - 0.8 + 0.43 * down) < 0.8 / radius) & (
        np.abs(down - 1.52) < 0.1
    )
    basket = (np.abs(across) < 0.11) & (np.abs(down - 1.69) < 0.08)
    return mix(sky, rgb("5c4030"), ropes | basket)
