"""Timed vocal events, from what the listener heard in each frame and what a script asks for."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...motion.events import USUAL_SECONDS
from ...motion.performance import RATE, Floats, Performance
from ...motion.phones import EVENTS, Span, laid_over, without
from ...motion.sampling import blur, ramp, runs, swollen
from ..rates import FRAME_SAMPLES

Rows = NDArray[np.intp]

_QUIETEST_DB = -120.0
_SOUNDING_DB, _AUDIBLE_DB = -30.0, -48.0
"""Decibels below the loudest moment nearby, and below the loudest of the whole recording."""
_AROUND_SAMPLES = 3 * RATE
_GAP_SAMPLES = 14
"""A silence of up to this is part of one burst of sound."""
_CORE_DB = 15.0
_PIECE_FRAMES = 1000
_POOL_SAMPLES = 12
SURE_VOICE = 0.7
_SURE_BREATHS = {"gasp": 0.55, "sigh": 0.55}
"""A breath is never as surely a voice as a sound with a pitch is."""
_EVENT_SHARE, _SURE_HUM = 0.55, 0.75
_SCREAM, _SCREAM_ODDS, _SCREAM_EFFORT = EVENTS.index("scream"), 2.0, (0.3, 0.7)
_SUSTAINED_DB, _SUSTAINED_SECONDS = 10.0, (0.3, 0.7)
_SHORTEST_SAMPLES, _SHORTEST_IN_SPEECH_SAMPLES = 4, 20


class Voice(NamedTuple):
    """A row for each sample of a Performance."""

    decibels: Floats
    """The level of each frame, below the recording's loudest."""
    sounding: NDArray[np.bool_]
    events: Floats
    """(samples, len(EVENTS)) the probability of each."""
    vocal: Floats
    """The probability of any human voice."""
    effort: Floats
    song: Floats

    def cut(self, first: int, end: int) -> "Voice":
        return Voice._make(each[first:end] for each in self)

    @property
    def weights(self) -> Floats:
        """What each sample counts for: a loud one says more of a sound than its echo does."""
        return self.sounding * 10 ** (self.decibels / 40) + np.float32(1e-9)


def decibels(samples: Floats, frames: int) -> Floats:
    """The level of each frame, whose middle is at a multiple of FRAME_SAMPLES."""
    peak, power = max(samples.max(initial=1e-30), -samples.min(initial=0)), np.zeros(frames, "f")
    for first in range(0, frames, _PIECE_FRAMES):
        rows = np.zeros((min(_PIECE_FRAMES, frames - first), FRAME_SAMPLES), np.float32)
        start = first * FRAME_SAMPLES - FRAME_SAMPLES // 2
        kept = samples[max(start, 0) : start + rows.size]
        rows.reshape(-1)[max(-start, 0) :][: len(kept)] = kept / peak
        power[first : first + len(rows)] = rows.var(axis=1)
    levels: Floats = 10 * np.log10(power.clip(10 ** (_QUIETEST_DB / 10)))
    return levels


def measure(decibels: Floats, heard: Floats | None, frames: int) -> Voice:
    levels = decibels[:frames].copy()
    levels -= max(levels.max(), _QUIETEST_DB / 2)
    around = swollen(levels - _QUIETEST_DB, _AROUND_SAMPLES, _AROUND_SAMPLES) + _QUIETEST_DB
    sounding = (levels > around + _SOUNDING_DB) & (levels > _AUDIBLE_DB)
    heard = np.zeros((frames, len(EVENTS) + 3), np.float32) if heard is None else heard[:frames]
    return Voice(levels, sounding, heard[:, : len(EVENTS)], *heard[:, len(EVENTS) :].T)


def as_spans(bursts: Rows, name: str) -> list[Span]:
    return [Span(start, end, name) for start, end in ((bursts - 0.5).clip(0) / RATE).tolist()]


def find_events(take: Performance, voice: Voice) -> tuple[Span, ...]:
    """A script's words and events overrule what was heard."""
    heard = [span for burst in runs(voice.sounding, _GAP_SAMPLES) for span in _heard(voice, *burst)]
    heard = without(heard, [*take.words])
    heard = [span for span in heard if (span.end - span.start) * RATE >= _SHORTEST_SAMPLES - 0.6]
    gaps, asked = [], []
    for (start, end), group in groupby(take.events, key=lambda span: span[:2]):
        gaps.append(Span(start, end, ""))
        asked += _asked([span.name for span in group], start, end, voice, take.seconds)
    return laid_over(without(heard, gaps), asked)


def unheard(voice: Voice, moving: Sequence[Span]) -> tuple[Rows, Floats]:
    """The bursts of sound apart from the `moving` spans, and how like a voice each is."""
    moves = np.zeros(len(voice.vocal), np.float32)
    for start, end, _ in moving:
        moves[int(start * RATE) : int(end * RATE) + 1] = 1
    apart = voice.sounding & (swollen(moves, _GAP_SAMPLES, _GAP_SAMPLES) == 0)
    bursts = runs(apart, _GAP_SAMPLES)
    bursts = bursts[bursts[:, 1] - bursts[:, 0] >= _SHORTEST_SAMPLES]
    # Each is fitted to its loud part. So the noise round a word does not outvote it, and a note
    # that outlasts its phones is joined to them.
    for burst in bursts:
        rows = np.arange(max(burst[0] - _GAP_SAMPLES, 0), min(burst[1] + _GAP_SAMPLES, len(moves)))
        least = voice.decibels[slice(*burst)].max() - _CORE_DB
        loud = runs((voice.decibels[rows] > least) & (moves[rows] == 0)) + rows[0]
        loud = loud[(loud[:, 1] > burst[0]) & (loud[:, 0] < burst[1])]
        burst[:] = loud[0, 0], loud[-1, 1]
    bursts[1:, 0] = np.maximum(bursts[1:, 0], bursts[:-1, 1])
    power = 10 ** (voice.decibels / 10)
    likelihoods = [np.average(voice.vocal[a:b], weights=power[a:b]) for a, b in bursts]
    return bursts, np.array(likelihoods, np.float32)


def _heard(voice: Voice, first: int, end: int) -> list[Span]:
    """The events that are heard in one burst of sound."""
    burst = voice.cut(first, end)
    chances, weights, margin = burst.events.sum(axis=1), burst.weights, 3 * _POOL_SAMPLES
    if chances.max() < _EVENT_SHARE * min(_SURE_BREATHS.values()):
        return []
    sums = np.column_stack([chances, burst.vocal]) * weights[:, None]
    events, vocal = blur(np.pad(sums, ((margin, margin), (0, 0))), _POOL_SAMPLES)[margin:-margin].T
    spans = []
    for start, stop in runs(events > _EVENT_SHARE * vocal, _GAP_SAMPLES):
        is_long = stop - start >= min(_SHORTEST_IN_SPEECH_SAMPLES, (end - first) / 2)
        if is_long and (name := _named(burst.cut(start, stop))):
            spans += as_spans(first + np.array([[start, stop]]), name)
    return spans


def _named(sound: Voice) -> str:
    """Which event a sound is, or nothing if it may be no voice."""
    weights = sound.weights / sound.weights.sum()
    chances = weights @ sound.events
    if weights @ sound.vocal < _SURE_BREATHS.get(EVENTS[int(chances.argmax())], SURE_VOICE):
        return ""
    # Frame by frame, a scream is much like a grunt or a sob. What sets it apart is that it lasts.
    lasts = ramp(
        (sound.decibels > sound.decibels.max() - _SUSTAINED_DB).sum() / RATE, *_SUSTAINED_SECONDS
    )
    chances[_SCREAM] *= 1 + _SCREAM_ODDS * lasts * ramp(weights @ sound.effort, *_SCREAM_EFFORT)
    name = EVENTS[int(chances.argmax())]
    # A wrong hum would keep the mouth shut through a word, or through a deep roar.
    return "" if name == "hum" and chances.max() < _SURE_HUM else name


def _asked(names: list[str], start: float, end: float, voice: Voice, seconds: float) -> list[Span]:
    """The events that a script puts between two words, on the sound that is there."""
    first = int(np.ceil(start * RATE))
    rows = first + np.flatnonzero(voice.sounding[first : int(end * RATE) + 1])
    if len(rows) < _SHORTEST_SAMPLES * len(names):
        length = min(USUAL_SECONDS * len(names), max(end - start, 0.2))
        begin = max(0.0, min(start + (end - start - length) / 2, start + 0.1, seconds - length))
        edges = np.linspace(begin, begin + length, len(names) + 1).tolist()
        return list(map(Span, edges, edges[1:], names))
    # Several are parted at the longest silences.
    cuts = np.sort(np.argsort(np.diff(rows), kind="stable")[::-1][: len(names) - 1])
    is_parted = (np.diff(rows)[cuts] > 2).all()
    parts = np.split(rows, cuts + 1) if is_parted else np.array_split(rows, len(names))
    return [
        as_spans(np.array([[part[0], part[-1] + 1]]), name)[0]
        for part, name in zip(parts, names, strict=True)
    ]
