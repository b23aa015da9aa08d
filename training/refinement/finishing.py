"""The last of training, on the lighter encoder's own features.

Tuning leaves the decoder less like the filmed speakers than it was. So a copy of it learns from the
footage again, and labels the speech for one more round, whose scenes are encoded only once.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from ...inference.networks.decoder import Decoder
from ...inference.networks.encoder import Encoder
from .. import precise
from ..cache import Array
from ..features import Stretches, drop_channels
from ..loop import Losses, Run
from .scenes import Mix, Stage
from .tuning import Hearing, Targets, scene_losses, state_loss

_SCENES = (
    (3, 200, Mix(0.88, 0.02, 0.03, 0.02, 0.02, 0.03)),
    (5, 100, Mix(0.36, 0.08, 0.2, 0.08, 0.12, 0.16)),
    (6, 44, Mix(0.03, 0.4, 0.27, 0.12, 0, 0.18)),
)
"""The count, frames and mix of each group of scenes in a batch."""
_ENCODED_BATCHES = 300
_TEACHER = replace(precise.STUDENT, steps=200, feature_dropout=0.3, listener_dropout=0.2)
_TEACHER_RATE = 5e-4
_STEPS, _RATE = 1100, 4e-4
_CLEAN = (14, 100)
_DROPOUT = 0.2
_STATES_WEIGHT = 0.5
_FORGIVEN = 0.3


def train_teacher(run: Run, hearing: Hearing, lessons: Sequence[precise.Lesson]) -> Decoder:
    teacher = copy.deepcopy(hearing.decoder)

    def losses(random: Generator) -> Losses:
        batch = precise.draw(run, lessons, random)
        mouth, _ = precise.attempt(teacher, hearing.listener, batch, _TEACHER)
        return precise.lip_losses(mouth, batch.wanted, batch.seen, batch.forgiven)

    run.optimise("teacher", teacher, losses, _TEACHER.steps, _TEACHER_RATE, paces={teacher: 1})
    return teacher


def encoded_scenes(run: Run, encoder: Encoder, stage: Stage) -> list[dict[str, Array]]:
    @torch.no_grad()
    def make(group: int) -> dict[str, Array]:
        count, frames, mix = _SCENES[group]
        batches = []
        for number in range(run.scaled(_ENCODED_BATCHES)):
            sound, labels = stage.scenes(count, frames, mix, run.random(f"scenes-{group}", number))
            batches.append((encoder(run.tensor(sound)).half().cpu().numpy(), labels))
        arrays = map(np.concatenate, zip(*batches, strict=True))
        return dict(zip(("features", "labels"), arrays, strict=True))

    return [run.cache.arrays(f"scenes-{n}", partial(make, n)) for n in range(len(_SCENES))]


def finish(
    run: Run, hearing: Hearing, scenes: Sequence[dict[str, Array]], targets: Targets
) -> None:
    clean, (_, listener, decoder, _) = Stretches([targets.features], targets.used), hearing
    frames = sum(count * length for count, length, _ in _SCENES)

    def losses(random: Generator) -> Losses:
        features, source = clean.draw(*_CLEAN, random)
        dropped = drop_channels(run.tensor(features), _DROPOUT)
        heard, logits = listener(dropped)
        mouth = decoder(decoder.condense(dropped, heard), logits.detach().float().softmax(dim=2))
        wanted = run.tensor(targets.mouth[source])
        lips = precise.lip_losses(mouth, wanted, wanted.new_ones((*source.shape, 1)), _FORGIVEN)
        states = state_loss(run, logits, run.tensor(targets.occupancy[source]))
        found = {"clean lips": sum(lips.values(), 0 * states), "clean": _STATES_WEIGHT * states}
        for (count, *_), group in zip(_SCENES, scenes, strict=True):
            chosen = random.integers(len(group["labels"]), size=count)
            encoded, labels = run.tensor(group["features"][chosen]), group["labels"][chosen]
            for key, loss in scene_losses(run, hearing, encoded, labels, targets, random).items():
                found[key] = found.get(key, 0) + loss * labels.size / frames
        return found

    # The detector is left alone: taught the made effects, it takes steady screams for them.
    paces = {listener: 1, decoder: 0.7}
    run.optimise("finishing", nn.ModuleList(paces), losses, _STEPS, _RATE, paces=paces)
