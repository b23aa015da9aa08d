"""Training the style encoder by contrast, and then the `expressive` engine's denoiser."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ...inference.engines.expressive import WINDOWS
from ...inference.networks.denoiser import SPREAD, Denoiser, as_tokens, departure, noised
from ...inference.networks.layout import FACE, HEAD, LIPS, TOKEN, UPPER
from ...inference.networks.style_encoder import LEARNED, StyleEncoder
from ...motion.arkit import to_shapes
from ...motion.styles import WINDOW, measure
from ..cache import Array
from ..loop import Losses, Run
from ..precise import lip_losses
from .manners import FACTORS, PRESET_MANNERS, random_manners
from .speakers import Speakers

STYLE_SIZE = {"width": 96, "layers": 2}
SIZE = {"width": 128, "layers": 3}
_TEMPERATURE = 0.1
_PAIRS, _STYLE_STEPS = 96, 1000
_BATCH = 32
_VOICES = 8000
_STYLE_NOISE = 0.06
_OWN_SHARE, _PRESET_SHARE, _BLEND_SHARE = 0.3, 0.35, 0.25
_NO_STYLE, _NOTHING = 0.25, 0.08
_SPEED_WEIGHT, _SMOOTHNESS_WEIGHT = 40.0, 200.0

_TO_ARKIT = to_shapes(FACE[:-3])


@dataclass(frozen=True)
class Recipe:
    steps: int = 6000
    geometric: bool = True
    network: Callable[..., Denoiser] = Denoiser


def train_style_encoder(run: Run, speakers: Speakers) -> StyleEncoder:
    """NT-Xent. Two windows of one recording in one manner are a pair, and the rest negatives."""
    run.random("style")
    encoder = StyleEncoder(**STYLE_SIZE)

    def losses(random: Generator) -> Losses:
        recordings, manners = speakers.choose(_PAIRS, random), random_manners(_PAIRS, random)
        # Mild manners leave a speaker's own habits to tell the pairs by.
        manners **= random.uniform(0.2, 1, (_PAIRS, 1))
        windows = _references(speakers, np.tile(recordings, 2), np.tile(manners, (2, 1)), random)
        styles = encoder(run.tensor(windows))
        likeness = (styles @ styles.T).float().fill_diagonal_(-1e3) / _TEMPERATURE
        partners = torch.arange(2 * _PAIRS, device=styles.device).roll(_PAIRS)
        return {"contrast": functional.cross_entropy(likeness, partners)}

    run.optimise("style", encoder, losses, _STYLE_STEPS, rate=2e-3, decay=0.1)
    return encoder


def train_denoiser(
    run: Run, name: str, speakers: Speakers, encoder: StyleEncoder, recipe: Recipe
) -> Denoiser:
    voices = _Voices(run, speakers, encoder)
    run.random(name)
    denoiser = recipe.network(**SIZE)

    def losses(random: Generator) -> Losses:
        recordings, manners, style = voices.draw(denoiser.presets, random)
        frames = TOKEN * min(WINDOWS.longest, random.integers(12, 2 * WINDOWS.longest))
        with torch.autocast("cpu", enabled=False):
            scene = speakers.play(recordings, manners, frames, _OWN_SHARE, random)
        sound, face = scene.sound.to(style.device), scene.face.to(style.device)
        base = sound[..., LIPS]
        wanted = face - functional.pad(base, (0, len(FACE) - base.shape[2]))
        clean = as_tokens(wanted)
        level = (torch.rand(_BATCH, device=style.device) * 1.1).clamp(max=1)
        chance = torch.rand(_BATCH, 1, device=style.device)
        gesture = denoiser(
            noised(clean, torch.randn_like(clean), level),
            denoiser.hear(sound) * (chance[..., None] > _NOTHING),
            level,
            style * (chance > _NO_STYLE + _NOTHING),
        )
        # So that a quiet speaker's errors count as much as a lively one's.
        size = run.tensor((manners[:, None, FACTORS] + 0.4) / 1.4)
        error = departure(gesture.float(), base) - wanted
        return _losses(error, size, recipe.geometric)

    run.optimise(name, denoiser, losses, recipe.steps, rate=2e-3, decay=0.05)
    return denoiser


def _losses(error: Tensor, size: Tensor, geometric: bool) -> Losses:
    """The losses of the parameters; then of the lips in mm and the head's angles, and of their
    speeds.
    """
    scaled = error / size / error.new_tensor(SPREAD)
    found = {"parameters": scaled.square().mean() + scaled[..., UPPER].square().mean()}
    if not geometric:
        return found
    mouth, speed = error[..., LIPS], scaled[..., UPPER].diff(dim=1)
    lips = lip_losses(mouth, torch.zeros_like(mouth), torch.ones_like(mouth[..., :1]), 0.0)
    return found | {
        "lips": lips["lips"] + lips["speed"],
        "head": scaled[..., HEAD].square().mean(),
        "speed": _SPEED_WEIGHT * speed.square().mean(),
        "smoothness": _SMOOTHNESS_WEIGHT * speed.diff(dim=1).square().mean(),
    }


class _Voices:
    """The presets, and references that have been encoded. Each has a recording and a manner."""

    def __init__(self, run: Run, speakers: Speakers, encoder: StyleEncoder) -> None:
        random, count = run.random("voices"), max(_BATCH, run.scaled(_VOICES))
        self.speakers = speakers
        self.recordings = speakers.choose(count, random)
        manners = random_manners(count, random)
        self.manners = np.vstack([manners, PRESET_MANNERS])
        styles = []
        for part in np.array_split(np.arange(count), -(-count // 100)):
            thrice = part.repeat(3)
            windows = _references(speakers, self.recordings[thrice], manners[thrice], random)
            with torch.no_grad(), run.autocast():
                styles.append(
                    encoder.describe(run.tensor(windows)).unflatten(0, (-1, 3)).mean(dim=1)
                )
        self.styles = torch.cat(styles)

    def draw(self, presets: Tensor, random: Generator) -> tuple[Array, Array, Tensor]:
        """Recordings, manners and styles. Some are blends of two, as users' are."""
        count = len(self.styles)
        chosen = random.integers(count, size=(2, _BATCH))
        recordings = self.recordings[chosen[0]]
        preset = count + random.integers(-2, len(presets), size=chosen.shape).clip(0)
        chosen = np.where(random.random(chosen.shape) < _PRESET_SHARE, preset, chosen)
        share = random.uniform(0, 0.5, (_BATCH, 1)) * (random.random((_BATCH, 1)) < _BLEND_SHARE)
        share = share.astype(np.float32)
        first, second = self.manners[chosen]
        styles = torch.cat([self.styles, presets])[torch.from_numpy(chosen)]
        # The encoder knows these few speakers by heart, and is less sure of any other.
        styles[..., :LEARNED] += _STYLE_NOISE * torch.randn_like(styles[..., :LEARNED])
        style = styles[0].lerp(styles[1], torch.from_numpy(share).to(styles))
        return recordings, first + share * (second - first), style


def _references(speakers: Speakers, recordings: Array, manners: Array, random: Generator) -> Array:
    """Windows as `styles.of_motion` keeps them. Some have our own mouth, as a keyed one may."""
    with torch.autocast("cpu", enabled=False):
        face = speakers.play(recordings, manners, WINDOW, 0.85, random, 1.0).face.numpy()
    return measure(face[..., :-3] @ _TO_ARKIT, face[..., HEAD])
