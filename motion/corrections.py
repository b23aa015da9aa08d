"""The animator's corrections of phones and events, and the Performance that they make.

A correction holds the phone that it was made on, with its times. So it needs nothing of the take
that it was made on, and fits any other Performance of the same sound.
"""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import refuse_newer
from .arkit import SHAPES
from .doubts import with_doubts
from .events import played
from .performance import RATE, STYLE_SHARE, Floats, Performance, Times
from .phones import BILABIALS, EVENTS, SILENCE, VOWELS, Span, without
from .sampling import ramp, sample, sample_peaks
from .viseme_shapes import LOOKS
from .visemes import VISEMES, viseme_spans

VERSION = 2
"""Version 1 is the same, but has no events."""
SHORTEST_SECONDS = 0.02

_MOUTH = np.flatnonzero([name.startswith(("jaw", "mouth", "tongue")) for name in SHAPES])
_IS_LIP = np.array([SHAPES[column].startswith("mouth") for column in _MOUTH])
_SAME_PHONE_SECONDS = 0.061
"""Another engine, or a script, puts the edges of the same phone up to this far away."""
_BLEND_SECONDS = (0.05, -0.02)
"""A corrected shape starts to show this far outside its phone, and is whole this far outside."""
_CLOSURE_SECONDS = (0.045, 0.0)
_UNSEALED_SECONDS = (0.1, 0.06)
"""The model's closure starts before its phone does, so more than the phone is opened."""
_GIVING_SECONDS = 0.12
"""How much of a long neighbour stretches when a phone is moved."""
_TIGHTEST = 0.3
"""A phone in the way is squeezed to this share of its length, and then pushed along."""
_SMALL_VOWELS = {"AH": 0.6, "UH": 0.8}


class Correction(NamedTuple):
    heard: Span
    """The phone or event as the model gave it. One that the animator added has no name here."""
    name: str
    strength: float = 1.0
    """A strength of 0 silences the phone."""
    start: float | None = None
    """Where that edge was moved to."""
    end: float | None = None

    @classmethod
    def of(cls, heard: Span) -> "Correction":
        """A correction that changes nothing."""
        return cls(heard, heard.name)

    @property
    def is_blank(self) -> bool:
        return self == Correction.of(self.heard)

    @property
    def is_event(self) -> bool:
        return self.name in EVENTS

    @property
    def is_moved(self) -> bool:
        return self.start is not None or self.end is not None

    def later(self, seconds: float) -> "Correction":
        first, last, name = self.heard
        start, end = (None if each is None else each + seconds for each in (self.start, self.end))
        heard = Span(first + seconds, last + seconds, name)
        return self._replace(heard=heard, start=start, end=end)


class Phone(NamedTuple):
    span: Span
    correction: Correction | None = None


class Retiming(NamedTuple):
    """Moments as they were heard, and when they play."""

    heard: Times
    played: Times

    def spans(self, spans: Sequence[Span]) -> tuple[Span, ...]:
        times = np.interp(np.reshape([span[:2] for span in spans], (-1, 2)), *self).tolist()
        return tuple(Span(a, b, span.name) for (a, b), span in zip(times, spans, strict=True))


def to_json(corrections: Sequence[Correction]) -> str:
    return json.dumps({"version": VERSION, "corrections": corrections})


def from_json(text: str) -> tuple[Correction, ...]:
    stored = json.loads(text)
    refuse_newer("This take", stored["version"], VERSION)
    return tuple(Correction(Span(*heard), *rest) for heard, *rest in stored["corrections"])


def find(phones: Sequence[Span], heard: Span) -> Span | None:
    """The phone that is the same one as `heard`, though its edges may lie a little elsewhere."""

    def miss(span: Span) -> float:
        return max(abs(span.start - heard.start), abs(span.end - heard.end))

    alike = (span for span in phones[_overlapping(phones, heard)] if span.name == heard.name)
    return min((span for span in alike if miss(span) < _SAME_PHONE_SECONDS), key=miss, default=None)


def lay_over(
    heard: Performance, corrections: Sequence[Correction]
) -> tuple[list[Phone], Retiming | None]:
    """Every phone with its correction, at the times heard, and how those times are moved."""
    corrections = [each for each in corrections if not each.is_event]
    spans, phones = list(heard.phones), [Phone(span) for span in heard.phones]
    placed = [(find(heard.phones, each.heard), each) for each in corrections]
    # One that was added, or is no longer heard, is cut into the others, so it goes last.
    for found, correction in sorted(placed, key=lambda pair: pair[0] is None):
        start, end, _ = found or correction.heard
        if not 0 <= (start + end) / 2 <= heard.seconds:
            continue
        under = _overlapping(spans, Span(start, end, ""))
        pieces = [
            *(_cut(each, each.span.start, start) for each in phones[under][:1]),
            Phone(Span(start, end, correction.name), correction),
            *(_cut(each, end, each.span.end) for each in phones[under][-1:]),
        ]
        phones[under] = kept = [each for each in pieces if each.span.end - each.span.start > 1e-4]
        spans[under] = [each.span for each in kept]
    return phones, _retiming(phones, corrections, heard.seconds)


def lay_events(heard: Performance, corrections: Sequence[Correction]) -> list[Phone]:
    """Every event with its correction, in order, at the times at which it plays.

    Where two overlap, the one corrected last has the time, unless its strength is 0.
    """
    made = [each for each in corrections if each.is_event]
    placed = [(_same_event(heard.events, each.heard), each) for each in made]
    claimed = {found for found, _ in placed}
    events = [Phone(span) for span in heard.events if span not in claimed]
    for found, each in sorted(placed, key=lambda pair: pair[1].strength > 0):
        if not (found or each.strength):
            continue
        start, end, _ = found or each.heard
        start = max(start if each.start is None else each.start, 0.0)
        end = min(end if each.end is None else each.end, heard.seconds)
        if start < end:
            span = Span(start, end, each.name)
            holes = [span] if each.strength else []
            events = [Phone(left, c) for other, c in events for left in without([other], holes)]
            events.append(Phone(span, each))
    return sorted(events, key=lambda event: event.span)


def _same_event(events: Sequence[Span], heard: Span) -> Span | None:
    """Another engine may give it other edges or another name. One that was added has no match."""

    def shared(span: Span) -> float:
        both = min(span.end, heard.end) - max(span.start, heard.start)
        return both / (max(span.end, heard.end) - min(span.start, heard.start))

    near = events[_overlapping(events, heard)] if heard.name else ()
    return max((span for span in near if shared(span) > 0.5), key=shared, default=None)


def with_events(heard: Performance, corrections: Sequence[Correction]) -> Performance:
    """The Performance with only its events corrected, and not yet played."""
    if not any(each.is_event for each in corrections):
        return heard
    laid = {span: each.strength if each else 1.0 for span, each in lay_events(heard, corrections)}
    shown = {span: strength for span, strength in laid.items() if strength}
    return with_doubts(replace(heard, events=tuple(shown), event_strengths=tuple(shown.values())))


def corrected(heard: Performance, corrections: Sequence[Correction]) -> Performance:
    """The Performance with its corrections applied and its events played."""
    heard = with_events(heard, corrections)
    if all(each.is_event for each in corrections):
        return played(heard)
    phones, retiming = lay_over(heard, corrections)
    strengths = {row: each.strength for row, (_, each) in enumerate(phones) if each}
    spans = tuple(
        span._replace(name=SILENCE) if each and not each.strength else span for span, each in phones
    )
    made = _reshaped(heard, spans, strengths)
    made = _retimed(made, retiming) if retiming else made
    shown = tuple((made.phones[row], strength or 1.0) for row, strength in strengths.items())
    return played(replace(made, corrected=shown))


def _overlapping(spans: Sequence[Span], span: Span) -> slice:
    first = bisect_right(spans, span.start + 1e-4, key=lambda each: each.end)
    return slice(first, bisect_left(spans, span.end - 1e-4, first, key=lambda each: each.start))


def _cut(phone: Phone, start: float, end: float) -> Phone:
    return phone._replace(span=Span(start, end, phone.span.name))


def _reshaped(
    heard: Performance, phones: tuple[Span, ...], strengths: dict[int, float]
) -> Performance:
    """Reshape the mouth on each corrected phone, whose row in `phones` is a key of `strengths`."""
    times, layers = heard.times, np.stack([heard.neutral, heard.style])
    mouth = layers[..., _MOUTH]
    change, (pull, resealed) = np.zeros_like(mouth), np.zeros((2, len(times)), np.float32)
    for row, strength in strengths.items():
        phone = phones[row]
        is_new = find(heard.phones, phone) is None
        if not is_new and strength == 1:
            continue
        rows = _rows(phone, _UNSEALED_SECONDS[0])
        share = _near(phone, times[rows], _BLEND_SECONDS)
        wanted = _wanted(mouth[:, rows], _look(phone, times[rows]), phone.name, is_new, strength)
        change[:, rows] += share[:, None] * (wanted - mouth[:, rows])
        pull[rows] += share
        resealed[rows] = np.maximum(resealed[rows], _near(phone, times[rows], _UNSEALED_SECONDS))
    layers[..., _MOUTH] = mouth + change / pull.clip(1)[:, None]
    closure = heard.closure * (1 - resealed)
    for phone in phones:
        if phone.name in BILABIALS and resealed[rows := _rows(phone, _CLOSURE_SECONDS[0])].any():
            # The lips part before the phone ends, so that the next one is on time.
            held = phone._replace(end=max(phone.end - 1 / RATE, phone.start + 1 / RATE))
            sealed = resealed[rows] * _near(held, times[rows], _CLOSURE_SECONDS)
            closure[rows] = np.maximum(closure[rows], sealed)
    return replace(heard, neutral=layers[0], style=layers[1], closure=closure, phones=phones)


def _rows(span: Span, margin: float) -> slice:
    return slice(max(0, int((span.start - margin) * RATE)), int((span.end + margin) * RATE) + 1)


def _near(span: Span, times: Times, reach: tuple[float, float]) -> Floats:
    return ramp(np.maximum(span.start - times, times - span.end), *reach).astype(np.float32)


def _look(phone: Span, times: Times) -> Floats:
    """(2, samples, mouth) its usual shape, as a neutral and a style layer. A diphthong glides."""
    first, *others = viseme_spans([phone])
    start, end = (LOOKS[VISEMES.index(each.name), _MOUTH] for each in (first, [first, *others][-1]))
    glide = ramp(times, first.end - 0.04, first.end + 0.04)[:, None]
    look = _SMALL_VOWELS.get(phone.name, 1) * (start + glide * (end - start))
    return np.array([(1 - STYLE_SHARE) * look, STYLE_SHARE * look], np.float32)


def _wanted(own: Floats, look: Floats, name: str, is_new: bool, strength: float) -> Floats:
    if name == SILENCE:
        return look
    shape = look if is_new else own
    if strength <= 1 or name in VOWELS:
        return shape * np.float32(strength)
    # A stronger consonant is a clearer one, and no more open.
    firm: Floats = shape + (strength - 1) * (look * np.where(_IS_LIP, 1.4, 1) - shape)
    return firm


def _retiming(
    phones: list[Phone], corrections: Sequence[Correction], seconds: float
) -> Retiming | None:
    """Where two corrections move one edge, the later wins."""
    extents: dict[Correction, tuple[float, float]] = {}
    for span, each in phones:
        if each and each.is_moved:
            extents[each] = extents.get(each, span)[0], span.end
    if not extents:
        return None
    moved = {edge for extent in extents.values() for edge in extent}
    anchors = [
        edge + inwards * _GIVING_SECONDS
        for span, each in phones
        if each not in extents and span.end - span.start > 1.2 * _GIVING_SECONDS
        for edge, inwards in ((span.start, 1), (span.end, -1))
        if edge in moved
    ]
    heard = np.unique([0, seconds, *anchors, *(edge for span, _ in phones for edge in span[:2])])
    played, tight = heard.copy(), _TIGHTEST * heard
    for each in filter(extents.__contains__, corrections):
        first, last = np.searchsorted(heard, extents[each]).tolist()
        start = played[first] if each.start is None else each.start
        end = max(played[last], start + SHORTEST_SECONDS) if each.end is None else each.end
        inside = slice(first, last + 1)
        edges = min(start, end - SHORTEST_SECONDS), end
        played[inside] = np.interp(heard[inside], extents[each], edges)
        slack = played - tight
        played[last:] = np.maximum.accumulate(slack[last:]) + tight[last:]
        played[first::-1] = np.minimum.accumulate(slack[first::-1]) + tight[first::-1]
    return Retiming(heard, played.clip(0, heard[-1]))


def _retimed(performance: Performance, retiming: Retiming) -> Performance:
    """Move the mouth in time. The brows and the head keep to the sound."""
    times = performance.times
    sources = np.interp(times, retiming.played, retiming.heard)
    rows = np.flatnonzero((np.abs(sources - times) > 1e-6) & (times < retiming.heard[-1]))
    layers = {name: getattr(performance, name).copy() for name in ("neutral", "style", "closure")}
    for name in ("neutral", "style"):
        layers[name][np.ix_(rows, _MOUTH)] = sample(layers[name], sources[rows])[:, _MOUTH]
    layers["closure"][rows] = sample_peaks(performance.closure, sources)[rows]
    phones, words = retiming.spans(performance.phones), retiming.spans(performance.words)
    return replace(performance, phones=phones, words=words, **layers)
