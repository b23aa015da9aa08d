"""The `streaming` engine: samples to the mouth, a step at a time, as they arrive."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ....motion.performance import RATE, Floats, Performance
from ....motion.sampling import ramp
from ...backends import Backend
from ...networks.layout import (
    AHEAD_FRAMES,
    AHEAD_SAMPLES,
    BEHIND_SAMPLES,
    DECODER_SPAN,
    STEP_FRAMES,
    STEP_SAMPLES,
    WINDOW_SAMPLES,
)
from ...phones.phone_model import PhoneModel
from ...phones.states import SILENT_STATES
from ...phones.timing import Timing, confidence_of, phone_spans
from ...rates import FRAME_SAMPLES, SAMPLE_RATE, frame_count
from ...windows import Progress
from ..articulation import articulate, layers
from .events import NO_ACTS, EventFollower
from .follower import Follower, Stretch, join
from .live_encoder import CONVOLUTION_FRAMES, Hearing, primed
from .memory import Remembering

_END_FRAMES = 7
"""Silence at the end of a whole sound, however short, is used to come to rest in."""
_PROGRESS_SAMPLES = SAMPLE_RATE


class Streaming:
    """The engine's networks, which any number of streams may share."""

    def __init__(self, backend: Backend, phone_model: PhoneModel) -> None:
        self.network, self.phone_model = backend.stream_network, phone_model
        weights = backend.weights("streaming")
        self.primed = primed(self.network, weights.floats("primer"))
        self.code_size = len(weights.tensors["codes.bias"])

    def perform(
        self,
        samples: Floats,
        time: Callable[[Floats], Timing] | None,
        progress: Progress | None = None,
    ) -> Performance:
        """A whole sound, heard as a stream. Only a script, by which to `time` it, looks ahead."""
        frames, seconds = frame_count(len(samples)) + 1, len(samples) / SAMPLE_RATE
        stream, steps = Stream(self, plays_events=False), []
        padded = np.pad(samples, (0, frames * FRAME_SAMPLES - len(samples) + AHEAD_SAMPLES - 1))
        for start in range(0, len(padded), _PROGRESS_SAMPLES):
            part = padded[start : start + _PROGRESS_SAMPLES]
            steps += [step.cut(slice(STEP_FRAMES)) for step in stream.feed(part)]
            if progress:
                progress((start + len(part)) / len(padded))
        whole = join(steps).cut(slice(frames))
        if time:
            return articulate(whole.decoded, time(whole.log_posteriors), seconds)
        if silent := np.isin(whole.states[::-1], SILENT_STATES).cumprod().sum():
            whole.activity[::-1] *= ramp(np.arange(frames), 0, min(silent, _END_FRAMES))
        posteriors, states = np.exp(whole.log_posteriors), whole.states
        timing = Timing(posteriors, phone_spans(states), confidence_of(posteriors, states))
        return layers(whole.mouth, whole.closure, whole.activity, timing, seconds)


class Stream:
    """Animates one voice.

    The steps are of one size, so how its sound is cut up makes no difference.
    """

    def __init__(self, engine: Streaming, plays_events: bool = True) -> None:
        """A whole sound's events are better found afterwards, when all of each is known."""
        self._events = EventFollower() if plays_events else None
        self._detect = Remembering(
            engine.network("detector.step"), CONVOLUTION_FRAMES, AHEAD_FRAMES
        )
        self._hearing = Hearing(engine.network, engine.primed)
        self._decoding = Decoding(engine)
        self._follower = Follower(engine.phone_model)
        self._samples: Floats = np.zeros(BEHIND_SAMPLES, np.float32)

    def feed(self, samples: Floats) -> Iterator[Stretch]:
        """Yield each step that these mono samples at 16 kHz complete, as Follower gives it."""
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32)
        while len(self._samples) >= WINDOW_SAMPLES:
            window, self._samples = self._samples[:WINDOW_SAMPLES], self._samples[STEP_SAMPLES:]
            yield self._step(window)

    def _step(self, window: Floats) -> Stretch:
        heard, acts = self._hearing.step(window[None]), NO_ACTS
        if self._events:
            (voice,) = self._detect(*heard.for_detector)
            acts = self._events.step(voice[0], window[BEHIND_SAMPLES:])
        return self._follower.step(self._decoding.step(heard.sound), heard.log_posteriors[0], acts)


class Decoding:
    """The decoder's state for one stream. Each frame's codes follow from those before it."""

    def __init__(self, engine: Streaming) -> None:
        self._decode = Remembering(engine.network("streaming"), DECODER_SPAN - 1, results=2)
        self.codes: Floats = np.zeros((1, 1, engine.code_size), np.float32)
        """The codes of the last step's frames."""
        self._done = 0

    def step(self, sound: Floats) -> Floats:
        """The next (1, STEP_FRAMES, sound_width) to (STEP_FRAMES, len(MOUTH))."""
        first = np.array([self._done % RATE], np.float32)
        self.codes, mouths = self._decode(sound, self.codes[:, -1:], first)
        self._done += STEP_FRAMES
        return mouths[0]


def as_performance(stretch: Stretch) -> Performance:
    """A stretch as a Performance.

    It is shown at once, so no time is spent on how sure its phones are.
    """
    untimed, seconds = Timing(stretch.log_posteriors, (), 1), len(stretch.states) / RATE
    take = layers(stretch.mouth, stretch.closure, stretch.activity, untimed, seconds)
    return replace(take, phones=phone_spans(stretch.states))
