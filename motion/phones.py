"""The speech sounds that Lipwright tells apart (ARPAbet), and stretches of time named by them."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SILENCE = "SIL"
VOWELS = tuple("AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW".split())
CONSONANTS = tuple("B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH".split())
PHONES = (SILENCE, *VOWELS, *CONSONANTS)
BILABIALS = ("P", "B", "M")
EVENTS = ("laugh", "scream", "effort", "gasp", "sigh", "cry", "cough", "hum")
"""The vocal events: what a voice does besides speak and sing."""
DOUBTFUL_PHONE, STILL_VOICE = "phone", "voice"
"""The two kinds of doubt: a phone may be another one, or a voice has left the mouth still."""


class Span(NamedTuple):
    """A phone, word, event or cue, in seconds from the start of the sound."""

    start: float
    end: float
    name: str


def index_at(spans: Sequence[Span], times: NDArray[np.float64]) -> NDArray[np.intp]:
    """Which of the ordered spans holds each time; `len(spans)` where none does."""
    index = np.searchsorted([span.end for span in spans], times, side="right")
    starts = np.array([span.start for span in spans] + [np.inf])
    return np.where(starts[index] <= times, index, len(spans))


def laid_over(spans: Sequence[Span], others: Sequence[Span]) -> tuple[Span, ...]:
    """The ordered `spans`, with the ordered `others` cut into them."""
    return tuple(sorted([*without(spans, others), *others]))


def without(spans: Sequence[Span], holes: Sequence[Span]) -> list[Span]:
    """What is left of the spans outside the ordered `holes`."""
    ends, pieces = [hole.end for hole in holes], []
    for start, end, name in spans:
        row = bisect_right(ends, start)
        while row < len(holes) and holes[row].start < end:
            pieces.append(Span(start, holes[row].start, name))
            start, row = holes[row].end, row + 1
        pieces.append(Span(start, end, name))
    return [piece for piece in pieces if piece.end - piece.start > 1e-4]


def has_speech(phones: Sequence[Span]) -> bool:
    return any(phone.name != SILENCE for phone in phones)


def is_speech(phones: Sequence[Span], times: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether someone speaks at each time."""
    return np.array([phone.name != SILENCE for phone in phones] + [False])[index_at(phones, times)]
