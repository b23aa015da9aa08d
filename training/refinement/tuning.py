"""Tuning the listener, the decoder and the detector on scenes, through the finished encoder."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from scipy import ndimage
from torch import Tensor, nn

from ...inference.engines.articulation import LIP_EFFECT_MM
from ...inference.networks.decoder import Decoder
from ...inference.networks.detector import NOTHING, Detector
from ...inference.networks.encoder import Encoder, spectra
from ...inference.networks.listener import Listener
from ...inference.phones.states import SILENT_STATES, STATE_COUNT, states_of
from ...inference.phones.timing import SCRIPT_TRUST
from ...motion.lips import REFERENCE
from ...motion.phones import BILABIALS, EVENTS, VOWELS
from ..augmentation.excerpts import NO_VOICE
from ..cache import Array
from ..features import Stretches, between, drop_channels
from ..loop import Losses, Run
from ..precise import lip_losses
from .detection import detection_losses, masked, spectrum_losses
from .scenes import Mix, Stage

BATCH = (
    (2, 300, Mix(0.91, 0.02, 0.04, 0.03)),
    (5, 120, Mix(0.4, 0.1, 0.27, 0.11, 0.12)),
    (4, 40, Mix(0.05, 0.5, 0.3, 0.15)),
)
"""The count, frames and mix of each group of scenes. Features differ with a sound's length."""
_TAUGHT = (12, 100)
"""Stretches of the teacher's own features, which cost the listener nothing to be given."""
_RATE = 3e-4
_STATES_WEIGHT, _DETECTION_WEIGHT = 0.5, 0.3
_SHUT_WEIGHT = 3.0
_DROPOUT, _DETECTOR_DROPOUT = 0.1, 0.4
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
    detector: Detector


@dataclass(frozen=True)
class Targets:
    """What is to be learned for each frame of the stage's tape."""

    features: Array
    mouth: Array
    occupancy: Array
    used: Array
    """The frames of speech that are not held out."""


def tune(run: Run, name: str, hearing: Hearing, stage: Stage, targets: Targets, steps: int) -> None:
    taught = Stretches([targets.features], targets.used)

    def losses(random: Generator) -> Losses:
        found: Losses = {}
        frames = sum(count * length for count, length, _ in BATCH)
        for group in BATCH:
            sound, labels = stage.scenes(*group, random)
            for key, loss in _losses(run, hearing, sound, labels, targets, random).items():
                found[key] = found.get(key, 0) + loss * labels.size / frames
        features, source = taught.draw(*_TAUGHT, random)
        _, logits = hearing.listener(drop_channels(run.tensor(features), 2 * _DROPOUT))
        taught_loss = state_loss(run, logits, run.tensor(targets.occupancy[source]))
        alone = torch.stack(list(spectrum_losses(run, hearing.detector, stage, random).values()))
        return found | {
            "taught": 0.4 * _STATES_WEIGHT * taught_loss,
            "spectrum": _DETECTION_WEIGHT * alone.sum(),
        }

    paces = {hearing.listener: 1, hearing.decoder: 0.5, hearing.detector: 5}
    run.optimise(name, nn.ModuleList(paces), losses, steps, _RATE, paces=paces)


def _losses(
    run: Run, hearing: Hearing, sound: Array, labels: Array, targets: Targets, random: Generator
) -> Losses:
    mel, colour = spectra(run.tensor(sound), hearing.encoder.front_end.bands)
    with torch.no_grad():
        features = hearing.encoder.hear(mel).float()
    found = scene_losses(run, hearing, features, labels, targets, random)
    scores = hearing.detector.scores(
        *masked(mel, colour), drop_channels(features, _DETECTOR_DROPOUT)
    )
    detection = detection_losses(run, scores.flatten(0, 1), labels.ravel())
    return found | {key: _DETECTION_WEIGHT * loss for key, loss in detection.items()}


def scene_losses(
    run: Run, hearing: Hearing, features: Tensor, labels: Array, targets: Targets, random: Generator
) -> Losses:
    """The listener's and the decoder's."""
    position = labels["position"]
    spoken = (position != NO_VOICE)[..., None]

    occupancy = targets.occupancy[np.rint(position).astype(np.intp)] * spoken
    is_silent = ~spoken & (labels["kind"] == NOTHING)[..., None]
    heard, logits = hearing.listener(drop_channels(features, _DROPOUT))
    states = state_loss(run, logits, run.tensor(occupancy + is_silent * _SILENT / _SILENT.sum()))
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


def state_loss(run: Run, logits: Tensor, wanted: Tensor) -> Tensor:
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
