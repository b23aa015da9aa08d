"""Sharing one strip out among characters. Each keeps the stretches in which it only listens."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.archives import DAMAGE
from ...motion.reduction import Values
from ...motion.spans import minus, spans_of, united
from ..stored_types import StoredLine, Take
from ..strips import sound
from ..strips.timing import Clock
from . import lines, takes
from .line import ALWAYS, Line, Seconds

Turn = tuple[float, float, bpy.types.Object | None]
"""A turn's start and end, in seconds of the sound file, and who speaks it.

With None, nobody here does.
"""

_TURNS_SHOWN = 12


class Handover(NamedTuple):
    """A character starts or stops speaking some frames of a strip."""

    strip: str
    first: int
    last: int
    speaks: bool

    def applied(self, line: Line, is_new: bool) -> Line:
        """Give the line this range. A character who is new to the strip speaks nothing
        else of it.
        """
        # Its edges lie between frames, where rounding cannot put a frame on the wrong side.
        edges = self.first - 0.25, self.last + 0.75
        start, end = np.interp(edges, line.clock.frames, line.clock.seconds, *ALWAYS).tolist()
        if start == end:
            raise LipwrightError(
                f'"{self.strip}" does not play from frame {self.first} to {self.last}. '
                "Choose frames of the strip."
            )
        # What is trimmed off the strip goes with the range that reaches its end.
        given = spans_of((start, ALWAYS[1] if self.last + 1 >= line.clock.frames[-1] else end))
        was = spans_of(ALWAYS if is_new else line.listening)
        listening = minus(was, given) if self.speaks else united(was, given)
        return replace(_listening(line, listening), is_guest=line.is_guest or is_new)


class Casting(NamedTuple):
    """All the turns that a character has of a strip."""

    strip: str
    turns: tuple[Seconds, ...]
    is_host: bool

    def applied(self, line: Line, is_new: bool) -> Line:
        cuts = tuple(end for (_, end), (start, _) in pairwise(self.turns) if end == start)
        line = _listening(line, minus(spans_of(ALWAYS), spans_of(self.turns)))
        return replace(line, cuts=cuts, is_guest=not self.is_host)


def given_back(host: Line, guest: Line) -> Line:
    """The host's line, with the turns of a guest who no longer speaks its strip."""
    turns = minus(spans_of(ALWAYS), spans_of(guest.listening))
    left = minus(spans_of(host.listening), turns)
    return _listening(host, left[np.ptp(left, axis=1) > 0.02])


def turns_of(scene: bpy.types.Scene, edit: bpy.types.Scene, strip_name: str) -> list[Turn]:
    """Who speaks when, through all that was heard of the strip's sound. Empty if nobody does."""
    tag, turns, end = lines.tag_of(sound.still_there(edit, strip_name)), [], 0.0
    for take in (take for take in takes.cast(scene) if lines.edit_of(take) == edit):
        for line in (line for line in lines.read_lines(take) if line.id == tag):
            holes = spans_of([*line.listening, *((cut, cut) for cut in line.cuts)])
            end = max(end, line.stretch[1])
            spoken = minus(spans_of((0, line.stretch[1])), holes).tolist()
            turns += [(first, last, take.character) for first, last in spoken]
    lulls = minus(spans_of((0, end)), spans_of([turn[:2] for turn in turns])).tolist()
    turns += [(first, last, None) for first, last in lulls if last - first > 1e-3]
    return sorted(turns, key=lambda turn: turn[0])


def describe(stored: StoredLine) -> str:
    """Why a stored line is silent, or which frames of it are spoken. Empty if all are."""
    with suppress(*DAMAGE, AttributeError):
        if parked := json.loads(stored.get("about", "{}")).get("parked"):
            return f"Parked, as its strip {parked}"
        if not (listening := json.loads(stored.get("listening", "[]"))):
            return ""
        edges = np.r_[ALWAYS[0], np.ravel(listening), ALWAYS[1]]
        frames = np.ceil(Clock.from_bytes(stored["clock"]).frames_at(edges) - 1e-3).astype(int)
        turns = [f"{a}\N{EN DASH}{end - 1}" for a, end in frames.reshape(-1, 2).tolist() if a < end]
        more = f" and {len(turns) - _TURNS_SHOWN} more" if len(turns) > _TURNS_SHOWN else ""
        return f"Speaks {', '.join(turns[:_TURNS_SHOWN])}{more}" if turns else "Only listens"
    return "Damaged"


def sharing(cast: Sequence[Take], edit: Any, ids: set[str]) -> list[Take]:
    """The takes that have any of these lines."""
    here = (take for take in cast if lines.edit_of(take) == edit)
    return [take for take in here if any(line.tag in ids for line in take.lines if line.tag)]


def strip_at(cast: Sequence[Take], edit: Any, first: int, last: int) -> str:
    """The one sound that plays on these frames. One that is spoken goes before music."""
    found = [each for each in sound.heard(edit) if each.first <= last and first < each.end]
    found = [each for each in found if sharing(cast, edit, {lines.tag_of(each)})] or found
    if len(found) != 1:
        problem = f"{len(found)} sounds play" if found else "No sound plays"
        raise LipwrightError(f"{problem} from frame {first} to {last}. Choose the strip.")
    return str(found[0].strip.name)


def _listening(line: Line, spans: Values) -> Line:
    return replace(line, listening=tuple((start, end) for start, end in united(spans).tolist()))
