"""The channels and the calibration of an ImageJ file."""

from itertools import zip_longest

import numpy as np
import tifffile

from panoloom.io.decoders.microscopy import MICROMETRES, SECONDS, step
from panoloom.scene.metadata import Acquisition, Channel, plain


def imagej_acquisition(file: tifffile.TiffFile, channels: int) -> Acquisition:
    stated = file.imagej_metadata or {}

    def one_a_channel(key: str) -> list[object]:
        values = stated.get(key, [])
        values = values if isinstance(values, list) else [values]
        return values if len(values) == channels else []

    def length(amount: object, axis: str) -> float | None:
        return step(amount, stated.get(f"{axis}unit", stated.get("unit")), MICROMETRES)

    def pixel(axis: str) -> float | None:
        match file.pages.first.tags.valueof(f"{axis.upper()}Resolution"):
            case (int(pixels), int(units)) if pixels:
                return length(units / pixels, axis)
        return None

    # The label of a lone picture is the name of the file that it came from.
    labels = one_a_channel("Labels") if channels > 1 else []
    described = zip_longest(labels, one_a_channel("LUTs"))
    x, y = pixel("x"), pixel("y")
    return Acquisition(
        tuple(Channel(plain(str(label or "")), _brightest(lut)) for label, lut in described),
        (x, y or x) if x else None,
        length(stated.get("spacing"), "z"),
        step(stated.get("finterval"), stated.get("tunit", "s"), SECONDS),
    )


def _brightest(lut: object) -> int | None:
    if isinstance(lut, np.ndarray) and lut.shape == (3, 256):
        return int.from_bytes(bytes(lut[:, -1].tolist()), "big")
    return None
