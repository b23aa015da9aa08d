"""Parts of Performances: cutting one out, and blending one into another of the same sound."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from .performance import RATE, Floats, Performance
from .phones import Span
from .sampling import ramp, sample

_BLEND_SECONDS = dict.fromkeys(("neutral", "style", "closure", "eyes", "loudness", "effort"), 0.12)
_BLEND_SECONDS["head"] = 0.5  # Two takes may hold it far apart, and it is heavier than the lips.
_HEARD_SPANS = ("phones", "events", "doubts")


def excerpt(whole: Performance, start: float, end: float) -> tuple[Performance, float]:
    """Cut out these seconds, with the whole of any event in them.

    Also returns where the excerpt starts.
    """
    for event in _between(whole.events, start, end):
        start, end = min(start, event.start - 1), max(end, event.end + 1)
    count = len(whole.neutral)
    first = min(max(math.floor(start * RATE), 0), count - 1)
    rows = slice(first, min(max(math.ceil(end * RATE), first) + 1, count))
    start, end = first / RATE, min(rows.stop / RATE, whole.seconds)
    parts: dict[str, Any] = {
        name: layer[rows]
        for name, layer in vars(whole).items()
        if isinstance(layer, np.ndarray) and len(layer) == count
    }
    for name in (*_HEARD_SPANS, "words"):
        parts[name] = _clipped(getattr(whole, name), start, end, -start)
    parts["directions"] = tuple(
        each._replace(start=each.start - start, end=each.end - start)
        for each in whole.directions
        if each.start < end and each.end > start
    )
    return replace(whole, seconds=end - start, **parts), start


def splice(
    old: Performance, new: Performance, start: float, end: float, new_start: float = 0.0
) -> Performance:
    """`old`, with `new` from `start` to `end` seconds. The blends lie inside that range.

    `new` begins at the second `new_start` of `old`.
    """
    times, start, end = old.times, max(start, 0.0), min(end, old.seconds)
    if start >= end:
        return old
    rows = slice(*np.searchsorted(times, (start, end)))

    def layer(name: str, seconds: float) -> Floats:
        share = ramp(times[rows] - start, 0, seconds) * ramp(end - times[rows], 0, seconds)
        was = getattr(old, name)
        made: Floats = np.broadcast_to(was, (len(times), *was.shape[1:])).copy("K")
        made[rows] += (
            share * (sample(getattr(new, name), times[rows] - new_start) - made[rows]).T
        ).T
        return made

    parts: dict[str, Any] = {name: layer(name, each) for name, each in _BLEND_SECONDS.items()}
    for name in _HEARD_SPANS:
        redone = _clipped(getattr(new, name), start - new_start, end - new_start, new_start)
        was = getattr(old, name)
        parts[name] = _clipped(was, 0, start, 0) + redone + _clipped(was, end, np.inf, 0)
    return replace(old, **parts)


def _between(spans: Sequence[Span], start: float, end: float) -> Sequence[Span]:
    first = bisect_right(spans, start + 1e-6, key=attrgetter("end"))
    return spans[first : bisect_left(spans, end - 1e-6, first, key=attrgetter("start"))]


def _clipped(spans: Sequence[Span], start: float, end: float, later: float) -> tuple[Span, ...]:
    return tuple(
        Span(max(first, start) + later, min(last, end) + later, name)
        for first, last, name in _between(spans, start, end)
    )
