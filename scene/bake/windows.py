"""Which frames a change touches, so that only those are derived again."""

from collections.abc import Sequence

import numpy as np

from ...motion.reduction import Values
from ...motion.spans import minus, spans_of
from ..takes.line import Line, edges_of

_CORRECTION_SECONDS = 1.8
"""How far a corrected phone or event shows: its blend, what it pushes along, and a time offset."""
_LIFE_SECONDS = 4.0
"""How far a line changes the blinks and the head around it."""
_MOST_SHARE = 0.6
"""The largest window, as a share of a take's frames. For more, it is as quick to derive
them all.
"""


def touched(
    former: Sequence[Line], lines: Sequence[Line], alive: tuple[Values, Values], fps: float
) -> Values:
    """Spans of frames. `alive` has the stretches of the conversation, before and after."""
    was, reach = {line.id: line for line in former}, np.array([-1, 1]) * fps
    corrected, changed = [], []
    for line in lines:
        if (before := was.pop(line.id, None)) is line:
            continue
        if not (before and before.plays_like(line)):
            changed += [line, before] if before else [line]
        elif differing := set(before.corrections) ^ set(line.corrections):
            frames = line.frames_at([edge for each in differing for edge in edges_of(each)])
            reached = _LIFE_SECONDS * fps * any(each.is_event for each in differing)
            corrected.append([frames.min() - reached, frames.max() + reached])
    spans = [_lived(line, lines, np.concatenate(alive)) for line in (*changed, *was.values())]
    lived = np.concatenate([*map(spans_of, spans), minus(*alive), minus(*alive[::-1])])
    return np.concatenate(
        [lived + _LIFE_SECONDS * reach, spans_of(corrected) + _CORRECTION_SECONDS * reach]
    )


def window_of(spans: Values, alive: Values, step: int) -> Values | None:
    """One span of whole steps round them all, or None if it would hold most of the take."""
    if not len(spans) or not len(alive):
        return None
    first, last = 1 + step * np.floor((np.array([spans.min(), spans.max()]) - 1) / step + (0, 1))
    share = np.ptp(alive.clip(first, last), axis=1).sum() / max(np.ptp(alive, axis=1).sum(), 1)
    return spans_of((first, last)) if share < _MOST_SHARE else None


def _lived(line: Line, lines: Sequence[Line], alive: Values) -> tuple[float, ...]:
    """A line sets the pace of the idle face until the next one, and the first does before it."""
    if line.parked:
        return ()
    first, last = line.clock.frames[[0, -1]]
    around = alive[(alive[:, 0] <= last) & (alive[:, 1] >= first)]
    start, end = around.min(initial=first), around.max(initial=last)
    speaking = (each for each in lines if each.id != line.id and len(each.turns))
    others = [float(each.clock.frames_at(each.turns[0, 0])) for each in speaking]
    is_first = not any(start <= each < first for each in others)
    return start if is_first else first, min([end, *(e for e in others if e >= last)])
