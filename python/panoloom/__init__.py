"""Finds every panorama in a pile of photos and stitches it."""

from importlib import import_module
from typing import TYPE_CHECKING

from panoloom.errors import (
    CanvasError,
    LeftOutWarning,
    LimitError,
    LossWarning,
    MaskError,
    OutputError,
    PanoloomError,
    PhotoError,
    ProjectError,
)

if TYPE_CHECKING:
    from panoloom.api import align, stitch
    from panoloom.camera import Camera, Link
    from panoloom.panorama import Panorama
    from panoloom.project import Project, Unmatched
    from panoloom.rendering.rig import Renderer
    from panoloom.verdict import Verdict

__version__ = "0.1.0"
__all__ = [
    "Camera",
    "CanvasError",
    "LeftOutWarning",
    "LimitError",
    "Link",
    "LossWarning",
    "MaskError",
    "OutputError",
    "PanoloomError",
    "Panorama",
    "PhotoError",
    "Project",
    "ProjectError",
    "Renderer",
    "Unmatched",
    "Verdict",
    "align",
    "stitch",
]

# These load on first use, so that the command's help does not wait for NumPy and libvips.
_MODULES = {
    "align": "api",
    "stitch": "api",
    "Camera": "camera",
    "Link": "camera",
    "Renderer": "rendering.rig",
    "Panorama": "panorama",
    "Project": "project",
    "Unmatched": "project",
    "Verdict": "verdict",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'panoloom' has no attribute {name!r}")
        return getattr(import_module(f"panoloom.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
