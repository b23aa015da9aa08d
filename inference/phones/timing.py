"""Timed phones and words, from what the listener heard and, if it matches, a script."""

from dataclasses import dataclass, replace

import numpy as np

from ...motion.performance import Direction, Floats
from ...motion.phones import BILABIALS, PHONES, Span
from .alignment import Aligner, Alignment
from .hmm import Nodes
from .phone_loop import likeliest_states
from .phone_model import NO_WORD, PhoneModel, is_sound, seconds_at
from .stage_directions import directions_of, events_of, notices_of, why_unused
from .states import SILENT_STATES, STATES_PER_PHONE, States, states_of
from .subtitles import passages_of

SCRIPT_TRUST = 0.7
PHRASE_GAP_FRAMES = 18
SURELY_SPEECH = 0.015
"""Somewhere in any real phrase, silence is less likely than this. In music it seldom is."""
_LIPS_MEET = states_of(*BILABIALS)
_CLOSURE_SLACK_FRAMES = 2
_UNWRITTEN_CLOSURE = 0.02
"""What is left of a p, b or m that was heard in a word which is written with none there."""


@dataclass(frozen=True, eq=False)
class Timing:
    posteriors: Floats
    """(frames, states), leaning to the script where there is one."""
    phones: tuple[Span, ...]
    confidence: float
    words: tuple[Span, ...] = ()
    notices: tuple[str, ...] = ()
    events: tuple[Span, ...] = ()
    """The laughs, sighs and so on that the script asks for, each over the gap where it belongs."""
    directions: tuple[Direction, ...] = ()
    alignment: Alignment | None = None


def time_speech(
    model: PhoneModel,
    log_posteriors: Floats,
    script: str,
    language: str = "auto",
    start_seconds: float = 0,
) -> Timing:
    """`start_seconds` is where the sound begins in its file, by which subtitles are timed."""
    passages = passages_of(script, start_seconds)
    emissions = model.emissions(log_posteriors)
    likeliest = likeliest_states(model, emissions)
    posteriors = np.exp(log_posteriors, dtype=np.float32)
    heard = _without_false_alarms(likeliest, posteriors)
    free = Timing(posteriors, phone_spans(heard), confidence_of(posteriors, heard))
    if not script.strip():
        return free
    aligner = Aligner(model, emissions, heard)
    if found := aligner.align(passages, language):
        free = _following(found, free) if found.reading.words else free
        return replace(
            free,
            events=tuple(event for _, event in events_of(found)),
            directions=directions_of(found),
            notices=notices_of(found),
            alignment=found,
        )
    return replace(free, notices=(why_unused(passages, language),))


def _without_false_alarms(heard: States, posteriors: Floats) -> States:
    frames = np.flatnonzero(is_sound(heard))
    silence = posteriors[:, SILENT_STATES].sum(axis=1)
    heard = heard.copy()
    for phrase in np.split(frames, np.flatnonzero(np.diff(frames) > PHRASE_GAP_FRAMES) + 1):
        if np.all(silence[phrase] > SURELY_SPEECH):
            heard[phrase] = SILENT_STATES[0]
    return heard


def _following(found: Alignment, free: Timing) -> Timing:
    """What the script leaves out, or the actor changed, stays as it was heard."""
    trusted, written = found.trusted, found.written
    reach = np.ones(2 * _CLOSURE_SLACK_FRAMES + 1)
    may_close = np.convolve(np.isin(written, _LIPS_MEET), reach)[_CLOSURE_SLACK_FRAMES:] > 0
    posteriors = free.posteriors.copy()
    unwritten = np.flatnonzero(trusted & ~may_close[: len(trusted)])
    posteriors[unwritten[:, None], _LIPS_MEET] *= _UNWRITTEN_CLOSURE
    posteriors[trusted] *= 1 - SCRIPT_TRUST
    posteriors[trusted, written[trusted]] += 1 - posteriors[trusted].sum(axis=1)
    words = found.reading.words
    return replace(
        free,
        posteriors=posteriors,
        phones=phone_spans(np.where(trusted, written, found.heard)),
        words=tuple(
            Span(start, end, words[word].text)
            for start, end, word in _runs(found.spoken)
            if word != NO_WORD
        ),
    )


def confidence_of(posteriors: Floats, states: States) -> float:
    """The mean posterior of the phones that were chosen, over the frames of speech."""
    frames = np.flatnonzero(is_sound(states))
    by_phone = posteriors.reshape(len(posteriors), -1, STATES_PER_PHONE)
    return float(by_phone[frames, states[frames] // STATES_PER_PHONE].sum() / max(len(frames), 1))


def phone_spans(states: States) -> tuple[Span, ...]:
    return tuple(
        Span(start, end, PHONES[phone]) for start, end, phone in _runs(states // STATES_PER_PHONE)
    )


def _runs(values: Nodes) -> list[tuple[float, float, int]]:
    """Each run of one value, from half a frame before its first to half a frame after its last."""
    starts = np.flatnonzero(np.diff(values, prepend=values[0] - 1))
    edges = seconds_at(np.append(starts, len(values))).tolist()
    return list(zip(edges[:-1], edges[1:], values[starts].tolist(), strict=True))
