"""How a line is said: where it is loud, high and stressed. Heads and brows follow these."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ....motion.performance import RATE, Floats
from ....motion.phones import VOWELS
from ...phones.states import SILENT_STATES, states_of
from ...rates import FRAME_SAMPLES, SAMPLE_RATE

PROSODY = ("speech", "loudness", "pitch", "stress")
_THINNING = 4
_HOP = FRAME_SAMPLES // _THINNING
_LAGS = slice(SAMPLE_RATE // _THINNING // 500, SAMPLE_RATE // _THINNING // 70)
_CHUNK = 3000
_PHRASE_FRAMES = 3 * RATE + 1
_BEAT_FRAMES = 31
"""No two stresses are nearer than half of this."""


def prosody(samples: Floats, posteriors: Floats) -> Floats:
    """(frames, len(PROSODY)). Loudness and pitch are relative to the speech round about.

    Stress is 0 but on the one frame where a vowel stands out, and there it is up to 1.
    """
    level, octaves, voicing = _analyse(samples, len(posteriors)).T
    speech = torch.from_numpy(1 - posteriors[:, SILENT_STATES].sum(axis=1)).float()
    vowel = torch.from_numpy(posteriors[:, states_of(*VOWELS)].sum(axis=1)).float()
    voiced = vowel * voicing.clamp(min=0).square()
    loudness = (level - _mean(level, vowel, _PHRASE_FRAMES)).clamp(-2, 1) * speech
    pitch = (octaves - _mean(octaves, voiced, _PHRASE_FRAMES)).clamp(-0.5, 0.5)
    pitch = 4 * _mean(pitch, voiced, 7)
    salience = _mean(vowel * (1 + loudness + 0.6 * pitch).clamp(min=0), torch.ones_like(vowel), 7)
    highest = functional.max_pool1d(salience[None], _BEAT_FRAMES, 1, _BEAT_FRAMES // 2)[0]
    stress = (salience == highest) * ((salience - 0.55) / 0.75).clamp(0, 1)
    return torch.stack([speech, loudness, pitch, stress], dim=1).numpy()


def _analyse(samples: Floats, frames: int) -> Tensor:
    """(frames, 3): level in tens of decibels, pitch in octaves, and how periodic the sound is."""
    whole = len(samples) // _THINNING * _THINNING
    thin = torch.from_numpy(np.einsum("ij->i", samples[:whole].reshape(-1, _THINNING)))
    thin = functional.pad(thin, (_HOP, frames * _HOP - len(thin)))
    found = []
    for windows in thin.unfold(0, 2 * _HOP, _HOP).split(_CHUNK):
        spectrum = torch.fft.rfft(windows - windows.mean(dim=1, keepdim=True), 256)
        echo = torch.fft.irfft(spectrum.real.square() + spectrum.imag.square())
        power = echo[:, 0] + np.finfo(np.float32).tiny
        peak, lag = echo[:, _LAGS].max(dim=1)
        found.append(torch.stack([power.log10(), -(lag + _LAGS.start).log2(), peak / power], dim=1))
    return torch.cat(found)


def _mean(values: Tensor, weights: Tensor, frames: int) -> Tensor:
    """Over the `frames` round each one. It tends to 0 where they have no weight."""
    padded = functional.pad(
        torch.stack([values * weights, weights]), (frames // 2 + 1, frames // 2)
    )
    sums = padded.double().cumsum(dim=1)
    total, weight = (sums[:, frames:] - sums[:, :-frames]).float()
    return total / (weight + 0.01)
