"""Timed phones to the 15 Oculus visemes, blended as neighbouring sounds blend in a mouth."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .performance import RATE, Floats, Times
from .phones import Span, index_at
from .sampling import around, convolved


class _Viseme(NamedTuple):
    phones: str
    dominance: float
    """How strongly it holds its shape against its neighbours."""
    lead_seconds: float
    """How early the mouth starts towards it. Rounding starts earliest."""


_VISEMES = {
    "sil": _Viseme("SIL", 1.0, 0.03),
    "PP": _Viseme("P B M", 3.0, 0.02),
    "FF": _Viseme("F V", 4.0, 0.02),
    "TH": _Viseme("TH DH", 2.0, 0.02),
    "DD": _Viseme("T D", 0.8, 0.02),
    "kk": _Viseme("K G NG HH", 0.4, 0.02),
    "CH": _Viseme("CH JH SH ZH", 2.0, 0.04),
    "SS": _Viseme("S Z", 1.5, 0.03),
    "nn": _Viseme("N L", 0.8, 0.02),
    "RR": _Viseme("R ER", 1.0, 0.04),
    "aa": _Viseme("AA AE AH AW AY", 1.0, 0.03),
    "E": _Viseme("EH EY", 1.0, 0.03),
    "ih": _Viseme("IH IY Y", 1.0, 0.03),
    "oh": _Viseme("AO OW OY", 1.5, 0.05),
    "ou": _Viseme("UW UH W", 2.0, 0.05),
}
VISEMES = tuple(_VISEMES)
_COLUMN = {
    phone: column
    for column, viseme in enumerate(_VISEMES.values())
    for phone in viseme.phones.split()
}
_GLIDES = {"AW": "UW", "AY": "IY", "EY": "IY", "OW": "UW", "OY": "IY"}
_GLIDE_START = 0.65
_RELEASE_SECONDS = 0.025
_REACH = 8
"""Samples on each side that a sound can affect."""


def viseme_spans(phones: Sequence[Span]) -> list[Span]:
    """Turn each phone into its viseme, and a diphthong into two."""
    spans = []
    for start, end, phone in phones:
        turn = start + (end - start) * _GLIDE_START if phone in _GLIDES else end
        spans.append(Span(start, turn, VISEMES[_COLUMN[phone]]))
        if turn < end:
            spans.append(Span(turn, end, VISEMES[_COLUMN[_GLIDES[phone]]]))
    return spans


def coarticulate(
    phones: Sequence[Span], times: Times, corrected: Sequence[tuple[Span, float]] = ()
) -> Floats:
    """(samples, 15) weights that sum to 1, at a Performance's own sample times."""
    spans = viseme_spans(phones)
    column = np.array([VISEMES.index(span.name) for span in spans] + [0])[index_at(spans, times)]
    boost = np.ones(len(times))
    for span, strength in corrected:
        boost[slice(*np.searchsorted(times, span[:2]))] = max(2 * strength**2, 0.01)
    rows = around(len(times), _REACH)
    pulls = _PULLS[column[rows], np.arange(rows.shape[1])] * boost[rows]
    cells = len(VISEMES) * np.arange(len(times))[:, None] + column[rows]
    weights = np.bincount(cells.ravel(), pulls.ravel(), len(times) * len(VISEMES))
    weights = weights.reshape(-1, len(VISEMES)).astype(np.float32)
    return weights / weights.sum(axis=1, keepdims=True)


def spread(curve: NDArray[Any], lead_seconds: float, release_seconds: float) -> Floats:
    """Smooth (samples,) so that it starts early and lingers, as a mouth's shapes do."""
    return convolved(curve, _kernel(lead_seconds, release_seconds)).astype(np.float32)


@cache
def _kernel(lead_seconds: float, release_seconds: float) -> Times:
    lag = np.arange(-_REACH, _REACH + 1) / RATE
    kernel = np.exp(-0.5 * (lag / np.where(lag < 0, lead_seconds, release_seconds)) ** 2)
    return kernel / kernel.sum()


_PULLS = np.array(
    [x.dominance * _kernel(x.lead_seconds, _RELEASE_SECONDS)[::-1] for x in _VISEMES.values()]
)
"""The pull of each viseme on a sample, from each of the rows `around` it."""
