"""Handing what was done to a line on to the one that takes its place, even of another reading."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...motion.reduction import Values
from ...motion.retakes import carried, time_map
from ...motion.spans import EVERYWHERE, spans_of, united
from .line import ALWAYS, Line

_REACH_SECONDS = 0.25
"""A moment has a place in the new reading if it is this near to a phone that has one."""


@dataclass(frozen=True, eq=False)
class Retake:
    """Seconds of the old sound file, and the same moments of the new one."""

    old: Values
    new: Values
    placed: Values
    """The old seconds whose words are still said."""

    @classmethod
    def between(cls, former: Line, line: Line) -> "Retake":
        if former.sound == line.sound or not former.stored:
            return SAME
        old, new = time_map(former.heard, line.heard)
        if len(old) <= 2:
            return replace(SAME, placed=spans_of(()))
        phones = spans_of([span[:2] for span in former.heard.phones])
        around = np.add.outer(old[1:-1], (-_REACH_SECONDS, _REACH_SECONDS))
        placed = united(around, phones[np.isin(phones, old).all(axis=1)])
        new = np.maximum.accumulate(new) + 1e-6 * np.arange(len(new))
        return cls(
            old + former.start_seconds, new + line.start_seconds, placed + former.start_seconds
        )

    def later(self, seconds: Any) -> Values:
        """The new sound's seconds for these of the old."""
        return np.asarray(seconds + np.interp(seconds, self.old, self.new - self.old))

    def earlier(self, seconds: Any) -> Values:
        return np.asarray(seconds + np.interp(seconds, self.new, self.old - self.new))

    def has_place(self, start: float, end: float) -> bool:
        """For most of these old seconds."""
        return bool(2 * np.ptp(self.placed.clip(start, end), axis=1).sum() > end - start)


SAME = Retake(np.zeros(1), np.zeros(1), EVERYWHERE)


@dataclass(frozen=True, eq=False)
class Origin:
    """A line whose polish another is heir to."""

    line: Line
    retake: Retake = SAME


def with_turns(line: Line, former: Line, retake: Retake) -> Line:
    edges = retake.later(spans_of(former.listening)).clip(*ALWAYS)
    listening = tuple((start, end) for start, end in edges.tolist())
    cuts = tuple(retake.later(np.array(former.cuts)).tolist())
    return replace(line, listening=listening, cuts=cuts, is_guest=former.is_guest)


def with_corrections(line: Line, former: Line) -> tuple[Line, Line]:
    """`line` with those of `former` too, and `former` with only the ones that find no place."""
    if former.sound == line.sound or not former.stored or not former.corrections:
        kept = [
            each.later(former.start_seconds - line.start_seconds) for each in former.corrections
        ]
        lost = []
    else:
        kept, lost = carried(former.corrections, former.heard, line.heard)
    return (
        replace(line, corrections=tuple(dict.fromkeys([*kept, *line.corrections]))),
        replace(former, corrections=tuple(lost)),
    )
