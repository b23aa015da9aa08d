"""Running the sync model on a sound and a mouth of any length."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..motion.performance import RATE, Floats, Times
from ..motion.phones import is_speech
from ..motion.sampling import sample
from ..motion.sync import DELAYS, REACH, Evidence
from .engine import Engine
from .phones.states import log_softmax
from .phones.timing import time_speech
from .windows import Progress, Windows

_LIP_WINDOWS = Windows(longest=3000, overlap=200)
_RUN_UP = 3
"""The lips start on a word this many samples before it is heard, and finish as long after."""


class Speech(NamedTuple):
    """The samples of a sound in which someone speaks."""

    seconds: Times
    vectors: Floats


class Checker:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def hear(self, samples: Floats, progress: Progress | None = None) -> Speech:
        engine, network = self._engine, self._engine.backend.network

        def read(features: Floats) -> list[Floats]:
            return [network("listener")(features)[1], *network("sync.hear")(features)]

        logits, vectors = engine.encode(samples, read, progress)
        phones = time_speech(engine.phone_model, log_softmax(logits), "").phones
        seconds = np.arange(len(vectors)) / RATE
        speaking = _around(is_speech(phones, seconds), _RUN_UP).any(axis=-1)
        return Speech(seconds[speaking], vectors[speaking])

    def compare(
        self, speech: Speech, measures: Floats, seen: NDArray[np.bool_] | None = None
    ) -> Evidence:
        """`measures` are the lips', from 0 s on the clock of `speech`."""
        see = self._engine.backend.network("sync.see")
        (lips,) = _LIP_WINDOWS.run(see, measures.astype(np.float32))
        known = np.ones(len(lips)) if seen is None else seen.astype(float)
        fit = np.empty((len(speech.seconds), len(DELAYS)), np.float32)
        for column, delay in enumerate(DELAYS):
            times = speech.seconds + delay
            is_known = np.interp(times * RATE, np.arange(len(lips)), known, 0, 0) > 0.5
            fit[:, column] = np.where(
                is_known, (speech.vectors * sample(lips, times)).sum(1), np.nan
            )
        moves_mm = np.ptp(_around(measures[:, :2], REACH), axis=-1).max(axis=1)
        return Evidence(speech.seconds, fit, sample(moves_mm, speech.seconds))


def _around(values: NDArray[Any], reach: int) -> NDArray[Any]:
    """The values with a new last axis that holds each row's neighbours."""
    padded = np.pad(values, [(reach, reach)] + [(0, 0)] * (values.ndim - 1), "edge")
    return sliding_window_view(padded, 2 * reach + 1, axis=0)
