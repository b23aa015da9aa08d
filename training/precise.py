"""Training the `precise` decoder.

There are minutes of natural video and hours of speech. So several teachers learn from the video,
their mean labels the speech, and the decoder that ships learns from both. Teachers hear only clean
sound, but they hear the stock model's features beside ours, which that decoder cannot afford.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from torch import Tensor

from ..inference.engines.articulation import LIP_EFFECT_MM
from ..inference.networks import wav2vec2
from ..inference.networks.decoder import Decoder
from ..inference.networks.layout import DECODER_WINDOWS
from ..inference.networks.listener import Listener
from ..inference.phones.timing import SCRIPT_TRUST
from . import baum_welch
from .augmentation.excerpts import NO_VOICE
from .cache import Array
from .features import Bank, Stretches, between, drop_channels
from .loop import Losses, Run

_FRAMES = 100
_SCRIPTED_SHARE = 0.3
_LIP_SPREAD_MM = (4.0, 3.0)
_WEIGHT_SPREAD = 0.1
_SPEED_WEIGHT, _SHAPES_WEIGHT = 25.0, 0.3
_OWN_MEAN = 0.8
"""How much of an error that lasts a whole excerpt is put down to the speaker, and forgiven."""


@dataclass(frozen=True)
class Recipe:
    size: Mapping[str, Any]
    steps: int
    feature_dropout: float
    listener_dropout: float


TEACHERS = 4
TEACHER = Recipe(
    {
        "features": 2 * wav2vec2.WIDTH,
        "heard": baum_welch.SIZE["width"],
        "width": 96,
        "layers": ["convolution", "attention"],
    },
    steps=450,
    feature_dropout=0.75,
    listener_dropout=0.7,
)
STUDENT = Recipe(
    {
        **TEACHER.size,
        "features": wav2vec2.WIDTH,
        "width": 128,
        "layers": ["convolution", "attention"] * 2,
    },
    steps=2000,
    feature_dropout=0.15,
    listener_dropout=0.1,
)


@dataclass(frozen=True)
class Lesson:
    """Where to draw excerpts from, and what is known of each frame of their tape."""

    source: Bank | Stretches
    count: int
    """Excerpts in each batch."""
    mouth: Array
    seen: Array
    occupancy: Array

    def mouth_at(self, position: Array) -> Array:
        """The mouth between frames of the tape, and at rest where there is no voice."""
        return between(self.mouth, position)


class Batch(NamedTuple):
    """Excerpts of some lessons. Each member is (excerpts, frames, ...)."""

    features: Tensor
    wanted: Tensor
    seen: Tensor
    script: Tensor
    """The occupancy for an excerpt that comes with its script, and zeros for the others."""
    forgiven: Tensor


def train_decoder(
    run: Run, name: str, listener: Listener, lessons: Sequence[Lesson], recipe: Recipe
) -> Decoder:
    run.random(name)
    decoder = Decoder(**recipe.size)

    def losses(random: Generator) -> Losses:
        batch = draw(run, lessons, random)
        mouth, _ = attempt(decoder, listener, batch, recipe)
        return lip_losses(mouth, batch.wanted, batch.seen, batch.forgiven)

    run.optimise(name, decoder, losses, recipe.steps, rate=2e-3, decay=0.1)
    return decoder


def attempt(
    decoder: Decoder, listener: Listener, batch: Batch, recipe: Recipe
) -> tuple[Tensor, Tensor]:
    """The decoder's mouth under the recipe's dropout, and the posteriors that it was given."""
    heard, posteriors = _listen(listener, batch.features, batch.script)
    sound = decoder.condense(
        drop_channels(batch.features, recipe.feature_dropout),
        drop_channels(heard, recipe.listener_dropout),
    )
    return decoder(sound, posteriors).float(), posteriors


def lip_losses(mouth: Tensor, wanted: Tensor, seen: Tensor, forgiven: Tensor | float) -> Losses:
    """The losses of (batch, frames, len(MOUTH)), over the frames where `seen` (batch, frames, 1) is
    1.

    `forgiven` is the share of each excerpt's mean error that does not count.
    """
    error = (mouth.float() - wanted) * seen
    mean = error.sum(dim=1, keepdim=True) / (seen.sum(dim=1, keepdim=True) + 1)
    error = error - forgiven * mean * seen
    lips = (error[..., None] * error.new_tensor(LIP_EFFECT_MM / _LIP_SPREAD_MM)).sum(dim=2)
    # Slow differences are mostly a speaker's habits. Fast ones are the sounds.
    speed = lips.diff(dim=1) * seen[:, 1:] * seen[:, :-1]
    return {
        "lips": lips.square().mean(),
        "speed": _SPEED_WEIGHT * speed.square().mean(),
        "shapes": _SHAPES_WEIGHT * (error / _WEIGHT_SPREAD).square().mean(),
    }


@torch.inference_mode()
def predict(
    run: Run, listener: Listener, decoders: Sequence[Decoder], features: Array, script: Array
) -> Array:
    """The decoders' mean mouth for one clip. `script` is its occupancy, or zeros."""

    def network(*windows: Array) -> list[Array]:
        features, script = map(run.tensor, windows)
        with run.autocast():
            heard, posteriors = _listen(listener, features, script)
            mouths = [each(each.condense(features, heard), posteriors) for each in decoders]
        return [torch.stack(mouths).float().mean(dim=0).cpu().numpy()]

    return DECODER_WINDOWS.run(network, features, script)[0]


@torch.no_grad()
def _listen(listener: Listener, features: Tensor, script: Tensor) -> tuple[Tensor, Tensor]:
    heard, logits = listener(features[..., : wav2vec2.WIDTH])
    trust = SCRIPT_TRUST * script.sum(dim=2, keepdim=True)
    return heard, logits.float().softmax(dim=2).lerp(script, trust)


def draw(run: Run, lessons: Sequence[Lesson], random: Generator) -> Batch:
    drawn = zip(*(_excerpts(lesson, random) for lesson in lessons), strict=True)
    return Batch._make(run.tensor(np.concatenate(each)) for each in drawn)


def _excerpts(lesson: Lesson, random: Generator) -> tuple[Array, ...]:
    features, position = lesson.source.draw(lesson.count, _FRAMES, random)
    voiced = (position != NO_VOICE)[..., None]
    before = np.floor(position).astype(np.intp)
    # A voice that is cut off in the middle of a word has no true mouth for a moment.
    seen = np.where(
        voiced, lesson.seen[before, None], ~ndimage.maximum_filter1d(voiced, 21, axis=1)
    )
    scripted = random.random((lesson.count, 1, 1)) < _SCRIPTED_SHARE
    script = lesson.occupancy[np.rint(position).astype(np.intp)] * (voiced & scripted)
    return (
        features,
        lesson.mouth_at(position),
        seen.astype(np.float32),
        script,
        _OWN_MEAN * voiced.all(axis=1, keepdims=True),
    )
