"""Teaching the lean front end: from damaged speech, the stock model's features of the clean."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from ..inference.networks import wav2vec2
from ..inference.networks.encoder import Encoder
from ..inference.phones.states import SILENT_STATES, STATE_COUNT
from .augmentation.excerpts import NO_VOICE, Studio
from .cache import Array
from .first_labels import SOME_SPEECH
from .loop import Losses, Run
from .stock import whole_encoder

SIZE: dict[str, Any] = {"bands": 72, "width": 320, "hidden": 512, "reaches": [1, 2, 4, 8, 1]}
_BATCH, _FRAMES = 12, 200
_PHONE_WEIGHT = 0.2


def distil(run: Run, studio: Studio, states: Array, stock: Mapping[str, Array]) -> Encoder:
    """First imitate the convolutions, which is cheap; then learn through the frozen layers."""
    spread = {name: run.tensor(array[::97]).std(dim=0) for name, array in stock.items()}
    run.random("front-end")
    encoder = whole_encoder(SIZE).to(run.device.name)
    if run.device.dtype == torch.bfloat16:
        encoder.layers.bfloat16()
    # Phones keep the features useful where the stock model is no guide: in song, and in music.
    probe = nn.Linear(wav2vec2.WIDTH, STATE_COUNT)

    def losses(random: Generator, through_layers: bool) -> Losses:
        excerpts = studio.excerpts(_BATCH, _FRAMES, random)
        voiced = excerpts.source != NO_VOICE
        made = {"entry": encoder.front_end(run.tensor(excerpts.sound))}
        if through_layers:
            made["features"] = encoder.transform(made["entry"])
        name = list(made)[-1]
        error = (
            made[name][run.tensor(voiced)] - run.tensor(stock[name][excerpts.source[voiced]])
        ) / spread[name]
        labels = np.where(voiced, states[excerpts.source], SILENT_STATES[0])
        return {
            name: error.square().sum() / max(error.numel(), 1),
            "phones": _PHONE_WEIGHT
            * phone_loss(probe(made[name] / spread[name]), run.tensor(labels).long()),
        }

    trained = nn.ModuleList([encoder.front_end, probe])
    run.optimise("front-end-alone", trained, lambda random: losses(random, False), 1000, 3e-3)
    run.optimise("front-end", trained, lambda random: losses(random, True), 1600, 1.5e-3)
    return encoder


def phone_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy, for labels that may be only SOME_SPEECH, or unknown."""
    log_odds = functional.log_softmax(logits.float(), dim=-1)
    exact = log_odds.gather(-1, labels.clamp(min=0)[..., None])[..., 0]
    speech = log_odds[..., len(SILENT_STATES) :].logsumexp(dim=-1)
    return -(exact * (labels >= 0) + speech * (labels == SOME_SPEECH)).mean()
