"""Phones, gestures and rest for a mouth whose future is known only as far as the look-ahead."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....motion.performance import Floats
from ....motion.phones import BILABIALS
from ....motion.sampling import ramp
from ...networks.layout import AHEAD_FRAMES, STEP_FRAMES
from ...phones.hmm import viterbi
from ...phones.phone_model import PhoneModel
from ...phones.states import SILENT_STATES, STATE_COUNT, States, states_of
from ...phones.timing import PHRASE_GAP_FRAMES, SURELY_SPEECH
from ..articulation import shape
from .events import NO_ACTS

_BEHIND_FRAMES = 8
"""How many frames back a gesture reaches."""
_EASE_FRAMES, _QUICKEST_EASE_FRAMES = 6, 3
"""The mouth takes this long to go to rest or come from it, or less if speech is upon it."""
_LINGER_FRAMES, _PREPARE_FRAMES = np.full((2, STATE_COUNT), [[8], [11]])
"""How long it stays open after each state, and opens before it. Speakers stay open to breathe."""
# Round shut lips, that would be a gasp.
_LINGER_FRAMES[states_of(*BILABIALS)], _PREPARE_FRAMES[states_of(*BILABIALS)] = 0, 2
_SPOKEN = np.isin(range(STATE_COUNT), SILENT_STATES, invert=True)


class Stretch(NamedTuple):
    """Some frames of a stream. Each member has a row for each."""

    decoded: Floats
    """The mouth as the decoder gave it."""
    log_posteriors: Floats
    states: States
    mouth: Floats
    """The mouth, with its gestures added."""
    closure: Floats
    activity: Floats
    acts: Floats
    """The vocal events, as EventFollower gives them."""

    def cut(self, frames: slice) -> "Stretch":
        return Stretch._make(each[frames].copy() for each in self)


def join(stretches: Sequence[Stretch]) -> Stretch:
    return Stretch._make(np.concatenate(each) for each in zip(*stretches, strict=True))


class Follower:
    def __init__(self, model: PhoneModel) -> None:
        self._model = model
        self._behind: Stretch | None = None
        self._ways_on = model.loop.first
        self._in_phrase = False
        self._silent_frames = PHRASE_GAP_FRAMES
        self._linger_frames = 0
        self._readiness = 0.0

    def step(self, decoded: Floats, log_posteriors: Floats, acts: Floats = NO_ACTS) -> Stretch:
        """The step's own frames, which are final, and then a guess at those of its look-ahead."""
        states = self._states(log_posteriors)
        activity = ramp([self._ease(states[frame:]) for frame in range(STEP_FRAMES)], 0, 1)
        decoded = _held(decoded)
        behind = self._behind[:2] if self._behind else (decoded[:0], log_posteriors[:0])
        mouth, _, closure = shape(
            np.vstack([behind[0], decoded]), np.exp(np.vstack([behind[1], log_posteriors]))
        )
        own = slice(-len(states), None)
        stretch = Stretch(
            decoded, log_posteriors, states, mouth[own], closure[own], _held(activity), acts
        )
        self._behind = latest(self._behind, stretch.cut(slice(STEP_FRAMES)), _BEHIND_FRAMES)
        return stretch

    def _states(self, log_posteriors: Floats) -> States:
        """The likeliest way on from the last final state. A phrase must begin surely as speech."""
        model = self._model
        states = viterbi(model.loop, model.emissions(log_posteriors), first=self._ways_on)
        assert states is not None  # The loop may end anywhere.
        self._ways_on = model.transitions[states[STEP_FRAMES - 1]]
        silence = np.exp(log_posteriors[:, SILENT_STATES]).sum(axis=1)
        self._in_phrase &= self._silent_frames < PHRASE_GAP_FRAMES
        self._in_phrase |= bool(silence.min() < SURELY_SPEECH)
        return states if self._in_phrase else np.full_like(states, SILENT_STATES[0])

    def _ease(self, coming: States) -> float:
        """Go one frame towards speech, which is 1, or towards rest. `coming` begins with it."""
        until = int(_SPOKEN[coming].argmax())
        is_wanted = _SPOKEN[coming[until]] and until <= _PREPARE_FRAMES[coming[until]]
        self._silent_frames += 1
        if _SPOKEN[coming[0]]:
            self._silent_frames, self._linger_frames = 0, _LINGER_FRAMES[coming[0]]
        if is_wanted:
            needed = (1 - self._readiness) / (until + 1)
            self._readiness += min(max(needed, 1 / _EASE_FRAMES), 1 / _QUICKEST_EASE_FRAMES)
        elif self._silent_frames > self._linger_frames:
            self._readiness -= 1 / _EASE_FRAMES
        self._readiness = min(max(self._readiness, 0), 1)
        return self._readiness


def latest(earlier: Stretch | None, later: Stretch, frames: int) -> Stretch:
    return (join([earlier, later]) if earlier else later).cut(slice(-frames, None))


def _held(final: Floats) -> Floats:
    """The last of a step's own rows, repeated through its look-ahead."""
    rows = np.arange(STEP_FRAMES + AHEAD_FRAMES).clip(max=STEP_FRAMES - 1)
    return final[rows].astype(np.float32)
