"""The frozen encoder's features, cached under its id."""

import copy
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ..inference.networks import wav2vec2
from ..inference.networks.encoder import Encoder
from ..inference.networks.layout import ENCODER_WINDOWS
from ..inference.rates import FRAME_SAMPLES
from .augmentation.excerpts import NO_VOICE, Studio
from .cache import Array
from .corpus import Tape
from .loop import Run

EXCERPT_FRAMES = 200
_BATCH = 8


@dataclass(frozen=True)
class Bank:
    """Encoded excerpts of one tape."""

    features: Array
    """(count, frames, 768)"""
    position: Array
    """(count, frames), as in Excerpts."""

    def draw(self, count: int, frames: int, random: Generator) -> tuple[Array, Array]:
        chosen = random.integers(len(self.features), size=(count, 1))
        stretch = random.integers(EXCERPT_FRAMES - frames + 1, size=(count, 1)) + np.arange(frames)
        return self.features[chosen, stretch], self.position[chosen, stretch]


@dataclass(frozen=True)
class Stretches:
    """The tape as recorded, drawn from like a Bank."""

    features: Sequence[Array]
    """Each is (frames, 768), to be laid side by side."""
    centres: Array
    """The frames round which a stretch may lie."""

    def draw(self, count: int, frames: int, random: Generator) -> tuple[Array, Array]:
        starts = random.choice(self.centres, (count, 1)) - frames // 2
        source = starts.clip(0, len(self.features[0]) - frames) + np.arange(frames)
        return np.concatenate([each[source] for each in self.features], axis=2), source


def between(values: Array, position: Array) -> Array:
    """A tape's (frames, channels) between its frames, and 0 where there is no voice."""
    before, after = np.floor(position).astype(np.intp), np.ceil(position).astype(np.intp)
    share = (position - before).astype(np.float32)[..., None]
    mixed: Array = values[before] * (1 - share) + values[after] * share
    return mixed * (position != NO_VOICE)[..., None]


def drop_channels(frames: Tensor, share: float) -> Tensor:
    """Dropout of (batch, frames, channels) that holds over time, so neighbours cannot undo it."""
    return frames * functional.dropout(torch.ones_like(frames[:, :1]), share)


def encoder_id(encoder: Encoder) -> str:
    """Names the features. Whatever is made from them is only good with the same id."""
    digest = hashlib.sha256()
    for _, tensor in sorted(encoder.state_dict().items()):
        digest.update(tensor.half().cpu().contiguous().numpy().data)
    return digest.hexdigest()[:12]


class Features:
    def __init__(self, run: Run, encoder: Encoder) -> None:
        self.id = encoder_id(encoder)
        self.run = replace(run, cache=run.cache.inside(self.id))
        """The run for everything that is made from these features."""
        self.encoder = copy.deepcopy(encoder).to(run.device.name, run.device.dtype)

    def of_tape(self, tape: Tape) -> Array:
        """(frames, 768), each clip encoded alone and as recorded."""

        def encode(windows: Array) -> list[Array]:
            return [self.encoder(self.run.tensor(windows).flatten(1)).float().cpu().numpy()]

        def make() -> dict[str, Array]:
            features = np.empty((len(tape), wav2vec2.WIDTH), np.float16)
            for frames in map(tape.frames, range(len(tape.clips))):
                sound = tape.sound(frames).reshape(-1, FRAME_SAMPLES)
                (features[frames],) = ENCODER_WINDOWS.run(encode, sound)
            return {"features": features}

        return self._cached(f"{tape.name}-features", make)["features"]

    def of_excerpts(self, studio: Studio, count: int) -> Bank:
        name = f"{studio.tape.name}-excerpts"
        batches = self.run.scaled(count // _BATCH)

        def make() -> dict[str, Array]:
            features = np.empty((batches, _BATCH, EXCERPT_FRAMES, wav2vec2.WIDTH), np.float16)
            position = np.empty(features.shape[:3])
            for batch in range(batches):
                excerpts = studio.excerpts(_BATCH, EXCERPT_FRAMES, self.run.random(name, batch))
                features[batch] = self.encoder(self.run.tensor(excerpts.sound)).half().cpu()
                position[batch] = excerpts.position
            return {
                "features": features.reshape(-1, *features.shape[2:]),
                "position": np.concatenate(position),
            }

        return Bank(**self._cached(name, make))

    def _cached(self, name: str, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
        with torch.inference_mode():
            return self.run.cache.arrays(name, make)
