"""Vocal events as a whole-face performance, which follows the sound's own loudness and pulses.

The faces are authored. Each borrows an emotion as well, so that it shows on a character's own
emotion shapes and lingers after the sound as a feeling does.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arkit import SHAPES, columns, pose
from .effort import effort_nods, resize
from .performance import LOUDNESS_RANGE_DB, RATE, Direction, Floats, Performance, Times
from .phones import SILENCE, Span, index_at, laid_over, without
from .sampling import blur, ramp, runs, sample, swollen


class Act(NamedTuple):
    held: dict[str, float]
    """The shapes that last through the event."""
    loud: dict[str, float]
    """The shapes that are added in proportion to the loudness."""
    pulse: dict[str, float]
    """The shapes that are added on each pulse."""
    emotions: dict[str, float]
    nod_degrees: tuple[float, float, float]
    """Held, where it is loud, and on each pulse. Above 0 is down."""
    phones: tuple[str, str]
    """What a rig of visemes or drawings shows at its height, and otherwise."""
    attack_seconds: float = 0.1
    release_seconds: float = 0.24
    pulses_a_second: float = 0.0
    """The pace of an event that is added where there is no sound to follow."""
    rounding: float = 0.0
    """The share that it keeps of the rounding that was heard."""


PLAIN_VOICE = "voice"
"""A voice in which neither phones nor an event could be told."""
ACTS = {
    "laugh": Act(
        held={"jawOpen": 0.16, "mouthSmile": 0.4, "mouthUpperUp": 0.08, "eyeSquint": 0.4}
        | {"cheekSquint": 0.4, "eyeBlink": 0.12},
        loud={"jawOpen": 0.15, "mouthUpperUp": 0.1, "eyeBlink": 0.22},
        pulse={"jawOpen": 0.27, "mouthSmile": 0.15, "browInnerUp": 0.25},
        emotions={"joy": 1.0},
        nod_degrees=(-2, -3, -2.5),
        phones=("AA", "EH"),
        attack_seconds=0.14,
        pulses_a_second=4.6,
    ),
    "scream": Act(
        held={"jawOpen": 0.36, "mouthLowerDown": 0.2, "browOuterUp": 0.5, "eyeWide": 0.5},
        loud={"jawOpen": 0.4, "mouthLowerDown": 0.25, "mouthUpperUp": 0.4, "noseSneer": 0.25},
        pulse={},
        emotions={"fear": 0.9},
        nod_degrees=(-2, -6, 0),
        phones=("AA", "AA"),
        rounding=0.35,
    ),
    "effort": Act(
        held={"jawOpen": 0.03, "mouthStretch": 0.45, "mouthLowerDown": 0.35, "mouthUpperUp": 0.25}
        | {"eyeSquint": 0.6, "cheekSquint": 0.4, "eyeBlink": 0.25},
        loud={"jawOpen": 0.17, "mouthLowerDown": 0.15, "eyeBlink": 0.3},
        pulse={"jawOpen": 0.04},
        emotions={"anger": 0.6},
        nod_degrees=(1, 3, 1),
        phones=("EH", "IH"),
        attack_seconds=0.08,
        release_seconds=0.2,
        rounding=0.4,
    ),
    "gasp": Act(
        held={"jawOpen": 0.2, "mouthFunnel": 0.12, "mouthPucker": 0.3, "eyeWide": 0.6},
        loud={"jawOpen": 0.1},
        pulse={},
        emotions={"surprise": 1.0},
        nod_degrees=(-4, -1, 0),
        phones=("AO", "AO"),
        attack_seconds=0.06,
        release_seconds=0.45,
    ),
    "sigh": Act(
        held={"jawOpen": 0.06, "mouthPucker": 0.2, "eyeBlink": 0.35, "browInnerUp": 0.3},
        loud={"jawOpen": 0.1, "mouthFunnel": 0.18, "cheekPuff": 0.25, "eyeBlink": 0.45},
        pulse={},
        emotions={"sadness": 0.45},
        nod_degrees=(7, -8, 0),
        phones=("AH", "HH"),
        attack_seconds=0.22,
        release_seconds=0.4,
    ),
    "cry": Act(
        held={"jawOpen": 0.04, "mouthStretch": 0.4, "mouthFrown": 0.5, "mouthLowerDown": 0.25}
        | {"eyeSquint": 0.7, "cheekSquint": 0.5, "eyeBlink": 0.45, "browDown": 0.3},
        loud={"jawOpen": 0.22, "mouthUpperUp": 0.2, "mouthLowerDown": 0.15, "eyeBlink": 0.3},
        pulse={"jawOpen": 0.1},
        emotions={"sadness": 1.0},
        nod_degrees=(2, 0, -2),
        phones=("EH", "IH"),
        attack_seconds=0.16,
        release_seconds=0.3,
        pulses_a_second=3.2,
        rounding=0.3,
    ),
    "cough": Act(
        held={"jawOpen": 0.06, "mouthPucker": 0.2, "eyeSquint": 0.4, "browDown": 0.4},
        loud={"jawOpen": 0.08, "mouthFunnel": 0.15, "eyeBlink": 0.3},
        pulse={"jawOpen": 0.12, "eyeBlink": 0.5, "cheekSquint": 0.4, "browDown": 0.3},
        emotions={"disgust": 0.25},
        nod_degrees=(2, 2, 4),
        phones=("AO", "HH"),
        attack_seconds=0.08,
        pulses_a_second=2.8,
    ),
    "hum": Act(
        held={"mouthPress": 0.25},
        loud={"browInnerUp": 0.25, "browOuterUp": 0.2},
        pulse={},
        emotions={},
        nod_degrees=(0, -1, 1),
        phones=("M", "M"),
    ),
    PLAIN_VOICE: Act(
        held={"jawOpen": 0.05},
        loud={"jawOpen": 0.08, "mouthLowerDown": 0.2},
        pulse={"jawOpen": 0.14},
        emotions={},
        nod_degrees=(0, 0, 0),
        phones=("AH", "HH"),
        attack_seconds=0.08,
        release_seconds=0.16,
    ),
}
POSES = {name: np.array([pose(part) for part in act[:3]]) for name, act in ACTS.items()}
"""(3, 52) each."""
_MOUTH = np.array([name.startswith(("jaw", "mouth", "tongue")) for name in SHAPES])

USUAL_SECONDS = 0.7
"""The length of an event that has no sound to go by."""

_LONGEST_SOUND_SECONDS = 3.0
EVENT_STYLE_SHARE = 0.2
"""An event's share in the style layer.

It is less than speech's, since a scream is wide however restrained the speech is.
"""
_ROUNDERS = columns("mouthFunnel", "mouthPucker")
_STARING = ("scream", "gasp")
_LOUD_DB = (-26.0, -5.0)
"""Decibels below the event's own loudest moment."""
_PULSE_DB = (-9.0, -1.0)
"""Decibels below the loudest moment in the surrounding fifth of a second."""
_SILENT_DB = -50.0
_UNSEALED_SECONDS = 0.04
_HEAD_SECONDS = (0.16, 0.045)
"""The head is heavy: it follows the held part and the pulses blurred by this much."""
_FEELING_SLOWNESS = 1.6
_MARGIN_SECONDS = 0.6
_SPEECH_REACH_SAMPLES = (14, 14)


class _Cue(NamedTuple):
    """One event, on the samples around it."""

    span: Span
    strength: float
    rows: slice
    presence: Floats
    drives: Floats
    """(samples, 3) how far each of its poses shows."""


def played(performance: Performance) -> Performance:
    """The Performance with its events played into its layers, its phones and its directions."""
    if performance.unplayed or not performance.events:
        return performance
    made = _acted(performance, list(_cues(performance)))
    return replace(made, directions=directions_of(performance), unplayed=performance)


def directions_of(performance: Performance) -> tuple[Direction, ...]:
    """The Performance's own directions, and one with no text for the emotion of each event."""
    if performance.unplayed:
        return performance.directions
    directions = list(performance.directions)
    for (start, end, name), strength in _with_strengths(performance):
        amounts = {each: min(strength, 1) * amount for each, amount in ACTS[name].emotions.items()}
        attack_seconds = _FEELING_SLOWNESS * ACTS[name].attack_seconds
        directions.append(Direction(start, end, "", amounts, attack_seconds=attack_seconds))
    return tuple(directions)


def opened_by_loudness(performance: Performance, spans: Sequence[Span]) -> Performance:
    """Play a plain vowel through each of these ordered spans."""
    plain = tuple(span._replace(name=PLAIN_VOICE) for span in spans)
    return _acted(performance, list(_cues(replace(performance, events=plain))))


def sound_around(performance: Performance, seconds: float) -> tuple[float, float]:
    """Where an event that is added at this moment starts and ends: on the sound, if it is brief."""
    times = performance.times
    decibels = LOUDNESS_RANGE_DB * (sample(performance.loudness, times) - 1)
    least = max(decibels[np.abs(times - seconds) < 0.5].max(initial=_SILENT_DB) - 28, _SILENT_DB)
    is_free = (decibels > least) & (index_at(performance.words, times) == len(performance.words))
    for start, end in ((runs(is_free, RATE // 5) - 0.5).clip(0) / RATE).tolist():
        if start - 0.1 <= seconds <= end and 0.1 < end - start <= _LONGEST_SOUND_SECONDS:
            return start, min(end, performance.seconds)
    start = max(0.0, min(seconds, performance.seconds - USUAL_SECONDS))
    return start, min(start + USUAL_SECONDS, performance.seconds)


def event_turns(performance: Performance) -> Floats:
    """(samples, 3) what the events and the effort add to the head's rotation."""
    turns = np.zeros((len(performance.neutral), 3), np.float32)
    if (nods := effort_nods(performance.effort)).any():
        turns[:, 0] = blur(sample(nods, performance.times), _HEAD_SECONDS[0] * RATE)
    for span, strength, rows, presence, drives in _cues(performance):
        nods = np.radians(ACTS[span.name].nod_degrees) * drives * presence[:, None] * strength
        slow, quick = (seconds * RATE for seconds in _HEAD_SECONDS)
        slow = min(slow, ACTS[span.name].attack_seconds * RATE)
        turns[rows, 0] += blur(nods[:, :2].sum(axis=1), slow) + blur(nods[:, 2], quick)
    return turns


def stares(performance: Performance) -> Times:
    """(events, 2) those in which the eyes stay wide."""
    return np.reshape([span[:2] for span in performance.events if span.name in _STARING], (-1, 2))


def _with_strengths(performance: Performance) -> Iterator[tuple[Span, float]]:
    return zip(performance.events, performance.event_strengths or repeat(1.0), strict=False)


def _cues(performance: Performance) -> Iterator[_Cue]:
    count = len(performance.neutral)
    for span, strength in _with_strengths(performance):
        act, (start, end, _) = ACTS[span.name], span
        first = max(0, int((start - _MARGIN_SECONDS) * RATE))
        rows = slice(first, min(count, int((end + _MARGIN_SECONDS) * RATE) + 1))
        times = np.arange(rows.start, rows.stop) / RATE
        inside = np.abs(times - (start + end) / 2) <= max(end - start, 1 / RATE) / 2 + 1e-6
        if not inside.any():
            continue
        # What little silence the sound has at its ends is used to leave rest and return to it.
        arrived = start + act.attack_seconds / 3
        presence = ramp(times, max(arrived - act.attack_seconds, -1 / RATE), arrived)
        rested = min(end + act.release_seconds, max(end + 1 / RATE, performance.seconds))
        presence *= ramp(times, rested, min(end, rested - 0.1))
        decibels = LOUDNESS_RANGE_DB * (sample(performance.loudness, times) - 1)
        if decibels[inside].max() < _SILENT_DB:
            decibels = _made_up(act, span, times)
        decibels = (decibels - decibels[inside].max()).clip(max=0)
        if span.name != PLAIN_VOICE:  # That may carry on a note which began with phones.
            decibels[~inside] = -LOUDNESS_RANGE_DB
        yield _Cue(span, strength, rows, presence.astype(np.float32), drives_of(decibels))


def _made_up(act: Act, span: Span, times: Times) -> Times:
    """Decibels for an event that has no sound: it dies away, with the pulses usual for its kind."""
    since = times - span.start
    pulses = 9 * np.cos(2 * np.pi * (act.pulses_a_second * since - 0.25))
    return pulses - 12 * np.square(since / max(span.end - span.start, 1 / RATE))


def drives_of(decibels: Times) -> Floats:
    """(samples, 3) how far each of an event's poses shows, from its level below its loudest."""
    loud = ramp(decibels, *_LOUD_DB)
    near = np.lib.stride_tricks.sliding_window_view(np.pad(decibels, 5, "edge"), 11).max(axis=1)
    pulse = ramp(decibels - near, *_PULSE_DB) * np.sqrt(loud)
    # A mouth is open before its sound comes out, and is slower to shut.
    loud, pulse = blur(swollen(loud, 3, 10), 1.5), blur(swollen(pulse, 2, 2), 0.8)
    return np.column_stack([np.ones_like(loud), loud, pulse]).astype(np.float32)


def _acted(performance: Performance, cues: list[_Cue]) -> Performance:
    neutral, style, closure = (
        layer.copy() for layer in (performance.neutral, performance.style, performance.closure)
    )
    phones: list[Span] = []
    spoken = np.zeros(len(closure), np.float32)
    for start, end, name in without(performance.phones, [cue.span for cue in cues]):
        if name != SILENCE and (end - start) * RATE > 1.5:
            spoken[round(start * RATE) : round(end * RATE)] = 1
    spoken = swollen(spoken, *_SPEECH_REACH_SAMPLES)
    for cue in cues:
        # The mouth's way to and from the phones that the event replaces goes with them.
        replaced = ramp(_outside(cue), _MARGIN_SECONDS, _MARGIN_SECONDS / 2) * (
            1 - spoken[cue.rows]
        )
        for layer in (neutral, style):
            layer[cue.rows, _MOUTH] *= 1 - replaced[:, None]
    for cue in cues:
        span, strength, rows, presence, drives = cue
        act, times, outside = (
            ACTS[span.name],
            np.arange(rows.start, rows.stop) / RATE,
            _outside(cue),
        )
        face = (strength**0.7 * drives @ POSES[span.name]).clip(0, 1)
        face[:, _ROUNDERS] += act.rounding * (neutral[rows] + style[rows])[:, _ROUNDERS]
        # Speech that follows at once takes the mouth back, while the rest of the face lingers.
        gives_way = spoken[rows] * ramp(outside, 0.0, 0.12)
        share = presence[:, None] * (1 - gives_way[:, None] * _MOUTH)
        neutral[rows] += share * ((1 - EVENT_STYLE_SHARE) * face - neutral[rows])
        style[rows] += share * (EVENT_STYLE_SHARE * face - style[rows])
        sealed = act.phones[0] == "M"
        closure[rows] += ramp(outside, _UNSEALED_SECONDS, 0) * (sealed - closure[rows])
        resize(neutral[rows], style[rows], closure[rows], np.ones(len(times), np.float32))
        phones += _phones(span, times, drives[:, 2 if act.pulses_a_second else 1] > 0.55)
    laid = laid_over(performance.phones, phones)
    shown = set(laid)
    corrected = tuple(each for each in performance.corrected if each[0] in shown)
    return replace(
        performance, neutral=neutral, style=style, closure=closure, phones=laid, corrected=corrected
    )


def _outside(cue: _Cue) -> Times:
    """How many seconds each of its samples lies outside the event."""
    times = np.arange(cue.rows.start, cue.rows.stop) / RATE
    return np.maximum(cue.span.start - times, times - cue.span.end)


def _phones(event: Span, times: Times, is_high: NDArray[np.bool_]) -> tuple[Span, ...]:
    high, low = ACTS[event.name].phones
    edges = (times[0] + (runs(is_high) - 0.5) / RATE).clip(event.start, event.end).tolist()
    peaks = [Span(start, end, high) for start, end in edges if start < end and high != low]
    return laid_over([event._replace(name=low)], peaks)
