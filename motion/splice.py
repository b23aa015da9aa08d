"""Part of one Performance blended into another of the same sound."""

from dataclasses import replace

import numpy as np

from .performance import Floats, Performance
from .phones import Span
from .sampling import ramp, sample

BLEND_SECONDS = 0.12


def splice(old: Performance, new: Performance, start: float, end: float) -> Performance:
    """`old`, with `new` from `start` to `end` seconds. The blends lie inside that range."""
    times = old.times
    share = ramp(np.minimum(times - start, end - times), 0, BLEND_SECONDS).astype(np.float32)

    def layer(name: str) -> Floats:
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
        head=layer("head"),
        eyes=layer("eyes"),
        phones=spans("phones"),
        words=old.words or new.words,
        notices=new.notices,
    )
