"""The `streaming` engine: samples to the mouth, a step at a time, as they arrive."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from ....motion.performance import Floats, Performance
from ....motion.sampling import ramp
from ...networks.causal_decoder import CausalDecoder, Decoding
from ...networks.encoder import Encoder
from ...networks.listener import Listener
from ...phones.phone_model import PhoneModel
from ...phones.states import SILENT_STATES
from ...phones.timing import Timing, confidence_of, phone_spans, time_speech
from ...rates import FRAME_SAMPLES, SAMPLE_RATE, frame_count
from ...windows import Progress
from ..articulation import articulate, layers
from .follower import Follower, Stretch, join
from .live_encoder import (
    AHEAD_SAMPLES,
    BEHIND_SAMPLES,
    STEP_FRAMES,
    STEP_SAMPLES,
    WINDOW_SAMPLES,
    Hearing,
)

_END_FRAMES = 7
"""Silence at the end of a whole sound, however short, is used to come to rest in."""
_PROGRESS_SAMPLES = SAMPLE_RATE


@dataclass(frozen=True)
class Streaming:
    """The engine's networks, which any number of streams may share."""

    encoder: Encoder
    listener: Listener
    phone_model: PhoneModel
    decoder: CausalDecoder
    """On the CPU in float32: a frame at a time, it is too small for anything else to be faster."""

    def perform(
        self, samples: Floats, script: str, progress: Progress | None = None
    ) -> Performance:
        """A whole sound, heard as a stream. Only a script's timing looks further ahead."""
        frames, seconds = frame_count(len(samples)) + 1, len(samples) / SAMPLE_RATE
        stream, steps = Stream(self), []
        padded = np.pad(samples, (0, frames * FRAME_SAMPLES - len(samples) + AHEAD_SAMPLES - 1))
        for start in range(0, len(padded), _PROGRESS_SAMPLES):
            part = padded[start : start + _PROGRESS_SAMPLES]
            steps += [step.cut(slice(STEP_FRAMES)) for step in stream.feed(part)]
            if progress:
                progress((start + len(part)) / len(padded))
        whole = join(steps).cut(slice(frames))
        if script.strip():
            timing = time_speech(self.phone_model, whole.log_posteriors, script)
            return articulate(whole.decoded, timing, seconds)
        if silent := np.isin(whole.states[::-1], SILENT_STATES).cumprod().sum():
            whole.activity[::-1] *= ramp(np.arange(frames), 0, min(silent, _END_FRAMES))
        return as_performance(whole, seconds)


class Stream:
    """One voice. The steps are of one size, so how its sound is cut up makes no difference."""

    @torch.inference_mode()
    def __init__(self, engine: Streaming) -> None:
        primer = engine.decoder.primer.to(engine.listener.prior)
        self._device = primer.device
        self._hearing = Hearing(engine.encoder, engine.listener, primer)
        self._decoding = Decoding(engine.decoder)
        self._follower = Follower(engine.phone_model)
        self._samples: Floats = np.zeros(BEHIND_SAMPLES, np.float32)

    def feed(self, samples: Floats) -> Iterator[Stretch]:
        """Each step that these mono samples at 16 kHz complete, as Follower gives it."""
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        while len(self._samples) >= WINDOW_SAMPLES:
            window, self._samples = self._samples[:WINDOW_SAMPLES], self._samples[STEP_SAMPLES:]
            yield self._step(window)

    @torch.inference_mode()
    def _step(self, window: Floats) -> Stretch:
        heard = self._hearing.step(torch.tensor(window, device=self._device)[None])
        decoded = self._decoding.step(heard.sound.float().cpu())
        return self._follower.step(decoded[0].numpy(), heard.log_posteriors[0].cpu().numpy())


def as_performance(stretch: Stretch, seconds: float) -> Performance:
    posteriors, states = np.exp(stretch.log_posteriors), stretch.states
    timing = Timing(posteriors, phone_spans(states), confidence_of(posteriors, states))
    return layers(stretch.mouth, stretch.closure, stretch.activity, timing, seconds)
