"""Which phones may well have been others that look different."""

from collections.abc import Sequence

import numpy as np

from ...motion.performance import RATE, Floats
from ...motion.phones import DOUBTFUL_PHONE, PHONES, SILENCE, Span
from ..phones.states import STATES_PER_PHONE

_LOOK_ALIKE = (
    "P B M",
    "F V",
    "W UW UH OW OY AO R ER",
    "AA AE AH AW AY EH EY AO HH",
    "IH IY Y EY EH AH ER HH",
    "T D N L K G NG HH TH DH S Z SH ZH CH JH Y IH SIL",
)
"""Taking one of a group for another changes the mouth too little to be worth a look."""
_MEMBERS = np.array([np.isin(PHONES, group.split()) for group in _LOOK_ALIKE])
_ALIKE = (_MEMBERS.T @ _MEMBERS).astype(np.float32).repeat(STATES_PER_PHONE, axis=1)
_DOUBTFUL = 0.55


def doubtful(phones: Sequence[Span], posteriors: Floats) -> tuple[Span, ...]:
    if not phones:
        return ()
    starts = np.array([round(span.start * RATE + 0.4) for span in phones]).clip(
        0, len(posteriors) - 1
    )
    sums = np.add.reduceat(posteriors, starts)
    alike = _ALIKE[[PHONES.index(span.name) for span in phones]]
    is_unsure = (sums * alike).sum(axis=1) < _DOUBTFUL * sums.sum(axis=1)
    return tuple(
        span._replace(name=DOUBTFUL_PHONE)
        for span, unsure in zip(phones, is_unsure.tolist(), strict=True)
        if unsure and span.name != SILENCE
    )
