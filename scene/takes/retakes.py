"""Handing what was done to a line on to the one that takes its place, even of another reading."""

from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Any

import numpy as np

from ...motion.corrections import Correction
from ...motion.keys import within
from ...motion.reduction import Values
from ...motion.retakes import carried, time_map
from ...motion.spans import EVERYWHERE, minus, overlap, spans_of, united
from .line import ALWAYS, Line

_REACH_SECONDS = 0.25
"""A moment has a place in the new reading if it is this near to a phone that has one."""
_HAIR_SECONDS = 0.02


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
        """Whether most of these old seconds have a place in the new reading."""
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
        lost: list[Correction] = []
    else:
        kept, lost = carried(former.corrections, former.heard, line.heard)
    return (
        replace(line, corrections=tuple(dict.fromkeys([*kept, *line.corrections]))),
        replace(former, corrections=tuple(lost)),
    )


def gained(line: Line, former: Line) -> Values:
    """The seconds of its sound that it plays now, and did not before."""
    seconds = minus(spans_of(line.clock.heard), spans_of(former.clock.heard))
    return seconds[np.ptp(seconds, axis=1) > _HAIR_SECONDS]


def is_other_piece(other: Line, line: Line) -> bool:
    """Whether they play different parts of one sound, as the pieces of a cut strip do."""
    shared = overlap(spans_of(other.clock.heard), spans_of(line.clock.heard))
    return other.sound == line.sound and np.ptp(shared, axis=1).sum() < _HAIR_SECONDS


def with_work_in(line: Line, other: Line, seconds: Values) -> Line:
    """With what was done to these seconds of the same sound in another line, over its own."""

    def is_inside(start: float, end: float) -> bool:
        return bool(within(np.array([(start + end) / 2]), seconds)[0])

    def is_replaced(own: Correction) -> bool:
        middle = (own.heard.start + own.heard.end) / 2
        alike = (each.heard for each in made if each.is_event == own.is_event)
        return any(each.start < middle < each.end for each in alike)

    made = [
        each.later(other.start_seconds - line.start_seconds)
        for each in other.corrections
        if is_inside(*np.add(each.heard[:2], other.start_seconds))
    ]
    redos = [each for each in other.redos if len(overlap(seconds, spans_of(each[:2])))]
    return replace(
        line,
        corrections=(*filterfalse(is_replaced, line.corrections), *made),
        redos=tuple(dict.fromkeys([*line.redos, *redos])),
    )
