"""Captured ARKit weights as a Performance."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...errors import LipwrightError
from ..arkit import SHAPES, columns
from ..lips import REFERENCE
from ..performance import LONGEST_HOURS, RATE, STYLE_SHARE, Floats, Performance, Times
from ..phones import SILENCE, Span
from ..sampling import frame_times

_EYE = "Blink LookDown LookIn LookOut LookUp Squint Wide".split()
APPLE_ORDER = columns(
    *(f"eye{shape}{side}" for side in ("Left", "Right") for shape in _EYE),
    *"""jawForward jawLeft jawRight jawOpen mouthClose mouthFunnel mouthPucker mouthLeft mouthRight
    mouthSmile mouthFrown mouthDimple mouthStretch mouthRollLower mouthRollUpper mouthShrugLower
    mouthShrugUpper mouthPress mouthLowerDown mouthUpperUp browDown browInnerUp browOuterUp
    cheekPuff cheekSquint noseSneer tongueOut""".split(),
)
"""The order of ARKit's own documentation, which Audio2Face keeps. Importers go by position."""
_LARGEST_VALUE = 7.0
"""Weights and radians are both below this. Percentages and degrees are not."""
_STYLE = np.array([STYLE_SHARE * name.startswith(("jaw", "mouth")) for name in SHAPES], np.float32)
"""The share of each shape that Strength scales."""
_MOST_BIAS_MM = 4.0
"""A phone that was not calibrated reads shut lips as up to this far apart."""
_SHUT_MM, _APART_MM = 1.0, 2.5
_CLOSURE_SAMPLES = 10
"""Lips that are apart this shortly before and after they touch are speaking, not resting."""


def named_columns(
    names: Sequence[str], values: NDArray[np.float64], wanted: Sequence[str]
) -> Times:
    """The `wanted` columns, in any case and as `_L` or `Left`. One that is missing is zero."""

    def plain(name: str) -> str:
        name = re.sub("_r$", "right", re.sub("_l$", "left", name.lower()))
        return name.replace("_", "")

    found = {plain(name): column for column, name in enumerate(names)}
    padded = np.pad(values, ((0, 0), (0, 1)))
    return padded[:, [found.get(plain(name), -1) for name in wanted]]


def captured(path: Path, times: Times, weights: Times, head: Times, eyes: Times) -> Performance:
    """`times` rise from 0, and the others have a row for each."""
    if times[-1] > LONGEST_HOURS * 3600:
        raise LipwrightError(f"{path} is longer than {LONGEST_HOURS} hours. Cut it into parts.")
    values = np.hstack([weights, head, eyes])
    if not (np.abs(values) < _LARGEST_VALUE).all():
        raise LipwrightError(
            f"{path} has values that are neither weights from 0 to 1 nor radians. Export it again."
        )
    at = frame_times(times[-1], RATE)
    layers = np.stack([np.interp(at, times, each) for each in values.T], axis=1, dtype=np.float32)
    shapes, turns, gaze = np.split(layers, [len(SHAPES), len(SHAPES) + 3], axis=1)
    shapes = shapes.clip(0, 1)
    gap_mm = REFERENCE.gap_mm(shapes)
    gap_mm -= gap_mm.min().clip(0, _MOST_BIAS_MM)
    closure = _closure(gap_mm)
    return Performance(
        seconds=float(times[-1]),
        neutral=shapes * (1 - _STYLE),
        style=shapes * _STYLE,
        closure=closure,
        head=turns,
        eyes=gaze,
        phones=_phones(shapes, gap_mm, closure),
    )


def _closure(gap_mm: Floats) -> Floats:
    apart = np.pad(gap_mm > _APART_MM, _CLOSURE_SAMPLES)
    near = sliding_window_view(apart, _CLOSURE_SAMPLES + 1).any(axis=1)
    speaking = near[:-_CLOSURE_SAMPLES] & near[_CLOSURE_SAMPLES:]
    return (speaking * ((_APART_MM - gap_mm) / (_APART_MM - _SHUT_MM)).clip(0, 1)).astype("f4")


def _phones(weights: Floats, gap_mm: Floats, closure: Floats) -> tuple[Span, ...]:
    """The sounds that the mouth looks like, for rigs and formats that have only visemes or cues."""
    is_round = weights[:, columns("mouthPucker", "mouthFunnel")].sum(axis=1) > 0.55
    looks = {
        "M": closure > 0.5,
        "AO": is_round & (gap_mm > 8),
        "UW": is_round,
        "AA": gap_mm > 13,
        "EH": gap_mm > 8,
        "IH": gap_mm > _APART_MM,
    }
    spans, start = [], 0.0
    for name, run in itertools.groupby(np.select([*looks.values()], [*looks], SILENCE).tolist()):
        end = start + len(list(run))
        spans.append(Span(max(start - 0.5, 0) / RATE, (end - 0.5) / RATE, name))
        start = end
    return tuple(spans)
