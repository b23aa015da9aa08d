"""Discrete mouth shapes for 2D animation: Rhubarb's A-H and X, and Preston Blair's ten."""

import numpy as np

from .holds import best_sequence
from .performance import Performance, Times
from .phones import Span
from .visemes import viseme_spans

_TABLE = {  # viseme: Rhubarb, Preston Blair, and how much a viewer misses it
    "sil": ("X", "rest", 1.0),
    "PP": ("A", "MBP", 30.0),
    "FF": ("G", "FV", 8.0),
    "TH": ("B", "L", 0.7),
    "DD": ("B", "etc", 0.5),
    "kk": ("B", "etc", 0.3),
    "CH": ("B", "etc", 1.0),
    "SS": ("B", "etc", 1.0),
    "nn": ("B", "etc", 0.4),
    "RR": ("E", "U", 0.8),
    "aa": ("D", "AI", 2.0),
    "E": ("C", "E", 1.5),
    "ih": ("B", "E", 1.2),
    "oh": ("E", "O", 2.0),
    "ou": ("F", "WQ", 2.5),
    "L": ("H", "L", 0.8),
    "AH": ("C", "E", 1.2),
}
CUE_SETS = {
    name: tuple(sorted({str(row[column]) for row in _TABLE.values()}))
    for column, name in enumerate(("rhubarb", "preston-blair"))
}
MINIMUM_HOLD_SECONDS = 0.06
"""Two frames at 24 to 30 fps. A drawing that shows for less reads as a flicker."""
_CHANGE_COST = 0.01
_LEAD_SECONDS = 0.02
"""A mouth takes its shape before the sound is heard."""


def cues(performance: Performance, times: Times, cue_set: str) -> list[str]:
    """The cue to show at each of the evenly spaced `times`.

    Of all sequences that keep the minimum hold, it is the one that shows most of what matters.
    """
    names = CUE_SETS[cue_set]
    step = float(times[1] - times[0]) if len(times) > 1 else MINIMUM_HOLD_SECONDS
    edges = np.append(times, times[-1:] + step) - step / 2 + _LEAD_SECONDS
    column = list(CUE_SETS).index(cue_set)
    spans = _shape_spans(performance.phones)
    spans = [Span(-1e6, 0, "sil"), *spans, Span(spans[-1].end if spans else 0, 1e6, "sil")]
    worth = np.zeros((len(spans) + 1, len(names)))
    for row, (start, end, shape) in enumerate(spans, start=1):
        worth[row, names.index(str(_TABLE[shape][column]))] = (end - start) * _TABLE[shape][2]
    ends = [spans[0].start, *(span.end for span in spans)]
    earned = np.stack([np.interp(edges, ends, total) for total in worth.cumsum(axis=0).T], axis=1)
    hold = int(np.ceil(MINIMUM_HOLD_SECONDS / step))
    return [names[cue] for cue in best_sequence(earned, hold, _CHANGE_COST)]


def _shape_spans(phones: tuple[Span, ...]) -> list[Span]:
    """Visemes, but for two sounds that the drawings tell apart and the visemes do not."""
    return [
        span
        for phone in phones
        for span in ([phone] if phone.name in _TABLE else viseme_spans([phone]))
    ]
