"""Styles: presets, references that were measured, and blends of them.

A reference is stored as motion and not as the style encoder's numbers, so that a saved style
outlives any model.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import LipwrightError
from .archives import archive, opened
from .arkit import SHAPES, columns
from .lips import REFERENCE
from .performance import RATE, Floats, Performance
from .sampling import convolved

FORMAT_VERSION = 1
PRESETS = {
    "Natural": "An average speaker",
    "Mumbled": "A small, slack mouth and a quiet head",
    "Crisp": "Quick, exact lips and a level head",
    "Theatrical": "A wide mouth, high brows and broad turns",
    "Deadpan": "Only the mouth moves",
    "Chatty": "Quick nods and busy brows",
    "Stern": "A tight jaw, low brows and a nod on each stress",
    "Gentle": "Soft lips and slow tilts",
}
MEASURES = ("gap", "width", "jaw", "brows_up", "brows_down", "nod", "turn", "tilt")
"""What is kept of a reference, in mm, weights and radians. They mean the same on any rig."""
WINDOW = 2 * RATE
"""The samples of a reference that the style encoder takes at once."""

_MOST_WINDOWS = 60
_LEAST_GAP_SPREAD_MM = 0.3
_STEADYING = np.hanning(15)[1:-1]
MOST_PARTS = 16


@dataclass(frozen=True, eq=False)
class Style:
    parts: tuple[tuple[float, str | Floats], ...]
    """Shares that sum to 1, each of a preset or of (windows, WINDOW, len(MEASURES))."""

    def to_bytes(self) -> bytes:
        parts = [(share, part if isinstance(part, str) else None) for share, part in self.parts]
        references = {
            f"part{number}": part.astype(np.float16)
            for number, (_, part) in enumerate(self.parts)
            if not isinstance(part, str)
        }
        return archive(FORMAT_VERSION, {"parts": parts}, references)

    @classmethod
    def from_bytes(cls, data: bytes, name: object = "The style") -> "Style":
        with opened(data, name, FORMAT_VERSION, "Make it again.") as (header, arrays):
            parts = tuple(
                (share, preset or arrays[f"part{number}"].astype(np.float32))
                for number, (share, preset) in enumerate(header["parts"])
            )
            if not all(0 < share <= 1 and _is_whole(part) for share, part in parts):
                raise ValueError
            return cls(parts)


def _is_whole(part: str | Floats) -> bool:
    if isinstance(part, str):
        return part in PRESETS
    return bool(part.size and part.shape[1:] == (WINDOW, len(MEASURES)) and np.isfinite(part).all())


def steadied(values: Floats) -> Floats:
    """Brows and head (samples, channels) without a tracker's tremor."""
    return convolved(values, _STEADYING).astype(np.float32)


def measure(weights: Floats, head: Floats) -> Floats:
    """(..., 52) and (..., 3) to (..., len(MEASURES))."""
    effects = np.zeros((len(SHAPES), 5), np.float32)
    effects[:, 0], effects[:, 1] = REFERENCE.gap_effect_mm, REFERENCE.width_effect_mm
    effects[columns("jawOpen"), 2] = 1
    effects[columns("browInnerUp", "browOuterUp"), 3] = 1 / 3
    effects[columns("browDown"), 4] = 1 / 2
    return np.concatenate([weights @ effects, head], axis=-1)


def of_motion(weights: Floats, head: Floats, name: object) -> Style:
    """The style of a face that speaks, sampled as a Performance is. Its pauses are left out."""
    if len(weights) < WINDOW // 2:
        raise LipwrightError(f"{name} is under a second long. Use a longer reference.")
    measures = measure(weights, head)
    measures[:, 3:] = steadied(measures[:, 3:])
    measures = np.pad(measures, ((0, max(0, WINDOW - len(measures))), (0, 0)), mode="reflect")
    windows = sliding_window_view(measures, WINDOW, axis=0)[:: WINDOW // 4].swapaxes(1, 2)
    spread_mm = windows[..., 0].std(axis=1)
    if spread_mm.max() < _LEAST_GAP_SPREAD_MM:
        raise LipwrightError(f"The mouth does not move in {name}. Use a reference with speech.")
    usual_mm = np.median(spread_mm[spread_mm >= spread_mm.max() / 4])
    windows = windows[spread_mm > 0.6 * usual_mm]
    windows = windows[:: -(-len(windows) // _MOST_WINDOWS)]
    return Style(((1.0, windows - windows.mean(axis=1, keepdims=True)),))


def opening_by(reference: Style, spread_mm: float) -> Style:
    """The same reference, with its mouth scaled to this spread of the gap in a window."""
    windows = np.array(reference.parts[0][1])
    windows[..., :3] *= spread_mm / windows[..., 0].std(axis=1).mean()
    return Style(((1.0, windows),))


def of_performance(performance: Performance, name: object) -> Style:
    return of_motion(performance.neutral + performance.style, performance.head, name)


def blend(styles: list[tuple[float, Style]]) -> Style:
    total = sum(amount for amount, _ in styles)
    parts = [(amount * share, part) for amount, style in styles for share, part in style.parts]
    parts = [(share / total, part) for share, part in parts if share]
    if not 0 < len(parts) <= MOST_PARTS:
        raise LipwrightError(f"A blend takes 1 to {MOST_PARTS} styles with amounts above 0.")
    return Style(tuple(parts))
