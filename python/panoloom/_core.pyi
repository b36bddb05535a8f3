"""The C++ core. Its headers, under cpp/panoloom, state what each of these does."""

from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from panoloom.arrays import Floats, Pixels

# base

class Context:
    def __init__(self, threads: int) -> None: ...

class Reduced:
    factor: int
    pixels: Pixels

def shrink(pixels: Pixels, factor: int) -> Reduced: ...
def working_factor(width: int, height: int) -> int: ...
def make_proxy(working: Reduced) -> Reduced: ...

# camera

class Lens:
    width: int
    height: int
    focal: float
    fisheye: bool
    k1: float
    k2: float
    shift: Floats
    radius: float
    def __init__(
        self,
        width: int,
        height: int,
        focal: float,
        fisheye: bool = ...,
        k1: float = ...,
        k2: float = ...,
        shift: ArrayLike = ...,
    ) -> None: ...

class Camera:
    lens: Lens
    camera_from_world: Floats
    warp: Floats | None
    def __init__(
        self, lens: Lens, camera_from_world: Floats, warp: Floats | None = ...
    ) -> None: ...
    def to_world(self, pixels: ArrayLike) -> Floats: ...
    def to_pixel(self, rays: ArrayLike) -> Floats: ...

def distinct_overlaps(cameras: Sequence[Camera]) -> list[tuple[int, int, float]]: ...

# features and matching

class SiftOptions:
    max_features: int
    min_contrast: float
    double_below_pixels: float

class Features:
    keypoints: NDArray[np.float32]
    descriptors: NDArray[np.uint8]
    def __len__(self) -> int: ...

class CandidateOptions:
    partners: int
    features: int

def detect_features(
    working: Reduced, width: int, height: int, options: SiftOptions
) -> Features: ...
def find_segments(features: Features) -> Floats: ...
def candidate_pairs(
    photos: Sequence[Features], groups: Sequence[int], options: CandidateOptions, context: Context
) -> list[tuple[int, int]]: ...

# geometry

class Link:
    a: int
    b: int
    agreement: float
    noise: float
    sharpness: float
    ties: Floats
    def __init__(self, a: int, b: int, ties: Floats = ...) -> None: ...
    def __len__(self) -> int: ...
    def between(self, a: int, b: int) -> Link: ...

class VerifyOptions:
    max_ratio: float
    max_error: float
    alpha: float
    beta: float

class Outcome(Enum):
    LINKED = ...
    PROBABLE = ...
    LOOKS_DIFFERENT = ...
    TOO_FEW_MATCHES = ...

class Verdict:
    outcome: Outcome
    link: Link
    matches: int

def link_error(a: Camera, b: Camera, link: Link) -> float: ...
def typical_error(cameras: Sequence[Camera], links: Sequence[Link]) -> float: ...
def root_mean_square(cameras: Sequence[Camera], links: Sequence[Link]) -> float: ...
def verify_pairs(
    photos: Sequence[Features],
    pairs: Sequence[tuple[int, int]],
    options: VerifyOptions,
    context: Context,
) -> list[Verdict]: ...
def verify_overlaps(
    photos: Sequence[Features],
    cameras: Sequence[Camera],
    known: Sequence[Link],
    options: VerifyOptions,
    context: Context,
) -> list[Link]: ...
def refine_links(
    pixels: Sequence[Pixels | None],
    photos: Sequence[Features],
    cameras: Sequence[Camera],
    links: Sequence[Link],
    cells: int,
    context: Context,
) -> list[Link]: ...

# adjust

class Motion(Enum):
    ROTATION = 0
    SIMILARITY = 1
    AFFINE = 2
    HOMOGRAPHY = 3

class LensPrior:
    def __init__(self, group: int, focal: float, trusted: bool) -> None: ...

class Model:
    def __init__(
        self, motion: Motion, priors: Sequence[LensPrior], distortion: bool, shift: bool, zoom: bool
    ) -> None: ...

class Solution:
    cameras: list[Camera]
    kept: list[bool]
    typical_error: float

def solve_cameras(lenses: Sequence[Lens], links: Sequence[Link], model: Model) -> Solution: ...
def resolve_cameras(cameras: Sequence[Camera], links: Sequence[Link], model: Model) -> Solution: ...
def adjust_bundle(
    cameras: Sequence[Camera], links: Sequence[Link], model: Model
) -> list[Camera]: ...
def fit_local_warps(
    photos: Sequence[Features], cameras: Sequence[Camera], links: Sequence[Link], context: Context
) -> list[Camera]: ...

# warp

class Projection(Enum):
    planar = ...
    cylindrical = ...
    spherical = ...

class Canvas:
    def __init__(
        self, projection: Projection, scale: float, corner: ArrayLike, width: int, height: int
    ) -> None: ...
    def to_world(self, pixels: ArrayLike) -> Floats: ...
    def to_pixel(self, rays: ArrayLike) -> Floats: ...

def surface_bounds(projection: Projection, cameras: Sequence[Camera]) -> Floats: ...
def clean_rectangle(
    canvas: Canvas, cameras: Sequence[Camera], context: Context
) -> tuple[int, int, int, int]: ...

# compose

class Exposure:
    log_gain: Floats
    falloff: Floats
    local: Floats | None
    toe: float
    white: float
    def __init__(
        self,
        log_gain: ArrayLike = ...,
        falloff: ArrayLike = ...,
        local: Floats | None = ...,
        toe: float = ...,
        white: float = ...,
    ) -> None: ...

class SeamMethod(Enum):
    graphcut = ...
    dp = ...
    nearest = ...

def solve_exposures(
    proxies: Sequence[Reduced],
    cameras: Sequence[Camera],
    lens_groups: Sequence[int],
    drawn: Sequence[bool],
    context: Context,
) -> list[Exposure]: ...
def solve_gains(
    proxies: Sequence[Reduced], cameras: Sequence[Camera], context: Context
) -> list[Exposure]: ...
def choose_drawn(cameras: Sequence[Camera], qualities: Sequence[float]) -> list[bool]: ...

# render

class Blend(Enum):
    multiband = ...
    linear = ...
    none = ...

class Plan:
    def __init__(
        self,
        proxies: Sequence[Reduced],
        cameras: Sequence[Camera],
        exposures: Sequence[Exposure],
        sharpness: Sequence[float],
        projection: Projection,
        seams: SeamMethod,
        blend: Blend,
        bands: int | None,
        context: Context,
    ) -> None: ...
    def photos_for(
        self, canvas: Canvas, left: int, top: int, width: int, height: int
    ) -> list[int]: ...
    def render(
        self,
        canvas: Canvas,
        photos: Sequence[Pixels | None],
        left: int,
        top: int,
        out: Pixels,
        context: Context,
    ) -> None: ...

def load_kernels() -> Any: ...
