"""The one door to the engines: samples to a Performance."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..motion.performance import RATE, Floats, Performance
from ..options.settings import Settings
from .backends import Backend
from .engines.actor_decoders import Actors
from .engines.articulation import articulate
from .engines.emotion import suggest
from .engines.event_spans import decibels
from .engines.expressive import Expressive
from .engines.expressive.changes import with_styles
from .engines.expressive.prosody import prosody, tones_of
from .engines.expressive.references import find_style
from .engines.streaming import Streaming
from .engines.voice import voiced
from .networks.layout import DECODER_WINDOWS, ENCODER_WINDOWS
from .phones.phone_model import PhoneModel
from .phones.states import log_softmax
from .phones.timing import Timing, time_speech
from .rates import FRAME_SAMPLES, SAMPLE_RATE, frame_count
from .stored import FOLDER, Weights
from .windows import Progress

if TYPE_CHECKING:
    from .backends.devices import Device

_ENCODER_SHARE = 0.8
"""The encoder's share of the time that a Performance takes."""
_WHOLE_SHARE = 0.15
"""The share of the `streaming` engine's time in which it hears the sound as a whole."""
_AFTER_THE_ENCODER = ["listener", "precise.condense", "emotion", "detector", "precise"]
_EXPRESSIVE = ["expressive.hear", "expressive.mixture", "expressive", "expressive.depart"]
_PIECE_FRAMES = 10_000
_CARD_FRAMES = 60 * RATE
"""The CPU is done with a shorter sound before a graphics card has started."""
_REMEMBERED_FRAMES = 20 * 60 * RATE
"""Besides the last sound, however long. A longer one is kept in half precision."""


@dataclass(frozen=True, eq=False)
class Heard:
    """What is kept of a sound, so that another take of it does not run the encoder."""

    seconds: float
    decibels: Floats
    tones: Floats
    sound: Floats
    """What the decoder is told."""
    log_posteriors: Floats
    emotion_scores: Floats
    voice: Floats
    """The detector's."""


class Engine:
    """The networks, each loaded when it is first needed. Make one and keep it."""

    def __init__(
        self,
        device: "str | Device" = "auto",
        *,
        weights_folder: Path = FOLDER,
        before_card: Callable[[], None] | None = None,
    ) -> None:
        self.backend = Backend(device, weights_folder, before_card)
        self.device, self.weights_folder = device, weights_folder
        self.encoder_id = self.backend.encoder_id
        listener = self.backend.weights("listener")
        self.phone_model = PhoneModel(
            *(listener.floats(name).astype(np.float64) for name in ("transitions", "prior"))
        )
        self.actors = Actors(self.backend)
        self._remembered: dict[tuple[bytes, Weights | None], Heard] = {}

    @property
    def description(self) -> str:
        return self.backend.description

    @cached_property
    def expressive(self) -> Expressive:
        return Expressive(self.backend, self.backend.weights("expressive").floats("presets"))

    @cached_property
    def streaming(self) -> Streaming:
        return Streaming(self.backend, self.phone_model)

    def perform(
        self,
        samples: Floats,
        settings: Settings,
        progress: Progress | None = None,
        start_seconds: float = 0.0,
    ) -> Performance:
        """`samples` are mono, at 16 kHz and any level. To cancel, raise from `progress`.

        `start_seconds` is where they begin in their file, whose times a subtitle gives.
        """
        samples = np.ascontiguousarray(samples, np.float32)
        time, scripted = (
            partial(self.time, settings, start_seconds),
            bool(settings.transcript.strip()),
        )
        if settings.engine == "streaming":
            heard = self.hear(samples, None, _part(progress, 0, _WHOLE_SHARE))
            rest = _part(progress, _WHOLE_SHARE, 1)
            speak = partial(self.streaming.perform, samples, time if scripted else None, rest)
        else:
            networks = _AFTER_THE_ENCODER
            if settings.engine == "expressive":  # A bad style is refused before the long work.
                find_style(self, settings.style, _part(progress, 0, 0))
                networks = networks + _EXPRESSIVE
            self.backend.load_ahead(networks)
            heard = self.hear(samples, self.actor(settings), _part(progress, 0, _ENCODER_SHARE))
            del samples  # An hour of them is half of all the memory that is needed.
            speak = partial(self._decode, heard, time, settings, _part(progress, _ENCODER_SHARE, 1))
        # Nothing here holds the first take, so its layers are freed as soon as they are replaced.
        take = voiced(speak(), heard.decibels, heard.voice, scripted, heard.tones[:, 2])
        emotion = suggest(heard.emotion_scores, take.phones)
        return replace(take, emotion=emotion, notices=(*take.notices, *_unused(settings)))

    def _decode(
        self,
        heard: Heard,
        time: Callable[[Floats], Timing],
        settings: Settings,
        progress: Progress | None,
    ) -> Performance:
        timing = time(heard.log_posteriors)
        decode = self.backend.network("precise", self.actor(settings))
        capacity = self.backend.capacity
        (mouth,) = DECODER_WINDOWS.run(decode, heard.sound, timing.posteriors, capacity=capacity)
        if settings.engine != "expressive":
            return articulate(mouth, timing, heard.seconds)
        said = prosody(heard.tones, timing.posteriors)

        def styled(name: str) -> Performance:
            style, seed = find_style(self, name), settings.seed
            return self.expressive.perform(
                mouth, said, timing, heard.seconds, style, seed, progress
            )

        return with_styles(styled, settings.style, timing.directions)

    def actor(self, settings: Settings) -> Weights | None:
        return self.actors.decoder(settings.model) if settings.model else None

    def time(self, settings: Settings, start_seconds: float, log_posteriors: Floats) -> Timing:
        return time_speech(
            self.phone_model, log_posteriors, settings.transcript, settings.language, start_seconds
        )

    def hear(
        self, samples: Floats, actor: Weights | None = None, progress: Progress | None = None
    ) -> Heard:
        """Recent sounds are remembered. `actor` is a decoder to use in place of the usual one."""
        key, known = (hashlib.sha256(samples.data).digest(), actor), self._remembered
        heard = known.pop(key, None)
        while sum(len(each.sound) for each in known.values()) > _REMEMBERED_FRAMES:
            del known[next(iter(known))]
        known[key] = heard or self._listen(samples, actor, progress)
        return known[key]

    def _listen(self, samples: Floats, actor: Weights | None, progress: Progress | None) -> Heard:
        network, frames = self.backend.network, frame_count(len(samples)) + 1
        precision = np.float16 if frames > _REMEMBERED_FRAMES else np.float32

        def read(features: Floats, *spectra: Floats) -> list[Floats]:
            heard, logits = network("listener")(features)
            (sound,) = network("precise.condense", actor)(features, heard)
            others = network("emotion")(features) + network("detector")(features, *spectra)
            large: list[Floats] = [each.astype(precision, copy=False) for each in (sound, logits)]
            return large + others

        levels = decibels(samples, frames), tones_of(samples, frames)
        sound, logits, *others = self._encode(samples, read, progress)
        for first in range(0, len(logits), _PIECE_FRAMES):
            piece = logits[first : first + _PIECE_FRAMES]
            piece[:] = log_softmax(piece.astype(np.float32))
        return Heard(len(samples) / SAMPLE_RATE, *levels, sound, logits, *others)

    def encode(
        self,
        samples: Floats,
        read: Callable[[Floats], Sequence[Floats]],
        progress: Progress | None = None,
    ) -> list[Floats]:
        """The arrays that `read` makes of the encoder's (batch, frames, 768), for a whole sound."""
        return self._encode(samples, lambda features, *_: read(features), progress)

    def _encode(
        self, samples: Floats, read: Callable[..., Sequence[Floats]], progress: Progress | None
    ) -> list[Floats]:
        encode = self.backend.network("encoder")
        silence: dict[tuple[int, ...], Sequence[Floats]] = {}

        def network(numbers: Floats) -> Sequence[Floats]:
            part = np.zeros((*numbers.shape, FRAME_SAMPLES), np.float32)
            for window, first in zip(part.reshape(len(part), -1), numbers[:, 0], strict=True):
                sound = samples[first * FRAME_SAMPLES :][: len(window)]
                window[: len(sound)] = sound
            if part.any():
                return read(*encode(part))
            # One actor's track of a dialogue is mostly digital silence, which is heard only once.
            if part.shape not in silence:
                silence[part.shape] = read(*encode(part))
            return silence[part.shape]

        # One frame more than holds the samples, so that the last one lies past the sound's end.
        frames = np.arange(frame_count(len(samples)) + 1)
        if len(frames) > _CARD_FRAMES:
            self.backend.try_card()
        capacity = self.backend.capacity
        return ENCODER_WINDOWS.run(network, frames, progress=progress, capacity=capacity)

    def forget(self) -> None:
        """The next sound is heard afresh."""
        self._remembered.clear()


def _unused(settings: Settings) -> list[str]:
    notices = []
    if settings.style and settings.engine != "expressive":
        notices.append("The style was not used. It needs the expressive engine.")
    if settings.model and settings.engine == "streaming":
        notices.append("The actor was not used. It needs the precise or the expressive engine.")
    return notices


def _part(progress: Progress | None, start: float, end: float) -> Progress | None:
    return progress and (lambda done: progress(start + done * (end - start)))
