"""Training the sync model, on tracked footage and on the teachers' mouths for all speech.

Half a second of sound must pick out its own lips from those of the whole batch, and again from
the hard negatives alone: the same lips, earlier and later.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...inference.engines.articulation import TO_ARKIT
from ...inference.networks import wav2vec2
from ...inference.networks.sync import SyncModel
from ...inference.phones.states import SILENT_STATES
from ...motion.sync import lip_measures
from ..augmentation.excerpts import NO_VOICE
from ..cache import Array
from ..features import drop_channels
from ..loop import Losses, Run
from ..precise import Lesson
from .cartooning import as_if_keyed

SIZE = {"width": 96, "hidden": 192, "reaches": [1, 2, 1], "shared": 32}
_STEPS = 2500
_COUNTS = (10, 4, 4, 4)
_LIP_FRAMES, _SOUND_FRAMES, _WINDOW = 144, 96, 24
_TEMPERATURE = 0.07
_NEAR = (0.2, 0.6, 0.2)
"""The truth is spread over neighbouring delays, as footage is not in sync to a sample."""
_FEATURE_DROPOUT = 0.35


def train_sync(run: Run, lessons: Sequence[Lesson], name: str = "sync") -> SyncModel:
    """`lessons` are the `precise` decoder's: harsh speech, clean speech, and the footage."""
    run.random(name)
    model = SyncModel(**SIZE)  # type: ignore[arg-type]

    def losses(random: Generator) -> Losses:
        drawn = [
            each for pair in zip(lessons, _COUNTS, strict=False) for each in _draw(*pair, random)
        ]
        features, measures, starts, counts = (
            run.tensor(np.stack(each)) for each in zip(*drawn, strict=True)
        )
        sound, lips = model.hear(drop_channels(features, _FEATURE_DROPOUT)), model.see(measures)
        heard = sound.unfold(1, _WINDOW, _WINDOW).flatten(2)
        seen = lips.unfold(1, _WINDOW, 1).flatten(2)
        logits = torch.einsum("awd,bsd->awbs", heard, seen).float() / (_WINDOW * _TEMPERATURE)
        own = logits.diagonal(dim1=0, dim2=2).permute(2, 0, 1)
        near = starts[..., None] + torch.arange(-1, 2, device=starts.device)
        true = (own.gather(2, near) * own.new_tensor(_NEAR)).sum(dim=2)

        def loss(rivals: Tensor) -> Tensor:
            return ((rivals.logsumexp(dim=2) - true) * counts).sum() / (counts.sum() + 1)

        return {"batch": 0.5 * loss(logits.flatten(2)), "shifted": loss(own)}

    run.optimise(name, model, losses, _STEPS, rate=3e-3, decay=0.1)
    return model


def _draw(lesson: Lesson, count: int, random: Generator) -> list[tuple[Array, ...]]:
    """Features, lips that reach beyond them, where each window starts there, and if it counts."""
    drawn: list[tuple[Array, ...]] = []
    for features, position in zip(*lesson.source.draw(count, _LIP_FRAMES, random), strict=True):
        voiced, nearest = position != NO_VOICE, np.rint(position).astype(np.intp)
        mouth = lesson.mouth_at(position)
        occupancy = lesson.occupancy[nearest]
        states = np.where(voiced, occupancy.argmax(axis=1), SILENT_STATES[0])
        is_known = (occupancy.any(axis=1) | ~voiced).all()
        measures = as_if_keyed(lip_measures(mouth @ TO_ARKIT), states if is_known else None, random)
        first = random.integers(1, _LIP_FRAMES - _SOUND_FRAMES)
        heard = slice(first, first + _SOUND_FRAMES)
        counts = (lesson.seen[nearest] & voiced)[heard].reshape(-1, _WINDOW).all(axis=1)
        starts = np.arange(heard.start, heard.stop, _WINDOW)
        drawn.append((features[heard, : wav2vec2.WIDTH], measures, starts, counts))
    return drawn
