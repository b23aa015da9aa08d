"""LVE, FDD, MOD and BA: how far a face is from a captured one, measured on the reference head."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage, signal

from ..inference.tracking.fitting import Motion
from ..motion.face import mix
from ..motion.lips import REFERENCE
from ..motion.performance import RATE, Floats, Performance
from ..options.settings import Settings
from ..rigs.reference import LIPS, reference_face
from .cache import Array

_ABOVE_EYES_MM = -15.0
"""The upper face starts this far from the eyes' centres: the lids, the brows and the forehead."""
_HEAD_BLUR_SECONDS = 0.06
"""Without it, every tremor of a tracker is a minimum of speed."""
_BEAT_RADIANS_PER_SECOND = 0.02
"""How much faster the head must turn on both sides of a beat."""
_BEAT_SIGMA_SECONDS = 0.12


class Scores(NamedTuple):
    lve_mm: float
    fdd_mm: float
    mod_mm: float
    ba: float
    """NaN where the captured head has no beats."""
    seconds: float
    """How many seconds of the capture show the face."""


def score(performance: Performance, real: Motion, settings: Settings) -> Scores:
    """Score the face that a character is given, with its blinks and its sealed lips."""
    face = mix(performance, real.times, settings)
    return score_motion(face.weights, face.head, real)


def score_still(real: Motion) -> Scores:
    return score_motion(np.zeros_like(real.weights), np.zeros_like(real.head), real)


def score_motion(weights: Floats, head: Floats, real: Motion) -> Scores:
    """`weights` and `head` have a row for each of `real`'s."""
    made, wanted = weights[real.seen], real.weights[real.seen]
    return Scores(
        lip_vertex_error(made, wanted),
        upper_face_deviation(made, wanted),
        mouth_opening_difference(made, wanted),
        beat_alignment(head, real.head, real.seen),
        len(made) / RATE,
    )


def pooled(scores: Sequence[Scores]) -> Scores:
    """The mean of several clips, each counting by its length."""
    figures, seconds = np.hsplit(np.array(scores), [-1])
    counted = seconds * np.isfinite(figures)
    with np.errstate(invalid="ignore"):  # A figure that no clip has stays NaN.
        means = np.nansum(figures * counted, axis=0) / counted.sum(axis=0)
    return Scores._make([*means.tolist(), float(seconds.sum())])


def lip_vertex_error(made: Floats, real: Floats) -> float:
    """The mean of each frame's worst lip error. This and the next two take (frames, 52) weights."""
    return float(_travel_mm(made - real, LIPS).max(axis=1).mean())


def upper_face_deviation(made: Floats, real: Floats) -> float:
    face = reference_face()
    upper = face.points[:, 1] > face.eyes[:, 1].mean() + _ABOVE_EYES_MM
    ours, theirs = (_travel_mm(each, upper).std(axis=0) for each in (made, real))
    return float(np.abs(ours - theirs).mean())


def mouth_opening_difference(made: Floats, real: Floats) -> float:
    return float(np.abs(REFERENCE.gap_mm(made).clip(0) - REFERENCE.gap_mm(real).clip(0)).mean())


def beat_alignment(made: Floats, real: Floats, seen: Array) -> float:
    """How well the beats of two heads, each (frames, 3), agree. A head that never moves
    scores 0.
    """
    ours, theirs = _beats(made), _beats(real)
    theirs = theirs[seen[theirs]]
    if not (len(ours) and len(theirs)):
        return 0.0 if len(theirs) else np.nan
    after = np.searchsorted(ours, theirs)
    neighbours = ours[np.clip([after - 1, after], 0, len(ours) - 1)]
    seconds = np.abs(neighbours - theirs).min(axis=0) / RATE
    return float(np.exp(-((seconds / _BEAT_SIGMA_SECONDS) ** 2) / 2).mean())


def _travel_mm(weights: Floats, points: slice | Array) -> Floats:
    moves = reference_face().moves[:, points].astype(np.float32)
    return np.linalg.norm(np.tensordot(weights, moves, 1), axis=2)


def _beats(head: Floats) -> Array:
    turning = ndimage.gaussian_filter1d(head, _HEAD_BLUR_SECONDS * RATE, 0, order=1, mode="nearest")
    speed = np.linalg.norm(turning, axis=1) * RATE
    return signal.find_peaks(-speed, prominence=_BEAT_RADIANS_PER_SECOND)[0]
