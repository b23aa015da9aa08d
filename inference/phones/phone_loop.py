"""Viterbi through the free phone loop, on all the pieces of a long sound side by side.

`hmm.viterbi` takes a step of Python for each frame, which would be most of the time on a GPU. Any
phone may follow any other, so the likeliest path soon forgets where it began, and pieces with a
margin agree with the whole.
"""

from itertools import pairwise

import numpy as np

from ...motion.performance import Floats
from .hmm import Logs, viterbi
from .phone_model import PhoneModel
from .states import States

_PIECE_FRAMES, _MARGIN_FRAMES = 250, 40
_FEWEST_PIECES = 6
"""Fewer are quicker as one."""


def likeliest_states(model: PhoneModel, emissions: Logs) -> States:
    frames, length = np.arange(len(emissions)), _PIECE_FRAMES + 2 * _MARGIN_FRAMES
    if len(frames) < _FEWEST_PIECES * _PIECE_FRAMES:
        states = viterbi(model.loop, emissions)
        assert states is not None  # The loop may start and end anywhere.
        return states
    starts = (frames[::_PIECE_FRAMES] - _MARGIN_FRAMES).clip(0, len(frames) - length)
    scores = np.empty((length, emissions.shape[1], len(starts)), np.float32)
    for offset, row in enumerate(scores):
        row[:] = emissions[starts + offset].T
    transitions = model.transitions.astype(np.float32)
    _add_best_ways(scores, transitions)
    paths = [scores[-1].argmax(axis=0)]
    for row in scores[-2::-1]:
        paths.append((row + transitions[:, paths[-1]]).argmax(axis=0))
    pieces = frames // _PIECE_FRAMES
    return np.array(paths[::-1])[frames - starts[pieces], pieces]


def _add_best_ways(scores: Floats, transitions: Floats) -> None:
    """Add to each of the (frames, states, pieces) emissions the score of the best way
    to reach it.
    """
    stay, go_on = transitions.diagonal()[:, None], transitions.diagonal(1)[::2, None]
    between = transitions[1::2, ::2, None]
    for before, now in pairwise(scores):
        best = before + stay
        np.maximum(best[::2], (before[1::2, None] + between).max(axis=0), out=best[::2])
        np.maximum(best[1::2], before[::2] + go_on, out=best[1::2])
        now += best
