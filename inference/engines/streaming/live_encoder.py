"""The frozen encoder and listener, run on sound as it arrives.

They were made to look both ways. So each step runs them on a few new frames and a little
look-ahead, after what they cached of earlier steps, and keeps only the new frames. Training makes
its features with this same code, on many streams at once.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ...networks import wav2vec2
from ...networks.blocks import Past
from ...networks.encoder import Encoder, mel_power, relative_log
from ...networks.listener import Listener
from ...phones.states import STATE_COUNT
from ...rates import FRAME_SAMPLES

STEP_FRAMES, AHEAD_FRAMES = 4, 8
STEP_SAMPLES = STEP_FRAMES * FRAME_SAMPLES
BEHIND_SAMPLES = 480
AHEAD_SAMPLES = (STEP_FRAMES + AHEAD_FRAMES - 1) * FRAME_SAMPLES + 360
"""A step hears this far round its first frame's centre: as far as its outermost spectra reach."""
WINDOW_SAMPLES = BEHIND_SAMPLES + AHEAD_SAMPLES
_MEMORY_FRAMES = 200
"""How far back attention reaches, and over what the voice's level and colour are taken."""
PRIMER_FRAMES = 100
_ONSET_RISE = 16.0
"""In power, over the loudest moment that is remembered."""
_ONSET_SPECTRA = 2 * (STEP_FRAMES + AHEAD_FRAMES - 1)
_PITCH_SAMPLES, _PITCHED = 2 * FRAME_SAMPLES, 0.4
"""A voice is this much like itself a period later."""
_HEARD_AHEAD, _STATES_AHEAD = (0, 2, 5), (0, 2, 4, 7)
"""A mouth moves before it is heard, so a frame is also told what the listener makes of these."""


class EncodedStep(NamedTuple):
    sound: Tensor
    """(streams, STEP_FRAMES, sound_width): all that the decoder is told."""
    log_posteriors: Tensor
    """(streams, STEP_FRAMES + AHEAD_FRAMES, states). The next step revises the look-ahead's."""


def sound_width(listener_width: int) -> int:
    return wav2vec2.WIDTH + len(_HEARD_AHEAD) * listener_width + len(_STATES_AHEAD) * STATE_COUNT


class Hearing:
    def __init__(self, encoder: Encoder, listener: Listener, primer: Tensor | None = None) -> None:
        """`primer`, for a single stream, is the front end's (1, PRIMER_FRAMES, 768) of any speech.

        With only silence behind it, the encoder takes a first vowel for noise. So when a voice
        breaks a silence, its attention is given that speech to remember instead.
        """
        self._encoder, self._listener = encoder, listener
        self._past = Past(_MEMORY_FRAMES, STEP_FRAMES)
        self._spectra = Past(2 * _MEMORY_FRAMES, 2 * STEP_FRAMES)
        self._primed = None if primer is None else Past(PRIMER_FRAMES)
        if primer is not None:
            encoder.transform(primer, self._primed)

    def step(self, samples: Tensor) -> EncodedStep:
        """float32 (streams, WINDOW_SAMPLES), each STEP_SAMPLES later than the last."""
        front_end = self._encoder.front_end
        power = mel_power(samples, front_end.bands)[:, 2:-1]
        remembered = self._spectra.extend(self, power)
        if self._primed and _voice_begins(samples[0], remembered[0]):
            self._past.borrow(self._primed)
        mel = relative_log(remembered)
        frames = front_end.hear(
            mel[:, -power.shape[1] :], mel.mean(dim=1, keepdim=True), self._past
        )
        features = self._encoder.transform(frames, self._past)
        heard, logits = self._listener(features, self._past)
        log_posteriors = logits.float().log_softmax(dim=2)
        posteriors = log_posteriors.exp().to(heard)
        told = [
            layer[:, ahead : ahead + STEP_FRAMES]
            for layer, aheads in (
                (features, (0,)),
                (heard, _HEARD_AHEAD),
                (posteriors, _STATES_AHEAD),
            )
            for ahead in aheads
        ]
        return EncodedStep(torch.cat(told, dim=2), log_posteriors)


def _voice_begins(samples: Tensor, power: Tensor) -> bool:
    """Whether a step is far louder than all before it, and has a pitch, as a hiss has not."""
    levels = power.sum(dim=1)
    loudest, place = levels[-_ONSET_SPECTRA:].max(dim=0)
    # A stream may open in the middle of a word, with nothing before it to rise above.
    is_first = len(levels) <= 2 * (STEP_FRAMES + AHEAD_FRAMES) + 1
    quiet = levels[-_ONSET_SPECTRA:].min() if is_first else levels[:-_ONSET_SPECTRA].max()
    if loudest <= _ONSET_RISE * quiet:
        return False
    end = len(samples) - (_ONSET_SPECTRA - 1 - int(place)) * FRAME_SAMPLES // 2
    part = samples[end - _PITCH_SAMPLES : end].cpu().double()
    spectrum = torch.fft.rfft(part - part.mean(), 2 * _PITCH_SAMPLES)
    likeness = torch.fft.irfft(spectrum.abs().square())[: _PITCH_SAMPLES // 2]
    returning = likeness * (likeness.cummin(dim=0).values < 0)
    return bool(returning.max() > _PITCHED * likeness[0])
