"""Polish belongs to a line, and plays only while that line's sound does.

At every writing it is taken from the curves, given to the line under it, and laid where the heirs
of that line now speak the same moments. What finds no frames is kept as a patch.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...motion.ownership import Move, Polish
from ...motion.reduction import Values
from ...motion.spans import NOWHERE, minus, overlap, spans_of
from ..strips.timing import Clock
from .line import Line, Patch
from .retakes import SAME, Origin, Retake

_FAR = 1e8
_SAME_SECONDS = 0.03

_Key = tuple[str, str]


class PolishRelay:
    """The `Relay` of one writing."""

    def __init__(
        self,
        former: Sequence[Line],
        lines: Sequence[Line],
        shelf: Sequence[Line],
        origins: Mapping[str, Sequence[Origin]],
        refill: bool,
        relabel: Callable[[str], str] = str,
    ) -> None:
        """A line that is not in `origins` is heir to the former one with its id.

        `relabel` gives what the curve of a patch is called now.
        """
        self._former, self._lines, self._shelf, self._refill = former, lines, shelf, refill
        self._heirs: dict[_Key, list[tuple[Line, Retake]]] = {}
        self._holders = {_key(each): each for each in (*shelf, *former)}
        by_id = {each.id: [Origin(each)] for each in former}
        for line in lines:
            for origin in origins.get(line.id) or by_id.get(line.id, [Origin(line)]):
                self._holders.setdefault(_key(origin.line), origin.line)
                self._heirs.setdefault(_key(origin.line), []).append((line, origin.retake))
        self._patches = {
            key: [
                each if (curve := relabel(each.curve)) == each.curve else replace(each, curve=curve)
                for each in line.patches
            ]
            for key, line in self._holders.items()
        }
        self.waiting = {
            patch.curve
            for key, heirs in self._heirs.items()
            if any(not line.parked for line, _ in heirs)
            for patch in self._patches[key]
        }
        """The curves that have patches which might play."""

    def __call__(self, curve: str, polish: Polish, spans: Values, dragged: bool) -> Polish:
        if not len(polish.spans) and curve not in self.waiting:
            return polish
        shown = [polish] if dragged else []
        patches = [] if dragged else self._taken_up(curve, polish)
        for key, own in self._patches.items():
            patches += [(key, each) for each in own if each.curve == curve]
            own[:] = [each for each in own if each.curve != curve]
        for key, patch in patches:
            laid = NOWHERE
            for heir, retake in self._heirs.get(key, ()):
                free = minus(spans, np.concatenate([NOWHERE, *(each.spans for each in shown)]))
                move, frames = _room(patch, heir, retake, free)
                part = patch.polish.inside(frames).pruned(self._refill)
                shown.append(part.moved(move))
                laid = np.concatenate([laid, part.spans])
            if len((left := patch.polish.outside(laid).pruned(self._refill)).spans):
                self._patches[key].append(replace(patch, polish=left))
        return Polish.joined(shown)

    def settled(self) -> tuple[list[Line], list[Line]]:
        """The lines and the shelf, each with the patches that are left to it."""
        shelf = {_key(each): each for each in self._shelf}
        left: dict[_Key, list[Patch]] = {}
        for key, patches in self._patches.items():
            heirs = [_key(each) for each, _ in self._heirs.get(key, ()) if each.sound == key[1]]
            home = key if key in heirs or not heirs else heirs[0]
            left.setdefault(home, []).extend(patches)
            if patches and home == key and not any(_key(line) == key for line in self._lines):
                shelf.setdefault(key, replace(self._holders[key], corrections=(), redos=()))

        def given(line: Line) -> Line:
            patches = tuple(left.pop(_key(line), ()))
            return line if patches == line.patches else replace(line, patches=patches)

        lines, kept = list(map(given, self._lines)), map(given, shelf.values())
        return lines, [each for each in kept if count_work(each)]

    def _taken_up(self, curve: str, polish: Polish) -> list[tuple[_Key, Patch]]:
        """Polish between two lines goes with the nearer."""
        lines = [each for each in self._former if not each.parked] or self._former[:1]
        if not lines or not len(polish.spans):
            return []
        spoken = [(frames, line) for line in lines for frames in line.clock.frames_at(_turns(line))]
        spoken.sort(key=lambda pair: pair[0][0])
        edges = np.array([frames for frames, _ in spoken])
        # A strip that lies within another has its own frames, and no more.
        reach, patches = edges.copy(), []
        is_inner = edges[:, 1] < np.maximum.accumulate(edges[:, 1])
        reach[~is_inner] = _reach(edges[~is_inner])
        for row in np.argsort(~is_inner, kind="stable").tolist():
            if len(overlap(polish.spans, own := reach[[row]])):
                line = spoken[row][1]
                patches.append(
                    (_key(line), Patch(curve, polish.inside(own), line.clock, _turns(line)))
                )
                polish = polish.outside(own)
        return patches


def count_work(line: Line) -> int:
    """Count the line's corrections, redone ranges and polished keys that are not in the curves."""
    edits = sum(max(len(patch.polish.edits), 1) for patch in line.patches)
    return len(line.corrections) + len(line.redos) + edits


def moves(pairs: Sequence[tuple[Line, Line]], ease: float) -> list[Move]:
    """Where each line has gone, from (before, after) pairs. Empty if none has moved."""
    if all(before.clock.is_like(after.clock) for before, after in pairs):
        return []
    found = [
        _move(before.clock, after.clock, SAME)
        for before, after in pairs
        if not (before.parked or after.parked) and len(overlap(_played(before), _played(after)))
    ]
    # Of a strip and its copy, the one that stayed wins.
    found.sort(key=lambda move: np.abs(move.by).max())
    if not any(move.by.any() for move in found):
        return []
    return found + [move._replace(first=move.first - ease, last=move.last + ease) for move in found]


def _key(line: Line) -> _Key:
    return line.id, line.sound


def _played(line: Line) -> Values:
    return spans_of(line.clock.seconds[[0, -1]])


def _turns(line: Line) -> Values:
    """The line's turns, or all of it for a listener, who still blinks and nods, and that can be
    polished.
    """
    return line.turns if len(line.turns) else _played(line)


def _reach(spans: Values) -> Values:
    """Each of these ordered spans, widened to halfway to the next."""
    middles = (spans[:-1, 1] + spans[1:, 0]) / 2
    return np.column_stack([np.r_[-_FAR, middles], np.r_[middles, _FAR]])


def _move(before: Clock, after: Clock, retake: Retake) -> Move:
    seconds = retake.later(before.seconds)
    start, end = max(seconds[0], after.seconds[0]), min(seconds[-1], after.seconds[-1])
    moments = np.unique(np.r_[seconds, retake.new, after.seconds].clip(start, end))
    was = before.frames_at(retake.earlier(moments))
    by = after.frames_at(moments) - was
    return Move(
        was[0], was[-1], was, np.full_like(by, round(by.mean())) if np.ptp(by) < 0.5 else by
    )


def _room(patch: Patch, heir: Line, retake: Retake, free: Values) -> tuple[Move, Values]:
    """How a patch moves to an heir, and which of its frames land in the `free` spans."""
    move, own = _move(patch.clock, heir.clock, retake), patch.turns
    wanted = retake.earlier(NOWHERE if heir.parked else _turns(heir))
    seconds = overlap(overlap(own, wanted), retake.placed)
    seconds = seconds[seconds[:, 0] < seconds[:, 1]]
    frames, reach = patch.clock.frames_at(seconds), _reach(patch.clock.frames_at(own))
    # What lay beyond the edge of a turn goes along if that edge is still spoken.
    turn = (own[:, 0].searchsorted(seconds.mean(axis=1)) - 1).clip(0)
    frames = np.where(np.abs(seconds - own[turn]) < _SAME_SECONDS, reach[turn], frames)
    free = free - np.interp(free, move.frames + move.by, move.by)
    return move, overlap(frames, free)
