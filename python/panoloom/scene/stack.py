"""Pictures of one place at several times or depths."""

from itertools import product
from typing import NamedTuple

Plane = tuple[int, int]
"""A time point and a z slice, both from 0. It has all the channels."""


class Stack(NamedTuple):
    """An ordinary photo is a stack of one plane."""

    times: int = 1
    slices: int = 1

    @property
    def is_single(self) -> bool:
        return self.times * self.slices == 1

    @property
    def planes(self) -> list[Plane]:
        return list(product(range(self.times), range(self.slices)))

    @property
    def reference(self) -> Plane:
        """The plane that is aligned. A stack is taken around the focus, and bleaches with time."""
        return 0, self.slices // 2

    def __str__(self) -> str:
        if self.times == 1:
            return "a single plane" if self.is_single else f"a z stack of {self.slices} planes"
        each = "planes" if self.slices == 1 else f"z stacks of {self.slices} planes"
        return f"a time series of {self.times} {each}"


ONE_PLANE = Stack()
