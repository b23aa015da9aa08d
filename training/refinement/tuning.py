"""Tuning the encoder, the listener and the decoder together.

Each step hears scenes, which are new to the teacher, and a few of the passages that it heard. Those
keep the features and the mouth near to the teacher's.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from torch import Tensor, nn

from ...inference.engines.articulation import LIP_EFFECT_MM
from ...inference.networks.decoder import Decoder
from ...inference.networks.detector import NOTHING
from ...inference.networks.encoder import Encoder
from ...inference.networks.listener import Listener
from ...inference.phones.states import SILENT_STATES, STATE_COUNT, states_of
from ...inference.phones.timing import SCRIPT_TRUST
from ...motion.lips import REFERENCE
from ...motion.phones import BILABIALS, EVENTS, VOWELS
from ..augmentation.excerpts import NO_VOICE
from ..cache import Array
from ..features import between, drop_channels
from ..loop import Losses, Run
from ..precise import lip_losses
from .pruning import Passages
from .scenes import Mix, Scenes, Stage

BATCH = (
    (3, 220, Mix(0.92, 0.02, 0.02, 0.01, 0.02, 0.01)),
    (5, 110, Mix(0.5, 0.08, 0.16, 0.07, 0.09, 0.1)),
    (5, 44, Mix(0.03, 0.42, 0.27, 0.13, 0, 0.15)),
)
"""The count, frames and mix of each group of scenes. Features differ with a sound's length."""
_PASSAGES = 3
_RATE = 4e-4
_STATES_WEIGHT, _SHUT_WEIGHT = 0.5, 3.0
_CLEAN_STATES_WEIGHT, _CLEAN_LIPS_WEIGHT = 0.2, 5.0
_DROPOUT = 0.1
_SCRIPTED_SHARE = 0.25
_FORGIVEN = 0.3
_OPEN_WEIGHT = 0.1
_AJAR_MM, _EVENT_MM = 2.5, 7.0
"""The least gap in a sound that the lips do not make, and in a vocal event."""
_HUM = EVENTS.index("hum")


def _among(*phones: str) -> Array:
    return np.isin(np.arange(STATE_COUNT), states_of(*phones))


_SILENT = np.isin(np.arange(STATE_COUNT), SILENT_STATES)
_SHUT, _NASAL, _OPEN = _among(*BILABIALS), _among("M"), _among(*VOWELS, "HH")
_LIPLESS = ~(_SILENT | _among(*BILABIALS, "F", "V", "W"))


class Hearing(NamedTuple):
    encoder: Encoder
    listener: Listener
    decoder: Decoder


@dataclass(frozen=True)
class Targets:
    """What is to be learned for each frame of the stage's tape."""

    passages: Passages
    mouth: Array
    occupancy: Array


def tune(run: Run, name: str, hearing: Hearing, stage: Stage, targets: Targets, steps: int) -> None:
    frames = sum(count * length for count, length, _ in BATCH)

    def losses(random: Generator) -> Losses:
        parts: list[tuple[Losses, float]] = [
            (_scene_losses(run, hearing, stage.scenes(*x, random), targets, random), x[0] * x[1])
            for x in BATCH
        ]
        parts += [
            (_passage_losses(run, hearing, passage, targets), frames / _PASSAGES)
            for passage in targets.passages.draw(_PASSAGES, random)
        ]
        found: Losses = {}
        for part, share in parts:
            for key, loss in part.items():
                found[key] = found.get(key, 0) + loss * share / frames
        return found

    encoder = hearing.encoder
    paces = {encoder.front_end: 1, encoder.layers: 0.75, hearing.listener: 1, hearing.decoder: 1}
    run.optimise(name, nn.ModuleList(paces), losses, steps, _RATE, paces=paces)


def _passage_losses(run: Run, hearing: Hearing, passage: slice, targets: Targets) -> Losses:
    encoder, listener, decoder = hearing
    features = encoder(targets.passages.sound(passage))
    heard, logits = listener(features)
    mouth = decoder(decoder.condense(features, heard), logits.detach().float().softmax(dim=2))
    wanted, occupancy = (run.tensor(x[None, passage]) for x in (targets.mouth, targets.occupancy))
    lips = lip_losses(mouth, wanted, torch.ones_like(wanted[..., :1]), _FORGIVEN)
    return {
        "features": targets.passages.error(features, passage).square().mean(),
        "clean lips": _CLEAN_LIPS_WEIGHT * torch.stack(list(lips.values())).sum(),
        "clean states": _CLEAN_STATES_WEIGHT * _state_loss(run, logits, occupancy),
    }


def _scene_losses(
    run: Run, hearing: Hearing, scenes: Scenes, targets: Targets, random: Generator
) -> Losses:
    features, labels = hearing.encoder(run.tensor(scenes.sound)), scenes.labels
    position = labels["position"]
    spoken = (position != NO_VOICE)[..., None]

    occupancy = targets.occupancy[np.rint(position).astype(np.intp)] * spoken
    is_silent = ~spoken & (labels["kind"] == NOTHING)[..., None]
    heard, logits = hearing.listener(drop_channels(features, _DROPOUT))
    states = _state_loss(run, logits, run.tensor(occupancy + is_silent * _SILENT / _SILENT.sum()))
    # An event is heard as some open sound, so that every engine opens for it.
    allowed = run.tensor(np.where((labels["kind"] == _HUM)[..., None], _NASAL, _OPEN))
    among = logits.float().log_softmax(dim=2).masked_fill(~allowed, -torch.inf).logsumexp(dim=2)
    states -= (among * run.tensor(labels["loud"])).mean()

    script = run.tensor(occupancy * (random.random((len(labels), 1, 1)) < _SCRIPTED_SHARE))
    trust = SCRIPT_TRUST * script.sum(dim=2, keepdim=True)
    posteriors = logits.detach().float().softmax(dim=2).lerp(script, trust)
    mouth = hearing.decoder(hearing.decoder.condense(features, heard), posteriors).float()
    lips = _mouth_losses(run, mouth, labels, occupancy, targets.mouth)
    return {"states": _STATES_WEIGHT * states, **lips}


def _state_loss(run: Run, logits: Tensor, wanted: Tensor) -> Tensor:
    """Cross-entropy, and again for what a viewer notices most: whether the lips are shut."""
    log_posteriors, shut = logits.float().log_softmax(dim=2), run.tensor(_SHUT)
    either = sum(
        wanted[..., some].sum(dim=2) * log_posteriors[..., some].logsumexp(dim=2)
        for some in (shut, ~shut)
    )
    return -((wanted * log_posteriors).sum(dim=2) + _SHUT_WEIGHT * either).mean()


def _mouth_losses(
    run: Run, mouth: Tensor, labels: Array, occupancy: Array, taught: Array
) -> Losses:
    position = labels["position"]
    spoken = position != NO_VOICE
    # Nobody was filmed laughing, or starting in the middle of a sentence.
    resting = ~ndimage.maximum_filter1d(spoken | (labels["kind"] != NOTHING), 21, axis=1)
    seen = run.tensor((spoken | resting)[..., None].astype(np.float32))
    losses = lip_losses(mouth, run.tensor(between(taught, position)), seen, _FORGIVEN)
    lipless = ndimage.minimum_filter1d(occupancy[..., _LIPLESS].sum(axis=2) > 0.9, 3, axis=1)
    least_mm = lipless * _AJAR_MM + (labels["loud"] & (labels["kind"] != _HUM)) * _EVENT_MM
    gap_mm = REFERENCE.rest_gap_mm + (mouth * run.tensor(LIP_EFFECT_MM[:, 0])).sum(dim=2)
    short = (run.tensor(least_mm) - gap_mm).relu() * run.tensor(least_mm > 0)
    return losses | {"open": _OPEN_WEIGHT * nn.functional.huber_loss(short, 0 * short.detach())}
