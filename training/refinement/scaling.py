"""Training the voice scaler to tell by how many semitones a sound was raised."""

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from ...inference.networks.encoder import RAISED_SEMITONES, VoiceScaler, spectra
from ...inference.rates import FRAME_SAMPLES
from ...motion.performance import Floats
from ..augmentation import acoustics, voices
from ..cache import Array
from ..corpus import Tape
from ..loop import Losses, Run

WIDTH = 160
_CHUNKS, _CHUNK, _FRAMES = 300, 100, 48
"""Examples are made in chunks."""
_STEPS, _BATCH = 3500, 64
_RAISED_SHARE = 0.65
_EQUALISER_SPREAD = 0.15


def train_scaler(run: Run, tape: Tape, used: Array, bands: int) -> VoiceScaler:
    """Screams and noises are among the sounds that were not raised, so a high pitch is no proof."""
    examples = run.cache.arrays("raised-voices", lambda: _examples(run, tape, used, bands))
    run.random("scaler")
    scaler, classes = VoiceScaler(bands, WIDTH), run.tensor(np.array(RAISED_SEMITONES))

    def losses(random: Generator) -> Losses:
        chosen = random.integers(len(examples["mel"]), size=_BATCH)
        mel, semitones = (run.tensor(examples[name][chosen]) for name in ("mel", "semitones"))
        # Another smooth equaliser each time, or it would learn the corpus's microphones.
        knots = _EQUALISER_SPREAD * torch.randn(_BATCH, 1, 7, device=mel.device)
        whole, each, say = scaler.votes(mel + functional.interpolate(knots, bands, mode="linear"))
        wanted = (1 - (semitones[:, None, None] - classes).abs() / classes[1]).clamp(min=0)
        return {
            "whole": -0.5 * (wanted * whole.log_softmax(dim=2)).sum() / _BATCH,
            "frames": -(wanted * say * each.log_softmax(dim=2)).sum() / _BATCH,
        }

    run.optimise("scaler", scaler, losses, _STEPS, rate=4e-3, decay=0.1)
    return scaler


def _examples(run: Run, tape: Tape, used: Array, bands: int) -> dict[str, Array]:
    starts, random = np.flatnonzero(tape.per_frame(used.tolist())), run.random("raised-voices")
    spoken = tape.per_frame([clip.is_spoken for clip in tape.clips])

    def example(start: int) -> tuple[Floats, float]:
        is_raised = spoken[start] and random.random() < _RAISED_SHARE
        semitones = random.uniform(1, RAISED_SEMITONES[-1]) if is_raised else 0
        sound = tape.sound(slice(start, start + 2 * _FRAMES))
        sound = voices.at_speed(sound, 2 ** (semitones / 12)) if is_raised else sound
        sound = np.resize(sound, _FRAMES * FRAME_SAMPLES)
        return acoustics.record(sound, random) if random.random() < 0.25 else sound, semitones

    mels, raised = [], list[float]()
    for _ in range(run.scaled(_CHUNKS)):
        sounds, semitones = zip(*map(example, random.choice(starts, _CHUNK)), strict=True)
        mels.append(spectra(run.tensor(np.stack(sounds)), bands)[0].half().cpu().numpy())
        raised += semitones
    return {"mel": np.concatenate(mels), "semitones": np.array(raised, np.float32)}
