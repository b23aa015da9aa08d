"""Random stretches of a tape, in other voices and places, and stretches with no voice at all."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from ...inference.phones.states import SILENT_STATES, states_of
from ...inference.rates import FRAME_SAMPLES
from ...motion.performance import Floats
from ...motion.phones import VOWELS
from ..cache import Array
from ..corpus import Tape
from . import acoustics, voices

NO_VOICE = -1
_VOICES: dict[voices.Voice, float] = {
    voices.as_recorded: 0.5,
    voices.resized: 0.3,
    voices.hurried: 0.04,
    voices.whispered: 0.05,
    voices.shouted: 0.03,
    voices.sung: 0.08,
}
_COLLECTION_BALANCE = 0.6
"""A collection is drawn in proportion to its length to this power, so small ones are heard."""


@dataclass(frozen=True)
class Excerpts:
    sound: Floats
    """(count, frames * FRAME_SAMPLES)"""
    position: voices.Positions
    """(count, frames): where on the tape each frame came from, in frames, or NO_VOICE."""

    @property
    def source(self) -> NDArray[np.intp]:
        return np.rint(self.position).astype(np.intp)


class Studio:
    """Makes excerpts from one tape. `states` are its phone labels, as far as they are known."""

    def __init__(self, tape: Tape, states: Array, music: Array) -> None:
        self.tape = tape
        self.music = music
        self.vowels = np.isin(states, states_of(*VOWELS))
        pauses = ndimage.label(ndimage.binary_erosion(np.isin(states, SILENT_STATES), iterations=5))
        self.pauses = [
            run for (run,) in ndimage.find_objects(pauses[0]) if run.stop - run.start > 8
        ]
        lengths = np.diff(tape.starts)
        _, collection = np.unique([clip.collection for clip in tape.clips], return_inverse=True)
        odds = lengths * np.bincount(collection, lengths)[collection] ** (_COLLECTION_BALANCE - 1)
        self.odds = odds / odds.sum()

    def excerpts(self, count: int, frames: int, random: Generator) -> Excerpts:
        sound, source = zip(*(self._excerpt(frames, random) for _ in range(count)), strict=True)
        return Excerpts(np.stack(sound), np.stack(source))

    def _excerpt(self, frames: int, random: Generator) -> tuple[Floats, voices.Positions]:
        sound, source, music_odds = self._voice(frames, random)
        if random.random() < 0.22:  # The voice is missing for all of it, or for a part at one end.
            whole = random.random() < 0.45
            gone = (np.arange(frames) < (frames if whole else random.integers(frames)))[
                :: random.choice([-1, 1])
            ]
            source[gone] = NO_VOICE
            breaths = self._room_tone(len(sound), random) if random.random() < 0.4 else 0
            if random.random() < 0.3:
                breaths += acoustics.gusts(len(sound), random)
            sound = np.where(gone.repeat(FRAME_SAMPLES), breaths, sound)
            music_odds = 0.55
        if random.random() < music_odds:
            sound = acoustics.add_music(sound, self.music, random)
        if random.random() < 0.9:
            sound = acoustics.record(sound, random)
        return sound.astype(np.float32), source

    def _voice(self, frames: int, random: Generator) -> tuple[Floats, voices.Positions, float]:
        number = random.choice(len(self.odds), p=self.odds)
        clip = self.tape.frames(number)
        start = int(
            np.clip(
                random.integers(clip.start, clip.stop) - frames // 2, 0, len(self.tape) - 2 * frames
            )
        )
        stretch = slice(start, start + 2 * frames)
        voice = list(_VOICES)[random.choice(len(_VOICES), p=list(_VOICES.values()))]
        sound, position = voice(self.tape.sound(stretch), self.vowels[stretch], frames, random)
        singing = voice is voices.sung or self.tape.clips[number].language == "singing"
        if voice not in (voices.as_recorded, voices.resized):
            sound = sound / (sound.std() + 1e-6)
        return sound, start + position, 0.6 if singing else 0.12

    def _room_tone(self, count: int, random: Generator) -> Floats:
        """Neighbouring pauses of the tape, with their breaths, run together."""
        if not self.pauses:
            return np.zeros(count, np.float32)
        first = random.integers(len(self.pauses))
        pauses = [self.tape.sound(pause) for pause in self.pauses[first : first + 12]]
        return np.resize(np.concatenate(pauses), count)
