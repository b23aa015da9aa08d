"""The speech sounds that Lipwright tells apart (ARPAbet), and stretches of time named by them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SILENCE = "SIL"
VOWELS = tuple("AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW".split())
CONSONANTS = tuple("B CH D DH F G HH JH K L M N NG P R S SH T TH V W Y Z ZH".split())
PHONES = (SILENCE, *VOWELS, *CONSONANTS)
BILABIALS = ("P", "B", "M")


class Span(NamedTuple):
    """A phone, word or cue, in seconds from the start of the sound."""

    start: float
    end: float
    name: str


def index_at(spans: Sequence[Span], times: NDArray[np.float64]) -> NDArray[np.intp]:
    """Which of the ordered spans holds each time; `len(spans)` where none does."""
    index = np.searchsorted([span.end for span in spans], times, side="right")
    starts = np.array([span.start for span in spans] + [np.inf])
    return np.where(starts[index] <= times, index, len(spans))


def has_speech(phones: Sequence[Span]) -> bool:
    return any(phone.name != SILENCE for phone in phones)


def is_speech(phones: Sequence[Span], times: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether someone speaks at each time."""
    return np.array([phone.name != SILENCE for phone in phones] + [False])[index_at(phones, times)]
