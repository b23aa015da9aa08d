"""A take's lines: which strips it speaks, and whether what it stores of them is still true."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion import corrections
from ...motion.corrections import Correction
from ...motion.ownership import Move
from ...motion.performance import Performance, Times
from ...motion.phones import Span
from ...motion.reduction import Mask
from ..properties import Take
from ..strips import sound
from ..strips.sound import SoundStrip
from ..strips.timing import Clock, placement
from ..versions import Strip, find_strip

TAKE_VERSION = 1

_TAG = "lipwright_line"
"""A custom property of strips. It outlasts a new name, and both halves of a cut strip have it."""
_EASE_SECONDS = 0.08
_decoded = lru_cache(8)(Performance.from_bytes)
"""Each step of a drag reads the same lines again."""


@dataclass(frozen=True, eq=False)
class Line:
    """One strip's Performance, where it plays, and what it was made from."""

    name: str
    sound: str
    placement: str
    script: str
    start_seconds: float
    """Where in the sound file the Performance starts."""
    clock: Clock
    stored: bytes
    corrections: tuple[Correction, ...] = ()
    listening: tuple[tuple[float, float], ...] = ()
    """Seconds of the sound file in which someone else speaks."""

    @cached_property
    def heard(self) -> Performance:
        """As the model made it."""
        return _decoded(self.stored)

    @cached_property
    def performance(self) -> Performance:
        """With the animator's corrections."""
        return corrections.corrected(self.heard, self.corrections)

    def inheriting(self, former: "Line | None") -> "Line":
        """With the corrections of the line that it replaces, or of a new sound, those that fit."""
        if not former:
            return self
        kept = [
            each.later(former.start_seconds - self.start_seconds) for each in former.corrections
        ]
        if self.sound != former.sound:
            kept = [each for each in kept if corrections.find(self.heard.phones, each.heard)]
        return replace(self, corrections=tuple(kept))

    def frames_at(self, seconds: list[float]) -> Times:
        return self.clock.frames_at(self.start_seconds + np.array(seconds))

    def listens_at(self, seconds: Any) -> Mask:
        """For seconds of the Performance."""
        moments = self.start_seconds + np.asarray(seconds, np.float64)[..., None]
        starts, ends = np.reshape(self.listening, (-1, 2)).T
        return np.asarray(((starts <= moments) & (moments < ends)).any(axis=-1))

    def says(self, spans: Sequence[Span]) -> Mask:
        """Which of the Performance's phones or words its strip plays as this character's."""
        middles = np.array([(span.start + span.end) / 2 for span in spans])
        first, last = np.subtract(self.clock.heard, self.start_seconds)
        return np.asarray((first < middles) & (middles < last) & ~self.listens_at(middles))

    def covers(self, clock: Clock) -> bool:
        """Whether the Performance holds all that a strip with this clock plays."""
        (start, end), slack = clock.heard, 0.06
        reached = max(self.start_seconds + self.performance.seconds, self.clock.heard[1])
        return self.start_seconds - slack <= start and end <= reached + slack


def ease_frames(fps: float) -> int:
    """Outside a strip, the face takes this long to leave rest and to return to it."""
    return max(2, round(_EASE_SECONDS * fps))


def edit_of(take: Take) -> Any:
    """The scene that holds its strips."""
    return take.sound_scene or take.id_data


def channel_of(take: Take) -> int | None:
    return take.channel if take.source == "CHANNEL" else None


def read_lines(take: Take) -> list[Line]:
    if take.version > TAKE_VERSION:
        raise LipwrightError("This take was saved by a newer Lipwright. Update the add-on.")
    return [
        Line(
            each.name,
            each.sound,
            each.placement,
            each.script,
            each.start_seconds,
            Clock.from_bytes(each["clock"]),
            each["performance"],
            corrections.from_json(each["corrections"]) if "corrections" in each else (),
            tuple(map(tuple, json.loads(each.get("listening", "[]")))),
        )
        for each in take.lines
    ]


def store_corrections(take: Take, index: int, made: Sequence[Correction]) -> None:
    take.lines[index]["corrections"] = corrections.to_json(made)
    take["revision"] = uuid.uuid4().hex


def revision(take: Take) -> str:
    """Differs for every state of its lines, and comes back with an undo."""
    return str(take.get("revision", "")) if take.lines else ""


def store_lines(take: Take, edit: bpy.types.Scene, lines: list[Line]) -> None:
    scenes: Any = bpy.data.scenes
    takes = (each for scene in scenes for each in scene.lipwright.takes if edit_of(each) == edit)
    known = {(line.name, line.tag) for each in takes for line in each.lines}
    take.sound_scene = None if edit == take.id_data else edit
    take.lines.clear()
    for line in lines:
        stored = take.lines.add()
        for name in ("name", "sound", "placement", "script", "start_seconds"):
            setattr(stored, name, getattr(line, name))
        stored["performance"], stored["clock"] = line.stored, line.clock.to_bytes()
        stored["listening"] = json.dumps(line.listening)
        store_corrections(take, len(take.lines) - 1, line.corrections)
        if not is_capture(line) and (strip := find_strip(edit, line.name)):
            # A piece or a copy gets a tag of its own, and so can go to another character.
            if (strip.name, strip.get(_TAG)) not in known:
                strip[_TAG] = uuid.uuid4().hex
            stored.tag = strip[_TAG]


def chosen_strips(edit: bpy.types.Scene, channel: int | None, name: str) -> list[SoundStrip]:
    """Those on a channel, or else the one named, or else those selected."""
    if channel:
        found = sound.on_channel(edit, channel)
        problem = f"Channel {channel} has no sound strips. Choose another channel."
    elif name:
        found = sound.named(edit, name)
        problem = f'There is no sound strip "{name}". Choose another.'
    else:
        found = sound.selected(edit)
        problem = "No sound strip is selected. Choose one, or select some in the Sequencer."
    if found:
        return found
    if not sound.heard(edit):
        problem = "There is no sound strip. Click Open Sound, or add one in the Sequencer."
    raise LipwrightError(problem)


def spoken_strips(take: Take, channel: int | None) -> list[tuple[SoundStrip, int | None]]:
    """The strips that the take should be speaking now, each with the line that it comes from."""
    tagged = {line.tag: (index, line) for index, line in enumerate(take.lines)}

    def source(strip: Strip) -> int | None:
        index, line = tagged.get(strip.get(_TAG), (None, None))
        # A copy that has been given another sound is no longer this character's line.
        is_kin = line and (line.name == strip.name or line.sound == sound.fingerprint(strip))
        return index if is_kin else None

    if channel:
        return [(each, source(each.strip)) for each in sound.on_channel(edit_of(take), channel)]
    found = ((each, source(each.strip)) for each in sound.heard(edit_of(take)))
    return [(each, index) for each, index in found if index is not None]


def moved_strip(take: Take) -> str:
    """The name of one that no longer plays where it was keyed, if there is one."""
    for heard, index in spoken_strips(take, channel_of(take)):
        if index is not None and take.lines[index].placement != placement(heard, take.id_data):
            return str(heard.strip.name)
    return ""


def is_capture(line: Any) -> bool:
    """Whether a line, stored or read, was made from a file of motion, and so has no strip."""
    return not line.placement


def staleness(take: Take) -> str:
    """What has changed since the take was keyed, or nothing."""
    unheard = {index: line for index, line in enumerate(take.lines) if not is_capture(line)}
    for heard, index in spoken_strips(take, channel_of(take)) if take.lines else ():
        name = heard.strip.name
        if index is None or index not in unheard:
            return f'"{name}" is new'
        line = unheard.pop(index)
        if sound.fingerprint(heard.strip) not in (line.sound, ""):
            return f'"{name}" has a new sound'
        if line.placement != placement(heard, take.id_data):
            return f'"{name}" has moved'
    return next((f'"{line.name}" has gone' for line in unheard.values()), "")


def moves(pairs: list[tuple[Line, Line]], fps: float) -> list[Move]:
    """Where each line has gone, from (before, after) pairs, so that edits can go with it."""
    found, ease = [], 2 * ease_frames(fps)
    for before, after in pairs:
        start = max(before.clock.heard[0], after.clock.heard[0])
        end = min(before.clock.heard[1], after.clock.heard[1])
        moments = np.unique(np.r_[before.clock.seconds, after.clock.seconds].clip(start, end))
        if start < end:
            was = before.clock.frames_at(moments)
            by = after.clock.frames_at(moments) - was
            slid = np.ptp(by) < 0.5
            found.append(
                Move(was[0], was[-1], was, np.full_like(by, round(by.mean())) if slid else by)
            )
    # Of a strip and its copy, the one that stayed wins.
    found.sort(key=lambda move: np.abs(move.by).max())
    if not any(move.by.any() for move in found):
        return []
    return found + [move._replace(first=move.first - ease, last=move.last + ease) for move in found]
