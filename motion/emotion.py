"""Six emotions, authored from FACS action units and laid over speech so that both can be read."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..options.settings import EMOTIONS
from .arkit import columns, pose
from .lips import REFERENCE
from .performance import Floats, Performance, Times
from .sampling import ramp, sample
from .sliders import Sliders
from .visemes import VISEMES

_ACTION_UNITS = {
    1: "browInnerUp",
    2: "browOuterUp",
    4: "browDown",
    5: "eyeWide",
    6: "cheekSquint",
    7: "eyeSquint",
    9: "noseSneer",
    10: "mouthUpperUp",
    12: "mouthSmile",
    15: "mouthFrown",
    16: "mouthLowerDown",
    17: "mouthShrugLower",
    20: "mouthStretch",
    22: "mouthFunnel",
    24: "mouthPress",
    26: "jawOpen",
    29: "jawForward",
    43: "eyeBlink",
}


class _Expression(NamedTuple):
    held: dict[int, float]
    """Action units that last through speech and silence."""
    parted: dict[int, float]
    """The shapes that show teeth, and so come only as the lips part."""
    shut: dict[int, float]
    """The shapes that need the lips together."""
    damps: dict[int, float]
    """The share that it takes from speech's own use of these."""
    nod_degrees: float


_NO_SMILE = {12: 0.8}
_EXPRESSIONS = {
    "joy": _Expression(
        held={1: 0.15, 2: 0.15, 6: 0.75, 7: 0.3, 12: 0.68},
        parted={10: 0.15, 16: 0.1},
        shut={},
        damps={15: 1, 20: 0.5},
        nod_degrees=-2,
    ),
    "anger": _Expression(
        held={4: 1, 5: 0.4, 7: 0.6, 9: 0.35, 15: 0.35},
        parted={10: 0.15, 16: 0.25, 29: 0.1},
        shut={17: 0.25, 24: 0.5},
        damps=_NO_SMILE | {26: 0.08},
        nod_degrees=4,
    ),
    "sadness": _Expression(
        held={1: 1, 4: 0.4, 7: 0.15, 15: 0.8, 43: 0.07},
        parted={},
        shut={17: 0.4},
        damps=_NO_SMILE | {26: 0.05, 10: 0.5},
        nod_degrees=5,
    ),
    "fear": _Expression(
        held={1: 1, 2: 0.2, 4: 0.3, 5: 0.95, 15: 0.35, 20: 0.5, 26: 0.04},
        parted={16: 0.25},
        shut={},
        damps=_NO_SMILE,
        nod_degrees=-1,
    ),
    "disgust": _Expression(
        held={4: 0.35, 6: 0.5, 7: 0.5, 9: 0.7, 10: 0.15, 15: 0.6},
        parted={10: 0.12},
        shut={17: 0.6, 24: 0.3},
        damps=_NO_SMILE | {26: 0.05, 16: 0.7},
        nod_degrees=-3,
    ),
    "surprise": _Expression(
        held={1: 0.85, 2: 1, 5: 0.75, 15: 0.15, 26: 0.13},
        parted={22: 0.1},
        shut={},
        damps={12: 0.5, 20: 0.5},
        nod_degrees=-3,
    ),
}
_ROUNDING = {"ou": 1.0, "oh": 0.8, "CH": 0.4, "RR": 0.4}
_ROUNDING_WINS = 0.75
"""The share of a smile or a grimace that a full oo takes away."""
_PARTED_MM = (1.5, 8.0)
_MOST_IN_ALL = 1.3
"""A blend is scaled down to this sum, beyond which shapes that share a muscle tear the face."""


def _weights(units: dict[int, float]) -> Floats:
    return pose({_ACTION_UNITS[unit]: weight for unit, weight in units.items()})


_HELD, _PARTED, _SHUT, _DAMPS = (
    np.array([_weights(getattr(_EXPRESSIONS[name], part)) for name in EMOTIONS])
    for part in ("held", "parted", "shut", "damps")
)
_POSTURES = np.radians([(_EXPRESSIONS[name].nod_degrees, 0, 0) for name in EMOTIONS], dtype="f")
_ROUND = np.array([_ROUNDING.get(name, 0) for name in VISEMES], np.float32)
_LIPS_MEET = [VISEMES.index("PP"), VISEMES.index("FF")]
_JAW = columns("jawOpen")
_WIDENERS = columns("mouthSmile", "mouthStretch", "mouthFrown", "mouthUpperUp", "mouthLowerDown")


def felt(performance: Performance, times: Times, sliders: Sliders) -> Floats:
    """(frames, 6) how much of each emotion shows."""
    choice = sliders.settings.emotion
    amounts = np.column_stack([sliders[name] + (name == choice) for name in EMOTIONS])
    if choice == "auto":
        amounts += sample(performance.emotion, times)
    amounts = amounts.clip(0, 1)
    amounts /= (amounts.sum(axis=1, keepdims=True) / _MOST_IN_ALL).clip(1)
    return amounts * sliders["emotion_intensity"][:, None]


def express(weights: Floats, visemes: Floats, amounts: Floats, own: Collection[str] = ()) -> Floats:
    """Speech's `weights` with emotion, but for those that a character has its `own` poses for."""
    amounts = amounts * np.array([name not in own for name in EMOTIONS], np.float32)
    if not amounts.any():
        return weights
    free = 1 - visemes[:, _LIPS_MEET].sum(axis=1, keepdims=True)
    parted = ramp(REFERENCE.gap_mm(weights)[:, None] * free, *_PARTED_MM)
    added = amounts @ _HELD + parted * (amounts @ _PARTED) + (1 - parted) * (amounts @ _SHUT)
    added[:, _WIDENERS] *= spreading(visemes)[:, None]
    added[:, _JAW] *= free
    weights = weights * (1 - amounts @ _DAMPS).clip(0)
    # Each takes a share of what the other leaves, so speech still moves a shape that emotion holds.
    mixed: Floats = weights + added.clip(0, 1) * (1 - weights.clip(0, 1))
    return mixed


def spreading(visemes: Floats) -> Floats:
    """(frames,) how much of an expression that widens the mouth is left as the lips round."""
    left: Floats = 1 - _ROUNDING_WINS * (1.3 * visemes @ _ROUND).clip(0, 1)
    return left


def posture(amounts: Floats) -> Floats:
    """(frames, 3) radians to add to the head's rotation."""
    return amounts @ _POSTURES
