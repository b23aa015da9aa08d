"""Which frames a take keys, and which of its lines shows on each."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...motion.events import played
from ...motion.life import Part, bridged
from ...motion.performance import Floats, Times
from ...motion.phones import SILENCE, index_at
from ...motion.reduction import Mask, Values
from ...motion.sampling import ramp
from ...motion.sliders import offset_times
from ...motion.spans import spans_of, united
from ...options.settings import Settings
from ..takes.line import Line

Rows = NDArray[np.intp]
Stretch = tuple[float, float]
"""A first and a last frame."""

_HAIR = 1e-3
_EASE_SECONDS = 0.08
_MOST_OFFSET_SECONDS = 0.5
_FADE_SECONDS = 0.4
"""An expression takes this long to come before the first line, and to go after the last."""
_LONGEST_LULL_SECONDS = 30.0
"""Lines that are further apart belong to different conversations."""


class Pace(NamedTuple):
    """Everything that decides which frames are keyed, besides the lines."""

    fps: float
    step: int
    idles: bool
    feels: bool
    """Whether there may be an expression outside the speech."""
    time_offset: float

    @property
    def ease(self) -> int:
        """How long the mouth takes to ease in or out. This and the next two are in steps."""
        return math.ceil(ease_frames(self.fps) / self.step)

    @property
    def fade(self) -> int:
        return max(self.ease, math.ceil(_FADE_SECONDS * self.fps / self.step))

    @property
    def margin(self) -> int:
        return math.ceil(_MOST_OFFSET_SECONDS * self.fps / self.step) + self.fade + 1

    @property
    def lull(self) -> float:
        """The most frames between two lines of one run."""
        return _LONGEST_LULL_SECONDS * self.fps if self.idles else 2 * (self.margin + 1) * self.step

    def joined(self, own: Sequence[Stretch], around: Sequence[Stretch]) -> list[Stretch]:
        """The stretches of `own`, joined across lulls to each other and to those `around` them."""
        joined = united(spans_of(own), spans_of(around), gap=self.lull)
        rows = np.unique(joined[:, 0].searchsorted([first for first, _ in own], "right") - 1)
        return [(first, last) for first, last in joined[rows].tolist()]


class Showing(NamedTuple):
    """Where one line plays among the frames."""

    line: Line
    rows: Rows
    """The frames on which its strip plays, whoever speaks."""
    times: Times
    """The seconds of its Performance on those frames."""
    wins: Rows
    """The frames that follow it, with those on which it eases in and out."""
    nearest: Rows
    """For each of those frames, which of `rows` has the pose."""


@dataclass(frozen=True, eq=False)
class Schedule:
    fps: float
    frames: Values
    keyed: dict[str, Floats]
    showings: list[Showing]
    presence: Values
    """This is 1 while the character speaks, and easing to 0 on each side."""
    spoken: Mask
    """The frames of speech, with those over which `presence` eases to 0."""
    runs: list[slice]
    """The frames through which the face stays alive."""
    liveness: Values
    """What `presence` is for speech, this is for blinks, gaze and the head."""
    alive: Mask
    """The frames on which those move."""
    feels: bool

    def part(self, rows: slice, lines: Sequence[Line]) -> "Schedule":
        """A schedule of only these frames, with the lines as they are now. It has no `runs`."""
        now, edges, showings = {line.id: line for line in lines}, (rows.start, rows.stop), []
        for line, own, times, wins, nearest in self.showings:
            (first, end), won = own.searchsorted(edges), slice(*wins.searchsorted(edges))
            if first < end and won.start < won.stop:
                nearest = (nearest[won] - first).clip(0, end - first - 1)
                own, wins = own[first:end] - rows.start, wins[won] - rows.start
                showings.append(Showing(now[line.id], own, times[first:end], wins, nearest))
        names = ("frames", "presence", "spoken", "liveness", "alive")
        layers = {name: getattr(self, name)[rows] for name in names}
        return replace(self, showings=showings, runs=[], **layers)

    def parts(self, run: slice) -> list[Part]:
        """Each unbroken turn of speech in a run, without its phones' corrections."""
        parts = []
        for line, _, times, wins, nearest in self.showings:
            own = (self.presence[wins] == 1) & (wins >= run.start) & (wins < run.stop)
            rows, at = wins[own] - run.start, times[nearest[own]]
            breaks = 1 + np.flatnonzero(np.diff(rows) > 1)
            turns = zip(np.split(rows, breaks), np.split(at, breaks), strict=True)
            parts += [Part(line.eventful, *turn) for turn in turns if own.any()]
        return sorted(parts, key=lambda part: part.rows[0])

    def bridged(self, values: Values) -> Values:
        """Smooth the values where a turn of speech meets another turn or a lull."""
        step = float(np.diff(self.frames[:2]).sum())
        return bridged(values, np.arange(len(values)) * step / self.fps, self._joins)

    @cached_property
    def _joins(self) -> list[int]:
        lines = np.zeros(len(self.frames), np.intp)
        for number, showing in enumerate(self.showings, 1):
            lines[showing.wins] = number * (self.presence[showing.wins] == 1)
        is_inside = (self.liveness[:-1] == 1) & (self.liveness[1:] == 1)
        return list(1 + np.flatnonzero((np.diff(lines) != 0) & is_inside))


def ease_frames(fps: float) -> int:
    """Outside a strip, the face takes this long to leave rest and to return to it."""
    return max(2, round(_EASE_SECONDS * fps))


def schedule(
    lines: Sequence[Line],
    around: Sequence[Stretch],
    pace: Pace,
    keyed_on: Callable[[Values], dict[str, Floats]],
) -> Schedule:
    """Where strips overlap, one in which there is speech is followed."""
    fps, step, idles, feels, time_offset = pace
    ease, margin, lull, own = pace.ease, pace.margin, pace.lull, [line.extent for line in lines]
    joined, is_crowded = pace.joined(own, around), len(united(spans_of(own), gap=-1)) < len(own)
    grids = [np.arange((a - 1) // step - margin, (b - 1) // step + margin + 1) for a, b in joined]
    frames = 1.0 + step * np.concatenate([np.zeros(0), *grids])
    keyed = keyed_on(frames)
    heard = offset_times(frames / fps, Settings(time_offset=time_offset), keyed) * fps
    presence, claim, winner = np.zeros(len(frames)), np.zeros(len(frames)), np.full(len(frames), -1)
    living, found = np.zeros(len(frames), np.bool_), []
    for number, (line, stretch) in enumerate(zip(lines, own, strict=True)):
        rows = _rows(heard, stretch)
        # A pose that is held is taken from the middle of its hold.
        times = line.clock.seconds_at(heard[rows] + (step - 1) / 2) - line.start_seconds
        speaks = np.flatnonzero(~line.listens_at(times))
        living[rows if idles else rows[speaks]] = True
        if not len(speaks):
            continue
        near, nearest, share = _easing(rows[speaks], ease)
        phones = played(line.eventful).phones if is_crowded else ()
        speech = np.array([span.name != SILENCE for span in phones] + [False])
        own_claim = share * (1 + speech[index_at(phones, times[speaks[nearest]])] * (share == 1))
        wins = own_claim >= claim[near]
        claim[near[wins]], presence[near[wins]] = own_claim[wins], share[wins]
        winner[near[wins]] = number
        found.append((number, Showing(line, rows, times, near, speaks[nearest])))
    for first, last in joined if idles else ():
        # A time offset moves the character's own lines, but not what is around them.
        inside = np.flatnonzero(living & (frames > first - lull / 2) & (frames < last + lull / 2))
        ends = [_rows(frames, each)[[0, -1]] for each in around if first <= each[0] <= last]
        rows = np.concatenate([inside, *ends])
        living[rows.min() : rows.max() + 1] = True
    liveness, alive = np.zeros(len(frames)), np.zeros(len(frames), np.bool_)
    if living.any():
        near, _, share = _easing(np.flatnonzero(living), pace.fade if feels else ease)
        alive[near], liveness[near] = True, share
    edges = np.flatnonzero(np.diff(living, prepend=False, append=False)).reshape(-1, 2)
    showings = [
        each._replace(wins=each.wins[won], nearest=each.nearest[won])
        for number, each in found
        if (won := winner[each.wins] == number).any()
    ]
    runs = [slice(*each) for each in edges.tolist()]
    return Schedule(
        fps, frames, keyed, showings, presence, winner >= 0, runs, liveness, alive, feels
    )


def nearest_of(rows: Rows, others: Rows) -> Rows:
    """Which of `rows` is nearest to each of the others."""
    return np.searchsorted((rows[:-1] + rows[1:]) / 2, others)


def _rows(frames: Values, stretch: Stretch) -> Rows:
    """The rows of the frames in a stretch. There is always at least one."""
    first, end = np.searchsorted(frames, np.subtract(stretch, _HAIR))
    return np.arange(first, max(end, first + 1))


def _easing(rows: Rows, ease: int) -> tuple[Rows, Rows, Values]:
    """The rows within `ease` of these, which of these is nearest to each, and its presence."""
    near = np.arange(rows[0] - ease, rows[-1] + ease + 1)
    nearest = nearest_of(rows, near)
    apart = np.abs(near - rows[nearest])
    return near[apart <= ease], nearest[apart <= ease], ramp(apart[apart <= ease], ease, 0)
