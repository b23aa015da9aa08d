"""A line, with all that was done to it in the time of its own sound. Keys are derived from that."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ...motion import corrections
from ...motion.corrections import Correction
from ...motion.events import directions_of
from ...motion.ownership import Polish
from ...motion.performance import Direction, Performance, Times
from ...motion.phones import Span
from ...motion.reduction import Mask, Values
from ...motion.spans import minus, overlap, spans_of
from ...motion.splice import excerpt, splice
from ..session import SESSION
from ..strips.timing import Clock

ALWAYS = (-1e6, 1e6)
"""Seconds that reach beyond both ends of any sound."""
GONE, MUTED, OFFLINE, OFF_CHANNEL = "has gone", "is muted", "is offline", "is on another channel"

Seconds = tuple[float, float]

_CONTEXT_SECONDS = 3.0
"""Nothing further away than this changes how a moment is mixed."""
_DECODED_KEPT = 8


class Redo(NamedTuple):
    """A range that was performed again, in seconds of the sound file."""

    start: float
    end: float
    extra_strength: float
    manner: str
    start_seconds: float
    """Where its Performance starts."""
    stored: bytes


@dataclass(frozen=True, eq=False)
class Patch:
    """Polish of one curve, as it was when it last played."""

    curve: str
    polish: Polish
    clock: Clock
    turns: Values
    """The seconds that its character spoke then."""


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    """The name of its strip, for display."""
    sound: str
    """The fingerprint of the sound that was heard."""
    placement: str
    script: str
    start_seconds: float
    """Where in the sound file the Performance starts."""
    clock: Clock
    stored: bytes
    corrections: tuple[Correction, ...] = ()
    listening: tuple[Seconds, ...] = ()
    """Seconds of the sound file in which someone else speaks."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    language: str = "auto"
    manner: str = ""
    """The engine's options that it was heard with, as JSON."""
    accepted: str = ""
    """Other options that do not make it stale, since they were set in order to redo a range."""
    redos: tuple[Redo, ...] = ()
    patches: tuple[Patch, ...] = ()
    """Polish that has no frames to play on. That which plays is in the curves."""
    parked: str = ""
    """Why it is silent, if it is."""
    plays_muted: bool = False
    """Whether its strip was muted when it was chosen, as a stem under a mix is."""
    is_guest: bool = False
    """Whether it was given turns of a strip that another character spoke first."""
    cuts: tuple[float, ...] = ()
    """Seconds at which one of its turns ends and the next begins."""
    damage: str = ""
    """What could not be read of it."""

    @property
    def is_loose(self) -> bool:
        """Whether it plays with no strip, as a capture does, or a line that came from another file
        with its character.
        """
        return not self.placement

    @cached_property
    def heard(self) -> Performance:
        """The Performance as the model made it, with the ranges that were redone."""
        key = self.stored, self.redos, self.start_seconds * bool(self.redos)
        return SESSION.recent("performances", key, self._decoded, _DECODED_KEPT)

    @cached_property
    def performance(self) -> Performance:
        """The Performance with the animator's corrections."""
        return corrections.corrected(self.heard, self.corrections)

    @cached_property
    def eventful(self) -> Performance:
        """The Performance with only its events corrected, which is all that the head and the moods
        follow.
        """
        return corrections.with_events(self.heard, self.corrections)

    @cached_property
    def moods(self) -> list[Direction]:
        """Its directions, and the feelings of its events, from frame to frame of its turns."""
        turns = self.turns - self.start_seconds
        return [
            each._replace(start=first, end=last)
            for each in directions_of(self.eventful)
            for first, last in self.frames_at(overlap(turns, spans_of(each[:2]))).tolist()
            if first < last
        ]

    @property
    def stretch(self) -> Seconds:
        """The seconds of the sound file that were heard."""
        return self.start_seconds, self.start_seconds + self.heard.seconds

    @cached_property
    def turns(self) -> Values:
        """The seconds of the sound file that its character speaks now."""
        played = spans_of(() if self.parked else self.clock.seconds[[0, -1]])
        return minus(played, spans_of(self.listening))

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The frames on which its Performance starts and ends, as far as its strip plays it."""
        first, last = self.frames_at([0, self.heard.seconds]).tolist()
        return first, last

    @cached_property
    def word_frames(self) -> list[tuple[int, str]]:
        words, moved = self.heard.words, [each for each in self.corrections if each.is_moved]
        if words and moved and (retiming := corrections.lay_over(self.heard, moved)[1]):
            words = retiming.spans(words)
        said = list(compress(words, self.says(words)))
        frames = self.frames_at([word.start for word in said]).round().astype(int).tolist()
        return [(frame, word.name) for frame, word in zip(frames, said, strict=True)]

    def excerpt(self, start: float, end: float) -> tuple[Performance, float]:
        """Enough of `performance` to mix these seconds of it, and the second where that starts."""
        start, end = start - _CONTEXT_SECONDS, end + _CONTEXT_SECONDS
        if end - start > self.heard.seconds / 2:
            return self.performance, 0.0
        near = [each for each in self.corrections if _reaches(each, start, end)]
        edges = [start, end, *(edge for each in near for edge in edges_of(each))]
        part, first = excerpt(self.heard, min(edges), max(edges))
        return corrections.corrected(part, [each.later(-first) for each in near]), first

    def frames_at(self, seconds: Any) -> Times:
        """The frames on which these seconds of the Performance play."""
        return self.clock.frames_at(self.start_seconds + np.array(seconds))

    def seconds_at(self, frames: Any) -> Times:
        return self.clock.seconds_at(frames) - self.start_seconds

    def listens_at(self, seconds: Any) -> Mask:
        moments = self.start_seconds + np.asarray(seconds, np.float64)
        passed = np.searchsorted(np.ravel(self.listening), moments, "right")
        return np.asarray(passed % 2 == 1)

    def says(self, spans: Sequence[Span]) -> Mask:
        """Which of the Performance's phones or words its strip plays as this character's."""
        middles = np.array([(span.start + span.end) / 2 for span in spans])
        first, last = np.subtract(self.clock.heard, self.start_seconds)
        plays = (first < middles) & (middles < last) & (not self.parked)
        return np.asarray(plays & ~self.listens_at(middles))

    def covers(self, clock: Clock) -> bool:
        """Whether the Performance holds all that a strip with this clock plays."""
        (start, end), slack = clock.heard, 0.06
        reached = max(self.stretch[1], self.clock.heard[1])
        return self.start_seconds - slack <= start and end <= reached + slack

    def plays_like(self, other: "Line") -> bool:
        """Whether it gives the same motion on the same frames, but for its corrections."""
        names = ("stored", "redos", "start_seconds", "listening", "parked")
        is_same = all(getattr(self, name) == getattr(other, name) for name in names)
        return self is other or (is_same and self.clock.is_like(other.clock))

    def _decoded(self) -> Performance:
        made = Performance.from_bytes(self.stored)
        for each in self.redos:
            seconds = np.subtract([each.start, each.end, each.start_seconds], self.start_seconds)
            made = splice(made, Performance.from_bytes(each.stored), *seconds.tolist())
        return made


def edges_of(correction: Correction) -> list[float]:
    """The seconds of its phone, as heard and as moved."""
    moved = (correction.start, correction.end)
    return [*correction.heard[:2], *(each for each in moved if each is not None)]


def _reaches(correction: Correction, start: float, end: float) -> bool:
    return min(edges := edges_of(correction)) < end and max(edges) > start
