"""The one door to the engines: samples to a Performance."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..motion.performance import RATE, Floats, Performance
from ..options.settings import Settings
from .backends.devices import Device, choose_device
from .backends.packing import pack
from .engines.actor_decoders import Actors
from .engines.articulation import articulate
from .engines.emotion import HEARD, EmotionClassifier, suggest
from .engines.expressive import Expressive
from .engines.expressive.references import find_style
from .engines.streaming import Streaming
from .networks import weights
from .networks.causal_decoder import CausalDecoder
from .networks.decoder import DECODER_WINDOWS, Decoder
from .networks.denoiser import Denoiser
from .networks.encoder import ENCODER_WINDOWS, Encoder, FrontEnd
from .networks.listener import Listener
from .networks.style_encoder import StyleEncoder
from .networks.weights import Network
from .phones.states import STATE_COUNT
from .phones.timing import time_speech
from .rates import FRAME_SAMPLES, SAMPLE_RATE, frame_count
from .windows import Progress

_ENCODER_SHARE = 0.8
"""Of the time that a Performance takes."""
_REMEMBERED_FRAMES = 20 * 60 * RATE
"""Besides the last sound, however long."""


@dataclass(frozen=True, eq=False)
class _Encoded:
    """All that is needed of the encoder, so that another take of a sound does not run it."""

    sound: Tensor
    log_posteriors: Floats
    emotion_scores: Floats


class Engine:
    """The loaded networks. Make one and keep it: loading takes longer than a line does."""

    def __init__(
        self,
        device: str | Device = "auto",
        encoder_folder: Path | None = None,
        progress: Progress | None = None,
        weights_folder: Path = weights.FOLDER,
    ) -> None:
        self.device = choose_device(device) if isinstance(device, str) else device
        self.weights_folder = weights_folder
        front_end, self.encoder_id = weights.load(
            weights_folder / "front_end.safetensors", FrontEnd
        )
        self.encoder = Encoder(front_end, encoder_folder, progress)
        self.listener = self._load("listener", Listener)
        self.phone_model = self.listener.phone_model()
        self.decoder = self._load("precise", Decoder)
        self.emotion_classifier = self._load("emotion", EmotionClassifier)
        for network in (self.encoder, self.listener, self.decoder, self.emotion_classifier):
            network.to(self.device.name, self.device.dtype)
        pack(self.encoder)
        self.actors = Actors(weights_folder, self.device)
        self._remembered: dict[tuple[bytes, Decoder], _Encoded] = {}

    @property
    def description(self) -> str:
        return str(self.device)

    @cached_property
    def expressive(self) -> Expressive:
        networks = self._load("expressive", Denoiser), self._load("style", StyleEncoder)
        for network in networks:
            network.to(self.device.name, self.device.dtype)
        pack(networks[0])
        return Expressive(*networks)

    @cached_property
    def streaming(self) -> Streaming:
        decoder = self._load("streaming", CausalDecoder)
        return Streaming(self.encoder, self.listener, self.phone_model, decoder)

    @torch.inference_mode()
    def perform(
        self, samples: Floats, settings: Settings, progress: Progress | None = None
    ) -> Performance:
        """`samples` are mono, at 16 kHz and any level. To cancel, raise from `progress`."""
        samples = np.ascontiguousarray(samples, np.float32)
        if settings.engine == "streaming":
            take = self.streaming.perform(samples, settings.transcript, progress)
            heard = self._recall(samples, self.decoder, _part(progress, 1, 1))
        else:
            take, heard = self._perform_whole(samples, settings, progress)
        emotion = suggest(heard.emotion_scores, take.phones)
        return replace(take, emotion=emotion, notices=(*take.notices, *_unused(settings)))

    def _perform_whole(
        self, samples: Floats, settings: Settings, progress: Progress | None
    ) -> tuple[Performance, _Encoded]:
        is_expressive = settings.engine == "expressive"
        style = find_style(self, settings.style, _part(progress, 0, 0)) if is_expressive else None
        decoder = self.actors.decoder(settings.model) if settings.model else self.decoder
        heard = self._recall(samples, decoder, _part(progress, 0, _ENCODER_SHARE))
        timing = time_speech(self.phone_model, heard.log_posteriors, settings.transcript)
        mouth = _decode(decoder, heard.sound, timing.posteriors)
        if style:
            rest = _part(progress, _ENCODER_SHARE, 1)
            take = self.expressive.perform(mouth, timing, samples, style, settings.seed, rest)
        else:
            take = articulate(mouth, timing, len(samples) / SAMPLE_RATE)
        return take, heard

    def _load(self, name: str, kind: type[Network]) -> Network:
        return weights.load(self.weights_folder / f"{name}.safetensors", kind, self.encoder_id)[0]

    def _recall(self, samples: Floats, decoder: Decoder, progress: Progress | None) -> _Encoded:
        key, known = (hashlib.sha256(samples.data).digest(), decoder), self._remembered
        heard = known.pop(key, None)
        while sum(len(each.sound) for each in known.values()) > _REMEMBERED_FRAMES:
            del known[next(iter(known))]
        known[key] = heard or self._listen(samples, decoder, progress)
        return known[key]

    def _listen(self, samples: Floats, decoder: Decoder, progress: Progress | None) -> _Encoded:
        def read(features: Tensor) -> Tensor:
            heard, logits = self.listener(features)
            parts = [
                logits,
                self.emotion_classifier.condense(features),
                decoder.condense(features, heard),
            ]
            return torch.cat(parts, dim=2)

        logits, scores, sound = self.encode(samples, read, progress).tensor_split(
            [STATE_COUNT, STATE_COUNT + len(HEARD)], dim=1
        )
        log_posteriors = logits.float().log_softmax(dim=1)
        return _Encoded(sound, log_posteriors.cpu().numpy(), scores.float().cpu().numpy())

    def encode(
        self, samples: Floats, read: Callable[[Tensor], Tensor], progress: Progress | None = None
    ) -> Tensor:
        """`read` of the encoder's (batch, frames, 768), for every frame of a sound."""
        # One frame more than holds the samples, so that the last one lies past the sound's end.
        padding = (frame_count(len(samples)) + 1) * FRAME_SAMPLES - len(samples)
        frames = torch.from_numpy(np.pad(samples, (0, padding))).view(-1, FRAME_SAMPLES)
        silence: list[Tensor] = []

        def network(part: Tensor) -> Tensor:
            # One actor's track of a dialogue is mostly digital silence, which is heard only once.
            if not part.is_cpu or part.any():
                return read(self.encoder(part.flatten(1)))
            silence[:] = silence or [read(self.encoder(part.flatten(1)))]
            return silence[0]

        return ENCODER_WINDOWS.run(network, frames.to(self.device.name), progress)

    def forget(self) -> None:
        """For timing: the next sound is heard afresh."""
        self._remembered.clear()


def _decode(decoder: Decoder, sound: Tensor, posteriors: Floats) -> Floats:
    inputs = torch.cat([torch.from_numpy(posteriors).to(sound), sound], dim=1)
    mouth = DECODER_WINDOWS.run(
        lambda part: decoder(part[..., STATE_COUNT:], part[..., :STATE_COUNT]), inputs
    )
    return mouth.float().cpu().numpy()


def _unused(settings: Settings) -> list[str]:
    notices = []
    if settings.style and settings.engine != "expressive":
        notices.append("The style was not used. It needs the expressive engine.")
    if settings.model and settings.engine == "streaming":
        notices.append("The actor was not used. It needs the precise or the expressive engine.")
    return notices


def _part(progress: Progress | None, start: float, end: float) -> Progress | None:
    return progress and (lambda done: progress(start + done * (end - start)))
