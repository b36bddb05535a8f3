"""Seeded flat subjects of the sorts that people put under a microscope or on a scanner."""

import numpy as np
import pyvips

import scenes

SIZE = (400, 300)


def smooth(image, sigma):
    image = pyvips.Image.new_from_array(np.ascontiguousarray(image, np.float32))
    return image.gaussblur(sigma, min_ampl=0.02, precision="float").numpy()


def texture(rng, shape, sigma):
    field = smooth(rng.standard_normal(shape), sigma)
    return field / field.std()


def nuclei(rng, shape, count):
    """Grainy ellipses on black, from 0 to about 1."""
    image, (y, x) = np.zeros(np.add(shape, 24), np.float32), np.mgrid[-12:12, -12:12]
    for top, left in rng.integers(shape, size=(count, 2)):
        turned = (x + 1j * y) * np.exp(1j * rng.uniform(0, np.pi))
        inside = np.hypot(turned.real / rng.uniform(5, 11), turned.imag / rng.uniform(5, 11)) < 1
        image[top : top + 24, left : left + 24][inside] = rng.uniform(0.3, 0.8)
    return smooth(image[12:-12, 12:-12] * (1 + 0.25 * texture(rng, shape, 1.2)), 1).clip(0)


def grid(rng, columns, rows, overlap=0.1, snake=False, miss=4):
    """The corners of tiles in the order in which a stage visits them, and misses by a little."""
    step = np.round(np.multiply(SIZE, 1 - overlap)).astype(int)
    places = [
        (columns - 1 - i if snake and j % 2 else i, j) for j in range(rows) for i in range(columns)
    ]
    return step * places + rng.integers(miss + 1, size=(len(places), 2))


def extent(corners):
    """The shape of a subject that holds all the tiles."""
    return tuple((corners.max(0) + SIZE)[::-1])


def cut(subject, corners):
    return [subject[y : y + SIZE[1], x : x + SIZE[0]] for x, y in corners]


def counted(rng, tiles, peak=1500):
    """As a fluorescence camera records them."""
    return [np.uint16(100 + rng.poisson(20 + peak * tile)) for tile in tiles]


def photographed(rng, tiles, noise=1.5):
    return [scenes._to_bytes(tile + rng.normal(0, noise, tile.shape)) for tile in tiles]


def misses(panorama, corners):
    """For each of its tiles, the pixels by which it is off its true place among the others."""
    probes = np.array([[0, 0], np.subtract(SIZE, 1)])
    cameras = enumerate(panorama.cameras)
    slips = np.array(
        [panorama.to_canvas(i, probes) - probes - corners[c.index] for i, c in cameras]
    )
    return np.linalg.norm(slips - np.median(slips, axis=(0, 1)), axis=2).max(1)
