"""Which frames a take keys, and which of its lines shows on each."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...motion.life import Part, bridged
from ...motion.performance import Floats, Times
from ...motion.phones import SILENCE, index_at
from ...motion.reduction import Mask, Values
from ...motion.sampling import ramp
from ...motion.sliders import offset_times
from ...options.keying import Keying
from ...options.settings import EMOTIONS, Settings
from ..takes.lines import Line, ease_frames

Rows = NDArray[np.intp]
Stretch = tuple[float, float]
"""A first and a last frame."""

_HAIR = 1e-3
_MOST_OFFSET_SECONDS = 0.5
_FADE_SECONDS = 0.4
"""An expression takes this long to come before the first line, and to go after the last."""
_LONGEST_LULL_SECONDS = 30.0
"""Lines that are further apart belong to different conversations."""


class Showing(NamedTuple):
    """One line on the frames."""

    line: Line
    rows: Rows
    """The frames on which its strip plays, whoever speaks."""
    times: Times
    """Its Performance's seconds on those."""
    wins: Rows
    """The frames that follow it, with those on which it eases in and out."""
    nearest: Rows
    """For each of those, which of `rows` has the pose."""


@dataclass(frozen=True, eq=False)
class Schedule:
    fps: float
    frames: Values
    keyed: dict[str, Floats]
    showings: list[Showing]
    presence: Values
    """1 while the character speaks, and easing to 0 on each side."""
    spoken: Mask
    """Those frames, up to the ones on which it is 0."""
    runs: list[slice]
    """The frames through which the face stays alive."""
    liveness: Values
    """As `presence`, for those."""
    alive: Mask
    """As `spoken`, for those."""
    feels: bool
    """Whether there may be an expression outside the speech."""

    def parts(self, run: slice) -> list[Part]:
        """Each unbroken turn of speech in a run, as the model heard it."""
        parts = []
        for line, _, times, wins, nearest in self.showings:
            own = (self.presence[wins] == 1) & (wins >= run.start) & (wins < run.stop)
            rows, at = wins[own] - run.start, times[nearest[own]]
            breaks = 1 + np.flatnonzero(np.diff(rows) > 1)
            turns = zip(np.split(rows, breaks), np.split(at, breaks), strict=True)
            parts += [Part(line.heard, *turn) for turn in turns if own.any()]
        return sorted(parts, key=lambda part: part.rows[0])

    def bridged(self, values: Values) -> Values:
        """With no jump where a turn of speech meets another, or a lull."""
        step = float(np.diff(self.frames[:2]).sum())
        return bridged(values, np.arange(len(values)) * step / self.fps, self._joins)

    @cached_property
    def _joins(self) -> list[int]:
        lines = np.zeros(len(self.frames), np.intp)
        for number, showing in enumerate(self.showings, 1):
            lines[showing.wins] = number * (self.presence[showing.wins] == 1)
        is_inside = (self.liveness[:-1] == 1) & (self.liveness[1:] == 1)
        return list(1 + np.flatnonzero((np.diff(lines) != 0) & is_inside))


def stretch_of(line: Line) -> Stretch:
    first, last = line.frames_at([0, line.heard.seconds]).tolist()
    return first, last


def stretches(own: Sequence[Stretch], around: Sequence[Stretch], lull: float) -> list[Stretch]:
    """Those of `own`, joined across lulls to each other and to those `around` them."""
    joined: list[Stretch] = []
    for first, last in sorted([*own, *around]):
        if joined and first - joined[-1][1] <= lull:
            joined[-1] = joined[-1][0], max(joined[-1][1], last)
        else:
            joined.append((first, last))
    return [(a, b) for a, b in joined if any(a <= first <= b for first, _ in own)]


def schedule(
    lines: Sequence[Line],
    around: Sequence[Stretch],
    options: tuple[Settings, Keying],
    keyed_on: Callable[[Values], dict[str, Floats]],
    fps: float,
) -> Schedule:
    """Where strips overlap, one in which there is speech is followed."""
    settings, keying = options
    step = 2 if keying.keys == "on-twos" else 1
    ease = math.ceil(ease_frames(fps) / step)
    fade = max(ease, math.ceil(_FADE_SECONDS * fps / step))
    margin = math.ceil(_MOST_OFFSET_SECONDS * fps / step) + fade + 1
    own = [stretch_of(line) for line in lines]
    lull = 2 * (margin + 1) * step if keying.idle == "off" else _LONGEST_LULL_SECONDS * fps
    joined = stretches(own, around, lull)
    grids = [np.arange((a - 1) // step - margin, (b - 1) // step + margin + 1) for a, b in joined]
    frames = 1.0 + step * np.concatenate([np.zeros(0), *grids])
    keyed = keyed_on(frames)
    heard = offset_times(frames / fps, settings, keyed) * fps
    presence, claim, winner = np.zeros(len(frames)), np.zeros(len(frames)), np.full(len(frames), -1)
    living, found = np.zeros(len(frames), np.bool_), []
    for number, (line, stretch) in enumerate(zip(lines, own, strict=True)):
        rows = _rows(heard, stretch)
        # A pose that is held is taken from the middle of its hold.
        times = line.clock.seconds_at(heard[rows] + (step - 1) / 2) - line.start_seconds
        speaks = np.flatnonzero(~line.listens_at(times))
        living[rows if keying.idle != "off" else rows[speaks]] = True
        if not len(speaks):
            continue
        near, nearest, share = _easing(rows[speaks], ease)
        phones = line.performance.phones
        speech = np.array([span.name != SILENCE for span in phones] + [False])
        own_claim = share * (1 + speech[index_at(phones, times[speaks[nearest]])] * (share == 1))
        wins = own_claim >= claim[near]
        claim[near[wins]], presence[near[wins]] = own_claim[wins], share[wins]
        winner[near[wins]] = number
        found.append((number, Showing(line, rows, times, near, speaks[nearest])))
    for first, last in joined if keying.idle != "off" else ():
        # A time offset moves the character's own lines, but not what is around them.
        inside = np.flatnonzero(living & (frames > first - lull / 2) & (frames < last + lull / 2))
        ends = [_rows(frames, each)[[0, -1]] for each in around if first <= each[0] <= last]
        rows = np.concatenate([inside, *ends])
        living[rows.min() : rows.max() + 1] = True
    liveness, alive = np.zeros(len(frames)), np.zeros(len(frames), np.bool_)
    feels = settings.emotion != "neutral" or any(
        n in keyed or getattr(settings, n) for n in EMOTIONS
    )
    if living.any():
        near, _, share = _easing(np.flatnonzero(living), fade if feels else ease)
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
    """At least one."""
    first, end = np.searchsorted(frames, np.subtract(stretch, _HAIR))
    return np.arange(first, max(end, first + 1))


def _easing(rows: Rows, ease: int) -> tuple[Rows, Rows, Values]:
    """The rows within `ease` of these, which of these is nearest to each, and its presence."""
    near = np.arange(rows[0] - ease, rows[-1] + ease + 1)
    nearest = nearest_of(rows, near)
    apart = np.abs(near - rows[nearest])
    return near[apart <= ease], nearest[apart <= ease], ramp(apart[apart <= ease], ease, 0)
