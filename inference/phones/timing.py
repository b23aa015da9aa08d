"""Timed phones and words, from what the listener heard and, if it matches, a script."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...motion.performance import RATE, Floats
from ...motion.phones import PHONES, Span
from .hmm import Logs, Nodes, viterbi
from .phone_loop import likeliest_states
from .phone_model import NO_WORD, PhoneModel, with_mixtures
from .script import Word, read_script
from .states import SILENT_STATES, STATE_COUNT, STATES_PER_PHONE, States

_SCRIPT_LOSS_LIMIT = 1.5
"""How much less likely, in nats per frame of speech, a script may be than the free phones."""
_WORD_LOSS_LIMIT = 3.0
"""The same for one word of a good script, beyond which the actor said something else."""
SCRIPT_TRUST = 0.7
_SHORTEST_AD_LIB_FRAMES = 6
PHRASE_GAP_FRAMES = 18
SURELY_SPEECH = 0.015
"""Somewhere in any real phrase, silence is less likely than this. In music it seldom is."""
_MISMATCH = (
    "The script does not match the sound, so it was not used. "
    "Check that it is in English and holds this line's words only."
)


@dataclass(frozen=True, eq=False)
class Timing:
    posteriors: Floats
    """(frames, states), leaning to the script where there is one."""
    phones: tuple[Span, ...]
    confidence: float
    words: tuple[Span, ...] = ()
    notices: tuple[str, ...] = ()
    scripted: bool = False
    """Whether a script was given, even one that does not match."""
    events: tuple[Span, ...] = ()
    """The laughs, sighs and so on that the script asks for, each over the gap where it belongs."""
    directions: tuple[Any, ...] = ()


def time_speech(
    model: PhoneModel,
    log_posteriors: Floats,
    script: str,
    language: str = "auto",
    start_seconds: float = 0,
) -> Timing:
    emissions = model.emissions(log_posteriors)
    posteriors = np.exp(log_posteriors)
    heard = _without_false_alarms(likeliest_states(model, emissions), posteriors)
    free = Timing(posteriors, phone_spans(heard), confidence_of(posteriors, heard))
    if not script.strip():
        return free
    free = replace(free, scripted=True)
    scripted = _follow(read_script(script), model, with_mixtures(emissions), heard, free)
    return scripted or replace(free, notices=(_MISMATCH,))


def _without_false_alarms(heard: States, posteriors: Floats) -> States:
    frames = np.flatnonzero(np.isin(heard, SILENT_STATES, invert=True))
    silence = posteriors[:, SILENT_STATES].sum(axis=1)
    heard = heard.copy()
    for phrase in np.split(frames, np.flatnonzero(np.diff(frames) > PHRASE_GAP_FRAMES) + 1):
        if np.all(silence[phrase] > SURELY_SPEECH):
            heard[phrase] = SILENT_STATES[0]
    return heard


def _follow(
    words: list[Word], model: PhoneModel, emissions: Logs, heard: States, free: Timing
) -> Timing | None:
    """Force-align the words, unless they do not match. What they leave out stays as heard."""
    if not 0 < len(words) * STATES_PER_PHONE <= len(heard):
        return None
    graph, owners = model.script(words)
    path = viterbi(graph, emissions)
    if path is None or _script_loss(emissions, heard, graph.columns[path]) > _SCRIPT_LOSS_LIMIT:
        return None
    path = _without_stray_sounds(path, owners, heard)
    written, spoken = graph.columns[path], owners[path]
    in_word = spoken != NO_WORD
    losses = _losses(emissions, heard, written)[in_word]
    word_losses = np.bincount(spoken[in_word], losses) / np.bincount(spoken[in_word])
    trusted = (written < STATE_COUNT) & (word_losses[spoken] <= _WORD_LOSS_LIMIT)
    posteriors = free.posteriors.copy()
    posteriors[trusted] *= 1 - SCRIPT_TRUST
    posteriors[trusted, written[trusted]] += SCRIPT_TRUST
    return Timing(
        posteriors,
        phone_spans(np.where(trusted, written, heard)),
        free.confidence,
        tuple(
            Span(start, end, words[word].text)
            for start, end, word in _runs(spoken)
            if word != NO_WORD
        ),
        scripted=True,
    )


def _without_stray_sounds(path: Nodes, owners: Nodes, heard: States) -> Nodes:
    """A sound between two words that is too short to be an ad lib belongs to the second."""
    path = path.copy()
    starts = np.flatnonzero(np.diff(path)) + 1
    for start, end in itertools.pairwise(starts):
        is_brief_gap = owners[path[start]] == NO_WORD and end - start < _SHORTEST_AD_LIB_FRAMES
        if is_brief_gap and heard[start] not in SILENT_STATES:
            path[start:end] = path[end]
    return path


def confidence_of(posteriors: Floats, states: States) -> float:
    """The mean posterior of the phones that were chosen, over the frames of speech."""
    frames = np.flatnonzero(np.isin(states, SILENT_STATES, invert=True))
    by_phone = posteriors.reshape(len(posteriors), -1, STATES_PER_PHONE)
    return float(by_phone[frames, states[frames] // STATES_PER_PHONE].sum() / max(len(frames), 1))


def _script_loss(emissions: Logs, heard: States, written: Nodes) -> float:
    """How much worse the script explains the sound than free phones do, per frame of speech."""
    speech_frames = np.isin(heard, SILENT_STATES, invert=True).sum()
    return float(_losses(emissions, heard, written).sum() / max(speech_frames, 1))


def _losses(emissions: Logs, heard: States, written: Nodes) -> Logs:
    frames = np.arange(len(emissions))
    return emissions[frames, heard] - emissions[frames, written]


def phone_spans(states: States) -> tuple[Span, ...]:
    return tuple(
        Span(start, end, PHONES[phone]) for start, end, phone in _runs(states // STATES_PER_PHONE)
    )


def _runs(values: Nodes) -> list[tuple[float, float, int]]:
    """Each run of one value, from half a frame before its first to half a frame after its last."""
    starts = np.flatnonzero(np.diff(values, prepend=values[0] - 1))
    edges = ((np.append(starts, len(values)) - 0.5).clip(0) / RATE).tolist()
    return list(zip(edges[:-1], edges[1:], values[starts].tolist(), strict=True))
