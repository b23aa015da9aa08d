"""A take's phones, words and events on the timeline's frames, kept so that drawing is quick."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ...motion.corrections import Correction, Phone, lay_events, lay_over
from ...motion.performance import LOUDNESS_RANGE_DB, RATE, Performance
from ...motion.phones import SILENCE, Span, laid_over, without
from ...motion.reduction import Values
from ..session import SESSION
from .lines import Line, Take, read_lines, revision

_MOST_KEPT = 16
_PAGE_SECONDS, _PAUSE_SECONDS = 45.0, 0.3
_LANES = ("phones", "words", "events", "doubts", "directions", "turns")
SPEAKS, LISTENS = "speaks", "listens"
_WAVE_POWER = 0.6
"""This is under 1, so that quiet consonants still show."""


class Entry(NamedTuple):
    """A phone, an event, a word or some other stretch of a line, in frames."""

    start: float
    end: float
    name: str
    line: int
    """Its line's place among the take's lines."""
    correction: Correction | None = None
    """Only phones and events have one, and it is blank for those that are as they were heard."""

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    @property
    def strength(self) -> float:
        return self.correction.strength if self.correction else 1.0

    @property
    def is_corrected(self) -> bool:
        return bool(self.correction and not self.correction.is_blank)

    @property
    def is_event(self) -> bool:
        return bool(self.correction and self.correction.is_event)


@dataclass(frozen=True, eq=False)
class Lane:
    entries: list[Entry]
    """They are in the order of their starts. Those of different lines may overlap."""

    @classmethod
    def joined(cls, lanes: list["Lane"]) -> "Lane":
        entries = [entry for lane in lanes for entry in lane.entries]
        edges = np.hstack([np.zeros((2, 0)), *(lane._edges for lane in lanes)])
        if (np.diff(edges[0]) < 0).any():
            order = np.argsort(edges[0], kind="stable")
            entries, edges = [entries[index] for index in order.tolist()], edges[:, order]
        joined = cls(entries)
        vars(joined).update(_edges=edges, corrected=[e for lane in lanes for e in lane.corrected])
        return joined

    @cached_property
    def _edges(self) -> Values:
        return np.array([entry[:2] for entry in self.entries]).reshape(-1, 2).T.copy()

    @cached_property
    def corrected(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.is_corrected]

    def between(self, first: float, last: float) -> list[int]:
        """Which entries show on any of those frames."""
        starts, ends = self._edges
        return list(np.flatnonzero((starts <= last) & (ends > first)).tolist())

    def index_at(self, frame: float) -> int | None:
        """Where entries overlap, one that moves the mouth is found first."""

        def is_still(index: int) -> bool:
            return self.entries[index].name == SILENCE or not self.entries[index].strength

        return min(self.between(frame, frame)[::-1], key=is_still, default=None)

    def at(self, frame: float) -> Entry | None:
        return None if (index := self.index_at(frame)) is None else self.entries[index]

    def place_of(self, frame: float) -> int:
        """How many entries have started by then."""
        return int(np.searchsorted(self._edges[0], frame, "right"))


@dataclass(frozen=True, eq=False)
class Chart:
    phones: Lane
    words: Lane
    events: Lane
    """The events, with those that were heard and then removed, whose strength is 0."""
    doubts: Lane
    """The doubts that no correction has settled."""
    directions: Lane
    turns: Lane
    """SPEAKS and LISTENS, for the lines that this character shares with others."""
    waves: list[tuple[Values, Values]]
    """The waveform in pieces, each with its frames and the sound's height on them, from 0 to 1."""

    def at(self, frame: float) -> Entry | None:
        """What the mouth is doing: an event, or else a phone."""
        event = self.events.at(frame)
        return event if event and event.strength else self.phones.at(frame)

    @property
    def corrected(self) -> list[Entry]:
        return self.phones.corrected + self.events.corrected

    def phones_of(self, word: Entry) -> list[Entry]:
        near = (self.phones.entries[index] for index in self.phones.between(word.start, word.end))
        return [e for e in near if e.line == word.line and word.start < e.middle < word.end]


def chart_of(take: Take) -> Chart:
    key = revision(take)
    return SESSION.recent(
        "charts", key, lambda: _draw_up(read_lines(take) if key else []), _MOST_KEPT
    )


def _draw_up(lines: list[Line]) -> Chart:
    parts = [
        page.chart(line, number)
        for number, line in enumerate(lines)
        if not (line.parked or line.damage)
        for page in _pages(line.heard)
    ]
    lanes: Any = (Lane.joined([getattr(part, name) for part in parts]) for name in _LANES)
    return Chart(*lanes, [wave for part in parts for wave in part.waves])  # type: ignore[call-arg]


@dataclass(eq=False)
class _Page:
    """A minute or so of a line, so that a correction in an hour of speech redraws only that."""

    start: float
    end: float
    heard: Performance
    """The Performance with only the spans whose middles lie in the page."""
    drawn: tuple[object, Chart] | None = None

    def chart(self, line: Line, number: int) -> Chart:
        made = [each for each in line.corrections if self.start <= _middle(each.heard) < self.end]
        key = made, number, line.clock.to_bytes(), line.start_seconds, line.listening, line.parked
        if not self.drawn or self.drawn[0] != key:
            self.drawn = key, self._draw(line, number, made)
        return self.drawn[1]

    def _draw(self, line: Line, number: int, made: list[Correction]) -> Chart:
        heard, is_first = self.heard, self.start < 0
        (laid, retiming), events = lay_over(heard, made), lay_events(heard, made)
        settled = sorted(span for span, correction in [*laid, *events] if correction)
        phones, words = tuple(span for span, _ in laid), heard.words
        doubts = tuple(span for span in heard.doubts if without([span], settled) == [span])
        if retiming:
            phones, words, doubts = map(retiming.spans, (phones, words, doubts))
        directions = [Span(*each[:3]) for each in heard.directions if is_first]

        def lane(spans: Sequence[Span], made: Sequence[Correction | None] = ()) -> Lane:
            return Lane(list(_entries(line, number, spans, made or [None] * len(spans))))

        return Chart(
            lane(phones, _corrections(laid)),
            lane(words),
            lane([span for span, _ in events], _corrections(events)),
            lane(doubts),
            lane(directions),
            Lane(_turns(line, number) if is_first else []),
            [_wave(line, self.start, self.end)] if heard.loudness.any() else [],
        )


_paged: WeakKeyDictionary[Performance, list[_Page]] = WeakKeyDictionary()


def _pages(heard: Performance) -> list[_Page]:
    """They part in the middles of pauses."""
    if heard not in _paged:
        cuts = [-1.0]
        for span in heard.phones:
            is_pause = span.name == SILENCE and span.end - span.start > _PAUSE_SECONDS
            if is_pause and span.start > cuts[-1] + _PAGE_SECONDS:
                cuts.append(_middle(span))

        def part(start: float, end: float) -> Performance:
            spans: Any = {}
            for name in ("phones", "words", "events", "doubts"):
                whole = getattr(heard, name)
                spans[name] = whole[
                    slice(*(bisect_left(whole, at, key=_middle) for at in (start, end)))
                ]
            return replace(heard, **spans)

        _paged[heard] = [_Page(*ends, part(*ends)) for ends in pairwise([*cuts, np.inf])]
    return _paged[heard]


def _middle(span: Span) -> float:
    return (span.start + span.end) / 2


def _corrections(laid: list[Phone]) -> list[Correction]:
    return [correction or Correction.of(span) for span, correction in laid]


def _turns(line: Line, number: int) -> list[Entry]:
    first, last = line.clock.heard
    others = [Span(max(a, first), min(b, last), LISTENS) for a, b in sorted(line.listening)]
    others = [span for span in others if span.start < span.end]
    spans = laid_over([Span(first, last, SPEAKS)], others) if others else ()
    frames = [line.clock.frames_at(np.array(span[:2])).tolist() for span in spans]
    return [Entry(a, b, span.name, number) for (a, b), span in zip(frames, spans, strict=True)]


def _wave(line: Line, start: float, end: float) -> tuple[Values, Values]:
    first, last = np.subtract(line.clock.heard, line.start_seconds)
    last = min(last, end, (len(line.heard.loudness) - 1) / RATE)
    rows = np.arange(math.ceil(max(first, start, 0) * RATE), math.floor(last * RATE) + 1)
    decibels = LOUDNESS_RANGE_DB * (line.heard.loudness[rows].astype(np.float64) - 1)
    return line.clock.frames_at(line.start_seconds + rows / RATE), 10 ** (
        _WAVE_POWER * decibels / 20
    )


def _entries(
    line: Line, number: int, spans: Sequence[Span], made: Sequence[Correction | None]
) -> Iterator[Entry]:
    frames = line.frames_at([edge for span in spans for edge in span[:2]]).reshape(-1, 2).tolist()
    for row in np.flatnonzero(line.says(spans)).tolist():
        start, end = frames[row]
        yield Entry(start, end, spans[row].name, number, made[row])
