"""Training the voice scaler to tell by how many semitones a sound was raised."""

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from ...inference.networks.encoder import VoiceScaler, spectra
from ...inference.rates import FRAME_SAMPLES
from ...motion.performance import Floats
from ..augmentation import acoustics, voices
from ..cache import Array
from ..corpus import Tape
from ..loop import Losses, Run

WIDTH = 128
_STEPS, _BATCH, _FRAMES = 500, 32, 50
_RAISED_SHARE, _MOST_SEMITONES = 0.55, 12


def train_scaler(run: Run, tape: Tape, used: Array, bands: int) -> VoiceScaler:
    """Screams and noises are among the sounds that were not raised, so a high pitch is no proof."""
    run.random("scaler")
    scaler, starts = VoiceScaler(bands, WIDTH), np.flatnonzero(tape.per_frame(used))
    spoken = tape.per_frame([clip.is_spoken for clip in tape.clips])

    def example(random: Generator) -> tuple[Floats, float]:
        start = random.choice(starts)
        is_raised = spoken[start] and random.random() < _RAISED_SHARE
        semitones = random.uniform(0, _MOST_SEMITONES) if is_raised else 0
        sound = tape.sound(slice(start, start + 2 * _FRAMES))
        sound = voices.at_speed(sound, 2 ** (semitones / 12)) if is_raised else sound
        sound = np.resize(sound, _FRAMES * FRAME_SAMPLES)
        return acoustics.record(sound, random) if random.random() < 0.4 else sound, semitones

    def losses(random: Generator) -> Losses:
        sounds, semitones = zip(*(example(random) for _ in range(_BATCH)), strict=True)
        guessed = scaler.semitones(spectra(run.tensor(np.stack(sounds)), bands)[0])
        wanted = torch.tensor(semitones).to(guessed)
        return {"semitones": functional.huber_loss(guessed.flatten(), wanted)}

    run.optimise("scaler", scaler, losses, _STEPS, rate=8e-3, decay=0)
    return scaler
