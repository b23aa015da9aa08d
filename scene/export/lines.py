"""What each character says in a scene, and on which frames."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...motion.clips import TAIL_SECONDS
from ...motion.performance import Times
from ...motion.sliders import Keyed, offset_times
from ...options.settings import Settings
from ...rigs.mapping import Control
from ..characters import Character, find_character
from ..properties import read_options
from ..strips import sound
from ..takes import sliders, takes
from ..takes.lines import Line, edit_of, played_lines, read_lines, tagged_strips
from .face import face_controls

_SOUND_SUFFIX = re.compile(r"\.(aac|aiff?|flac|m4a|mkv|mov|mp[34]|og[ag]|opus|wav|webm)\b", re.I)


@dataclass(frozen=True, eq=False)
class Speaker:
    """A character's take, as it is keyed."""

    scene: Any
    take: Any
    character: Character
    lines: list[Line]

    @property
    def edit(self) -> Any:
        return edit_of(self.take)

    @cached_property
    def settings(self) -> Settings:
        return read_options(self.take.options)[0]

    @property
    def notices(self) -> Iterator[str]:
        """Why an export may not be what the animator expects."""
        name = self.character.root.name
        if change := takes.staleness(self.take):
            yield f'The take of "{name}" is out of date: {change}. Click Update.'
        for line in (line for line in read_lines(self.take) if line.parked):
            yield f'"{line.name}" {line.parked}, so "{name}" does not speak it.'

    def strip_of(self, line: Line) -> sound.SoundStrip | None:
        return next(iter(self._strips.get(line.id, ())), None)

    @cached_property
    def _strips(self) -> dict[str, list[sound.SoundStrip]]:
        return tagged_strips(self.edit)

    @cached_property
    def controls(self) -> dict[Control, float]:
        return face_controls(self.character)

    def frames_of(self, line: Line) -> tuple[float, float]:
        """A line's frames, from the start of its sound until the mouth has settled, or the next
        line starts.
        """
        first, end = line.clock.frames[[0, -1]].tolist()
        tail = (TAIL_SECONDS + max(self.settings.time_offset, 0)) * sound.key_fps(self.scene)
        later = (float(each.clock.frames[0]) for each in self.lines)
        return first, min([end + tail, *(max(each - 1, end) for each in later if each > first)])

    def showing(self, frames: Times) -> Iterator[tuple[Line, NDArray[np.intp], Times, Keyed]]:
        """Each line, with the rows that it plays on, and its seconds and keyed sliders on those."""
        keyed, fps = sliders.keyed_values(self.take, frames), sound.key_fps(self.scene)
        heard = offset_times(frames / fps, self.settings, keyed) * fps
        for line in self.lines:
            rows = np.arange(*np.searchsorted(heard, line.clock.frames[[0, -1]] - 1e-3))
            if len(rows):
                own = {n: values[rows] for n, values in keyed.items() if n != "time_offset"}
                yield line, rows, line.clock.seconds_at(heard[rows]) - line.start_seconds, own

    @property
    def unshifted(self) -> Settings:
        """The settings for the seconds that `showing` gives."""
        return replace(self.settings, time_offset=0)

    def frames_at(self, line: Line, seconds: list[float]) -> Times:
        """The frames on which the face shows these moments of a line."""
        frames = line.frames_at(seconds)
        keyed = sliders.keyed_values(self.take, frames)
        return frames + keyed.get("time_offset", self.settings.time_offset) * sound.key_fps(
            self.scene
        )

    def lines_of(self, fingerprint: str, start_frame: int | None) -> list[Line]:
        """The lines that speak this sound, from that frame if one is given."""
        return [
            line
            for line in self.lines
            if fingerprint == line.sound != ""
            and start_frame in (None, math.floor(line.clock.frames[0] + 0.5))
        ]


def speaker_of(scene: Any, obj: Any) -> Speaker | None:
    take = takes.take_of(scene, obj)
    lines = played_lines(take) if take else []
    return Speaker(scene, take, find_character(take.character), lines) if take and lines else None


def speakers(scene: Any) -> list[Speaker]:
    return list(filter(None, (speaker_of(scene, take.character) for take in takes.cast(scene))))


def clip_name(line: Line) -> str:
    """Blender names a strip after its file, ending and all."""
    return _SOUND_SUFFIX.sub("", line.name) or line.name
