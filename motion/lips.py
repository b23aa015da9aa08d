"""What a head's shapes do to its lips, and using that to seal them and keep them from crossing."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .arkit import SHAPES, columns
from .performance import Floats

_JAW, _CLOSE = columns("jawOpen", "mouthClose")
_LIP_OPENERS = columns(
    "mouthFunnel",
    "mouthLowerDown",
    "mouthUpperUp",
    "mouthShrugUpper",
    "mouthRollUpper",
)
_SNEER = columns("noseSneer")
"""A sneer parts the lips too, but gives way last, or the nose would twitch on every closure."""
_LIP_CLOSERS = columns("mouthClose", "mouthShrugLower", "mouthRollLower", "mouthPress")
_JAW_SHARE_OF_SEAL = 0.6
"""In a closure the jaw rises this far, and the lips stretch over the rest, as a speaker's do."""


@dataclass(frozen=True, eq=False)
class Lips:
    """The gap between the lips and the width of the mouth, as linear in the ARKit weights."""

    rest_gap_mm: float
    rest_width_mm: float
    gap_effect_mm: Floats
    """(52,)"""
    width_effect_mm: Floats
    """(52,)"""

    def gap_mm(self, weights: Floats) -> Floats:
        return self.rest_gap_mm + weights @ self.gap_effect_mm

    def width_mm(self, weights: Floats) -> Floats:
        return self.rest_width_mm + weights @ self.width_effect_mm

    def seal(self, weights: Floats, closure: Floats) -> Floats:
        """Narrow the gap by the share `closure`, and never let lip pass through lip."""
        wanted_mm = self.gap_mm(weights).clip(0) * (1 - closure)
        weights = weights.copy()
        weights[:, _LIP_OPENERS] *= 1 - closure[:, None]
        weights[:, [_JAW, _CLOSE]] *= 1 - _JAW_SHARE_OF_SEAL * closure[:, None]
        if self.gap_effect_mm[_CLOSE] < 0:
            weights[:, _CLOSE] += (wanted_mm - self.gap_mm(weights)) / self.gap_effect_mm[_CLOSE]
        # mouthClose undoes jawOpen. Beyond that it rolls most characters' lips into each other.
        weights[:, _CLOSE] = weights[:, _CLOSE].clip(0, weights[:, _JAW])
        for shapes in ([_JAW], _SNEER):
            self._ease(weights, shapes, self.gap_mm(weights) - wanted_mm, 1)
        self._ease(weights, _LIP_CLOSERS, -self.gap_mm(weights), -1)
        return weights

    def _ease(self, weights: Floats, shapes: list[int], excess_mm: Floats, sign: int) -> None:
        """Scale `shapes` down until they no longer move the gap `excess_mm` too far in `sign`."""
        made_mm = sign * weights[:, shapes] @ self.gap_effect_mm[shapes]
        share = np.divide(excess_mm, made_mm, out=np.zeros_like(made_mm), where=made_mm > 1e-6)
        weights[:, shapes] *= 1 - share.clip(0, 1)[:, None]


def _reference() -> Lips:
    table = json.loads(Path(__file__).with_name("reference_lips.json").read_bytes())
    gap, width = np.array([table["shapes"].get(name, (0, 0)) for name in SHAPES], np.float32).T
    rest_gap_mm, rest_width_mm = table["rest"]
    return Lips(rest_gap_mm, rest_width_mm, gap, width)


REFERENCE = _reference()
"""The lips of the head on which every Performance is defined."""
