"""The `expressive` engine: a take is sampled by diffusion, over the mouth of `precise`.

Every step denoises all the windows at once and cross-fades their overlaps. So neighbours agree at
their joins, and a long line is one batch and not a chain.
"""

from dataclasses import dataclass, replace

import numpy as np

from ....motion.arkit import columns
from ....motion.performance import STYLE_SHARE, Floats, Performance
from ....motion.phones import is_speech
from ....motion.sampling import distance_to, ramp
from ....motion.styles import PRESETS, Style
from ...backends import Backend
from ...networks.layout import BROWS, FACE, HEAD, LIPS, TOKEN
from ...phones.timing import Timing
from ...windows import Progress, Windows
from ..articulation import activity_of, as_arkit, layers, shape

WINDOWS = Windows(longest=50, overlap=12, batch=4)
"""These sizes are in tokens. A window is four seconds long, and shares one with the next."""
_LONG_WINDOWS = Windows(longest=3000, overlap=200)
"""Windows for the steps that look only a token or two ahead, so that a long sound needs little
memory.
"""
_STEPS_PER_GUIDANCE = 3
"""Guidance triples a step's cost and changes slowly, so the steps between reuse the last."""
_LIP_FREEDOM = 0.25
"""How far a take's lips go from the style's expected ones towards those that were sampled."""
_EDGE_SECONDS = 0.35
_STILL_SECONDS = (0.5, 1.8)
"""The head and brows are free this near to speech, and at rest this far from it."""


@dataclass(frozen=True)
class Expressive:
    backend: Backend
    presets: Floats
    """The style vector of each of the PRESETS."""
    steps: int = 6
    sound_guidance: float = 1.15
    style_guidance: float = 1.0
    """More than this overshoots the size of a reference's mouth."""

    def perform(
        self,
        mouth: Floats,
        prosody: Floats,
        timing: Timing,
        seconds: float,
        style: Style,
        seed: int,
        progress: Progress | None = None,
    ) -> Performance:
        """`mouth` is the `precise` decoder's. The style layer holds all that differs from it."""
        sound = np.hstack([mouth.clip(0, 1), prosody])
        departed = self.sample(sound, self.encode(style), seed, progress)
        plain, gap_mm, closure = shape(mouth, timing.posteriors)
        activity = activity_of(timing, gap_mm, closure)
        performance = layers(plain, closure, activity, timing, seconds)
        # Where a gesture has drawn a shape in, the style does not draw it out again.
        room = (plain / sound[:, LIPS].clip(1e-3)).clip(max=1)
        styled = (plain + departed[:, LIPS] * room).clip(0, 1)
        del sound, room, plain  # The layers of a long sound are large.
        performance = replace(performance, style=styled[:0])  # The plain one is freed first.
        offset = as_arkit(styled * activity[:, None])
        offset -= performance.neutral
        presence = _presence(performance)[:, None]
        brows = departed[:, LIPS.stop : HEAD.start].clip(0, 1) * presence
        for name, weight in zip(BROWS, brows.T[..., None], strict=True):
            performance.neutral[:, columns(name)] = STYLE_SHARE * weight
            offset[:, columns(name)] = (1 - STYLE_SHARE) * weight
        return replace(performance, style=offset, head=departed[:, HEAD] * presence)

    def encode(self, style: Style) -> Floats:
        describe = self.backend.network("style")
        vectors = [
            share * self.presets[list(PRESETS).index(part)]
            if isinstance(part, str)
            else share * describe(np.ascontiguousarray(part, np.float32))[0].mean(axis=0)
            for share, part in style.parts
        ]
        return np.sum(vectors, axis=0, dtype=np.float32)

    def sample(
        self, sound: Floats, style: Floats, seed: int, progress: Progress | None = None
    ) -> Floats:
        """(frames, SOUND) to the departure from its mouth, (frames, len(FACE)). By DDIM.

        `style` is one vector, or one for each TOKEN frames.
        """
        network = self.backend.network
        frames = np.pad(sound.astype(np.float32), [(0, -len(sound) % TOKEN), (0, 0)])
        tokens = len(frames) // TOKEN
        base = frames[:, LIPS].reshape(tokens, -1)
        (heard,) = _LONG_WINDOWS.run(network("expressive.hear"), frames.reshape(tokens, -1))
        styles = np.broadcast_to(style, (tokens, style.shape[-1]))
        # The length sets one line apart from the next, and is the same however it was saved.
        random = np.random.default_rng([seed, (len(sound) + 2) // 5])
        noisy = random.standard_normal((tokens, len(FACE)), np.float32)
        levels = np.linspace(1, 0, self.steps + 1, dtype=np.float32)
        signal, spread = network("expressive.mixture")(levels)
        for step in range(self.steps):
            gesture = self._denoise(noisy, heard, styles, levels[step])
            if step % _STEPS_PER_GUIDANCE == 0:
                # Classifier-free: none + a (sound - none) + s (sound and style - sound).
                no_style, no_sound = (
                    np.broadcast_to(np.float32(0), x.shape) for x in (styles, heard)
                )
                unstyled = self._denoise(noisy, heard, no_style, levels[step])
                none = self._denoise(noisy, no_sound, no_style, levels[step])
                guidance = (self.sound_guidance - 1) * (unstyled - none)
                guidance += (self.style_guidance - 1) * (gesture - unstyled)
            gesture += guidance
            departed, guess = _LONG_WINDOWS.run(network("expressive.depart"), gesture, base)
            departed = departed.reshape(-1, len(FACE))
            if step == 0:  # From pure noise, the best guess is the mean of all takes.
                expected, former = departed[:, LIPS], guess
            # Carrying on the way the guess is changing keeps few steps from flattening the motion.
            clean, former = guess + (guess - former) / 2, guess
            noise = (noisy - signal[step] * clean) / spread[step]
            noisy = signal[step + 1] * clean + spread[step + 1] * noise
            if progress:
                progress((step + 1) / self.steps)
        departed[:, LIPS] = expected + _LIP_FREEDOM * (departed[:, LIPS] - expected)
        return departed[: len(sound)]

    def _denoise(self, noisy: Floats, heard: Floats, styles: Floats, level: float) -> Floats:
        def denoise(*windows: Floats) -> list[Floats]:
            levels = np.full(len(windows[0]), level, np.float32)
            return self.backend.network("expressive")(*windows, levels)

        return WINDOWS.run(denoise, noisy, heard, styles, capacity=self.backend.capacity)[0]


def _presence(performance: Performance) -> Floats:
    """How much of the sampled motion shows: 1 in speech, and easing to 0 in a long silence and at
    both ends of the sound.
    """
    times, phones = performance.times, performance.phones
    away = distance_to(times[is_speech(phones, times)], times)
    edges = ramp(np.minimum(times, times[::-1]), 0, _EDGE_SECONDS)
    return (edges * (1 - ramp(away, *_STILL_SECONDS))).astype(np.float32)
