"""A take's phones and words on the frames of the timeline, kept so that drawing them is quick."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...motion.corrections import Correction, lay_over
from ...motion.phones import SILENCE, Span
from ...motion.reduction import Values
from .lines import Line, Take, read_lines, revision

_MOST_KEPT = 16


class Entry(NamedTuple):
    """A phone or a word, in frames."""

    start: float
    end: float
    name: str
    line: int
    """Its place among the take's lines."""
    correction: Correction | None = None
    """A word has none. That of a phone as it was heard is blank."""

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    @property
    def strength(self) -> float:
        return self.correction.strength if self.correction else 1.0

    @property
    def is_corrected(self) -> bool:
        return bool(self.correction and not self.correction.is_blank)


@dataclass(frozen=True, eq=False)
class Lane:
    entries: list[Entry]
    """In the order of their starts. Those of different lines may overlap."""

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
        """Where lines overlap, speech is found before silence."""
        found = self.between(frame, frame)[::-1]
        return min(found, key=lambda index: self.entries[index].name == SILENCE, default=None)

    def at(self, frame: float) -> Entry | None:
        return None if (index := self.index_at(frame)) is None else self.entries[index]

    def place_of(self, frame: float) -> int:
        """How many entries have started by then."""
        return int(np.searchsorted(self._edges[0], frame, "right"))


@dataclass(frozen=True, eq=False)
class Chart:
    phones: Lane
    words: Lane

    def phones_of(self, word: Entry) -> list[Entry]:
        near = (self.phones.entries[index] for index in self.phones.between(word.start, word.end))
        return [e for e in near if e.line == word.line and word.start < e.middle < word.end]


_charts: dict[str, Chart] = {}


def chart_of(take: Take) -> Chart:
    if (key := revision(take)) not in _charts:
        if len(_charts) > _MOST_KEPT:
            del _charts[next(iter(_charts))]
        _charts[key] = _draw_up(read_lines(take) if key else [])
    return _charts[key]


def _draw_up(lines: list[Line]) -> Chart:
    phones: list[Entry] = []
    words: list[Entry] = []
    for number, line in enumerate(lines):
        laid, retiming = lay_over(line.heard, line.corrections)
        spans, said = tuple(span for span, _ in laid), line.heard.words
        if retiming:
            spans, said = retiming.spans(spans), retiming.spans(said)
        made = [correction or Correction.of(span) for span, correction in laid]
        phones += _entries(line, number, spans, made)
        words += _entries(line, number, said, [None] * len(said))
    return Chart(*(Lane(sorted(each, key=lambda entry: entry.start)) for each in (phones, words)))


def _entries(
    line: Line, number: int, spans: Sequence[Span], made: Sequence[Correction | None]
) -> Iterator[Entry]:
    frames = line.frames_at([edge for span in spans for edge in span[:2]]).reshape(-1, 2).tolist()
    for row in np.flatnonzero(line.says(spans)).tolist():
        start, end = frames[row]
        yield Entry(start, end, spans[row].name, number, made[row])
