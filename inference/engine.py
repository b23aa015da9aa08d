"""The `precise` engine: samples to a Performance."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..motion.performance import Floats, Performance
from ..settings import Settings
from . import weights
from .articulation import articulate
from .decoder import DECODER_WINDOWS, Decoder
from .devices import Device, choose_device
from .encoder import ENCODER_WINDOWS, Encoder, FrontEnd
from .listener import Listener
from .rates import FRAME_SAMPLES, SAMPLE_RATE, frame_count
from .states import STATE_COUNT
from .timing import time_speech
from .windows import Progress

_GPU_BATCH = 32
_ENCODER_SHARE = 0.9
"""Of the time that a Performance takes."""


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
        self.listener, _ = weights.load(
            weights_folder / "listener.safetensors", Listener, self.encoder_id
        )
        self.decoder, _ = weights.load(
            weights_folder / "precise.safetensors", Decoder, self.encoder_id
        )
        self.encoder = Encoder(front_end, encoder_folder, progress)
        self.phone_model = self.listener.phone_model()
        for network in (self.encoder, self.listener, self.decoder):
            network.to(self.device.name, self.device.dtype)

    @property
    def description(self) -> str:
        return str(self.device)

    @torch.inference_mode()
    def perform(
        self, samples: Floats, settings: Settings, progress: Progress | None = None
    ) -> Performance:
        """`samples` are mono, at 16 kHz and any level. To cancel, raise from `progress`."""
        sound, log_posteriors = self._listen(samples, progress)
        timing = time_speech(self.phone_model, log_posteriors, settings.transcript)
        mouth = self._decode(sound, timing.posteriors)
        return articulate(mouth, timing, len(samples) / SAMPLE_RATE)

    def _listen(self, samples: Floats, progress: Progress | None) -> tuple[Tensor, Floats]:
        def network(frames: Tensor) -> Tensor:
            features = self.encoder(frames.flatten(1).to(self.device.name))
            heard, logits = self.listener(features)
            return torch.cat([logits, self.decoder.condense(features, heard)], dim=2)

        # One frame more than holds the samples, so that the last one lies past the sound's end.
        padding = (frame_count(len(samples)) + 1) * FRAME_SAMPLES - len(samples)
        frames = torch.from_numpy(
            np.pad(samples.astype(np.float32, copy=False), (0, padding))
        ).view(-1, FRAME_SAMPLES)
        windows = (
            ENCODER_WINDOWS
            if self.device.name == "cpu"
            else replace(ENCODER_WINDOWS, batch=_GPU_BATCH)
        )
        outputs = windows.run(
            network, frames, progress and (lambda done: progress(done * _ENCODER_SHARE))
        )
        return outputs[:, STATE_COUNT:], outputs[:, :STATE_COUNT].float().log_softmax(
            dim=1
        ).cpu().numpy()

    def _decode(self, sound: Tensor, posteriors: Floats) -> Floats:
        inputs = torch.cat([torch.from_numpy(posteriors).to(sound), sound], dim=1)
        mouth = DECODER_WINDOWS.run(
            lambda part: self.decoder(part[..., STATE_COUNT:], part[..., :STATE_COUNT]), inputs
        )
        return mouth.float().cpu().numpy()
