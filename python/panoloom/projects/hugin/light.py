"""Hugin corrects linear light, through a response curve; we correct the stored values."""

from math import exp, log
from statistics import median
from typing import NamedTuple

import numpy as np

from panoloom import _core
from panoloom.projects.hugin.losses import Losses
from panoloom.projects.hugin.photos import HuginPhoto
from panoloom.projects.hugin.script import Fields, Line, Script
from panoloom.projects.hugin.splines import fit_spline, sample_places
from panoloom.scene.arrays import Floats
from panoloom.scene.photometry import Light

_RESPONSE_KEYS = ("Ra", "Rb", "Rc", "Rd", "Re")
# Hugin's responses are Grossberg and Nayar's EMoR: a mean curve, and five that Ra to Re weigh.
# These are their values as nona applies them, from six stops under white up to white.
_LOG_LIGHT = np.arange(-6, 1) * log(2)
_EMOR = np.array(
    [
        [0.0679, -0.0074, -0.0345, -0.0591, -0.0900, -0.1022],
        [0.1129, -0.0121, -0.0493, -0.0746, -0.0883, -0.0577],
        [0.1890, -0.0205, -0.0645, -0.0703, -0.0294, 0.0396],
        [0.3195, -0.0340, -0.0620, -0.0095, 0.0491, 0.0293],
        [0.5197, -0.0446, -0.0187, 0.0421, -0.0051, -0.0310],
        [0.7578, -0.0371, 0.0276, -0.0085, -0.0170, 0.0247],
        [1.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    ]
)
_SRGB_RESPONSE = (-0.1185, -1.0888, -0.2131, -0.0887, -0.01)  # Within one level of 255.
_SRGB_POWER, _SRGB_TOE, _MID_GREY = 2.4, 0.055 * 255, 118
_UNSEEN_LEVELS = 5
_LINEAR_RESPONSE = 1  # Of Rt.
# Bits of Vm.
_RADIAL_BY_DIVISION, _FLAT_FIELD = 5, 2
_POWERS = np.array([0, 2, 4, 6])


class Development(NamedTuple):
    """How light becomes the picture's values."""

    exposure: float
    response: Floats
    anchor: float
    """The logarithm of the light that was mid-grey in a typical photo."""

    @staticmethod
    def read(script: Script) -> "Development":
        exposure, response = script.panorama.number("E", 0, -100, 100), _response(script.images[0])
        stops = median(map(_exposure, script.images)) - exposure
        anchor = np.interp(_MID_GREY, response, _LOG_LIGHT) + stops * log(2)
        return Development(exposure, response, float(np.clip(anchor, log(1 / 32), log(0.7))))


def read_light(
    line: Line, picture: Development, photo: HuginPhoto, lens: _core.Lens, losses: Losses
) -> Light:
    response = _response(line)
    exponent, toe = _power_law(response)
    balance = [line.number("Er", 1, 1e-6), 1, line.number("Eb", 1, 1e-6)]
    linear = (_exposure(line) - picture.exposure) * log(2) - np.log(balance)

    # Whatever the curves, every photo is right at the anchor, and so they agree there.
    stored, shown = np.log(response + toe), np.log(picture.response + toe)
    taken = picture.anchor - linear
    beyond = taken - taken.clip(_LOG_LIGHT[0], 0)
    was = np.interp(taken, _LOG_LIGHT, stored) + exponent * beyond
    gains = np.interp(picture.anchor, _LOG_LIGHT, shown) - was

    lit = _LOG_LIGHT + linear[:, None]
    theirs = np.exp(np.interp(lit, _LOG_LIGHT, shown, left=np.nan)) - toe
    ours = (np.exp(gains[:, None]) * (response + toe) - toe).clip(0, 255)
    text = "the response curve is taken as a power, so tones differ by up to {:.0f} levels of 255"
    losses.add(text, np.nanmax(abs(theirs - ours), initial=0), above=_UNSEEN_LEVELS)

    places = sample_places(photo, 8)
    wanted = -exponent * np.log(_falloff(line, photo, places, losses))
    radii = np.linalg.norm(places - lens.view_middle, axis=-1) / lens.view_radius
    basis, lit = radii.clip(0, 1)[..., None] ** _POWERS, (radii < 1 + 1e-9) | (radii == radii.min())
    terms = np.linalg.lstsq(basis[lit], wanted[lit], rcond=1e-3)[0]
    rest = (wanted - basis @ terms) * lit
    local = fit_spline(rest[..., None]).repeat(3, -1) if abs(rest).max() > 0.005 else None
    gain, vignetting = tuple((gains + terms[0]).tolist()), tuple(terms[1:].tolist())
    return Light(gain, vignetting, local, toe, linear=photo.linear)


def is_neutral(light: Light) -> bool:
    plain = light.local is None and not light.shading
    return plain and max(map(abs, light.gain + light.vignetting)) < 1e-3


def light_fields(
    light: Light, photo: HuginPhoto, ours: _core.Lens, losses: Losses
) -> tuple[Fields, Fields]:
    """Those of the photo and those of its lens, for a picture with the exposure value 0."""
    # With another toe than sRGB's, the two agree at mid-grey.
    power = 1 if light.linear else _SRGB_POWER * (_MID_GREY + light.toe) / (_MID_GREY + _SRGB_TOE)
    red, green, blue = (power * np.array(light.gain)).clip(-50, 50)
    basis = np.linspace(0, 1, 33)[:, None] ** _POWERS[1:]
    undoing = np.exp((power * basis @ light.vignetting).clip(-5, 5))
    terms = np.linalg.lstsq(basis * undoing[:, None], 1 - undoing, rcond=None)[0]

    missed = abs((1 + basis @ terms) * undoing - 1).max() / power
    missed += 0 if light.local is None else abs(light.local).max()
    missed += max((abs(one.field[..., 0]).max() for one in light.shading), default=0)
    text = "Hugin has no local gains; without them, brightness changes by up to {:.0%}"
    losses.add(text, missed, above=0.01)
    terms *= (ours.radius / ours.view_radius) ** _POWERS[1:]  # Hugin's count in half diagonals.
    x, y = (ours.view_middle - photo.middle) @ photo.upright_from_stored[:2, :2] + 0.0
    lens = dict(zip((*_RESPONSE_KEYS, "Vb", "Vc", "Vd"), (*_SRGB_RESPONSE, *terms), strict=True))
    gains = {"Eev": green / log(2), "Er": exp(green - red), "Eb": exp(green - blue)}
    kinds = {"Vm": _RADIAL_BY_DIVISION} | ({"Rt": _LINEAR_RESPONSE} if light.linear else {})
    return gains | kinds, lens | {"Va": 1, "Vx": x, "Vy": y}


def _exposure(line: Line) -> float:
    return line.number("Eev", 0, -100, 100)


def _response(line: Line) -> Floats:
    """The stored values at `_LOG_LIGHT`."""
    if line.whole("Rt", 0):
        return np.asarray(255 * np.exp(_LOG_LIGHT))
    weights = [1, *(line.number(key, 0) for key in _RESPONSE_KEYS)]
    return np.maximum.accumulate((255 * _EMOR @ weights).clip(0.25, 255))


def _power_law(response: Floats) -> tuple[float, float]:
    """The exponent and the toe for which a value plus the toe is nearest to a power of light."""
    fits = []
    weights = np.sqrt(response * (256 - response))  # The middle tones matter most.
    for toe in (0.0, _SRGB_TOE):
        line = np.polyfit(_LOG_LIGHT, np.log(response + toe), 1, w=weights)
        errors = np.exp(np.polyval(line, _LOG_LIGHT)) - toe - response
        fits.append((abs(errors * weights).sum(), float(line[0].clip(0.1, 1.5)), toe))
    return min(fits)[1:]


def _falloff(line: Line, photo: HuginPhoto, places: Floats, losses: Losses) -> Floats:
    """The share of the light that reaches upright places."""
    mode = line.whole("Vm", 0)
    if mode & _FLAT_FIELD:
        losses.add("vignetting is not corrected by a flat-field image")
    if mode != _RADIAL_BY_DIVISION:
        return np.ones(places.shape[:2])
    shift = photo.upright_from_stored[:2, :2] @ [line.number("Vx", 0), line.number("Vy", 0)]
    radii = np.linalg.norm(places - photo.middle - shift, axis=-1) / photo.radius
    terms = [line.number("Va", 1), *(line.number(key, 0) for key in ("Vb", "Vc", "Vd"))]
    return np.asarray(radii[..., None] ** _POWERS @ terms).clip(0.05, 20)
