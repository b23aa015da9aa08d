"""Training the `precise` decoder.

There are minutes of natural video and hours of speech. So several teachers learn from the video,
their mean labels the speech, and the decoder that ships learns from both.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from torch import Tensor

from ..inference.articulation import LIP_EFFECT_MM
from ..inference.decoder import DECODER_WINDOWS, MOUTH, Decoder
from ..inference.listener import Listener
from ..inference.states import STATE_COUNT
from ..inference.timing import SCRIPT_TRUST
from . import baum_welch
from .cache import Array
from .corpus import Tape
from .excerpts import NO_VOICE
from .features import Bank, drop_channels
from .loop import Losses, Run

SIZE: dict[str, Any] = {
    "heard": baum_welch.SIZE["width"],
    "width": 128,
    "layers": ["convolution", "attention", "convolution", "attention"],
}
TEACHER_SIZE = SIZE | {"width": 96, "layers": ["convolution", "attention"]}
_TEACHERS = 4
_FRAMES = 100
_SCRIPTED_SHARE = 0.3
_LIP_SPREAD_MM = (4.0, 3.0)
_WEIGHT_SPREAD = 0.1


@dataclass(frozen=True)
class Lesson:
    """Excerpts to learn from, and what is known of each frame of their tape."""

    bank: Bank
    mouth: Array
    seen: Array
    occupancy: Array
    count: int
    """Excerpts in each batch."""
    own_mean: float
    """How much of an error that lasts a whole excerpt is put down to the speaker, and forgiven."""


@dataclass(frozen=True)
class Recipe:
    size: Mapping[str, Any]
    steps: int
    feature_dropout: float
    listener_dropout: float
    speed_weight: float = 12.0


TEACHER = Recipe(TEACHER_SIZE, steps=500, feature_dropout=0.6, listener_dropout=0.4)
STUDENT = Recipe(SIZE, steps=1500, feature_dropout=0.15, listener_dropout=0.1)


def train_decoder(
    run: Run, name: str, listener: Listener, lessons: Sequence[Lesson], recipe: Recipe
) -> Decoder:
    run.random(name)
    decoder = Decoder(**recipe.size)

    def losses(random: Generator) -> Losses:
        drawn = zip(*(_draw(lesson, random) for lesson in lessons), strict=True)
        features, wanted, seen, occupancy, own_mean = (
            run.tensor(np.concatenate(each)) for each in drawn
        )
        with torch.no_grad():
            heard, logits = listener(features)
        trust = (
            SCRIPT_TRUST
            * (torch.rand_like(own_mean) < _SCRIPTED_SHARE)
            * occupancy.sum(dim=2, keepdim=True)
        )
        posteriors = logits.float().softmax(dim=2).lerp(occupancy, trust)
        sound = decoder.condense(
            drop_channels(features, recipe.feature_dropout),
            drop_channels(heard, recipe.listener_dropout),
        )
        error = (decoder(sound, posteriors).float() - wanted) * seen
        error = error - own_mean * seen * error.sum(dim=1, keepdim=True) / (
            seen.sum(dim=1, keepdim=True) + 1
        )
        lips = (error[..., None] * run.tensor(LIP_EFFECT_MM / _LIP_SPREAD_MM)).sum(dim=2)
        # Slow differences are mostly a speaker's habits. Fast ones are the sounds.
        speed = lips.diff(dim=1) * seen[:, 1:] * seen[:, :-1]
        return {
            "lips": lips.square().mean(),
            "speed": recipe.speed_weight * speed.square().mean(),
            "shapes": 0.3 * (error / _WEIGHT_SPREAD).square().mean(),
        }

    run.optimise(name, decoder, losses, recipe.steps, rate=2e-3, decay=0.1)
    return decoder


def train_teachers(run: Run, listener: Listener, lessons: Sequence[Lesson]) -> list[Decoder]:
    return [
        train_decoder(run, f"teacher-{number}", listener, lessons, TEACHER)
        for number in range(_TEACHERS)
    ]


@torch.inference_mode()
def predict(
    run: Run,
    listener: Listener,
    decoders: Sequence[Decoder],
    features: Array,
    occupancy: Array | None = None,
) -> Array:
    """The decoders' mean mouth for one clip, guided by its transcript's `occupancy` if given."""

    def network(inputs: Tensor) -> Tensor:
        features, occupancy = inputs[..., STATE_COUNT:], inputs[..., :STATE_COUNT]
        with run.autocast():
            heard, logits = listener(features)
            posteriors = (
                logits.float()
                .softmax(dim=2)
                .lerp(occupancy, SCRIPT_TRUST * occupancy.sum(dim=2, keepdim=True))
            )
            mouths = [each(each.condense(features, heard), posteriors) for each in decoders]
        return torch.stack(mouths).float().mean(dim=0)

    guide = np.zeros((len(features), STATE_COUNT), np.float16) if occupancy is None else occupancy
    return DECODER_WINDOWS.run(network, run.tensor(np.hstack([guide, features]))).cpu().numpy()


def label_speech(
    run: Run,
    listener: Listener,
    teachers: Sequence[Decoder],
    tape: Tape,
    features: Array,
    occupancy: Array,
) -> dict[str, Array]:
    mouth = np.empty((len(tape), len(MOUTH)), np.float32)
    for frames in map(tape.frames, range(len(tape.clips))):
        mouth[frames] = predict(run, listener, teachers, features[frames], occupancy[frames])
    return {"mouth": mouth, "seen": np.ones(len(tape), bool)}


def _draw(lesson: Lesson, random: Generator) -> tuple[Array, ...]:
    features, position = lesson.bank.draw(lesson.count, _FRAMES, random)
    voiced = (position != NO_VOICE)[..., None]
    before = position.astype(np.intp)
    share = (position - before)[..., None]
    wanted = (lesson.mouth[before] * (1 - share) + lesson.mouth[before + 1] * share) * voiced
    # A voice that is cut off in the middle of a word has no true mouth for a moment.
    seen = np.where(
        voiced, lesson.seen[before, None], ~ndimage.maximum_filter1d(voiced, 21, axis=1)
    )
    occupancy = lesson.occupancy[np.rint(position).astype(np.intp)] * voiced
    own_mean = lesson.own_mean * voiced.all(axis=1, keepdims=True)
    return features, wanted, seen.astype(np.float32), occupancy, own_mean
