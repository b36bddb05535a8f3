"""Writing a picture that is drawn strip by strip, in the format that its suffix names."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from panoloom.io.colour import embeddable
from panoloom.io.encoders.base import Encoder
from panoloom.io.encoders.deepzoom import DeepZoomEncoder
from panoloom.io.encoders.jpeg import JpegEncoder
from panoloom.io.encoders.png import PngEncoder
from panoloom.io.encoders.tiff import TiffEncoder
from panoloom.io.encoders.whole import AvifEncoder, WebpEncoder
from panoloom.io.formats import picture_format
from panoloom.scene.errors import OutputError
from panoloom.scene.metadata import Metadata
from panoloom.scene.options import check_whole
from panoloom.scene.pixels import Layout

__all__ = ["Encoder", "fit", "make_encoder", "write_strips"]


class _Format(NamedTuple):
    encoder: type[Encoder]
    max_side: int
    """What common readers open, which can be less than the format allows."""
    deep: bool
    alpha: bool


_FORMATS = {
    "JPEG": _Format(JpegEncoder, 65_500, deep=False, alpha=False),
    "PNG": _Format(PngEncoder, 1_000_000, deep=True, alpha=True),
    "TIFF": _Format(TiffEncoder, 10_000_000, deep=True, alpha=True),
    "WebP": _Format(WebpEncoder, 16_383, deep=False, alpha=True),
    "AVIF": _Format(AvifEncoder, 16_384, deep=True, alpha=True),
    "Deep Zoom": _Format(DeepZoomEncoder, 10_000_000, deep=False, alpha=False),
}


def fit(path: Path, layout: Layout) -> Layout:
    """The nearest layout that the format holds, or OutputError if the size is too large."""
    kind = picture_format(path)
    held, side = _FORMATS[kind], max(layout.width, layout.height)
    if side > held.max_side:
        advice = "write a TIFF (.tif) or use" if side <= _FORMATS["TIFF"].max_side else "use"
        raise OutputError(
            f"{path}: {layout.width} × {layout.height} pixels is too large for {kind}; "
            f"{advice} --max-size {held.max_side}"
        )
    channels = layout.channels - (layout.alpha and not held.alpha)
    return replace(layout, channels=channels, deep=layout.deep and held.deep)


def make_encoder(path: Path, layout: Layout, metadata: Metadata, quality: int) -> Encoder:
    """`layout` is one that `fit` gave. `quality` does not matter to PNG and TIFF."""
    check_whole("quality", quality, 1, 100)
    if fit(path, layout) != layout:
        raise ValueError(f"{picture_format(path)} cannot hold {layout}")
    metadata = replace(metadata, profile=embeddable(metadata.profile, grey=layout.grey))
    return _FORMATS[picture_format(path)].encoder(layout, metadata, int(quality))


def write_strips(
    path: Path, encoder: Encoder, strips: Iterable[object], *, overwrite: bool, threads: int
) -> None:
    """Write the encoded strips, given from the top down. The picture appears only when whole."""
    tops = range(0, encoder.layout.height, encoder.rows)
    counted = (strip for _, strip in zip(tops, strips, strict=True))
    encoder.write(path, counted, overwrite=overwrite, threads=threads)
