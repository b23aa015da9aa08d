"""The `expressive` engine: a take is sampled by diffusion, over the mouth of `precise`.

Every step denoises all the windows at once and cross-fades their overlaps. So neighbours agree at
their joins, and a long line is one batch and not a chain.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ....motion.arkit import columns
from ....motion.performance import STYLE_SHARE, Floats, Performance
from ....motion.phones import is_speech
from ....motion.sampling import distance_to, ramp
from ....motion.styles import PRESETS, Style
from ...networks.denoiser import (
    BROWS,
    FACE,
    HEAD,
    LIPS,
    TOKEN,
    Denoiser,
    as_tokens,
    departure,
    mixture,
)
from ...networks.style_encoder import StyleEncoder
from ...phones.timing import Timing
from ...rates import SAMPLE_RATE
from ...windows import Progress, Windows
from ..articulation import activity_of, as_arkit, layers, shape
from .prosody import prosody

WINDOWS = Windows(longest=50, overlap=12, batch=16)
"""In tokens: four seconds, of which one is shared."""
_LIP_FREEDOM = 0.25
"""How far a take's lips go from the style's expected ones towards those that were sampled."""
_EDGE_SECONDS = 0.35
_STILL_SECONDS = (0.5, 1.8)
"""The head and brows are free this near to speech, and at rest this far from it."""


@dataclass(frozen=True)
class Expressive:
    denoiser: Denoiser
    style_encoder: StyleEncoder
    steps: int = 6
    sound_guidance: float = 1.15
    style_guidance: float = 1.0
    """More than this overshoots the size of a reference's mouth."""

    def perform(
        self,
        mouth: Floats,
        timing: Timing,
        samples: Floats,
        style: Style,
        seed: int,
        progress: Progress | None = None,
    ) -> Performance:
        """`mouth` is the `precise` decoder's. The style layer holds all that differs from it."""
        sound = np.hstack([mouth.clip(0, 1), prosody(samples, timing.posteriors)])
        departed = self.sample(sound, self.encode(style), seed, progress)
        plain, gap_mm, closure = shape(mouth, timing.posteriors)
        activity = activity_of(timing, gap_mm, closure)
        performance = layers(plain, closure, activity, timing, len(samples) / SAMPLE_RATE)
        # Where a gesture has drawn a shape in, the style does not draw it out again.
        room = (plain / sound[:, LIPS].clip(1e-3)).clip(max=1)
        styled = (plain + departed[:, LIPS] * room).clip(0, 1)
        offset = as_arkit(styled * activity[:, None]) - performance.neutral
        presence = _presence(performance)[:, None]
        brows = departed[:, LIPS.stop : HEAD.start].clip(0, 1) * presence
        for name, weight in zip(BROWS, brows.T[..., None], strict=True):
            performance.neutral[:, columns(name)] = STYLE_SHARE * weight
            offset[:, columns(name)] = (1 - STYLE_SHARE) * weight
        return replace(performance, style=offset, head=departed[:, HEAD] * presence)

    def encode(self, style: Style) -> Tensor:
        presets = self.denoiser.presets
        vectors = [
            share * presets[list(PRESETS).index(part)]
            if isinstance(part, str)
            else share * self.style_encoder.describe(torch.from_numpy(part).to(presets)).mean(dim=0)
            for share, part in style.parts
        ]
        return torch.stack(vectors).sum(dim=0).to(presets)

    def sample(
        self, sound: Floats, style: Tensor, seed: int, progress: Progress | None = None
    ) -> Floats:
        """(frames, SOUND) to the departure from its mouth, (frames, len(FACE)). By DDIM."""
        frames = torch.from_numpy(sound).to(style.device)[None]
        frames = functional.pad(frames, (0, 0, 0, -len(sound) % TOKEN))
        base, heard = frames[..., LIPS], self.denoiser.hear(frames.to(style))[0]
        # From numpy, so that a seed is the same take on every device. The length sets one line
        # apart from the next, and is the same however the sound was saved.
        random = np.random.default_rng([seed, (len(sound) + 2) // 5])
        noise = random.standard_normal((len(heard), len(FACE)), np.float32)
        noisy = torch.from_numpy(noise).to(style.device)[None]
        levels = torch.linspace(1, 0, self.steps + 1, device=style.device)
        for step in range(self.steps):
            gesture = self._denoise(noisy[0], heard, levels[step], style)
            departed = departure(gesture[None], base)
            guess = as_tokens(departed)
            if step == 0:  # From pure noise, the best guess is the mean of all takes.
                expected, former = departed[..., LIPS], guess
            # Carrying on the way the guess is changing keeps few steps from flattening the motion.
            clean, former = guess + (guess - former) / 2, guess
            (signal, next_signal), (spread, next_spread) = mixture(levels[step : step + 2])
            noisy = next_signal * clean + next_spread * (noisy - signal * clean) / spread
            if progress:
                progress((step + 1) / self.steps)
        departed[..., LIPS] = expected.lerp(departed[..., LIPS], _LIP_FREEDOM)
        return departed[0, : len(sound)].cpu().numpy()

    def _denoise(self, noisy: Tensor, heard: Tensor, level: Tensor, style: Tensor) -> Tensor:
        """Classifier-free guidance: none + a (sound - none) + s (sound and style - sound)."""

        def network(inputs: Tensor) -> Tensor:
            motion, sound = inputs[..., : len(FACE)], inputs[..., len(FACE) :]
            styles = torch.stack([0 * style, 0 * style, style]).repeat_interleave(len(inputs), 0)
            none, unstyled, styled = (
                self.denoiser(
                    motion.repeat(3, 1, 1),
                    torch.cat([0 * sound, sound, sound]),
                    level.expand(len(styles)),
                    styles,
                )
                .float()
                .chunk(3)
            )
            return (
                none
                + self.sound_guidance * (unstyled - none)
                + self.style_guidance * (styled - unstyled)
            )

        return WINDOWS.run(network, torch.cat([noisy.to(heard), heard], dim=1))


def _presence(performance: Performance) -> Floats:
    """1 in speech, and easing to 0 in a long silence and at both ends of the sound."""
    times, phones = performance.times, performance.phones
    away = distance_to(times[is_speech(phones, times)], times)
    edges = ramp(np.minimum(times, times[::-1]), 0, _EDGE_SECONDS)
    return (edges * (1 - ramp(away, *_STILL_SECONDS))).astype(np.float32)
