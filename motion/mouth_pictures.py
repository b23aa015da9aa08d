"""A small picture of the mouth for each phone and event, drawn from a few ellipses."""

from functools import cache
from typing import NamedTuple

import numpy as np

from .performance import Floats
from .phones import EVENTS, PHONES, Span
from .visemes import viseme_spans


class _Mouth(NamedTuple):
    """A mouth's measures, in halves of the picture's side."""

    width: float
    gap: float
    upper_teeth: float = 0.0
    lower_teeth: float = 0.0
    tongue: float = 0.0
    """How high it reaches, as a share of the opening."""
    smile: float = 0.0


_MOUTHS = {
    "sil": _Mouth(0.78, 0.025),
    "PP": _Mouth(0.88, 0.04),
    "FF": _Mouth(0.85, 0.14, 0.3),
    "TH": _Mouth(0.82, 0.26, 0.16, 0, 0.72),
    "DD": _Mouth(0.85, 0.22, 0.16, 0.12),
    "kk": _Mouth(0.82, 0.3, 0.16, 0.1),
    "CH": _Mouth(0.66, 0.26, 0.23, 0.23),
    "SS": _Mouth(0.95, 0.2, 0.18, 0.18),
    "nn": _Mouth(0.82, 0.28, 0.14, 0, 0.55),
    "RR": _Mouth(0.62, 0.2, 0.14),
    "aa": _Mouth(0.8, 0.62, 0.2, 0, 0.25),
    "E": _Mouth(0.92, 0.42, 0.18, 0, 0.25),
    "ih": _Mouth(0.98, 0.26, 0.18, 0.1, 0, 0.1),
    "oh": _Mouth(0.6, 0.48),
    "ou": _Mouth(0.44, 0.2),
    "laugh": _Mouth(0.98, 0.42, 0.22, 0, 0.25, 0.45),
    "scream": _Mouth(0.8, 0.76, 0.22, 0.12, 0.3, -0.1),
    "effort": _Mouth(0.98, 0.3, 0.27, 0.27, 0, -0.2),
    "gasp": _Mouth(0.58, 0.55),
    "sigh": _Mouth(0.6, 0.22, 0, 0, 0, -0.12),
    "cry": _Mouth(0.92, 0.3, 0, 0.14, 0, -0.42),
    "cough": _Mouth(0.62, 0.4, 0, 0, 0.45),
    "hum": _Mouth(0.82, 0.04, 0, 0, 0, 0.15),
}
NAMES = tuple(_MOUTHS)
PICTURE_OF = {name: NAMES.index(viseme_spans([Span(0, 1, name)])[0].name) for name in PHONES}
PICTURE_OF |= {name: NAMES.index(name) for name in EVENTS}

_LIP, _INSIDE = (0.93, 0.56, 0.54), (0.1, 0.02, 0.04)
_TEETH, _TONGUE = (1.0, 1.0, 0.96), (0.8, 0.25, 0.33)
_LIP_THICKNESS = 0.22
_FINER = 3
"""Each pixel is the mean of this many points each way."""


@cache
def pictures(pixels: int) -> Floats:
    """(len(NAMES), pixels, pixels, 4) straight RGBA in sRGB, with the bottom row first."""
    places = (np.arange(pixels * _FINER) + 0.5) / (pixels * _FINER) * 2 - 1
    fine = np.array([_picture(mouth, *np.meshgrid(places, places)) for mouth in _MOUTHS.values()])
    coarse = fine.reshape(len(NAMES), pixels, _FINER, pixels, _FINER, 4).mean(axis=(2, 4))
    coarse[..., :3] /= coarse[..., 3:].clip(1e-6)
    return np.asarray(coarse, np.float32)


def _picture(mouth: _Mouth, x: Floats, y: Floats) -> Floats:
    y = y - mouth.smile * (np.square(x) - 0.3)
    lips = np.hypot(x / mouth.width, y / (mouth.gap + _LIP_THICKNESS)) < 1
    inner_width = mouth.width - _LIP_THICKNESS * min(1, 0.3 + 2 * mouth.gap / mouth.width)
    inside = np.hypot(x / inner_width, y / mouth.gap) < 1
    teeth = (y > mouth.gap - mouth.upper_teeth) | (y < mouth.lower_teeth - mouth.gap)
    tongue = y + 0.6 * np.square(x) < (2 * mouth.tongue - 1) * mouth.gap
    picture = np.zeros((*x.shape, 4), np.float32)
    parts = (lips, _LIP), (inside, _INSIDE), (inside & tongue, _TONGUE), (inside & teeth, _TEETH)
    for part, colour in parts:
        picture[part] = (*colour, 1)
    return picture
