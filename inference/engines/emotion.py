"""Auto emotion: what the voice suggests, phrase by phrase."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...motion.performance import RATE, Floats
from ...motion.phones import Span, is_speech
from ...motion.sampling import ramp
from ...options.settings import EMOTIONS

HEARD = ("neutral", "joy", "anger", "sadness", "fear", "disgust")
"""Nobody in the training data is surprised."""

_COLUMNS = [EMOTIONS.index(name) for name in HEARD[1:]]
_PAUSE_FRAMES, _LONGEST_PHRASE_FRAMES = 20, 300
_DOUBT_FRAMES = 15
"""Each phrase is heard beside this many frames of neutral speech, so that a word proves little."""
_LEAD_OVER_NEUTRAL = (0.15, 0.6)
_AMOUNTS = (0.3, 0.8)
"""An emotion shows at the first amount from the first lead, and at the second from the second.
A wrong face is worse than a calm one."""
_ONSET_FRAMES, _LINGER_FRAMES, _FADE_FRAMES = 20, 15, 45


def suggest(scores: Floats, phones: Sequence[Span]) -> Floats:
    """A Performance's `emotion` layer, from the classifier's scores for each of its samples."""
    frames = np.arange(len(scores))
    calm = np.zeros(len(EMOTIONS), np.float32)
    keys: list[tuple[float, Floats]] = [(-_ONSET_FRAMES - _LINGER_FRAMES - _FADE_FRAMES, calm)]
    for phrase in _phrases(np.flatnonzero(is_speech(phones, frames / RATE))):
        amounts, (ended, before) = _amounts(scores[phrase]), keys[-1]
        onset = phrase[0] - _ONSET_FRAMES
        if onset > ended + _LINGER_FRAMES + _FADE_FRAMES:
            keys += _fading(ended, before)
        # The face changes just before the voice does, or as it does where there is no pause.
        onset = max(onset, keys[-1][0] + 1)
        arrived = onset + _ONSET_FRAMES
        keys += [(onset, keys[-1][1]), (arrived, amounts), (max(phrase[-1], arrived + 1), amounts)]
    at, values = map(np.array, zip(*keys, *_fading(*keys[-1]), strict=True))
    place = np.interp(frames, at, np.arange(len(at)))
    key = place.astype(int).clip(max=len(at) - 2)
    eased = values[key] + ramp(place - key, 0, 1)[:, None] * (values[key + 1] - values[key])
    return eased.astype(np.float32)


def _phrases(speech: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    runs = np.split(speech, np.flatnonzero(np.diff(speech) > _PAUSE_FRAMES) + 1)
    return [
        phrase
        for run in runs
        if len(run)
        for phrase in np.array_split(run, -(-len(run) // _LONGEST_PHRASE_FRAMES))
    ]


def _amounts(scores: Floats) -> Floats:
    neutral, *others = scores.sum(axis=0)
    leads = (np.array(others) - neutral - _DOUBT_FRAMES) / (len(scores) + _DOUBT_FRAMES)
    amounts = np.zeros(len(EMOTIONS), np.float32)
    if leads.max() > _LEAD_OVER_NEUTRAL[0]:
        amounts[_COLUMNS[leads.argmax()]] = np.interp(leads.max(), _LEAD_OVER_NEUTRAL, _AMOUNTS)
    return amounts


def _fading(ended: float, amounts: Floats) -> list[tuple[float, Floats]]:
    lingered = ended + _LINGER_FRAMES
    return [(lingered, amounts), (lingered + _FADE_FRAMES, 0 * amounts)]
