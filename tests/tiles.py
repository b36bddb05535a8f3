"""Tiles of a flat subject whose places are known."""

import numpy as np

from panoloom import Camera, stages

SIDE = 120


def grid(columns, rows, step=108):
    return [(i * step, j * step) for j in range(rows) for i in range(columns)]


def cut(subject, corners):
    return [subject[y : y + SIDE, x : x + SIDE] for x, y in corners]


def mosaic(tiles, corners, **options):
    cameras = [
        Camera(k, None, SIDE, SIDE, None, None, np.array([[1.0, 0, x], [0, 1, y], [0, 0, 1]]))
        for k, (x, y) in enumerate(corners)
    ]
    return stages.from_cameras([np.ascontiguousarray(tile) for tile in tiles], cameras, **options)
