"""Lessons for the `streaming` engine: sound that was heard step by step, as it will be in use."""

import copy
from collections.abc import Callable

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from torch import Tensor

from ...inference.backends.pytorch import TorchRunner
from ...inference.engines.streaming.live_encoder import Hearing
from ...inference.networks.encoder import Encoder
from ...inference.networks.layout import (
    AHEAD_SAMPLES,
    BEHIND_SAMPLES,
    PRIMER_FRAMES,
    STEP_SAMPLES,
    WINDOW_SAMPLES,
)
from ...inference.networks.listener import Listener
from ..augmentation.excerpts import Excerpts, Studio
from ..cache import Array
from ..corpus import Tape
from ..features import EXCERPT_FRAMES, Bank
from ..loop import Run

_STREAMS = 16
_STREAM_FRAMES = 2 * EXCERPT_FRAMES
"""Half of each is heard while the caches fill, as a line's start is, and half after that."""


class Streamer:
    def __init__(self, run: Run, encoder: Encoder, listener: Listener) -> None:
        self.run, self.encoder = run, encoder.to(run.device.name)
        self._modules = copy.deepcopy({"encoder": self.encoder, "listener": listener})

    def altered(self, name: str, studio: Studio, count: int) -> Bank:
        return self._bank(
            name, lambda streams, random: studio.excerpts(streams, _STREAM_FRAMES, random), count
        )

    def as_recorded(self, name: str, tape: Tape, centres: Array, count: int) -> Bank:
        def excerpts(streams: int, random: Generator) -> Excerpts:
            starts = random.choice(centres, streams) - _STREAM_FRAMES // 2
            starts = starts.clip(0, len(tape) - _STREAM_FRAMES)
            sound = [tape.sound(slice(start, start + _STREAM_FRAMES)) for start in starts]
            return Excerpts(
                np.stack(sound), starts[:, None] + np.arange(_STREAM_FRAMES, dtype=float)
            )

        return self._bank(name, excerpts, count)

    @torch.inference_mode()
    def primer(self, tape: Tape, occupancy: Array) -> Tensor:
        """The primer for Hearing: the opening of whichever clip has the most varied phones."""
        starts = tape.starts[:-1].clip(max=len(tape) - PRIMER_FRAMES)
        openings = [slice(start, start + PRIMER_FRAMES) for start in starts]
        chosen = max(openings, key=lambda frames: occupancy[frames].max(axis=0).sum(dtype=float))
        return self.encoder.front_end(self.run.tensor(tape.sound(chosen))[None])

    def _bank(self, name: str, excerpts: Callable[[int, Generator], Excerpts], count: int) -> Bank:
        count = self.run.scaled(count)

        def make() -> dict[str, Array]:
            features, position = [], []
            for batch, done in enumerate(range(0, count, _STREAMS)):
                drawn = excerpts(min(_STREAMS, count - done), self.run.random(name, batch))
                heard = self.hear(drawn.sound)
                features.append(heard.reshape(-1, EXCERPT_FRAMES, heard.shape[2]))
                position.append(drawn.position.reshape(-1, EXCERPT_FRAMES))
            return {"features": np.concatenate(features), "position": np.concatenate(position)}

        return Bank(**self.run.cache.arrays(f"streamed-{name}", make))

    def hear(self, sound: Array) -> Array:
        """(streams, samples) to what the decoder is told: (streams, frames, width)."""
        runner, modules = TorchRunner(self.run.device), self._modules
        hearing = Hearing(lambda name: runner.wrap(name, modules[name.partition(".")[0]].float()))
        padded = np.pad(sound.astype(np.float32), [(0, 0), (BEHIND_SAMPLES, AHEAD_SAMPLES - 1)])
        windows = sliding_window_view(padded, WINDOW_SAMPLES, axis=1)[:, ::STEP_SAMPLES]
        heard = [hearing.step(window).sound for window in windows.swapaxes(0, 1)]
        return np.concatenate(heard, axis=1, dtype=np.float16)
