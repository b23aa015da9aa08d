"""What a face does besides speak: it blinks, its eyes shift, and its head is never quite still.

All of it is authored. Chance comes from hashing the seed with the time, so a change in one place
leaves the rest as it was.
"""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arkit import columns
from .chance import Chance
from .events import event_turns, stares
from .gestures import accents, brow_raises, lulls, nods, sway
from .performance import RATE, Floats, Performance, Times
from .phones import SILENCE
from .sampling import blur, distance_to, ramp, sample

LIDS = columns("eyeBlink")
GAZE = columns("eyeLookDown", "eyeLookUp", "eyeLookIn", "eyeLookOut")
BROWS = columns("browDown", "browInnerUp", "browOuterUp")

_CLOSING_SECONDS, _OPENING_SECONDS = 0.1, 0.22
_SHORTEST_PAUSE_SECONDS = 0.14
_TURNING_RADIANS_A_SECOND = 0.3
_BLINKS_APART_SECONDS = (1.5, 2.7)
_IDLE_BLINK_SECONDS = 3.4
_ACCENT_SECONDS = 0.1
_GLANCE_SECONDS, _SACCADE_SECONDS = 1.1, 0.05
_GLANCE_RADIANS = (0.025, 0.05)
"""How far a glance goes down and sideways: about the size of the face of someone who is an arm's
length away.
"""
_SHARE_OF_LOOKS_AWAY = 0.6
_JOIN_SECONDS = 0.45
_SETTLE_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Life:
    """The blinks, gaze and head motion on each frame, before the sliders and switches."""

    lids: Floats
    """(frames,) 1 where they are shut."""
    brows: Floats
    """(frames,) how far they are raised."""
    head: Floats
    """(frames, 3), as in the Performance."""
    eyes: Floats
    """(frames, 2) as in the Performance, but from the line of sight."""
    holds_gaze: Floats
    """(frames,) 1 where the eyes are to make up for the head. A capture's have done so."""
    sight: Floats | None = None
    """(frames, 3) the direction of a target, from the head as it would be without `head`."""

    def __getitem__(self, rows: Any) -> "Life":
        return Life(*(None if each is None else each[rows] for each in vars(self).values()))  # type: ignore[arg-type]


class Part(NamedTuple):
    """A Performance, shown on some of the frames."""

    performance: Performance
    rows: NDArray[np.intp]
    times: Times
    """The part's own seconds on each of those frames."""


def lay_life(seconds: Times, parts: Sequence[Part], seed: int) -> Life:
    """Lay a Life on the frames at `seconds`, for parts that follow each other. Between them the
    face idles.

    It is still if all the parts are silent.
    """
    brows, holds_gaze = np.zeros_like(seconds), np.ones_like(seconds)
    head, eyes = np.zeros((len(seconds), 3)), np.zeros((len(seconds), 2))
    parts = [Part(performance.unplayed or performance, rows, at) for performance, rows, at in parts]
    if parts and not any(_moves(part.performance) for part in parts):
        return Life(*map(_single, (brows, brows, head, eyes, holds_gaze)))
    cued: list[tuple[float, float, float]] = []
    idle, glances, open_eyed = [], [], [np.zeros((0, 2))]
    # Each part keeps its clock until the next, so that it looks the same wherever its strip is.
    starts = [0, *(part.rows[0] for part in parts[1:]), len(seconds)]
    laid: Sequence[Part | None] = parts
    for part, first, end in zip(laid or [None], starts, starts[1:], strict=False):
        chance, zero = Chance(seed), 0.0
        if part:
            chance = chance.of(round(part.performance.seconds * RATE))
            zero = seconds[part.rows[0]] - part.times[0]
        clock = seconds[first:end] - zero
        head[first:end] = sway(clock, chance)
        idle += [zero + _moments(clock, _IDLE_BLINK_SECONDS, chance.of("blink"))[1]]
        glances += [np.add(_glances(clock, chance, carries_on=first > 0), (zero, 0, 0))]
        if not part:
            continue
        performance, rows, times = part
        turns = performance.head
        if _is_capture(performance):
            holds_gaze[rows] = 0
        elif _moves(performance):
            drift = sway(performance.times, chance)
            turns = turns + (
                drift * lulls(performance)[:, None] if turns.any() else drift + nods(performance)
            )
            if not performance.neutral[:, BROWS].any() and not performance.style[:, BROWS].any():
                brows[rows] = sample(brow_raises(performance), times)
            cued += [
                (worth, float(np.interp(at, times, seconds[rows])), apart)
                for worth, at, apart in _blink_cues(performance, turns, chance)
                if times[0] < at < times[-1]
            ]
            open_eyed.append(np.interp(_open_eyed(performance), times, seconds[rows]))
            turns = turns + event_turns(performance)
        else:
            continue
        head[rows], eyes[rows] = sample(turns, times), sample(performance.eyes, times)
    blinks = _blinks(cued, np.concatenate(idle), np.concatenate(open_eyed))
    lids = _lids(seconds, blinks) * holds_gaze
    eyes += _looks(seconds, np.concatenate(glances)) * holds_gaze[:, None]
    joins = [row for part in parts for row in (part.rows[0], part.rows[-1] + 1)]
    head, brows = bridged(head, seconds, joins), bridged(brows, seconds, joins)
    return Life(*map(_single, (lids, brows, head, eyes, holds_gaze)))


def _single(values: Times) -> Floats:
    return values.astype(np.float32)


def _moves(performance: Performance) -> bool:
    return performance.is_voiced or bool(performance.head.any()) or _is_capture(performance)


def _is_capture(performance: Performance) -> bool:
    """No engine moves the eyes or the lids."""
    return bool(performance.eyes.any() or performance.neutral[:, LIDS + GAZE].any())


def bridged(values: NDArray[Any], seconds: Times, joins: Sequence[int]) -> NDArray[Any]:
    """Spread the jump before each of the frames `joins` over the frames around it."""
    inner = np.unique([row for row in joins if 0 < row < len(seconds)])
    if not len(inner):
        return values
    at = (seconds[inner - 1] + seconds[inner]) / 2
    near = ramp(distance_to(at, seconds), _JOIN_SECONDS, 0)
    soft = blur(values, _JOIN_SECONDS / 2 / float(np.diff(seconds).mean()))
    return values + (near * (soft - values).T).T


def rested(life: Life, seconds: Times) -> Life:
    """Leaving rest on the first frame and back there on the last, too slowly to jerk."""
    share = ramp(np.minimum(seconds - seconds[0], seconds[-1] - seconds), 0, _SETTLE_SECONDS)
    share = share.astype(np.float32)
    head, eyes = life.head * share[:, None], life.eyes * share[:, None]
    return replace(life, brows=life.brows * share, head=head, eyes=eyes)


def _moments(clock: Times, apart: float, chance: Chance) -> tuple[NDArray[np.int64], Times]:
    """A random moment in each stretch of `apart` seconds, with that stretch's number."""
    cells = np.arange(clock[0] // apart, clock[-1] // apart + 1).astype(np.int64)
    moments = (cells + 0.15 + 0.7 * chance(cells)) * apart
    shown = (moments >= clock[0]) & (moments <= clock[-1])
    return cells[shown], moments[shown]


def _blink_cues(
    performance: Performance, head: Floats, chance: Chance
) -> list[tuple[float, float, float]]:
    """The worth, time and least distance from a better one of each moment that invites a blink."""
    cues = [
        (1 + end - start, start + _CLOSING_SECONDS)
        for start, end, name in performance.phones[1:]
        if name == SILENCE and end - start >= _SHORTEST_PAUSE_SECONDS
    ]
    speed = np.linalg.norm(np.diff(blur(head, 0.08 * RATE), axis=0), axis=1) * RATE
    tops = 1 + np.flatnonzero((speed[1:-1] > speed[:-2]) & (speed[1:-1] >= speed[2:]))
    cues += [(min(speed[n], 1), n / RATE) for n in tops[speed[tops] > _TURNING_RADIANS_A_SECOND]]
    draws = chance.of("cue")(np.array([round(at * RATE) for _, at in cues], np.int64))
    apart = np.interp(draws, (0, 1), _BLINKS_APART_SECONDS)
    return [(*cue, each) for cue, each in zip(cues, apart.tolist(), strict=True)]


def _open_eyed(performance: Performance) -> Times:
    """(stretches, 2) in which a blink would hide the point of the line."""
    stressed = accents(performance) + np.array([-_ACCENT_SECONDS, _ACCENT_SECONDS])
    return np.vstack([stressed, stares(performance)])


def _blinks(cued: list[tuple[float, float, float]], idle: Times, open_eyed: Times) -> Times:
    """The best cues that are not too close, and idle blinks where those leave the eyes staring.

    One that would touch a stretch of `open_eyed` waits until that is over.
    """
    taken, wanted = [-np.inf, np.inf], np.r_[[at for _, at, _ in cued], idle]
    for start, end in sorted(open_eyed[open_eyed[:, 0] < open_eyed[:, 1]].tolist()):
        over = end + _CLOSING_SECONDS
        wanted[(wanted > start - _OPENING_SECONDS) & (wanted < over)] = over
    idle = wanted[len(cued) :]
    cued = [
        (worth, at, apart) for (worth, _, apart), at in zip(cued, wanted.tolist(), strict=False)
    ]

    def room(at: float) -> float:
        after = bisect.bisect(taken, at)
        return min(taken[after] - at, at - taken[after - 1])

    for _, at, apart in sorted(cued, reverse=True):
        if room(at) >= apart:
            bisect.insort(taken, at)
    spare = [at for at in np.unique(idle).tolist() if room(at) >= _IDLE_BLINK_SECONDS * 0.6]
    return np.sort(taken[1:-1] + spare)


def _lids(seconds: Times, blinks: Times) -> Times:
    """How shut the lids are on each frame.

    Each blink is moved to a frame, so that the lids are seen to meet at any frame rate.
    """
    lids = np.zeros_like(seconds)
    for row in np.rint(np.interp(blinks, seconds, np.arange(len(seconds)))).astype(int):
        start, end = seconds[row] - _CLOSING_SECONDS, seconds[row] + _OPENING_SECONDS
        if seconds[0] <= start and end <= seconds[-1]:
            rows = slice(*np.searchsorted(seconds, (start, end)))
            since = seconds[rows] - seconds[row]
            # A lid falls fast, and rises fast at first but takes long over the last of the way.
            shut = ramp(since, -_CLOSING_SECONDS, 0) * ramp(since, _OPENING_SECONDS, 0) ** 1.5
            lids[rows] = np.maximum(lids[rows], shut)
    return lids


def _glances(clock: Times, chance: Chance, carries_on: bool) -> Times:
    """Rows of a time and where the eyes go then, with those that say where they are already."""
    since = clock[0] - (0 if carries_on else 3 * _GLANCE_SECONDS)
    cells, moments = _moments(np.array([since, clock[-1]]), _GLANCE_SECONDS, chance.of("glance"))
    draws = np.column_stack([chance.of(name)(cells) for name in ("down", "aside")])
    away = chance.of("away")(cells)[:, None] < _SHARE_OF_LOOKS_AWAY
    return np.column_stack([moments, (2 * draws - 1) * _GLANCE_RADIANS * away])


def _looks(seconds: Times, glances: Times) -> Times:
    """Eyes rest, and then jump."""
    starts = glances[:, 0]
    now = (np.searchsorted(starts, seconds, "right") - 1).clip(0)
    was, goal = glances[(now - 1).clip(0), 1:], glances[now, 1:]
    looks: Times = was + (goal - was) * ramp(seconds - starts[now], 0, _SACCADE_SECONDS)[:, None]
    return looks
