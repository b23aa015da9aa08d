"""Sharing one strip out among characters. Each keeps the stretches in which it only listens."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...errors import LipwrightError
from ..strips import sound
from ..strips.timing import Clock
from .lines import Line, Take, channel_of, edit_of, spoken_strips

_ALWAYS = (-1e6, 1e6)
_TURNS_SHOWN = 12


class Handover(NamedTuple):
    """A character starts or stops speaking some frames of a strip."""

    strip: str
    first: int
    last: int
    speaks: bool

    def applied(self, line: Line, is_new: bool) -> Line:
        """One who is new to the strip speaks nothing else of it."""
        # Its edges lie between frames, where rounding cannot put a frame on the wrong side.
        edges = self.first - 0.25, self.last + 0.75
        start, end = np.interp(edges, line.clock.frames, line.clock.seconds, *_ALWAYS).tolist()
        if start == end:
            raise LipwrightError(
                f'"{self.strip}" does not play from frame {self.first} to {self.last}. '
                "Choose frames of the strip."
            )
        # What is trimmed off the strip goes with the range that reaches its end.
        end = _ALWAYS[1] if self.last + 1 >= line.clock.frames[-1] else end
        pieces = [
            piece
            for a, b in ((_ALWAYS,) if is_new else line.listening)
            for piece in ((a, min(b, start)), (max(a, end), b))
            if piece[0] < piece[1]
        ]
        return replace(line, listening=tuple(sorted(pieces + [(start, end)] * (not self.speaks))))


def describe(stored: Any) -> str:
    """Which frames of a stored line its character speaks. Empty if it speaks them all."""
    if not (listening := json.loads(stored.get("listening", "[]"))):
        return ""
    clock = Clock.from_bytes(stored["clock"])
    edges = np.r_[_ALWAYS[0], np.ravel(listening), _ALWAYS[1]]
    frames = np.ceil(clock.frames_at(edges) - 1e-3).astype(int).reshape(-1, 2).tolist()
    turns = [f"{first}\N{EN DASH}{end - 1}" for first, end in frames if first < end]
    more = f" and {len(turns) - _TURNS_SHOWN} more" if len(turns) > _TURNS_SHOWN else ""
    return f"Speaks {', '.join(turns[:_TURNS_SHOWN])}{more}" if turns else "Only listens"


def strips_of(take: Take) -> set[str]:
    """The names of those that it should be speaking now."""
    spoken = spoken_strips(take, channel_of(take)) if take.lines else ()
    return {each.strip.name for each, _ in spoken}


def sharing(cast: list[Take], edit: Any, names: set[str]) -> list[Take]:
    """The takes that speak any of these strips."""
    return [take for take in cast if edit_of(take) == edit and names & strips_of(take)]


def strip_at(cast: list[Take], edit: Any, first: int, last: int) -> str:
    """The one sound that plays on these frames. One that is spoken goes before music."""
    names = [
        each.strip.name for each in sound.heard(edit) if each.first <= last and first < each.end
    ]
    names = [name for name in names if sharing(cast, edit, {name})] or names
    if len(names) != 1:
        problem = f"{len(names)} sounds play" if names else "No sound plays"
        raise LipwrightError(f"{problem} from frame {first} to {last}. Choose the strip.")
    return names[0]
