"""Manners of speaking, by which the few filmed speakers are widened into many.

A manner scales a speaker's motion, and adds nods and lifts of the brows on stressed vowels. Those
two gestures and the presets' manners are authored.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ...inference.networks.denoiser import blur
from ...inference.networks.layout import FACE, LIPS
from ...motion.performance import RATE
from ...motion.styles import PRESETS
from ..cache import Array


class Manner(NamedTuple):
    """Factors on an average speaker's motion."""

    jaw: float = 1
    lips: float = 1
    width: float = 1
    brows_up: float = 1
    brows_down: float = 1
    nod: float = 1
    turn: float = 1
    tilt: float = 1
    tempo: float = 1
    """The tempo of the head and brows."""
    crispness: float = 1
    stress_nods: float = 1
    stress_brows: float = 1


_PRESETS = {
    "Natural": Manner(brows_up=1.3, brows_down=0.5, nod=1.1, turn=1.25, tilt=1.2, stress_brows=1.6),
    "Mumbled": Manner(0.56, 0.52, 0.5, 0.4, 0.6, 0.5, 0.5, 0.6, 0.8, 0.4, 0.3, 0.2),
    "Crisp": Manner(0.95, 1.6, 1.45, 0.7, 0.3, 0.4, 0.4, 0.25, 1.1, 2.4, 1.0, 1.0),
    "Theatrical": Manner(1.5, 1.4, 1.4, 2.6, 1.0, 1.7, 2.5, 2.3, 0.85, 1.3, 2.2, 2.9),
    "Deadpan": Manner(0.8, 0.8, 0.7, 0.05, 0.05, 0.08, 0.08, 0.08, 0.7, 1.0, 0.05, 0.05),
    "Chatty": Manner(1.05, 1.15, 1.3, 2.0, 0.4, 1.3, 1.5, 1.4, 1.45, 1.5, 1.5, 2.3),
    "Stern": Manner(0.6, 1.6, 0.85, 0.1, 3.0, 0.4, 0.45, 0.2, 0.9, 1.8, 2.4, 0.05),
    "Gentle": Manner(0.8, 0.7, 0.95, 1.4, 0.05, 0.7, 0.8, 2.4, 0.55, 0.6, 0.35, 0.6),
}
PRESET_MANNERS = np.array([_PRESETS[name] for name in PRESETS], np.float32)
TEMPO = Manner._fields.index("tempo")

_WIDENERS = ("mouthPucker", "mouthSmile", "mouthStretch", "mouthDimple", "mouthFrown")
_FACTOR_OF = {
    "jawOpen": "jaw",
    **dict.fromkeys(_WIDENERS, "width"),
    **dict.fromkeys(("browInnerUp", "browOuterUp"), "brows_up"),
    "browDown": "brows_down",
    **{name: name for name in ("nod", "turn", "tilt")},
}
FACTORS = [Manner._fields.index(_FACTOR_OF.get(name, "lips")) for name in FACE]
"""Which of a Manner's factors scales each of the FACE."""

_REACH = RATE
_NOD_RADIANS, _LIFT = 0.055, 0.3
_KNIT = 0.07
"""How far the brows knit for each unit by which `brows_down` exceeds 1."""


def random_manners(count: int, random: Generator) -> Array:
    """(count, len(Manner)). Parts of the face vary together, and some speakers hold one still."""
    mouth, brows, head = random.normal(size=(3, count, 1)) * np.reshape([0.3, 0.6, 0.55], (3, 1, 1))
    mouth -= 0.1  # Then the mean factor is that of the filmed speakers.
    shared = np.hstack([mouth] * 3 + [brows] * 2 + [head] * 3 + [0 * head] * 2 + [head, brows])
    own = random.normal(size=shared.shape) * Manner(
        0.12, 0.22, 0.22, 0.3, 0.5, 0.3, 0.4, 0.4, 0.2, 0.35, 0.5, 0.5
    )
    manners = np.exp(shared + own).clip(max=Manner(1.9, 2, 2, 3.5, 3.5, 3, 3, 3, 1.5, 2.6, 3, 3))
    for still in ("brows_up brows_down stress_brows", "nod turn tilt stress_nods"):
        names = [Manner._fields.index(name) for name in still.split()]
        manners[:, names] *= random.random((count, 1)) > 0.08
    # A real reference has none of our gestures.
    manners[:, -2:] *= np.where(random.random((count, 1)) < 0.5, 0.4, 1)
    return manners.astype(np.float32)


def act(face: Tensor, stress: Tensor, manners: Tensor) -> Tensor:
    """An average speaker's (batch, frames, len(FACE)) in `manners`, with (batch, frames) stress."""
    manner = Manner(*manners.T[..., None])
    face = face * manners[:, None, FACTORS]
    mouth = face[..., LIPS]
    mouth += (mouth - blur(mouth, 3)) * (manners[:, None, [TEMPO + 1]] + 1e-3).log()
    # Which stresses are marked is the speaker's choice, and so differs from take to take.
    nods, lifts = (
        stress * (1.6 * torch.rand_like(stress) - miss).clamp(0, 1) for miss in (0, 0.25)
    )
    nod = _gesture(nods, 0.04, 0.09, 0.17) - 0.4 * _gesture(nods, -0.2, 0.12, 0.08)
    lift = _gesture(lifts * stress, -0.02, 0.075, 0.24).clamp(max=1)
    face[..., FACE.index("nod")] += _NOD_RADIANS * manner.stress_nods * nod
    for name, share in (("browInnerUp", 0.9), ("browOuterUp", 1.0)):
        face[..., FACE.index(name)] += _LIFT * share * manner.stress_brows * lift
    knit = (torch.as_tensor(manner.brows_down) - 1).clamp(min=0) * (1 + nod.clamp(min=0))
    face[..., FACE.index("browDown")] += _KNIT * knit
    return face


def _gesture(beats: Tensor, peak_seconds: float, rise: float, fall: float) -> Tensor:
    lag = torch.arange(_REACH, -_REACH - 1, -1, device=beats.device) / RATE - peak_seconds
    kernel = torch.exp(-0.5 * (lag / torch.where(lag < 0, rise, fall)).square())
    return functional.conv1d(beats[:, None], kernel[None, None], padding=_REACH)[:, 0]
