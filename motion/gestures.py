"""Authored head and brow motion, for a listener and for an engine that makes only the mouth."""

import numpy as np

from .chance import Chance
from .lips import REFERENCE
from .performance import LOUDNESS_RANGE_DB, RATE, Floats, Performance, Times
from .phones import SILENCE, is_speech
from .sampling import blur, distance_to, ramp, runs, sample

_SWAYS = {2.3: (0.026, 0.04, 0.022), 0.9: (0.01, 0.012, 0.007)}
"""The most radians of nod, turn and tilt, keyed by the seconds from one pose to the next."""
_LULL_SECONDS = (0.8, 1.8)
_PHRASE_GAP_SAMPLES, _PHRASE_SAMPLES = RATE // 2, 6 * RATE
_TIE_DB, _TIE_MM, _MOST_TIED = 1.5, 1.0, 12
_NOD_RADIANS_PER_MM = 0.006
_BROW_MM = (1.2, 4.0)
"""The brows start to rise, and are highest, where the mouth is this much wider than of late."""


def sway(times: Times, chance: Chance) -> Floats:
    """(frames, 3) a slow drift from pose to pose."""
    head = np.zeros((len(times), 3), np.float32)
    for seconds, reach in _SWAYS.items():
        for axis, radians in enumerate(reach):
            # The axes are out of step, or the head would stop dead at each pose.
            cells, share = np.divmod(times / seconds + axis / 3, 1)
            poses = chance.of((seconds, axis))(np.stack([cells, cells + 1]).astype(np.int64))
            pose = poses[0] + (poses[1] - poses[0]) * ramp(share, 0, 1)
            head[:, axis] += radians * (2 * pose - 1)
    return head


def lulls(performance: Performance) -> Floats:
    """(samples,) 1 where speech is so far away that an engine has let the head come to rest."""
    spoken = [(start + end) / 2 for start, end, name in performance.phones if name != SILENCE]
    apart = distance_to(spoken, performance.times)
    return ramp(apart, *_LULL_SECONDS).astype(np.float32) * bool(spoken)


def nods(performance: Performance) -> Floats:
    """(samples, 3) the head dips on the syllables that stand out."""
    dips = _NOD_RADIANS_PER_MM * _stress_mm(performance, 0.1)
    return np.pad(dips[:, None], ((0, 0), (0, 2)))


def brow_raises(performance: Performance) -> Floats:
    """(samples,) from 0 to 1, on the words that stand out."""
    return blur(ramp(_stress_mm(performance, 0.16), *_BROW_MM), 0.09 * RATE)


def accents(performance: Performance) -> Times:
    """(accents, 2) where each phrase is loudest and widest. A take with no loudness has none."""
    if not performance.loudness.any():
        return np.zeros((0, 2))
    times = performance.times
    widths = REFERENCE.gap_mm(performance.neutral + performance.style) * (1 - performance.closure)
    levels, is_accent = LOUDNESS_RANGE_DB * sample(performance.loudness, times), times < 0
    for curve, tie in ((blur(levels, 1), _TIE_DB), (blur(widths, 1), _TIE_MM)):
        for first, end in runs(is_speech(performance.phones, times), _PHRASE_GAP_SAMPLES):
            for phrase in np.array_split(
                np.arange(first, end), 1 + (end - first) // _PHRASE_SAMPLES
            ):
                tops = phrase[np.argsort(curve[phrase])[-_MOST_TIED:]]
                is_accent[tops[curve[tops] > curve[tops[-1]] - tie]] = True
    return (runs(is_accent) - (0, 1)) / RATE


def _stress_mm(performance: Performance, seconds: float) -> Floats:
    """How much wider the mouth is open over these seconds than over the phrase."""
    gap_mm = REFERENCE.gap_mm(performance.neutral + performance.style)
    return blur(gap_mm, seconds * RATE) - blur(gap_mm, 0.7 * RATE)
