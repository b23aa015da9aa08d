"""Part of one Performance blended into another of the same sound."""

from dataclasses import replace

import numpy as np

from .performance import Floats, Performance
from .phones import Span
from .sampling import ramp, sample

BLEND_SECONDS = 0.12
_HEAD_BLEND_SECONDS = 0.5
"""Two takes may hold the head far apart, and it is heavier than the lips."""


def splice(old: Performance, new: Performance, start: float, end: float) -> Performance:
    """`old`, with `new` from `start` to `end` seconds. The blends lie inside that range."""
    times = old.times

    def layer(name: str, seconds: float = BLEND_SECONDS) -> Floats:
        share = (ramp(times - start, 0, seconds) * ramp(end - times, 0, seconds)).astype(np.float32)
        was: Floats = getattr(old, name)
        return was + (share * (sample(getattr(new, name), times) - was).T).T

    def spans(name: str) -> tuple[Span, ...]:
        parts = ((old, 0.0, start), (new, start, end), (old, end, np.inf))
        return tuple(
            Span(max(span.start, first), min(span.end, last), span.name)
            for source, first, last in parts
            for span in getattr(source, name)
            if span.end > first and span.start < last
        )

    return replace(
        old,
        neutral=layer("neutral"),
        style=layer("style"),
        closure=layer("closure"),
        head=layer("head", _HEAD_BLEND_SECONDS),
        eyes=layer("eyes"),
        phones=spans("phones"),
        words=old.words or new.words,
        notices=new.notices,
    )
