"""The decoder's mouth and the phones that were heard, made into a Performance's layers.

The motion is the decoder's. Phones add what a face tracker cannot see: that lips which are near
really touch, how far they push forward, and where the teeth are.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...motion.arkit import to_shapes
from ...motion.lips import REFERENCE
from ...motion.performance import RATE, STYLE_SHARE, Floats, Performance
from ...motion.phones import BILABIALS, is_speech
from ...motion.sampling import around, ramp
from ...motion.visemes import spread
from ..networks.layout import MOUTH
from ..phones.states import STATE_COUNT, states_of
from ..phones.timing import Timing
from .doubts import doubtful

TO_ARKIT = to_shapes(MOUTH)
LIP_EFFECT_MM = TO_ARKIT @ np.stack([REFERENCE.gap_effect_mm, REFERENCE.width_effect_mm], axis=1)
"""(len(MOUTH), 2): what each of the decoder's outputs does to the gap and the width."""

_BREATH_SECONDS = (0.34, 0.42)
"""Speakers stay open through a pause as short as the first, and rest in one beyond the second."""
_BREATH_OPENING = 2.0
_REST_SECONDS = (0.12, 0.26)
"""In such a pause the mouth is free this near to speech, and at rest this far from it."""
_AJAR_MM, _AJAR_SECONDS = 2.2, (1.0, 1.4)
"""Within a line, lips that rest stay just apart. In a pause beyond the second they meet."""
_EDGE_SECONDS = 0.14
"""Silence at either end of the sound, however short, is used to come from rest or go to it."""
_OPEN_VOWELS = states_of("AA", "AE", "AH", "AO", "AW", "AY", "EH")
_LEAST_VOWEL_MM, _VOWEL_SECONDS = 6.0, (0.02, 0.012)
"""Between silence and a closure, as in "up", the decoder may hardly open for such a vowel."""
_JAW = MOUTH.index("jawOpen")
_SURE = (0.03, 0.2)
"""A closure begins to show at the first posterior and is full at the second. A missed one is far
worse to watch than one too many."""
_NEAR_MM, _NEAR_SPREAD_MM = 5.0, 1.5
"""On tracked speakers, a faint p, b or m is real more often than not where the decoder's lips are
this near already, and seldom elsewhere."""
_STOPS, _UNRELEASED_FRAMES = states_of("P", "B", "M", "K"), 5
_CLOSURE_FALL = (1.0, 0.45, 0.1)
"""What is left of a closure 0, 1 and 2 samples away."""


@dataclass(frozen=True)
class _Gesture:
    pulls: dict[str, float]
    """How far each group of phones draws the mouth to the pose."""
    pose: dict[str, float]
    relaxes: str
    """The shapes that are 0 in the pose. Those not named are left alone."""
    lead_seconds: float
    release_seconds: float

    @cached_property
    def arrays(self) -> tuple[Floats, list[int], Floats]:
        """Each state's pull, and the shapes of the pose with their weights."""
        shares = np.zeros(STATE_COUNT, np.float32)
        for phones, share in self.pulls.items():
            shares[states_of(*phones.split())] = share
        pose = self.pose | dict.fromkeys(self.relaxes.split(), 0.0)
        return shares, _indices(list(pose)), np.array(list(pose.values()), np.float32)


_TEETH_TOGETHER = _Gesture(
    {"S Z SH ZH CH JH": 0.7}, {"jawOpen": 0.06, "mouthLowerDown": 0.3}, "", 0.025, 0.02
)
_LIPS_ROUND = _Gesture(
    {"W": 0.9, "UW": 0.8, "OW": 0.6, "UH AO OY": 0.4, "SH ZH CH JH": 0.3, "R ER": 0.2},
    {"mouthPucker": 0.85, "mouthFunnel": 0.22},
    "mouthStretch mouthSmile mouthUpperUp mouthLowerDown mouthShrugUpper mouthRollUpper",
    0.06,
    0.05,
)
_LIP_UNDER_TEETH = _Gesture(
    {"F V": 4.0},
    {"mouthRollLower": 0.6, "mouthUpperUp": 0.22, "jawOpen": 0.07},
    "mouthFunnel mouthLowerDown mouthShrugUpper mouthShrugLower mouthRollUpper",
    0.02,
    0.012,
)
_GESTURES = (_TEETH_TOGETHER, _LIPS_ROUND, _LIP_UNDER_TEETH)
_OPPONENTS = (
    (["mouthPucker"], ["mouthStretch", "mouthSmile", "mouthDimple", "mouthFrown"], 1),
    (["mouthShrugLower", "mouthPress"], ["mouthShrugUpper", "mouthRollUpper", "mouthLowerDown"], 0),
)
"""Shapes that undo each other in the width (1) or the gap (0). An unsure decoder gives both."""


def articulate(mouth: Floats, timing: Timing, seconds: float) -> Performance:
    mouth, gap_mm, closure = shape(mouth, timing.posteriors)
    return layers(mouth, closure, activity_of(timing, gap_mm, closure), timing, seconds)


def shape(mouth: Floats, posteriors: Floats) -> tuple[Floats, Floats, Floats]:
    """The mouth with its gestures, its gap before those, and the closure."""
    mouth = mouth.clip(0, 1)
    gap_mm = REFERENCE.rest_gap_mm + (mouth * LIP_EFFECT_MM[:, 0]).sum(axis=1)
    vowel = spread(posteriors[:, _OPEN_VOWELS].sum(axis=1), *_VOWEL_SECONDS).clip(0, 1)
    short_mm = (_LEAST_VOWEL_MM - gap_mm).clip(0) * vowel
    mouth[:, _JAW] += short_mm / LIP_EFFECT_MM[_JAW, 0]
    gap_mm += short_mm
    for gesture in _GESTURES:
        _make(gesture, mouth, posteriors)
    for some, others, measure in _OPPONENTS:
        _cancel(mouth, _indices(some), _indices(others), np.abs(LIP_EFFECT_MM[:, measure]))
    return mouth, gap_mm, _closure(posteriors, gap_mm)


def as_arkit(mouth: Floats) -> Floats:
    weights = mouth[:, TO_ARKIT.argmax(axis=0)]
    weights *= TO_ARKIT.max(axis=0)
    return weights


def layers(
    mouth: Floats, closure: Floats, activity: Floats, timing: Timing, seconds: float
) -> Performance:
    doubts, shown = doubtful(timing.phones, timing.posteriors), mouth * activity[:, None]
    return Performance(
        seconds=seconds,
        neutral=as_arkit(shown * (1 - STYLE_SHARE)),
        style=as_arkit(shown * STYLE_SHARE),
        closure=closure * activity,
        head=np.zeros((len(mouth), 3), np.float32),
        eyes=np.zeros((len(mouth), 2), np.float32),
        phones=timing.phones,
        words=timing.words,
        notices=timing.notices,
        confidence=timing.confidence,
        events=timing.events,
        directions=timing.directions,
        doubts=doubts,
    )


def _indices(names: list[str]) -> list[int]:
    return [MOUTH.index(name) for name in names]


def _make(gesture: _Gesture, mouth: Floats, posteriors: Floats) -> None:
    shares, shapes, pose = gesture.arrays
    pull = np.einsum("ij,j->i", posteriors, shares)
    pull = spread(pull, gesture.lead_seconds, gesture.release_seconds).clip(0, 1)
    mouth[:, shapes] += (pose - mouth[:, shapes]) * pull[:, None]


def _cancel(mouth: Floats, some: list[int], others: list[int], effect_mm: Floats) -> None:
    made_mm = [(mouth[:, shapes] * effect_mm[shapes]).sum(axis=1) for shapes in (some, others)]
    for shapes, made in zip((some, others), made_mm, strict=True):
        mouth[:, shapes] *= (1 - np.minimum(*made_mm) / (made + 1e-6))[:, None]


def _closure(posteriors: Floats, gap_mm: Floats) -> Floats:
    # The lips part as b and m end, and the second half of a p is its burst.
    held = posteriors[:, states_of("B", "M")[1::2]].sum(axis=1)
    shut = posteriors[:, states_of(*BILABIALS)[::2]].sum(axis=1)
    shut += np.minimum(held, np.append(held[1:], np.float32(0)))
    shut *= np.exp((_NEAR_MM - gap_mm) / _NEAR_SPREAD_MM).clip(0.5, 6)
    reach = len(_CLOSURE_FALL) - 1
    sure = np.concatenate([[0] * reach, ramp(shut, *_SURE), [0] * reach])
    # Lips do not part for a single sample, as between the p and m of "top man".
    sure[1:-1] = np.maximum(sure[1:-1], np.minimum(sure[:-2], sure[2:]))
    # A p before another closure is not released, and then sounds like a k, as in "pop me". If it
    # is a k, the lips are already on their way.
    stopped = np.pad(
        ramp(posteriors[:, _STOPS].sum(axis=1), 0.3, 0.6), (len(sure) - len(shut)) // 2
    )
    for _ in range(_UNRELEASED_FRAMES):
        sure[:-1] = np.maximum(sure[:-1], np.minimum(sure[1:], stopped[:-1]))
    near = sure[around(len(sure), reach)[reach:-reach]]
    return (near * (_CLOSURE_FALL[:0:-1] + _CLOSURE_FALL)).max(axis=1).astype(np.float32)


def activity_of(timing: Timing, gap_mm: Floats, closure: Floats) -> Floats:
    """How active the mouth is: 1 in speech and its short gaps, easing to 0 in pauses."""
    times = np.arange(len(gap_mm)) / RATE
    speaking = is_speech(timing.phones, times)
    if not speaking.any():
        return np.zeros_like(gap_mm)
    since = times - np.maximum.accumulate(np.where(speaking, times, -np.inf))
    until = np.minimum.accumulate(np.where(speaking, times, np.inf)[::-1])[::-1] - times
    free = 1 - ramp(since, *_REST_SECONDS) * ramp(until, *_REST_SECONDS)
    # On its way to rest and back, it opens little further than for the speech on either side,
    # and not at all between resting and a p.
    spoken_mm = times[speaking], gap_mm[speaking] * (1 - closure[speaking])
    shut_next = 1 - ramp(np.interp(times + until, *spoken_mm), 1, 3)
    is_nearer = ramp(since.clip(max=1) - until.clip(max=1), -0.1, 0.1)
    widest_mm = _BREATH_OPENING * np.interp(times, *spoken_mm) * (1 - shut_next * is_nearer)
    free *= (widest_mm.clip(1) / gap_mm.clip(1)).clip(max=1)
    ajar = (_AJAR_MM - REFERENCE.rest_gap_mm) / (gap_mm - REFERENCE.rest_gap_mm).clip(1e-3)
    ajar = ajar.clip(max=1) * (1 - ramp((since + until).clip(max=9), *_AJAR_SECONDS))
    free = np.maximum(free, ajar * (1 - shut_next))
    activity = 1 - (1 - free) * ramp(since + until, *_BREATH_SECONDS)
    first, last = times[speaking][[0, -1]]
    for distance, silence in ((times, first), (times[::-1], times[-1] - last)):
        if silence:
            activity = activity * ramp(distance, 0, min(silence, _EDGE_SECONDS))
    return activity.astype(np.float32)
