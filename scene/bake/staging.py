"""All that a take's keys depend on besides its lines and options, and the tracks that result."""

import math
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ...errors import LipwrightError
from ...motion.chance import Chance
from ...motion.directions import steered
from ...motion.emotion import felt
from ...motion.face import head_turns
from ...motion.life import Life
from ...motion.performance import Floats
from ...motion.reduction import Values
from ...motion.sampling import sample
from ...motion.sliders import Sliders, offset_times
from ...motion.spans import spans_of
from ...options.given import Options
from ...options.settings import EMOTIONS, Settings
from ...rigs.sources import HEAD
from ..characters import Character
from ..properties import Take
from ..session import SESSION
from ..strips.sound import key_fps, stretch
from ..takes import sliders
from ..takes.line import Line
from ..takes.lines import read_lines, revision
from . import gaze, switches
from .schedule import Pace, Schedule, Stretch, schedule
from .tracks import NOTHING, Tracks, lay_out, live

_LONGEST_SCENE_SECONDS = 3600
"""Some set a scene's end to the largest number that it takes."""
_MARGIN_SECONDS = 1.5
"""A window is derived with this much on each side, for what is blended across its edges."""
_NEAR_SECONDS = 6.0
_TIMELINES_KEPT = 32


@dataclass(frozen=True, eq=False)
class Staged:
    tracks: Tracks
    notices: list[str]
    left_alone: set[str]
    frames: Values
    head: Floats
    """The turns that the tracks add to the head, on the `frames`."""


@dataclass(frozen=True, eq=False)
class Stage:
    """One take as it is about to be keyed. `take` may be the draft."""

    take: Take
    character: Character
    lines: Sequence[Line]
    """The lines that play, in order."""
    options: Options

    @cached_property
    def pace(self) -> Pace:
        settings, keying = self.options
        keyed = sliders.keyed_names(self.take)
        feels = any(name in keyed or getattr(settings, name) for name in EMOTIONS)
        feels |= bool(settings.direction) or any(line.moods for line in self.lines)
        return Pace(
            key_fps(self.take.id_data),
            2 if keying.keys == "on-twos" else 1,
            keying.idle != "off",
            feels or settings.emotion != "neutral",
            0.0 if "time_offset" in keyed else settings.time_offset,
        )

    @cached_property
    def seed(self) -> int:
        """Characters with the same take number must not blink in unison."""
        take, seed = self.take, self.options.settings.seed
        number = take.number if take.character else next_number(take.id_data)
        return Chance(seed).of(number).seed if number else seed

    @cached_property
    def around(self) -> list[Stretch]:
        return _around(self.take, self.options.keying.idle)

    def alive(self) -> Values:
        """The stretches of the conversation that the character is part of."""
        return spans_of(self.pace.joined([line.extent for line in self.lines], self.around))

    def made_with(self) -> str:
        """Changes with anything that reaches every frame."""
        keyed, character = sliders.keyed_names(self.take), self.character
        options = [each for each in self.options.by_name.items() if each[0] not in keyed]
        options = [each for each in options if each[0] not in ("transcript", "language", "device")]
        mark = zlib.crc32(
            ascii([options, self.seed, self.pace, sliders.digest(self.take)]).encode()
        )
        if character.own.cue_set:
            return f"{zlib.crc32(ascii(character.own).encode(), mark):x}"
        rig = character.rig
        for each in (rig.gains, rig.rest, np.round(rig.gap_effect_mm, 1) + 0):
            mark = zlib.crc32(each.tobytes(), mark)
        return f"{zlib.crc32(ascii(rig.controls).encode(), mark):x}"

    def staged(self, window: Values | None) -> Staged:
        take, character, (_, keying) = self.take, self.character, self.options
        left_alone = switches.keyed_by_animator(character, set(take.left_alone.split()))
        settings, notices = switches.decided(self.options.settings, left_alone)
        plan, life, heard = self._timeline(window)
        plan = replace(plan, keyed=sliders.keyed_values(take, plan.frames))
        life = replace(life, sight=gaze.sight(take, plan.frames))
        if heard is not None:
            values = Sliders(settings, plan.keyed, len(heard))
            added = {
                name: values[name] + each for name, each in zip(EMOTIONS, heard.T, strict=True)
            }
            plan = replace(plan, keyed=plan.keyed | added)
            settings = replace(settings, emotion="neutral")
        plan, settings = self._directed(plan, settings), replace(settings, direction="")
        if not keying.key_head or character.own.cue_set or character.rig.linked.isdisjoint(HEAD):
            settings = replace(settings, head_motion="off")
        values, times = Sliders(settings, plan.keyed, len(plan.frames)), plan.frames / plan.fps
        head = head_turns(life, felt(NOTHING, times, values), times, values)
        head = (head.T * plan.liveness * plan.keyed.get("influence", keying.influence)).T
        tracks = lay_out(character, plan, life, Options(settings, keying), window)
        tracks = replace(tracks, step=self.pace.step, scene_frames=_scene_frames(take))
        return Staged(tracks, notices, left_alone, plan.frames, head)

    def _directed(self, plan: Schedule, settings: Settings) -> Schedule:
        """Put the moods among the sliders, so that they linger beyond the ends of their lines."""
        fps, (first, last) = plan.fps, plan.frames[[0, -1]] if len(plan.frames) else (0, 0)
        moods = [
            each._replace(start=each.start / fps, end=each.end / fps)
            for line in self.lines
            for each in line.moods
            if each.start < last + _NEAR_SECONDS * fps and each.end > first - _NEAR_SECONDS * fps
        ]
        times = offset_times(plan.frames / fps, settings, plan.keyed)
        return replace(plan, keyed=dict(steered(moods, times, settings, plan.keyed)))

    def _timeline(self, window: Values | None) -> tuple[Schedule, Life, Floats | None]:
        """The schedule and the Life.

        They are laid for whole lines and kept, as most changes spare them.
        """
        pace, seed, is_auto = self.pace, self.seed, self.options.settings.emotion == "auto"
        lines, around = _near(self.lines, self.around, window, pace.fps)

        def make() -> tuple[Schedule, Life, Floats | None]:
            offsets = partial(sliders.keyed_values, self.take, only="time_offset")
            plan = schedule(lines, around, pace, offsets)
            return plan, live(plan, seed), _emotions(plan) if is_auto else None

        placed: list[object] = [
            (e.id, e.heard, e.start_seconds, e.clock.to_bytes(), e.listening) for e in lines
        ]
        placed += [each for line in lines for each in line.corrections if each.is_event]
        key = *placed, *around, pace, seed, is_auto, sliders.digest(self.take, "time_offset")
        plan, life, heard = SESSION.recent("timelines", key, make, _TIMELINES_KEPT)
        rows = slice(0, len(plan.frames))
        if window is not None:
            edges = window[0] + np.array([-1, 1]) * _MARGIN_SECONDS * pace.fps
            rows = slice(*plan.frames.searchsorted(edges).tolist())
        return plan.part(rows, lines), life[rows], None if heard is None else heard[rows]


def next_number(scene: Any) -> int:
    taken = {take.number for take in scene.lipwright.takes}
    return min(set(range(len(taken) + 1)) - taken)


def surroundings(take: Take, idle: str = "") -> str:
    """Changes when its sliders' keys or the conversation around it do."""
    around = zlib.crc32(repr(_around(take, idle or take.options.idle)).encode())
    return f"{sliders.digest(take)} {around:x}"


def extents(take: Take) -> list[Stretch]:
    """The frames of each strip that it speaks."""

    def read() -> list[Stretch]:
        with suppress(LipwrightError):
            played = (e.clock.frames for e in read_lines(take) if not (e.parked or e.damage))
            return [(float(frames[0]), float(frames[-1])) for frames in played]
        return []

    return SESSION.recent("extents", revision(take), read, 256) if revision(take) else []


def _near(
    lines: Sequence[Line], around: list[Stretch], window: Values | None, fps: float
) -> tuple[Sequence[Line], list[Stretch]]:
    """What decides the window's frames: the lines near it, and one that is spoken on each side."""
    if window is None:
        return lines, around
    first, last = window[0] + np.array([-1, 1]) * _NEAR_SECONDS * fps
    spoken = [line.extent for line in lines if len(line.turns)]
    start = max((each[0] for each in spoken if each[1] < first), default=-np.inf)
    end = min((each[1] for each in spoken if each[0] > last), default=np.inf)
    near = [line for line in lines if line.extent[1] > start and line.extent[0] < end]
    return near, [(max(a, start), min(b, end)) for a, b in around if b > start and a < end]


def _emotions(plan: Schedule) -> Floats:
    """(frames, 6) what the voice suggests, lingering between the lines."""
    rows, heard = np.flatnonzero(plan.presence == 1), np.zeros((len(plan.frames), len(EMOTIONS)))
    for line, _, times, wins, nearest in plan.showings:
        heard[wins] = sample(line.heard.emotion, times[nearest])
    for amounts in heard.T if len(rows) else ():
        amounts[:] = plan.bridged(np.interp(plan.frames, plan.frames[rows], amounts[rows]))
    return heard.astype(np.float32)


def _scene_frames(take: Take) -> tuple[int, int]:
    scene = take.id_data
    longest = scene.frame_start + _LONGEST_SCENE_SECONDS * key_fps(scene)
    first, end = (math.ceil(e * stretch(scene)) for e in (scene.frame_start, scene.frame_end + 1))
    return first, min(end, longest)


def _around(take: Take, idle: str) -> list[Stretch]:
    """Where else than in its own lines the character is to stay alive."""
    scene = take.id_data
    if idle == "off":
        return []
    if idle == "whole-scene" or gaze.target_of(take):
        return [_scene_frames(take)]
    others = (each for each in scene.lipwright.takes if each != take and each.character)
    return sorted(
        e for each in others if each.character.name in scene.objects for e in extents(each)
    )
