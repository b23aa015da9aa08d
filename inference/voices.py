"""Which of a file's channels to hear, and whether they hold different voices.

It goes by loudness alone. Speech falls nearly silent between syllables, which noise and most music
do not, and two microphones on one speaker rise and fall together.
"""

from collections.abc import Iterable

import numpy as np

from ..motion.performance import Floats
from .rates import SAMPLE_RATE

_STEP_SAMPLES = SAMPLE_RATE // 50
_PHRASE_STEPS = 40
_AUDIBLE_SHARE = 1e-3
"""A channel is heard if it has this share of the loudest one's power."""
_LEAST_DIPS, _LEAST_RISES = 0.15, 0.35
"""Shares of the time. What is struck or plucked dips too, but it starts at once and then falls."""
_SAME_VOICE = 0.7
_CENTRE_SHARE = 0.03
"""A surround mix's centre holds the dialogue, given this much of the loudest channel's power."""
_EQUAL_SHARE = 0.25
_MOST_OVERLAP = 0.3


def loudness(chunks: Iterable[Floats]) -> Floats:
    """(steps, channels) the power, from runs of (samples, channels)."""
    whole = (each[: len(each) // _STEP_SAMPLES * _STEP_SAMPLES] for each in chunks)
    steps = (_by_channel(each).reshape(each.shape[1], -1, _STEP_SAMPLES) for each in whole)
    return np.concatenate([each.var(axis=2).T for each in steps])


def voices(power: Floats) -> list[int]:
    """Returns one channel for each different voice, the loudest first."""
    if len(power) < _PHRASE_STEPS:
        return []
    levels, found = _levels(power), list[int]()
    for channel in np.argsort(-levels, kind="stable").tolist():
        is_heard = levels[channel] > _AUDIBLE_SHARE * levels.max() and _is_speech(power[:, channel])
        if is_heard and not any(_together(power, channel, other) for other in found):
            found.append(channel)
    return found


def choose(chunks: Iterable[Floats], names: list[str]) -> tuple[Floats, list[int]]:
    """How much of each channel to hear, and the `voices`. It goes through `chunks` twice."""
    if len(names) == 1:
        return np.ones(1, np.float32), []
    centred = (each - each.mean(axis=1, keepdims=True) for each in map(_by_channel, chunks))
    covariance = np.sum([each @ each.T for each in centred], axis=0)
    total, power, alone = covariance.diagonal(), loudness(chunks), np.eye(len(names), dtype="f4")
    found = voices(power)
    # Up to four channels are as likely to be a recorder's microphones as a mix.
    centre = names.index("FC") if len(names) > 4 and "FC" in names else None
    if centre is not None and total[centre] > _CENTRE_SHARE * total.max():
        is_stereo = total[:2].min() > _EQUAL_SHARE * total[:2].max() and (
            covariance[0, 1] ** 2 < 0.98 * total[0] * total[1]
        )
        if is_stereo or not found or _together(power, centre, found[0]):
            return alone[centre], [] if is_stereo else found
        if len(found) == 1:
            return alone[found[0]], found
    if len(found) > 1 and not _converse(power[:, found[:2]]):
        return alone[found[0]], found
    # A channel in opposite phase would cancel the voice, so it is turned over.
    return (np.where(covariance[total.argmax()] < 0, -1, 1) / len(names)).astype("f4"), found


def _by_channel(chunk: Floats) -> Floats:
    """numpy sums ten times as fast along a row whose values lie together."""
    return np.ascontiguousarray(chunk.T)


def _levels(power: Floats) -> Floats:
    """The power of each channel while it sounds, however seldom that is."""
    levels: Floats = (power**2).sum(axis=0) / power.sum(axis=0).clip(1e-20)
    return levels


def _phrases(power: Floats) -> Floats:
    return np.convolve(power, np.full(_PHRASE_STEPS, 1 / _PHRASE_STEPS, np.float32), "same")


def _is_speech(power: Floats) -> bool:
    around = _phrases(power)
    sounding = around > 0.2 * _levels(around[:, None])
    is_quiet = power < 0.1 * around
    rises = np.diff(power, prepend=0)[sounding & ~is_quiet] > 0
    return bool(is_quiet[sounding].mean() > _LEAST_DIPS and rises.mean() > _LEAST_RISES)


def _together(power: Floats, first: int, second: int) -> bool:
    one, other = (each - each.mean() for each in np.sqrt(power[:, [first, second]]).T)
    return bool(one @ other > _SAME_VOICE * np.linalg.norm(one) * np.linalg.norm(other))


def _converse(pair: Floats) -> bool:
    """Whether two voices take turns as equals, so that neither is in the background."""
    levels = _levels(pair)
    first, second = (pair > 0.05 * levels).T
    overlap = (first & second).sum() / max(min(first.sum(), second.sum()), 1)
    return bool(levels.min() > _EQUAL_SHARE * levels.max() and overlap < _MOST_OVERLAP)
