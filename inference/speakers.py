"""Who speaks when: by a script's names, by a file's channels, or by the sound of the voices."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..motion.performance import RATE, Floats
from ..motion.phones import Span
from ..motion.sampling import blur, runs
from ..screenplay.passages import Passage
from . import voice_prints
from .phones.alignment import Alignment
from .phones.phone_model import seconds_at
from .phones.stage_directions import events_of
from .rates import FRAME_SAMPLES

Speech = NDArray[np.bool_]
"""(frames,) whether anyone speaks."""

_EVENT_MARGIN_SECONDS = 0.08
_OWN_TURN_SECONDS = 0.6
"""After such a pause even the same voice starts a new turn, which can be given away by itself."""
_CHANNEL_BLUR_FRAMES, _CHANNEL_FLOOR, _SHORTEST_FRAMES = 4, 0.003, 8


def by_names(found: Alignment, is_speech: Speech) -> list[Span]:
    """A turn for each passage that was heard, laughs and all."""
    reading, spoken = found.reading, []
    events: dict[int, list[float]] = {}
    for number, event in events_of(found):
        edges = event.start + _EVENT_MARGIN_SECONDS, event.end - _EVENT_MARGIN_SECONDS
        events.setdefault(number, []).extend(edges)
    for number, name in enumerate(_names(reading.passages)):
        first, end = found.word_frames[reading.starts[number] : reading.starts[number + 1]].T
        words = seconds_at([*first[first < end], *end[first < end]]).tolist()
        if times := words + events.get(number, []) or reading.passages[number].seconds:
            spoken.append(Span(min(times), max(times), name))
    return _tiled(spoken, is_speech)


def by_times(passages: list[Passage], is_speech: Speech) -> list[Span]:
    """Turns from the times of subtitles whose words do not match the sound, as in a translation."""
    named = zip(passages, _names(passages), strict=True)
    shown = [Span(*each.seconds, name) for each, name in named if each.seconds]
    heard = [span for span in shown if span.end > 0 and span.start < len(is_speech) / RATE]
    return _tiled(heard, is_speech)


def by_channels(channels: Floats) -> list[Span]:
    """Turns from (voices, samples): each voice, named 0, 1 and so on, has the moments when it is
    loudest.
    """
    frames = channels[:, : channels.shape[1] // FRAME_SAMPLES * FRAME_SAMPLES]
    frames = frames.reshape(len(channels), -1, FRAME_SAMPLES)
    power = np.einsum("cfs,cfs->fc", frames, frames)
    power /= np.quantile(power, 0.99, axis=0).clip(1e-12)
    is_speech = power.max(axis=1) > _CHANNEL_FLOOR
    loudest = np.where(is_speech, blur(power, _CHANNEL_BLUR_FRAMES).argmax(axis=1), -1)
    spoken = sorted(
        Span(start / RATE, end / RATE, str(voice))
        for voice in range(len(channels))
        for start, end in runs(loudest == voice)
        if end - start >= _SHORTEST_FRAMES
    )
    return _tiled(list(_merged(spoken)), is_speech)


def by_voices(samples: Floats, is_speech: Speech, fewest: int, most: int) -> list[Span]:
    """The voices are named 0, 1... in the order in which they first speak."""
    if not (pieces := voice_prints.pieces_of(is_speech)):
        return []
    prints = voice_prints.prints_of(samples, pieces)
    voices = voice_prints.voices_of(prints, pieces, fewest, most).tolist()
    order = list(dict.fromkeys(voices))
    spoken = [
        Span(piece[0] / RATE, (piece[-1] + 1) / RATE, str(order.index(voice)))
        for piece, voice in zip(pieces, voices, strict=True)
    ]
    return _tiled(list(_merged(spoken)), is_speech)


def _names(passages: list[Passage]) -> Iterator[str]:
    name = ""
    for passage in passages:
        yield (name := passage.speaker or name)


def _merged(spoken: Sequence[Span]) -> Iterator[Span]:
    start = 0
    for number, (span, after) in enumerate(pairwise([*spoken, None])):
        assert span
        if not (after and after.name == span.name and after.start - span.end < _OWN_TURN_SECONDS):
            yield span._replace(start=spoken[start].start)
            start = number + 1


def _tiled(spoken: Sequence[Span], is_speech: Speech) -> list[Span]:
    """Turns from the sound's start to its end, which change in the longest silence between two."""
    cuts = [0.0]
    for before, after in pairwise(spoken):
        first, end = sorted(max(round(each * RATE), 0) for each in (before.end, after.start))
        silences = [*runs(~is_speech[first:end])] or [(0, end - first)]
        middle = first + sum(max(silences, key=lambda each: each[1] - each[0])) / 2
        cuts.append(max(float(seconds_at(middle)), cuts[-1]))
    edges = pairwise([*cuts, len(is_speech) / RATE])
    return [Span(*e, span.name) for e, span in zip(edges, spoken, strict=False) if e[0] < e[1]]
