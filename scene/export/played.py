"""A stretch of a character's animation as a clip, read from the character as Blender evaluates it.

The take gives only what the rig cannot show: which sound a mouth is making, and its words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...motion.arkit import SHAPES
from ...motion.clips import Clip, Curve, Lane
from ...motion.cues import cues, nearest_cue
from ...motion.events import played
from ...motion.face import Face, mix
from ...motion.gaze import as_shapes
from ...motion.lips import REFERENCE
from ...motion.performance import Floats, Times
from ...motion.phones import Span
from ...motion.sampling import frame_times, ramp
from ...motion.visemes import VISEMES
from ...options.settings import EMOTIONS
from ...rigs.avatars import VOWELS, fitted_expressions
from ...rigs.sources import COLUMN, EYES, HEAD
from ...runtime.task import finish
from ..characters import vrm
from ..characters.controls import find, key_control
from ..characters.members import has_keys
from ..characters.playback import Reading, control_values, read_cues, reading_sources
from ..strips.sound import key_fps
from ..takes.lines import Line
from .clips import Motion, curves
from .face import played_channels
from .lines import Speaker

_REST, _SHUT, _AH = map(VISEMES.index, ("sil", "PP", "aa"))
_ONLY = np.eye(len(VISEMES), dtype=np.float32)
_SHUT_MM, _OPEN_MM, _AH_MM = 1.5, 7.0, 14.0
_MOSTLY = 0.8
_SLACK_MM = 2.0
"""Sparse keys and a rig's own lips stray this far from the take, with nobody's help."""


@dataclass(frozen=True, eq=False)
class PlayedClip(Clip):
    speaker: Speaker
    first: float
    last: float
    fps: float

    @classmethod
    def of(cls, speaker: Speaker, line: Line, fps: float) -> "PlayedClip":
        return cls(speaker, *speaker.frames_of(line), fps)

    @property
    def seconds(self) -> float:
        return (self.last - self.first) / key_fps(self.speaker.scene)

    @cached_property
    def times(self) -> Times:
        return frame_times(self.seconds, self.fps)

    @cached_property
    def motion(self) -> Motion:
        scene, character = self.speaker.scene, self.speaker.character
        frames = self._frames(self.times)
        channels = played_channels(scene, character, self.speaker.controls, frames)
        return Motion(len(frames), channels, is_evaluated=True)

    @property
    def curves(self) -> Sequence[Curve]:
        return curves(self.speaker.character, self.motion.channels)

    @cached_property
    def face(self) -> Face:
        sources, own = self._reading
        weights, (visemes, _, closure, emotions) = sources[:, : len(SHAPES)].copy(), self._planned
        if "aa" in own and any(own[name].any() for name in own.keys() & set(VISEMES)):
            visemes = np.zeros_like(visemes)
            for name in own.keys() & set(VOWELS.values()):
                visemes[:, VISEMES.index(name)] = own[name]
        else:
            visemes = self._opened(visemes)
            for name in own.keys() & set(SHAPES) if "jawOpen" in own else ():
                weights[:, SHAPES.index(name)] = own[name]
        head, eyes, felt = (
            sources[:, [COLUMN[n] for n in each]] for each in (HEAD, EYES, EMOTIONS)
        )
        sealed = closure * ramp(self._gap_mm, _SHUT_MM + _SLACK_MM, _SHUT_MM)
        return Face(
            times=self.times,
            weights=weights,
            visemes=visemes,
            tongue_up=sources[:, COLUMN["tongueUp"]],
            closure=sealed.astype(np.float32),
            head=head,
            eyes=eyes,
            emotions=felt if felt.any() else emotions,
            size=np.ones_like(closure),
        )

    @property
    def shapes(self) -> Floats:
        return self.face.weights + as_shapes(self.face.eyes).clip(0, 1)

    @cached_property
    def expressions(self) -> dict[str, Floats]:
        character = self.speaker.character
        binds: dict[str, dict[int, float]] = {}
        controls = []
        for obj in filter(has_keys, character.members):
            for name, keys in vrm.expressions(obj).items():
                for control, weight in (
                    (key_control(obj, key), each) for key, each in keys.items()
                ):
                    controls += [control] * (control not in controls)
                    binds.setdefault(name, {})[controls.index(control)] = weight
        bound = {find(control, character.members) for control in controls}
        openers = (k.control for k in character.mapping.links if k.source in ("aa", "jawOpen"))
        if bound.isdisjoint(find(control, character.members) for control in openers):
            return {}
        frames = self._frames(self.times)
        values = control_values(self.speaker.scene, character.members, controls, frames)
        return fitted_expressions(binds, values)

    def cues(self, times: Times, cue_set: str) -> list[str]:
        speaker, frames = self.speaker, self._frames(times)
        if speaker.character.own.cue_set == cue_set:
            whole, rows = np.unique(np.floor(frames + 1e-3), return_inverse=True)
            return np.array(read_cues(speaker.scene, speaker.character, whole))[rows].tolist()
        shown = np.full(len(times), nearest_cue(_ONLY[_REST], cue_set), object)
        for line, rows, seconds, _ in speaker.showing(frames):
            speaks = ~line.listens_at(seconds)
            shown[rows[speaks]] = np.array(cues(line.performance, seconds, cue_set))[speaks]
        # Where the animator has shut an open mouth or opened a shut one, the cues follow.
        planned_mm, rows = self._planned[1], np.rint(times * self.fps).astype(np.intp)
        for viseme, is_changed in (
            (_SHUT, (planned_mm > _OPEN_MM) & (self._gap_mm < _SHUT_MM)),
            (_AH, (planned_mm < _SHUT_MM) & (self._gap_mm > _OPEN_MM)),
        ):
            is_held = is_changed & (np.roll(is_changed, 1) | np.roll(is_changed, -1))
            shown[is_held.take(rows, mode="clip")] = nearest_cue(_ONLY[viseme], cue_set)
        return shown.tolist()

    def spans(self, lane: Lane) -> list[Span]:
        found, rate = [], key_fps(self.speaker.scene)
        for line in dict.fromkeys(
            each[0] for each in self.speaker.showing(self._frames(self.times))
        ):
            heard = getattr(played(line.performance), lane)
            said = [span for span, says in zip(heard, line.says(heard), strict=True) if says]
            frames = self.speaker.frames_at(line, [end for span in said for end in span[:2]])
            ends = ((frames - self.first) / rate).clip(None, self.seconds).reshape(-1, 2).tolist()
            found += [
                Span(a, b, span.name) for (a, b), span in zip(ends, said, strict=True) if a < b
            ]
        return found

    def _frames(self, times: Times) -> Times:
        return (self.first + times * key_fps(self.speaker.scene)).round(4)

    @cached_property
    def _reading(self) -> Reading:
        speaker = self.speaker
        return finish(reading_sources(speaker.scene, speaker.character, self._frames(self.times)))

    @cached_property
    def _gap_mm(self) -> Floats:
        return REFERENCE.gap_mm(self._reading.sources[:, : len(SHAPES)]).clip(0)

    @cached_property
    def _planned(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The take's visemes, gap in mm, closure and emotions, before any polish or acting."""
        count = len(self.times)
        layers = np.tile(_ONLY[_REST], (count, 1)), *np.zeros((2, count), np.float32)
        planned = *layers, np.zeros((count, len(EMOTIONS)), np.float32)
        for line, rows, seconds, keyed in self.speaker.showing(self._frames(self.times)):
            face = mix(line.performance, seconds, self.speaker.unshifted, keyed)
            made = face.visemes, REFERENCE.gap_mm(face.weights), face.closure, face.emotions
            speaks = ~line.listens_at(seconds)
            for whole, part in zip(planned, made, strict=True):
                whole[rows[speaks]] = part[speaks]
        return planned[0], planned[1].clip(0), planned[2], planned[3]

    def _opened(self, visemes: Floats) -> Floats:
        """The take's visemes, as far open as the character's lips are."""
        # No viseme shows the lips that part for a breath.
        planned_mm = self._planned[1] * ramp(visemes[:, _REST], 1, _MOSTLY)
        miss_mm = self._gap_mm - planned_mm
        miss_mm -= miss_mm.clip(-_SLACK_MM, _SLACK_MM) * ramp(np.abs(miss_mm), 2 * _SLACK_MM, 0)
        opened = visemes * (1 + miss_mm.clip(None, 0) / planned_mm.clip(_SHUT_MM))[:, None]
        opened[:, _REST] += 1 - opened.sum(axis=1)
        opened += (miss_mm / _AH_MM).clip(0, 1)[:, None] * (_ONLY[_AH] - opened)
        return opened.astype(np.float32)
