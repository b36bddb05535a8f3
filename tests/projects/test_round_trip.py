"""Any alignment comes back from its file as it was."""

from dataclasses import fields, is_dataclass
from typing import get_args

import numpy as np
import pytest

from panoloom import projects
from panoloom.scene.angles import turn
from panoloom.scene.canvas import Canvas, View
from panoloom.scene.composition import Alignment, Composition, Unmatched
from panoloom.scene.frame import Frame, Source
from panoloom.scene.lens import Lens, ValidRegion
from panoloom.scene.mask import make_mask
from panoloom.scene.options import Blend, Interpolation, Picture, Surface
from panoloom.scene.photometry import Light
from panoloom.scene.reconstruction import Link, PlacedBy, Reconstruction, Viewpoint
from panoloom.scene.seams import Blemish, FlawKind, Seams

NAMES = "a.jpg", "été/富士.tif", 'say "hi"\n.png', "caf\udce9.jpg", " 😀 "


class Dice:
    """Its scalars are often NumPy's, as the pipeline's and the callers' are."""

    def __init__(self, seed, folder):
        self.rng, self.folder = np.random.default_rng(seed), folder

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def numbers(self, count, low=-1, high=1):
        return tuple(self.rng.uniform(low, high, count))

    def path(self):
        return self.folder / self.one_of(*NAMES)

    def spline(self, channels):
        return self.one_of(None, self.rng.normal(size=(*self.rng.integers(3, 6, 2), channels)))

    def mask(self, lens):
        cells = self.rng.random((lens.height // 50, lens.width // 50)) < self.one_of(0, 0.3, 1)
        return make_mask(cells, lens.width, lens.height, "")

    def lens(self, flat):
        rectangle = self.one_of(None, self.numbers(2, -9, 9) + self.numbers(2, 50, 90))
        valid = ValidRegion(rectangle, self.one_of(None, self.numbers(3, 1, 90)))
        focal = None if flat else self.rng.uniform(100, 1000)
        optics = self.one_of(False, not flat), self.numbers(2), self.numbers(2), valid
        return Lens(*self.one_of((100, 150), (1550, 1000)), focal, *optics)

    def frame(self, lens):
        source = Source(self.rng.integers(99), self.one_of(None, self.path()))
        fingerprint = self.one_of(None, "".join(map(str, self.rng.integers(9, size=256))))
        return Frame(source, lens.width, lens.height, self.mask(lens), self.mask(lens), fingerprint)

    def viewpoint(self, lens):
        pose = turn(*self.numbers(3, -180, 180)) if lens.focal else self.rng.normal(size=(3, 3))
        return Viewpoint(
            lens,
            pose,
            self.spline(2),
            self.one_of(*get_args(PlacedBy)),
            self.one_of(None, self.rng.uniform(1, 9, (3, 7))),
        )

    def light(self):
        tone = *self.numbers(2, 0), self.numbers(3, 0), *(self.rng.random(2) < 0.5)
        return Light(self.numbers(3), self.numbers(3), self.spline(3), *tone)

    def canvas(self, flat):
        projection = "planar" if flat else self.one_of(*get_args(Surface))
        corner, side = (self.one_of(-40, 7.5), self.one_of(0, -0.5)), self.rng.integers(1, 500)
        return Canvas(projection, *self.numbers(4, 1, 90), *corner, 6 * side, side)

    def seams(self, count):
        runs = [np.sort(self.rng.integers(-99, 99, (k, 3), np.int32), axis=0) for k in range(count)]
        view = View(self.one_of("planar", "spherical"), *self.numbers(3, 1, 90))
        return Seams(view, self.rng.uniform(1, 90), runs, self.one_of(True, False))

    def composition(self):
        flat, count = self.one_of(True, False), self.rng.integers(1, 5)
        choices = self.lens(flat), self.lens(flat)
        lenses = [self.one_of(*choices) for _ in range(count)]
        links = [
            Link(self.rng.integers(b), b, 40, self.rng.random(), self.rng.normal(size=(b, 4)))
            for b in range(1, count)
        ]
        drawn = [True, *(self.rng.random(count - 1) < 0.5)]
        viewpoints = list(map(self.viewpoint, lenses))
        found = Reconstruction(viewpoints, drawn, self.numbers(count), links, self.rng.random())
        options = Picture(
            yaw=np.float32(self.rng.random()),
            pitch=self.one_of(None, 5),
            max_size=self.one_of(None, np.int64(500)),
            blend=self.one_of(*get_args(Blend)),
            interpolation=self.one_of(*get_args(Interpolation)),
        )
        frames, lights = list(map(self.frame, lenses)), [self.light() for _ in lenses]
        canvas, seams = self.one_of(None, self.canvas(flat)), self.one_of(None, self.seams(count))
        flaws = [Blemish(kind, (count - 1, 0), self.numbers(2), 2.5) for kind in get_args(FlawKind)]
        return Composition(frames, found, lights, options, canvas, seams, flaws[: count - 1])

    def alignment(self):
        counts = [range(count) for count in self.rng.integers([1, 0, 0], 3)]
        return Alignment(
            [self.composition() for _ in counts[0]],
            [Unmatched(k, self.one_of(None, self.path()), NAMES[k], k > 0) for k in counts[1]],
            [self.path() for _ in counts[2]],
        )


def plain(value):
    """Every field, so that one which the file does not hold yet is noticed."""
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


@pytest.mark.parametrize("seed", range(25))
def test_saving_and_loading_change_nothing(tmp_path, seed):
    alignment = Dice(seed, tmp_path).alignment()
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    projects.save(first, alignment, overwrite=False, inputs=())
    loaded = projects.load(first)
    assert plain(loaded) == plain(alignment)
    projects.save(second, loaded, overwrite=False, inputs=())
    assert second.read_bytes() == first.read_bytes()
