"""How large speech is: by the effort in the voice, by the stress within a line, and in song."""

import numpy as np

from ...motion.lips import REFERENCE
from ...motion.performance import STYLE_SHARE, Floats, Performance
from ...motion.phones import VOWELS, index_at, is_speech
from ...motion.sampling import blur, ramp, runs, swollen
from .event_spans import Voice

_PHRASE_GAP_SAMPLES, _POOL_SAMPLES = 15, 40
_EFFORT_PER_DB, _MOST_EFFORT_BY_LEVEL = 1 / 24, 0.5
_WHISPER_PERIODICITY, _WHISPER_EFFORT = (0.39, 0.33), (0.1, -0.2)
"""A whisper's vowels have no pitch. Nor have a growl's, but that takes effort."""
_SIZES = {-2: 0.45, -1: 0.58, -0.35: 0.76, -0.1: 0.98, 0.1: 1.02, 1: 1.55}
"""The mouth's size at each level of vocal effort. Plain talk is near 0, and a murmur near -0.35."""
_STRESS_PER_DB, _MOST_STRESS = 0.008, 0.1
_SUNG = (0.3, 0.6)
_SUNG_GAPS_MM = {
    "AA AE AW AY": 23,
    "AH": 21,
    "AO EH": 17,
    "OW OY EY": 15,
    "IH IY ER": 10,
    "UH UW": 6,
}
"""A singer holds each vowel in its own shape, and opens further for most than a speaker does."""
_SUNG_GAP_MM = {name: gap for names, gap in _SUNG_GAPS_MM.items() for name in names.split()}
_SONG_PULL, _SONG_SIZE = 0.75, 1.2


def sizes(take: Performance, voice: Voice, periodicity: Floats | None) -> tuple[Floats, Floats]:
    """The Performance's `effort`, and how many times as far as usual the mouth is to open."""
    times, rows = take.times, index_at(take.phones, take.times)
    speaking = is_speech(take.phones, times) & (index_at(take.events, times) == len(take.events))
    vowels = np.array([s.name in VOWELS for s in take.phones] + [0], np.float32)[rows] * speaking
    if not vowels.any():
        return np.zeros_like(vowels), np.ones_like(vowels)
    pitched = np.ones_like(vowels) if periodicity is None else periodicity
    measures = np.column_stack([voice.decibels, voice.effort, voice.song, pitched])
    weights = (vowels + 0.02 * speaking) * 10 ** (voice.decibels / 80)
    pooled, inside = np.zeros_like(measures), np.zeros_like(vowels)
    for first, end in runs(speaking, _PHRASE_GAP_SAMPLES):
        pooled[first:end], inside[first:end] = _pooled(measures[first:end], weights[first:end]), 1
    level, effort, song, pitched = pooled.T
    louder = _EFFORT_PER_DB * (level - np.median(level[vowels > 0]))
    effort = (effort + louder.clip(-_MOST_EFFORT_BY_LEVEL, _MOST_EFFORT_BY_LEVEL)).clip(-1, 1)
    effort += ramp(pitched, *_WHISPER_PERIODICITY) * ramp(effort, *_WHISPER_EFFORT) * (-2 - effort)
    song = ramp(song, *_SUNG)
    effort = _eased(effort * inside * (1 - song))
    stress = _STRESS_PER_DB * _on_vowels(voice.decibels - level, vowels)
    size = np.interp(effort, list(_SIZES), list(_SIZES.values()))
    size *= (1 + stress.clip(-_MOST_STRESS, _MOST_STRESS)) * _SONG_SIZE**song
    if song.any():
        gaps_mm = [_SUNG_GAP_MM.get(span.name, 1) for span in take.phones]
        wanted_mm = np.array([*gaps_mm, 1], np.float32)[rows]
        # Measured on the neutral layer, so that a style still counts.
        gap_mm = blur(REFERENCE.gap_mm(take.neutral / (1 - STYLE_SHARE)), 2).clip(1)
        size *= np.exp(
            _SONG_PULL * song * _on_vowels(np.log((wanted_mm / gap_mm).clip(0.4, 2.5)), vowels)
        )
    return effort.astype(np.float32), size.astype(np.float32)


def _pooled(measures: Floats, weights: Floats) -> Floats:
    """The weighted means of the second or two around each sample of a phrase."""
    margin = 3 * _POOL_SAMPLES
    sums = np.column_stack([measures, np.ones_like(weights)]) * (weights[:, None] + 1e-6)
    sums = blur(np.pad(sums, ((margin, margin), (0, 0))), _POOL_SAMPLES)[margin:-margin]
    return sums[:, :-1] / sums[:, -1:]


def _on_vowels(values: Floats, vowels: Floats) -> Floats:
    """The values of the nearest vowels, which fade to 0 away from them."""
    return blur(values * vowels, 3) / (blur(vowels, 3) + 0.05)


def _eased(effort: Floats) -> Floats:
    """Smooth the effort so that it has arrived when a phrase starts, and lingers after it."""
    return swollen(effort.clip(0), 10, 20) - swollen((-effort).clip(0), 10, 20)
