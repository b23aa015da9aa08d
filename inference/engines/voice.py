"""What the voice does besides say phones, put into a Performance: its events and its size."""

from dataclasses import replace

import numpy as np

from ...motion.doubts import with_doubts
from ...motion.effort import resize
from ...motion.events import opened_by_loudness
from ...motion.performance import LOUDNESS_RANGE_DB, Floats, Performance
from ...motion.phones import (
    DOUBTFUL_PHONE,
    SILENCE,
    STILL_VOICE,
    index_at,
    is_speech,
    laid_over,
    without,
)
from ...motion.sampling import ramp, runs, swollen
from ..phones.timing import PHRASE_GAP_FRAMES
from .event_spans import SURE_VOICE, Voice, as_spans, find_events, measure, unheard
from .size import sizes

_LIKELY_VOICE = 0.2
"""A sound with no phones and no event is marked from this. From SURE_VOICE it opens the mouth."""
_FAINT_DB = (-12.0, -24.0)
"""A sound this far below the loudest is mostly a breath, and must be more like a voice."""
_EASE_SAMPLES = 14


def voiced(
    take: Performance,
    decibels: Floats,
    heard: Floats | None,
    scripted: bool = False,
    periodicity: Floats | None = None,
) -> Performance:
    """`heard` is the listener's (frames, 11). The take's own events are those of its script."""
    voice = measure(decibels, heard, len(take.neutral))
    loudness = (1 + voice.decibels / LOUDNESS_RANGE_DB).clip(0, 1)
    if heard is not None and not scripted:
        take = _without_noises(take, voice)
    take = replace(take, loudness=loudness, events=find_events(take, voice))
    take = _never_still(take, voice, scripted)
    effort, size = sizes(take, voice, periodicity)
    neutral, style = take.neutral.copy(), take.style.copy()
    resize(neutral, style, take.closure, size)
    return replace(take, neutral=neutral, style=style, effort=effort)


def _without_noises(take: Performance, voice: Voice) -> Performance:
    """At rest through each phrase whose phones were heard in something that is no voice."""
    speaking, weights = is_speech(take.phones, take.times), voice.weights
    phrases = runs(speaking, PHRASE_GAP_FRAMES)
    chances = [
        np.average(voice.vocal[a:b], weights=weights[a:b] * speaking[a:b]) for a, b in phrases
    ]
    noises = phrases[np.less(chances, SURE_VOICE)]
    if not len(noises):
        return take
    for first, end in noises:
        speaking[first:end] = False
    silences = as_spans(noises, SILENCE)
    is_noise = index_at(silences, take.times) < len(silences)
    near_noise, near_speech = (
        swollen(each.astype(np.float32), _EASE_SAMPLES, _EASE_SAMPLES)
        for each in (is_noise, speaking)
    )
    kept = np.maximum(near_speech, near_noise == 0)
    return replace(
        take,
        neutral=take.neutral * kept[:, None],
        style=take.style * kept[:, None],
        closure=take.closure * kept,
        phones=laid_over(take.phones, silences),
        doubts=tuple(without(take.doubts, silences)),
    )


def _never_still(take: Performance, voice: Voice, scripted: bool) -> Performance:
    moving = sorted([*take.events, *(span for span in take.phones if span.name != SILENCE)])
    bursts, likelihoods = unheard(voice, moving)
    is_opened = likelihoods >= SURE_VOICE
    if scripted and not moving and not is_opened.any():
        is_opened = np.ones(len(bursts), np.bool_)
    opened = as_spans(bursts[is_opened], DOUBTFUL_PHONE)
    faint = ramp(np.array([voice.decibels[a:b].max() for a, b in bursts]), *_FAINT_DB)
    is_likely = likelihoods >= _LIKELY_VOICE + faint * (SURE_VOICE - _LIKELY_VOICE)
    still = as_spans(bursts[~is_opened & is_likely], STILL_VOICE)
    take = opened_by_loudness(take, opened) if opened else take
    return with_doubts(take, [*opened, *still])
