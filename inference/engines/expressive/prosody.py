"""How a line is said: where it is loud, high and stressed. Heads and brows follow these."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....motion.performance import RATE, Floats
from ....motion.phones import VOWELS
from ...phones.states import SILENT_STATES, states_of
from ...rates import FRAME_SAMPLES, SAMPLE_RATE

PROSODY = ("speech", "loudness", "pitch", "stress")
_THINNING = 4
_HOP = FRAME_SAMPLES // _THINNING
_LAGS = slice(SAMPLE_RATE // _THINNING // 500, SAMPLE_RATE // _THINNING // 70)
_CHUNK = 250
_PHRASE_FRAMES = 3 * RATE + 1
_BEAT_FRAMES = 31
"""No two stresses are nearer than half of this."""


def prosody(tones: Floats, posteriors: Floats) -> Floats:
    """(frames, len(PROSODY)). Loudness and pitch are relative to the speech round about.

    Stress is 0 but on the one frame where a vowel stands out, and there it is up to 1.
    """
    level, octaves, voicing = tones.T
    speech = 1 - posteriors[:, SILENT_STATES].sum(axis=1)
    vowel = posteriors[:, states_of(*VOWELS)].sum(axis=1)
    voiced = vowel * voicing.clip(0) ** 2
    loudness = (level - _mean(level, vowel, _PHRASE_FRAMES)).clip(-2, 1) * speech
    pitch = (octaves - _mean(octaves, voiced, _PHRASE_FRAMES)).clip(-0.5, 0.5)
    pitch = 4 * _mean(pitch, voiced, 7)
    salience = _mean(vowel * (1 + loudness + 0.6 * pitch).clip(0), np.ones_like(vowel), 7)
    highest = sliding_window_view(np.pad(salience, _BEAT_FRAMES // 2), _BEAT_FRAMES).max(axis=1)
    stress = (salience == highest) * ((salience - 0.55) / 0.75).clip(0, 1)
    return np.stack([speech, loudness, pitch, stress], axis=1, dtype=np.float32)


def tones_of(samples: Floats, frames: int) -> Floats:
    """(frames, 3): level in tens of decibels, pitch in octaves, and how periodic the sound is."""
    whole = min(len(samples) // _THINNING, frames * _HOP)
    thin = np.zeros((frames + 1) * _HOP, np.float32)
    groups = samples[: whole * _THINNING].reshape(-1, _THINNING)
    np.einsum("ij->i", groups, out=thin[_HOP : _HOP + whole], casting="same_kind")
    windows, found = sliding_window_view(thin, 2 * _HOP)[::_HOP], []
    for start in range(0, frames, _CHUNK):
        chunk = windows[start : start + _CHUNK]
        spectrum = np.fft.rfft(chunk - chunk.mean(axis=1, keepdims=True), 256)
        echo = np.fft.irfft(spectrum.real**2 + spectrum.imag**2)
        power = echo[:, 0] + np.finfo(np.float32).tiny
        peak, lag = echo[:, _LAGS].max(axis=1), echo[:, _LAGS].argmax(axis=1)
        found.append(np.stack([np.log10(power), -np.log2(lag + _LAGS.start), peak / power], axis=1))
    return np.concatenate(found, dtype=np.float32)


def _mean(values: Floats, weights: Floats, frames: int) -> Floats:
    """The weighted mean over the `frames` round each one. It tends to 0 where they have
    no weight.
    """
    padded = np.pad([values * weights, weights], [(0, 0), (frames // 2 + 1, frames // 2)])
    sums = padded.cumsum(axis=1, dtype=np.float64)
    total, weight = (sums[:, frames:] - sums[:, :-frames]).astype(np.float32)
    return total / (weight + 0.01)
