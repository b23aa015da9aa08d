"""Sounds as games and cartoons have them: lines, words alone, vocal events and noises, in turn."""

import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from ...inference.networks.detector import NOTHING, SPEECH
from ...inference.phones.phone_model import NO_WORD
from ...inference.phones.states import SILENT_STATES, states_of
from ...inference.rates import FRAME_SAMPLES
from ...motion.performance import Floats
from ...motion.phones import EVENTS, VOWELS
from ..augmentation import acoustics, effects, events, voices
from ..augmentation.excerpts import NO_VOICE
from ..cache import Array
from ..corpus import VOICELESS, Clip
from .material import Material, frame_power

LABELS = np.dtype(
    [("position", "f8"), ("kind", "i1"), ("loud", "?"), ("effort", "f4"), ("song", "f4")]
)
"""The labels of a frame.

Only speech has a position on the tape, and only an event is loud. Effort and song are NaN where
they are not known.
"""
UNSURE = -1
"""The kind of a frame at an event's faint edge."""

_VOICES: dict[voices.Voice, float] = {
    voices.as_recorded: 0.56,
    voices.resized: 0.17,
    voices.transposed: 0.16,
    voices.hurried: 0.02,
    voices.whispered: 0.035,
    voices.shouted: 0.025,
    voices.sung: 0.03,
}
_EFFORTS: dict[object, float] = {
    "anger": 0.9, "joy": 0.55, "fear": 0.35, "disgust": 0.1, "neutral": 0, "boredom": -0.15,
    "sadness": -0.7, "whisper": -1, "scream": 1, voices.whispered: -1, voices.shouted: 0.6,
}  # fmt: skip
"""Authored: nobody has measured these clips' effort. Read speech is 0, and acted lines unknown."""
_EVENT_ODDS = {
    "laugh": 5, "scream": 4.5, "effort": 4, "gasp": 1.5, "sigh": 1, "cry": 2.5, "cough": 2,
    "hum": 1,
}  # fmt: skip
_MADE_SHARES = {"laugh": 0.3, "sigh": 0.75, "gasp": 0.35, "hum": 0.7}
_COLLECTION_BALANCE = 0.7
_HELD_FRAMES = 4
_HELD_OUT_ONE_IN = 8


class Mix(NamedTuple):
    """The odds of what a scene is mostly made of."""

    lines: float
    words: float
    events: float
    noises: float
    feelings: float = 0
    """Lines whose effort is known."""
    effects: float = 0
    """Noises that are made here, most of them with a pitch."""
    notes: float = 0
    """Vowels that are held as steadily as a horn is."""
    music: float = 0


class Scenes(NamedTuple):
    sound: Floats
    """(count, frames * FRAME_SAMPLES)"""
    labels: Array
    """(count, frames) of LABELS."""


Piece = tuple[Floats, Array]


def is_held_out(clip: Clip) -> bool:
    """Models are chosen on these speakers. Song has too few to spare one."""
    one_in = _HELD_OUT_ONE_IN // 2 if clip.kind in ("laugh", "cry", "cough") else _HELD_OUT_ONE_IN
    return not clip.is_sung and zlib.crc32(clip.speaker.encode()) % one_in == 0


class Stage:
    """Makes scenes from the clips that are `used`. `aligned` is Baum-Welch's view of the tape."""

    def __init__(
        self, tape: Material, aligned: dict[str, Array], music: Array, used: Sequence[bool]
    ) -> None:
        self.tape, self.music, self._words = tape, music, aligned["words"]
        states = np.asarray(aligned["occupancy"], np.float32).argmax(axis=1)
        self._speaking = np.isin(states, SILENT_STATES, invert=True)
        self._vowels = np.isin(states, states_of(*VOWELS))
        clips = {number: clip for number, clip in enumerate(tape.clips) if used[number]}
        self._clips = {
            kind: [number for number, clip in clips.items() if clip.kind == kind]
            for kind in (*EVENTS, VOICELESS, "bark")
        }
        self._spoken = [number for number, clip in clips.items() if clip.is_spoken]
        self._felt = [n for n in self._spoken if (clips[n].emotion or clips[n].kind) in _EFFORTS]
        lengths = np.diff(tape.starts)[self._spoken]
        _, group = np.unique([clips[n].collection for n in self._spoken], return_inverse=True)
        odds = lengths * np.bincount(group, lengths)[group] ** (_COLLECTION_BALANCE - 1)
        self._odds = odds / odds.sum()
        self._held = {
            name: np.flatnonzero(
                ndimage.binary_erosion(
                    np.isin(states, states_of(*phones.split())) & tape.per_frame(used),
                    np.ones(_HELD_FRAMES + 1),
                )
            )
            for name, (_, phones) in events.MADE.items()
        }

    def scenes(self, count: int, frames: int, mix: Mix, random: Generator) -> Scenes:
        made = [self._scene(frames, mix, random) for _ in range(count)]
        return Scenes(*map(np.stack, zip(*made, strict=True)))

    def _scene(self, frames: int, mix: Mix, random: Generator) -> Piece:
        makers = [self._line, self._word, self._event, self._noise]
        makers += [self._feeling, self._effect, self._note, self._tune]
        theme = makers[random.choice(len(mix), p=np.divide(mix, sum(mix)))]
        sound, labels = np.zeros(frames * FRAME_SAMPLES, np.float32), _unlabelled(frames)
        make: Callable[[int, Generator], Piece] = theme
        is_tight = random.random() < (0.75 if theme == self._line else 0.3)
        at = 0 if is_tight else int(random.integers(min(frames // 2, 40)))
        while at < frames - 8:
            piece, known = make(frames - at, random)
            known = known[: frames - at]
            piece = piece[: len(known) * FRAME_SAMPLES]
            sound[at * FRAME_SAMPLES :][: len(piece)] = piece * np.exp(random.normal(0, 0.3))
            labels[at : at + len(known)] = known
            at += len(known) + int(random.integers(12 if make == self._line else 45))
            if frames < 100 and random.random() < 0.8:
                break
            make = theme if random.random() < 0.7 else makers[random.choice([0, 0, 0, 1, 2, 2, 3])]
        is_sung = (labels["song"] == 1).any()
        if random.random() < (0.35 if is_sung or theme == self._noise else 0.07):
            sound = acoustics.add_music(sound, self.music, random)
        elif random.random() < 0.06:
            sound += np.resize(self._noise(frames, random)[0], len(sound)) * random.uniform(
                0.05, 0.4
            )
        if random.random() < 0.75:
            sound = acoustics.record(sound, random)
        return sound, labels

    def _line(self, room: int, random: Generator) -> Piece:
        return self._part_of(random.choice(self._spoken, p=self._odds), room, random)

    def _feeling(self, room: int, random: Generator) -> Piece:
        return self._part_of(random.choice(self._felt or self._spoken), room, random)

    def _part_of(self, number: int, room: int, random: Generator) -> Piece:
        clip = self.tape.frames(number)
        start = int(random.integers(clip.start, max(clip.start, clip.stop - room) + 1))
        return self._said(number, slice(start, clip.stop), room, random)

    def _word(self, room: int, random: Generator) -> Piece:
        """A bark, or a word or two cut from a line."""
        if self._clips["bark"] and random.random() < 0.5:
            number = random.choice(self._clips["bark"])
            return self._said(number, self.tape.frames(number), room, random)
        number = random.choice(self._spoken, p=self._odds)
        clip = self.tape.frames(number)
        words = self._words[clip]
        first = words[random.integers(len(words))]
        inside = clip.start + np.flatnonzero(
            (words >= first) & (words <= first + random.integers(2))
        )
        if first == NO_WORD or len(inside) < 7:
            return self._line(min(room, 30), random)
        return self._said(number, slice(inside[0], inside[-1] + 1), room, random)

    def _said(self, number: int, stretch: slice, room: int, random: Generator) -> Piece:
        clip, length = self.tape.clips[number], stretch.stop - stretch.start
        voice = list(_VOICES)[random.choice(len(_VOICES), p=list(_VOICES.values()))]
        lengths: dict[object, int] = {voices.sung: 3 * length, voices.transposed: length}
        frames = min(room, lengths.get(voice, length * 3 // 2))
        length = min(length, 2 * frames)
        stretch, spare = slice(stretch.start, stretch.start + length), 2 * frames + 4 - length
        clean = np.pad(self.tape.sound(stretch), (0, spare * FRAME_SAMPLES))
        sound, position = voice(clean, np.pad(self._vowels[stretch], (0, spare)), frames, random)
        position = stretch.start + position[position <= length - 1]
        sound = sound[: len(position) * FRAME_SAMPLES]
        sound *= clean[: int(position[-1] - stretch.start + 1) * FRAME_SAMPLES].std() / (
            sound.std() + 1e-6
        )
        labels = _unlabelled(len(position))
        speaking = self._speaking[np.rint(position).astype(np.intp)]
        labels["position"], labels["kind"][speaking] = position, SPEECH
        effort = _EFFORTS.get(clip.emotion or clip.kind, np.nan if clip.kind or clip.is_sung else 0)
        labels["effort"][speaking] = _EFFORTS.get(voice, np.nan if voice is voices.sung else effort)
        labels["song"][speaking] = clip.is_sung or voice is voices.sung
        return sound, labels

    def _event(self, room: int, random: Generator) -> Piece:
        odds = np.array(list(_EVENT_ODDS.values()))
        name = random.choice(list(_EVENT_ODDS), p=odds / odds.sum())
        if random.random() < _MADE_SHARES.get(name, 0) and len(self._held[name]):
            sound = _played(events.MADE[name][0](self._held_for(name, random), random), random)
        elif self._clips[name]:
            sound = _played(
                self.tape.sound(self.tape.frames(random.choice(self._clips[name]))), random
            )
        else:
            return self._word(room, random)
        power = frame_power(sound)
        decibels = 10 * np.log10(power / power.max() + 1e-9)
        labels = _unlabelled(len(power))
        labels["kind"][ndimage.binary_dilation(decibels > -32, iterations=2)] = UNSURE
        sounding = ndimage.binary_closing(np.pad(decibels > -22, 11), np.ones(11))[11:-11]
        labels["kind"][sounding], labels["song"][sounding] = EVENTS.index(name), 0
        labels["loud"] = decibels > -16
        labels["effort"][labels["loud"]] = _EFFORTS.get(name, np.nan)
        start = min(random.choice(np.flatnonzero(sounding)), len(labels) - room)
        start = max(0, start) if random.random() < 0.6 else 0
        return sound[start * FRAME_SAMPLES :], labels[start:]

    def _note(self, room: int, random: Generator) -> Piece:
        if not len(self._held["laugh"]):
            return self._word(room, random)
        labels = _unlabelled(int(random.integers(room // 2, room + 1)))
        labels["kind"], labels["song"] = SPEECH, 1
        sound = voices.held_note(self._held_for("laugh", random), len(labels), random)
        return sound / (sound.std() + 1e-6), labels

    def _tune(self, room: int, random: Generator) -> Piece:
        piece = np.roll(random.choice(self.music), random.integers(self.music.shape[1]))
        sound = _played(piece[: room * FRAME_SAMPLES].astype(np.float32), random)
        return sound, _unlabelled(len(sound) // FRAME_SAMPLES)

    def _held_for(self, event: str, random: Generator) -> Floats:
        """A few frames of a long phone that the event can be made from."""
        middle = random.choice(self._held[event])
        return self.tape.sound(slice(max(0, middle - _HELD_FRAMES), middle + _HELD_FRAMES))

    def _noise(self, room: int, random: Generator) -> Piece:
        if self._clips[VOICELESS] and random.random() < 0.8:
            clip = self.tape.frames(random.choice(self._clips[VOICELESS]))
            start = random.integers(clip.start, max(clip.start, clip.stop - room) + 1)
            start = clip.start if random.random() < 0.5 else start
            sound = _played(self.tape.sound(slice(start, min(clip.stop, start + 2 * room))), random)
        else:
            sound = acoustics.gusts(room * FRAME_SAMPLES, random) * (random.random() < 0.5)
        return sound, _unlabelled(len(sound) // FRAME_SAMPLES)

    def _effect(self, room: int, random: Generator) -> Piece:
        frames = int(random.integers(8, room + 1))
        if random.random() < 0.6 or not self._clips[VOICELESS]:
            sound = effects.effect(frames * FRAME_SAMPLES, random)
        elif random.random() < 0.35:
            piece = self.music[random.integers(len(self.music))]
            sound = piece[: frames * FRAME_SAMPLES].astype(np.float32)
        else:  # A recorded noise, as of a thing up to twice or half the size.
            sound = voices.at_speed(self._noise(room, random)[0], 2 ** random.uniform(-1, 1))
        sound = _played(sound, random)
        return sound, _unlabelled(len(sound) // FRAME_SAMPLES)


def _played(sound: Floats, random: Generator) -> Floats:
    """The sound at unit power, and mostly a little faster or slower."""
    if random.random() < 0.7:
        sound = voices.at_speed(sound, np.exp(random.uniform(-0.25, 0.25)))
    sound = np.pad(sound, (0, -len(sound) % FRAME_SAMPLES))
    return sound / (sound.std() + 1e-6)


def _unlabelled(frames: int) -> Array:
    return np.full(frames, np.array((NO_VOICE, NOTHING, False, np.nan, np.nan), LABELS))
