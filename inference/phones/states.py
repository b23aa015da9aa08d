"""The HMM's states: each phone has a first and a second half."""

import numpy as np
from numpy.typing import NDArray

from ...motion.performance import Floats
from ...motion.phones import PHONES, SILENCE

States = NDArray[np.intp]

STATES_PER_PHONE = 2
STATE_COUNT = len(PHONES) * STATES_PER_PHONE


def states_of(*phones: str) -> list[int]:
    return [
        PHONES.index(phone) * STATES_PER_PHONE + half
        for phone in phones
        for half in range(STATES_PER_PHONE)
    ]


SILENT_STATES = states_of(SILENCE)


def log_softmax(logits: Floats) -> Floats:
    """The listener's (..., states) logits as log posteriors. They are changed in place."""
    logits -= logits.max(axis=-1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=-1, keepdims=True))
    return logits
