"""Aligning with a stage taken out. The product has no switches for this, and needs none."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np

import panoloom
import scenes
from panoloom import _core
from panoloom.pipeline.align import groups, models

_STAND_INS = {
    "distortion": (models, "Hypothesis", partial(models.Hypothesis, distortion=False)),
    "refinement": (groups, "refine_ties", lambda shots, fit, workers: fit.links),
    "warp": (_core, "fit_local_warps", lambda photos, cameras, links, context: cameras),
}


def alignment(
    views: Sequence[scenes.View], photos: Sequence[np.ndarray], without: Sequence[str] = ()
) -> tuple[int, float | None]:
    """The photos in the largest panorama, and the pixels within which 95% of their overlaps lie."""
    with ExitStack() as stack:
        for stage in without:
            stack.enter_context(patch.object(*_STAND_INS[stage]))
        lens = "rectilinear" if "distortion" in without else "auto"
        panoramas = panoloom.align(photos, motion="rotation", lens=lens).panoramas
    if not panoramas:
        return 0, None
    errors = scenes.tie_errors(panoramas[0], views)
    return len(panoramas[0].cameras), float(np.percentile(errors, 95))
