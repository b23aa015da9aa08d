"""How wide a mouth opens, how quickly it may shut, and the face of a shout and of a whisper."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arkit import columns, pose
from .lips import REFERENCE
from .performance import STYLE_SHARE, Floats
from .sampling import ramp

_OPENERS = columns("jawOpen", "mouthLowerDown", "mouthUpperUp")
_AJAR_MM = 3.0
"""Only the opening beyond this is scaled, so that f, s and n stay as they are."""
_WIDEST_MM = 34.0
_SHUTTING_MM = np.array([0, 6.5, 8.5, 10, 14.5, 20, 26, 34], np.float32)
"""How much wider the mouth may be than it is 0, 1, 2 and more samples later."""

_SHOUT = pose({"browDown": 0.95, "noseSneer": 0.4, "eyeWide": 0.5, "mouthFrown": 0.2})
_SHOUT_PARTED = pose({"mouthUpperUp": 0.25, "mouthLowerDown": 0.3, "mouthFunnel": 0.12})
_SHOUTED = (0.55, 0.85)
_WHISPER = pose({"browInnerUp": 0.7, "browOuterUp": 0.4, "eyeSquint": 0.5, "mouthPucker": 0.35})
_WHISPERED = (-1.1, -1.8)
_NOD_DEGREES = {_SHOUTED: -3.0, _WHISPERED: 8.0}


def resize(neutral: Floats, style: Floats, closure: Floats, size: Floats) -> None:
    """Scale the opening in these layers by `size`, and let no wide mouth snap shut."""
    # The neutral layer is resized by itself, so that it stays the same in every style.
    whole = _opening(neutral + style, closure, size)
    neutral[:, _OPENERS] = (1 - STYLE_SHARE) * _opening(neutral / (1 - STYLE_SHARE), closure, size)
    style[:, _OPENERS] = whole - neutral[:, _OPENERS]


def _opening(weights: Floats, closure: Floats, size: Floats) -> Floats:
    gap_mm = REFERENCE.gap_mm(weights)
    beyond_mm, room_mm = (gap_mm - _AJAR_MM).clip(0), (_WIDEST_MM - gap_mm).clip(1e-3)
    wanted_mm = gap_mm + beyond_mm * np.minimum(size - 1, 0)
    wanted_mm += room_mm * np.tanh(beyond_mm * np.maximum(size - 1, 0) / room_mm)
    shown_mm = np.pad(wanted_mm.clip(0) * (1 - closure), (0, len(_SHUTTING_MM) - 1), "edge")
    later_mm = sliding_window_view(shown_mm, len(_SHUTTING_MM)) + _SHUTTING_MM
    wanted_mm -= (later_mm[:, 0] - later_mm.min(axis=1)) / (1 - closure).clip(1e-3)
    made_mm = weights[:, _OPENERS] @ REFERENCE.gap_effect_mm[_OPENERS]
    factor: Floats = (1 + (wanted_mm - gap_mm) / made_mm.clip(1)).clip(0)
    return weights[:, _OPENERS] * factor[:, None]


def strained(weights: Floats, effort: Floats) -> Floats:
    """(frames, 52) with the face that goes with a shout or a whisper."""
    shout, whisper = ramp(effort, *_SHOUTED)[:, None], ramp(effort, *_WHISPERED)[:, None]
    if not (shout.any() or whisper.any()):
        return weights
    parted = ramp(REFERENCE.gap_mm(weights), 9, 20)[:, None]
    added = shout * (_SHOUT + parted * _SHOUT_PARTED) + whisper * _WHISPER
    mixed: Floats = weights + added * (1 - weights.clip(0, 1))
    return mixed


def effort_nods(effort: Floats) -> Floats:
    """(samples,) radians: a shout lifts the chin, and a whisper lowers it."""
    return np.radians(sum(ramp(effort, *edges) * nod for edges, nod in _NOD_DEGREES.items()))
