"""How large speech is: by the effort in the voice, by the stress within a line, and in song."""

import numpy as np

from ...motion.performance import Floats, Performance
from ...motion.phones import VOWELS, index_at, is_speech
from ...motion.reduction import Mask
from ...motion.sampling import blur, ramp, runs, swollen
from .event_spans import Voice

_PHRASE_GAP_SAMPLES = 15
_PHRASE_SAMPLES = 40
_EFFORT_PER_DB = 1 / 24
_MOST_EFFORT_BY_LEVEL = 0.5
_SIZES = {-2: 0.5, -1: 0.65, 0: 1.0, 1: 1.55}
"""By the effort."""
_STRESS_PER_DB, _MOST_STRESS = 0.02, 0.15
_WHISPER_PERIODICITY, _WHISPER_EFFORT = (0.42, 0.34), (0.0, -0.3)
"""A whisper's vowels have no pitch. Nor have a growl's, but that takes effort."""
_SONG_SIZE = 1.25


def effort_of(take: Performance, voice: Voice, periodicity: Floats | None) -> Floats:
    """A Performance's `effort`: the voice's quality, and its level against the whole recording."""
    speaking = is_speech(take.phones, take.times) & (
        index_at(take.events, take.times) == len(take.events)
    )
    vowels = _vowels(take) * speaking
    if not vowels.any():
        return np.zeros(len(vowels), np.float32)
    level = _pooled(voice.decibels, vowels, speaking)
    louder = _EFFORT_PER_DB * (level - np.median(level[vowels > 0]))
    effort = _pooled(voice.effort, voice.weights, speaking)
    effort += louder.clip(-_MOST_EFFORT_BY_LEVEL, _MOST_EFFORT_BY_LEVEL)
    effort = effort.clip(-1, 1)
    if periodicity is not None:
        whispered = ramp(_pooled(periodicity, vowels, speaking), *_WHISPER_PERIODICITY)
        effort += whispered * ramp(effort, *_WHISPER_EFFORT) * (-2 - effort)
    return _eased(effort * _phrases(speaking))


def size_of(take: Performance, voice: Voice, effort: Floats) -> Floats:
    """(samples,) how many times as far as usual the mouth opens."""
    speaking, vowels = is_speech(take.phones, take.times), _vowels(take)
    louder = (voice.decibels - _pooled(voice.decibels, vowels, speaking)) * vowels
    stress = _STRESS_PER_DB * blur(louder, 3) / (blur(vowels, 3) + 0.05)
    song = ramp(_pooled(voice.song, voice.weights, speaking), 0.35, 0.75)
    size = np.interp(effort, list(_SIZES), list(_SIZES.values()))
    size = np.maximum(size, 1 + (_SONG_SIZE - 1) * song) * song + size * (1 - song)
    return (size * (1 + stress.clip(-_MOST_STRESS, _MOST_STRESS))).astype(np.float32)


def _vowels(take: Performance) -> Floats:
    is_vowel = np.array([span.name in VOWELS for span in take.phones] + [False], np.float32)
    return is_vowel[index_at(take.phones, take.times)]


def _phrases(speaking: Mask) -> Floats:
    inside = np.zeros(len(speaking), np.float32)
    for first, end in runs(speaking, _PHRASE_GAP_SAMPLES):
        inside[first:end] = 1
    return inside


def _pooled(values: Floats, weights: Floats, speaking: Mask) -> Floats:
    """The weighted mean of the second or two around each sample, within its own phrase."""
    pooled, margin = np.zeros_like(values), 3 * _PHRASE_SAMPLES
    for first, end in runs(speaking, _PHRASE_GAP_SAMPLES):
        own = weights[first:end] * speaking[first:end] + 1e-6
        sums = np.pad(np.column_stack([values[first:end] * own, own]), ((margin, margin), (0, 0)))
        pooled[first:end] = np.divide(*blur(sums, _PHRASE_SAMPLES)[margin:-margin].T)
    return pooled


def _eased(effort: Floats) -> Floats:
    """It is there when a phrase starts, and lingers."""
    return swollen(effort.clip(0), 10, 20) - swollen((-effort).clip(0), 10, 20)
