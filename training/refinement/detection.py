"""Training the detector of vocal events, effort and song."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ...inference.networks.detector import KINDS, Detector
from ...inference.networks.encoder import Encoder, spectra
from ..cache import Array
from ..features import drop_channels
from ..loop import Losses, Run
from .scenes import UNSURE, Mix, Stage

SIZE: dict[str, Any] = {
    "bands": 72,
    "channels": [12, 24, 24],
    "width": 96,
    "hidden": 128,
    "reaches": [1, 2, 4, 8, 16, 1],
}
_STEPS = 900
_BATCH = ((11, 128, Mix(0.15, 0.08, 0.42, 0.15, 0.2)), (8, 40, Mix(0.03, 0.22, 0.45, 0.25, 0.05)))
"""The count, frames and mix of each group of scenes."""
_FEATURES_STEPS, _FEATURES_RATE, _FEATURES_DROPOUT = 900, 1.5e-3, 0.4
_FEATURES_BATCH = (
    (2, 300, Mix(0.73, 0.02, 0.04, 0.03, 0, 0.03, 0.03, 0.12)),
    (5, 120, Mix(0.24, 0.1, 0.26, 0.1, 0.09, 0.09, 0.02, 0.1)),
    (4, 40, Mix(0.04, 0.4, 0.3, 0.14, 0, 0.1, 0, 0.02)),
)
"""Only these have made effects, since in the spectrum alone a steady scream is too like one.

Held notes keep it from taking all that is steady for a machine, and music from the opposite.
"""
_SMOOTHING = 0.03
_EFFORT_WEIGHT, _SONG_WEIGHT = 1.5, 0.3
_MASKED_BANDS = 10


def train_detector(run: Run, stage: Stage) -> Detector:
    """Train the detector from the spectrum alone, which is cheap."""
    run.random("detector")
    detector = Detector(**SIZE)
    losses = partial(_scene_losses, run, detector, None, stage, _BATCH)
    run.optimise("detector", detector, losses, _STEPS, rate=4e-3, decay=0.1)
    return detector


def teach_features(run: Run, detector: Detector, encoder: Encoder, stage: Stage) -> None:
    """Let the detector hear the features too, while it goes on learning to do without them."""

    def losses(random: Generator) -> Losses:
        alone = _scene_losses(run, detector, None, stage, _BATCH, random)
        found = _scene_losses(run, detector, encoder, stage, _FEATURES_BATCH, random)
        return found | {"spectrum": torch.stack(list(alone.values())).sum()}

    steps, rate = _FEATURES_STEPS, _FEATURES_RATE
    run.optimise("detector-features", detector, losses, steps, rate, paces={detector: 1})


def _scene_losses(
    run: Run,
    detector: Detector,
    encoder: Encoder | None,
    stage: Stage,
    batch: Sequence[tuple[int, int, Mix]],
    random: Generator,
) -> Losses:
    scores, labels = [], []
    for group in batch:
        scenes = stage.scenes(*group, random)
        mel, colour = spectra(run.tensor(scenes.sound), SIZE["bands"])
        with torch.no_grad():
            features = drop_channels(encoder.hear(mel), _FEATURES_DROPOUT) if encoder else None
        scores.append(detector.scores(*_masked(mel, colour), features).flatten(0, 1))
        labels.append(scenes.labels.ravel())
    return _losses(run, torch.cat(scores), np.concatenate(labels))


def _masked(mel: Tensor, colour: Tensor) -> tuple[Tensor, Tensor]:
    """Hold a few bands of each scene at their mean, as a few recordings are soon memorised."""
    first, count = torch.rand(2, len(mel), 1, 1, device=mel.device)
    place = torch.arange(mel.shape[2], device=mel.device) - first * mel.shape[2]
    return torch.where((place > 0) & (place < count * _MASKED_BANDS), colour, mel), colour


def _losses(run: Run, scores: Tensor, labels: Array) -> Losses:
    """`scores` and `labels` have a row for each frame."""
    kind, effort, song = (run.tensor(labels[name]) for name in ("kind", "effort", "song"))
    scores = scores.float()
    kinds = functional.cross_entropy(
        scores[:, :KINDS],
        kind.long(),
        ignore_index=UNSURE,
        reduction="none",
        label_smoothing=_SMOOTHING,
    )
    efforts = (scores[:, KINDS] - effort.nan_to_num()).square() * effort.isfinite()
    songs = functional.binary_cross_entropy_with_logits(
        scores[:, KINDS + 1], song.nan_to_num(), song.isfinite().float(), reduction="none"
    )
    # Few clips have an effort of their own, and they must count against the many that have none.
    efforts = efforts * (1 + 3 * (effort.nan_to_num() != 0))
    return {
        "kinds": kinds.mean(),
        "effort": _EFFORT_WEIGHT * efforts.mean(),
        "song": _SONG_WEIGHT * songs.mean(),
    }
