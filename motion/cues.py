"""Discrete mouth shapes for 2D animation: Rhubarb's A-H and X, and Preston Blair's ten."""

import numpy as np

from .events import played
from .holds import best_sequence, earnings
from .performance import Floats, Performance, Times
from .phones import SILENCE, Span
from .sampling import sample
from .visemes import VISEMES, viseme_spans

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
_WIDER = {"ih": "E", "E": "aa", "AH": "aa", "RR": "ou"}
_NARROWER = {"aa": "E", "E": "ih", "AH": "ih"}
_SHOUTED, _MURMURED = 0.65, -0.85
_CORRECTED_WORTH = 20.0
"""What a corrected phone is worth: more than any other shape but a closure."""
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
    names, performance = CUE_SETS[cue_set], played(performance)
    step = float(times[1] - times[0]) if len(times) > 1 else MINIMUM_HOLD_SECONDS
    edges = np.append(times, times[-1:] + step) - step / 2 + _LEAD_SECONDS
    column = list(CUE_SETS).index(cue_set)
    last = performance.phones[-1].end if performance.phones else 0
    phones = [Span(-1e6, 0, SILENCE), *performance.phones, Span(last, 1e6, SILENCE)]
    strengths = dict(performance.corrected)
    efforts = sample(performance.effort, np.array([phone[:2] for phone in phones]).mean(axis=1))
    shapes = [
        shape
        for phone, effort in zip(phones, efforts.tolist(), strict=True)
        for shape in _shapes(phone, strengths.get(phone), effort)
    ]
    worth = np.zeros((len(shapes), len(names)))
    for row, (span, missed) in enumerate(shapes):
        worth[row, names.index(str(_TABLE[span.name][column]))] = missed
    earned = earnings([span for span, _ in shapes], worth, edges)
    hold = int(np.ceil(round(MINIMUM_HOLD_SECONDS / step, 6)))
    return [names[cue] for cue in best_sequence(earned, hold, _CHANGE_COST)]


def nearest_cue(visemes: Floats, cue_set: str) -> str:
    """The cue for one frame's viseme weights, where nothing is known of the frames to come."""
    return str(_TABLE[VISEMES[visemes.argmax()]][list(CUE_SETS).index(cue_set)])


def _shapes(phone: Span, strength: float | None, effort: float) -> list[tuple[Span, float]]:
    """A phone's shapes, each with the cost of leaving it out.

    `strength` is None unless it is corrected.
    """
    # The drawings tell two sounds apart that the visemes do not.
    spans = [phone] if phone.name in _TABLE else viseme_spans([phone])
    if strength is None:
        swaps = _WIDER if effort > _SHOUTED else _NARROWER if effort < _MURMURED else {}
        return [(_swapped(span, swaps), _TABLE[span.name][2]) for span in spans]
    swaps = _WIDER if strength >= 1.25 else _NARROWER if strength <= 0.75 else {}
    least = _CORRECTED_WORTH * (strength >= 1)
    return [(_swapped(span, swaps), strength * max(_TABLE[span.name][2], least)) for span in spans]


def _swapped(span: Span, swaps: dict[str, str]) -> Span:
    return span._replace(name=swaps.get(span.name, span.name))
