"""A line's directions, as changes to the sliders that ease in and out."""

from collections.abc import Sequence

import numpy as np

from ..options.settings import EMOTIONS, OPTIONS, Settings
from .manners import understand
from .performance import Direction, Times
from .sampling import ramp
from .sliders import Keyed, Sliders

ADDED = (*EMOTIONS, "smoothing")
FACTORS = {
    "size": (0.5, 1.8),
    "jaw": (0.4, 2.0),
    "lips": (0.4, 2.0),
    "upper_face": (0.0, 2.0),
    "head": (0.0, 2.0),
    "style_strength": (0.0, 2.0),
}
"""The sliders that a direction multiplies, with limits that leave the lips parted on a vowel."""

_SCALED = {"size": ("jaw", "lips")}
_LEAST_MOUTH = 0.4
_RELEASE_SECONDS = 0.5
_LATE_SECONDS = 0.04
"""A change is complete this long after its direction starts."""

_Share = tuple[dict[str, float], slice, Times]


def steered(
    directions: Sequence[Direction], times: Times, settings: Settings, keyed: Keyed
) -> Keyed:
    """`keyed`, with these directions and the Settings' own. `times` may lie outside the sound."""
    amounts: dict[str, Times] = {}
    throughout = understand(settings.direction).values, slice(None), np.ones(1)
    for values, rows, share in [throughout, *_shares(directions, times)]:
        for name, value in values.items():
            if name in ADDED:
                amounts.setdefault(name, np.zeros(len(times)))[rows] += share * value
            elif name in FACTORS:
                factor = 1 + share * (np.clip(value, *FACTORS[name]) - 1)
                for slider in _SCALED.get(name, (name,)):
                    amounts.setdefault(slider, np.ones(len(times)))[rows] *= factor
    sliders, made = Sliders(settings, keyed, len(times)), dict(keyed)
    for name, amount in amounts.items():
        least = _LEAST_MOUTH * (name in _SCALED["size"])
        moved = sliders[name] + amount if name in ADDED else sliders[name] * amount.clip(least)
        made[name] = moved.clip(*OPTIONS[name].limits or ()).astype(np.float32)
    return made


def _shares(directions: Sequence[Direction], times: Times) -> list[_Share]:
    """How far each direction shows over time. Two that follow closely are cross-faded."""
    ordered = sorted(directions, key=lambda each: each.start)
    starts, shares = [each.start for each in ordered], []
    for each in ordered:
        comes = each.start + _LATE_SECONDS - each.attack_seconds, each.start + _LATE_SECONDS
        goes = each.end, each.end + _RELEASE_SECONDS
        following = np.searchsorted(starts, max(each.end - _LATE_SECONDS, each.start), "right")
        for after in ordered[following : following + 1]:
            if after.start < each.end + after.attack_seconds and each.text and after.text:
                arrived = after.start + _LATE_SECONDS
                goes = arrived - after.attack_seconds, arrived
        rows = slice(*np.searchsorted(times, (comes[0], goes[1])))
        if rows.start < rows.stop:
            share = ramp(times[rows], *comes) * (1 - ramp(times[rows], *goes))
            shares.append((each.values, rows, share))
    return shares
