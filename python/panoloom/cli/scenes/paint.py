"""Brushes for the demo scenes. Pictures are H×W×3 floats in which white is 1."""

import numpy as np
import pyvips
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float32)


def rgb(code: str) -> Floats:
    """The colour with a hexadecimal code such as "ff8800"."""
    return floats([byte / 255 for byte in bytes.fromhex(code)])


def gradient(position: ArrayLike, stops: dict[float, str]) -> Floats:
    """The colours at each position, between the colour codes at the stops."""
    channels = np.transpose([rgb(code) for code in stops.values()])
    return floats(np.stack([np.interp(floats(position), list(stops), c) for c in channels], -1))


def mix(under: Floats, over: Floats, opacity: ArrayLike) -> Floats:
    """Lay one colour or picture over another. Opacity is clipped to 0..1."""
    return floats(under + (over - under) * floats(opacity).clip(0, 1)[..., None])


def noise(rng: np.random.Generator, shape: tuple[int, int], size: float) -> Floats:
    """Smooth bumps about `size` pixels wide and 1 high, which tile in both directions."""
    knots = rng.standard_normal([max(round(side / size), 2) for side in shape], np.float32)
    for side in reversed(shape):
        position = np.arange(side) * knots.shape[1] / side
        index, t = position.astype(int), floats(position % 1)[:, None]
        # A uniform cubic B-spline, whose slopes are smooth enough to shade.
        weights = (1 - t) ** 3, 4 - 3 * t * t * (2 - t), 4 - 3 * (1 - t) ** 2 * (1 + t), t**3
        rows = np.ascontiguousarray(knots.T)
        knots = floats(sum(w / 5 * rows[(index + i) % len(rows)] for i, w in enumerate(weights)))
    return knots


def fractal(rng: np.random.Generator, shape: tuple[int, int], size: float) -> Floats:
    """Noise with ever finer and fainter detail, like clouds."""
    return floats(sum(0.58**i * noise(rng, shape, size / 2**i) for i in range(6)))


def sample(picture: Floats, x: ArrayLike, y: ArrayLike) -> Floats:
    """Interpolate a picture that tiles in both directions."""
    height, width = picture.shape[:2]
    where = np.stack(np.broadcast_arrays(floats(x) % width, floats(y) % height), axis=-1)
    tiled = pyvips.Image.new_from_array(picture).embed(4, 4, width + 8, height + 8, extend="repeat")
    bicubic = pyvips.Interpolate.new("bicubic")
    return floats(tiled.mapim(pyvips.Image.new_from_array(where + 4), interpolate=bicubic))


def blur(picture: Floats, sigma: float) -> Floats:
    image = pyvips.Image.new_from_array(picture)
    return floats(image.gaussblur(sigma, min_ampl=0.02, precision="float"))


def reflection(rng: np.random.Generator, land: Floats, height: int, swell: float) -> Floats:
    """The land as rippled water below it shows it. Ripples grow nearer, up to `swell` pixels."""
    x, y = np.arange(land.shape[1]), np.arange(height)[:, None]
    ripples = sample(noise(rng, (512, len(x) // 8), 3), x / 8, 230 * np.log1p(y / 90))
    shift = ripples * swell * (0.1 + y / height)
    mirrored = sample(land, x + shift / 2, np.clip(len(land) - 2 - y + shift, 1, len(land) - 2))
    return floats(mirrored * (1 + 0.025 * ripples[..., None]))
