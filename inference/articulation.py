"""The decoder's mouth and the phones that were heard, made into a Performance's layers.

The motion is the decoder's. Phones add what a face tracker cannot see: that lips which are near
really touch, how far they push forward, and where the teeth are.
"""

from typing import NamedTuple

import numpy as np

from ..motion.arkit import SHAPES, columns
from ..motion.lips import REFERENCE
from ..motion.performance import RATE, Floats, Performance
from ..motion.phones import SILENCE, index_at
from .decoder import MOUTH
from .states import states_of
from .timing import Timing

TO_ARKIT = np.array([np.isin(range(len(SHAPES)), columns(name)) for name in MOUTH], np.float32)
LIP_EFFECT_MM = TO_ARKIT @ np.stack([REFERENCE.gap_effect_mm, REFERENCE.width_effect_mm], axis=1)
"""(len(MOUTH), 2): what each of the decoder's outputs does to the gap and the width."""

_STYLE_SHARE = 0.35
"""Of the motion, so that strengths 0 and 2 are as far apart as quiet and lively speakers are."""
_BREATH_SECONDS = (0.38, 0.48)
"""Speakers stay open through a pause as short as the first. In one as long as the second they rest."""
_EDGE_SECONDS = 0.14
"""Silence at either end of the sound, however short, is used to come from rest or go to it."""
_WAKE_SECONDS = (0.1, 0.3)
_SETTLE_SECONDS = (0.08, 0.28)
"""Before and after speech, the mouth is free for the first time and at rest beyond the second."""
_SURE = (0.08, 0.4)
"""A closure begins to show at the first posterior and is full at the second. A missed one is far
worse to watch than one too many."""
_CLOSURE_FALL = (1.0, 0.45, 0.1)
"""What is left of a closure 0, 1 and 2 samples away."""


class _Gesture(NamedTuple):
    pulls: dict[str, float]
    """How far each phone draws the mouth to the pose."""
    pose: dict[str, float]
    lead_seconds: float
    release_seconds: float


_GESTURES = (
    _Gesture(  # The teeth come together.
        {"S": 0.7, "Z": 0.7, "SH": 0.7, "ZH": 0.7, "CH": 0.7, "JH": 0.7},
        {"jawOpen": 0.06, "mouthLowerDown": 0.3},
        0.025,
        0.02,
    ),
    _Gesture(  # The lips round.
        {
            "W": 0.9,
            "UW": 0.85,
            "OW": 0.6,
            "UH": 0.5,
            "AO": 0.4,
            "OY": 0.4,
            "SH": 0.3,
            "ZH": 0.3,
            "CH": 0.3,
            "JH": 0.3,
        },
        {
            "mouthPucker": 0.85,
            "mouthFunnel": 0.22,
            "mouthStretch": 0,
            "mouthSmile": 0,
            "mouthUpperUp": 0,
            "mouthLowerDown": 0,
            "mouthShrugUpper": 0,
            "mouthRollUpper": 0,
            "mouthRollLower": 0,
        },
        0.055,
        0.04,
    ),
    _Gesture(  # The lower lip goes under the upper teeth.
        {"F": 1.5, "V": 1.5},
        {
            "mouthRollLower": 0.6,
            "mouthUpperUp": 0.22,
            "jawOpen": 0.07,
            "mouthFunnel": 0,
            "mouthPucker": 0.05,
            "mouthLowerDown": 0,
            "mouthShrugUpper": 0,
            "mouthShrugLower": 0,
            "mouthRollUpper": 0,
        },
        0.02,
        0.012,
    ),
)
_OPPONENTS = (
    (["mouthPucker"], ["mouthStretch", "mouthSmile", "mouthDimple", "mouthFrown"], 1),
    (["mouthShrugLower", "mouthPress"], ["mouthShrugUpper", "mouthRollUpper", "mouthLowerDown"], 0),
)
"""Shapes that undo each other in the width (1) or the gap (0). An unsure decoder gives both."""
_REACH = 8


def articulate(mouth: Floats, timing: Timing, seconds: float) -> Performance:
    mouth = mouth.clip(0, 1)
    for gesture in _GESTURES:
        _make(gesture, mouth, timing.posteriors)
    for some, others, measure in _OPPONENTS:
        _cancel(mouth, _indices(some), _indices(others), np.abs(LIP_EFFECT_MM[:, measure]))
    activity = _activity(timing, len(mouth))
    weights = (mouth * activity[:, None])[:, TO_ARKIT.argmax(axis=0)] * TO_ARKIT.max(axis=0)
    return Performance(
        seconds=seconds,
        neutral=weights * (1 - _STYLE_SHARE),
        style=weights * _STYLE_SHARE,
        closure=_closure(timing.posteriors) * activity,
        head=np.zeros((len(mouth), 3), np.float32),
        eyes=np.zeros((len(mouth), 2), np.float32),
        phones=timing.phones,
        words=timing.words,
        notices=timing.notices,
        confidence=timing.confidence,
    )


def _indices(names: list[str]) -> list[int]:
    return [MOUTH.index(name) for name in names]


def _make(gesture: _Gesture, mouth: Floats, posteriors: Floats) -> None:
    pull = sum(
        posteriors[:, states_of(phone)].sum(axis=1) * share
        for phone, share in gesture.pulls.items()
    )
    lag = np.arange(-_REACH, _REACH + 1) / RATE
    kernel = np.exp(
        -0.5 * (lag / np.where(lag < 0, gesture.lead_seconds, gesture.release_seconds)) ** 2
    )
    pull = np.convolve(np.pad(pull, _REACH), kernel / kernel.sum(), "valid").clip(0, 1)
    shapes = _indices(list(gesture.pose))
    mouth[:, shapes] += (list(gesture.pose.values()) - mouth[:, shapes]) * pull[:, None]


def _cancel(mouth: Floats, some: list[int], others: list[int], effect_mm: Floats) -> None:
    made_mm = [(mouth[:, shapes] * effect_mm[shapes]).sum(axis=1) for shapes in (some, others)]
    for shapes, made in zip((some, others), made_mm, strict=True):
        mouth[:, shapes] *= (1 - np.minimum(*made_mm) / (made + 1e-6))[:, None]


def _closure(posteriors: Floats) -> Floats:
    # The second half of a p is its burst, with the lips already apart.
    shut = posteriors[:, [*states_of("B", "M"), states_of("P")[0]]].sum(axis=1)
    reach = len(_CLOSURE_FALL) - 1
    near = np.lib.stride_tricks.sliding_window_view(
        np.pad(_ease(shut, *_SURE), reach), 2 * reach + 1
    )
    return (near * (_CLOSURE_FALL[:0:-1] + _CLOSURE_FALL)).max(axis=1).astype(np.float32)


def _activity(timing: Timing, count: int) -> Floats:
    """1 in speech and its short gaps, easing to 0 in pauses."""
    times = np.arange(count) / RATE
    speaking = np.array([phone.name != SILENCE for phone in timing.phones])[
        index_at(timing.phones, times)
    ]
    if not speaking.any():
        return np.zeros(count, np.float32)
    since = times - np.maximum.accumulate(np.where(speaking, times, -np.inf))
    until = np.minimum.accumulate(np.where(speaking, times, np.inf)[::-1])[::-1] - times
    resting = _ease(since, *_SETTLE_SECONDS) * _ease(until, *_WAKE_SECONDS)
    activity = 1 - resting * _ease(since + until, *_BREATH_SECONDS)
    first, last = times[speaking][[0, -1]]
    for distance, silence in ((times, first), (times[::-1], times[-1] - last)):
        if silence:
            activity *= _ease(distance, 0, min(silence, _EDGE_SECONDS))
    return activity.astype(np.float32)


def _ease(values: Floats, zero_at: float, one_at: float) -> Floats:
    share = ((values - zero_at) / (one_at - zero_at)).clip(0, 1)
    return share * share * (3 - 2 * share)
