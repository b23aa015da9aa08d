"""The frozen encoder and listener, run on sound as it arrives.

They were made to look both ways. So each step runs them on a few new frames and a little
look-ahead, after what they cached of earlier steps, and keeps only the new frames. Training makes
its features with this same code, on many streams at once.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....motion.performance import Floats
from ...backends import Network
from ...networks.layout import AHEAD_FRAMES, STEP_FRAMES, STEP_SPECTRA
from ...phones.states import STATE_COUNT, log_softmax
from ...rates import FRAME_SAMPLES
from .memory import Remembering

CONVOLUTION_FRAMES = 16
"""How many frames back any convolution reaches."""
_MEMORY_FRAMES = 200
"""How far back attention reaches, and over what the voice's level and colour are taken."""
_ONSET_RISE = 16.0
"""A voice starts when its power is this many times that of the loudest moment remembered."""
_ONSET_SPECTRA = 2 * (STEP_FRAMES + AHEAD_FRAMES - 1)
_PITCH_SAMPLES, _PITCHED = 2 * FRAME_SAMPLES, 0.4
"""A voice is this much like itself a period later."""
_HEARD_AHEAD, _STATES_AHEAD = (0, 2, 5), (0, 2, 4, 7)
"""A mouth moves before it is heard, so a frame is also told what the listener makes of these."""


class EncodedStep(NamedTuple):
    sound: Floats
    """(streams, STEP_FRAMES, sound_width): all that the decoder is told."""
    log_posteriors: Floats
    """(streams, STEP_FRAMES + AHEAD_FRAMES, states). The next step revises the look-ahead's."""
    for_detector: list[Floats]


def sound_width(encoder_width: int, listener_width: int) -> int:
    return encoder_width + len(_HEARD_AHEAD) * listener_width + len(_STATES_AHEAD) * STATE_COUNT


def primed(network: Callable[[str], Network], primer: Floats) -> list[Floats]:
    """The encoder's memory of `primer`, the front end's (1, PRIMER_FRAMES, 768) of any speech."""
    return network("encoder.step")(primer)[1:]


class Hearing:
    def __init__(
        self, network: Callable[[str], Network], primed: list[Floats] | None = None
    ) -> None:
        """`network` gives a network by name. `primed` is for a single stream.

        With only silence behind it, the encoder takes a first vowel for noise. So when a voice
        breaks a silence, its attention is given that memory of speech instead.
        """
        self._spectra = network("encoder.spectra")
        self._front_end = Remembering(
            network("encoder.front_step"), CONVOLUTION_FRAMES, AHEAD_FRAMES, 3
        )
        self._encoder = Remembering(network("encoder.step"), _MEMORY_FRAMES, AHEAD_FRAMES)
        self._listener = Remembering(network("listener.step"), CONVOLUTION_FRAMES, AHEAD_FRAMES, 2)
        self._primed = primed
        self._power: Floats | None = None

    def step(self, samples: Floats) -> EncodedStep:
        """float32 (streams, WINDOW_SAMPLES), each STEP_SAMPLES later than the last."""
        (power,) = self._spectra(samples)
        before = power[:, :0] if self._power is None else self._power
        remembered = np.concatenate([before, power], axis=1)
        self._power = remembered[:, : before.shape[1] + 2 * STEP_FRAMES][:, -2 * _MEMORY_FRAMES :]
        if self._primed and _voice_begins(samples[0], remembered[0]):
            self._encoder.kept = self._primed
        frames, *spectra = self._front_end(remembered)
        (features,) = self._encoder(frames)
        heard, logits = self._listener(features)
        log_posteriors = log_softmax(logits)
        told = [
            layer[:, ahead : ahead + STEP_FRAMES]
            for layer, aheads in (
                (features, (0,)),
                (heard, _HEARD_AHEAD),
                (np.exp(log_posteriors), _STATES_AHEAD),
            )
            for ahead in aheads
        ]
        return EncodedStep(np.concatenate(told, axis=2), log_posteriors, [features, *spectra])


def _voice_begins(samples: Floats, power: Floats) -> bool:
    """Whether a step is far louder than all before it, and has a pitch, as a hiss has not."""
    levels = power.sum(axis=1)
    latest_levels = levels[-_ONSET_SPECTRA:]
    # A stream may open in the middle of a word, with nothing before it to rise above.
    quiet = latest_levels.min() if len(levels) <= STEP_SPECTRA else levels[:-_ONSET_SPECTRA].max()
    if latest_levels.max() <= _ONSET_RISE * quiet:
        return False
    end = len(samples) - (_ONSET_SPECTRA - 1 - latest_levels.argmax()) * FRAME_SAMPLES // 2
    part = samples[end - _PITCH_SAMPLES : end].astype(np.float64)
    spectrum = np.fft.rfft(part - part.mean(), 2 * _PITCH_SAMPLES)
    likeness = np.fft.irfft(np.abs(spectrum) ** 2)[: _PITCH_SAMPLES // 2]
    returning = likeness * (np.minimum.accumulate(likeness) < 0)
    return bool(returning.max() > _PITCHED * likeness[0])
