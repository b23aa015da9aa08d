"""Shutting a rig's lips again once the animator's own pose has been added to its speech."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..motion.performance import Floats
from ..motion.reduction import Mask, Values
from .rig import Rig
from .sources import COLUMN

_HAIR_MM = 0.15


class Wiring(NamedTuple):
    """How a rig's sources reach the curves that are keyed."""

    gains: Values
    """(sources, curves)"""
    vectors: NDArray[np.intp]
    """(curves,) the same number for the parts of one location or rotation."""
    shows_lips: Mask
    """(curves,) False for one that moves only another mesh, such as the teeth."""
    is_free: Mask
    """(curves,) whether speech may move it."""


def reseal(
    rig: Rig, wiring: Wiring, poses: Values, foreign_mm: Values, closure: Values
) -> tuple[Values, Values]:
    """What to add to each curve on each frame, and the gap that is too much even then.

    `poses` is (3, frames, curves) from rest: the speech alone, the acting alone, and what shows.
    `foreign_mm` is how far shapes that the rig knows nothing of part the lips.
    """
    if not rig.opener or rig.gap_effect_mm[COLUMN[rig.opener]] <= 0:
        # Its lips were not found, so all that is known is that speech alone shuts them.
        return (poses[0] - poses[2]) * closure[:, None] * wiring.is_free, 0 * closure
    rows = [COLUMN[name] for name in rig.lip_sources]
    gains = wiring.gains[rows] * wiring.shows_lips
    # Curves are in any unit. An axis that the rig hardly uses must not count as much as the rest.
    reach = np.full(len(wiring.vectors), 1e-6)
    np.maximum.at(reach, wiring.vectors, np.abs(gains).max(axis=0, initial=0))
    scale = reach[wiring.vectors]
    weights: Floats = np.zeros((*poses.shape[:2], len(rig.gains)), np.float32)
    weights[..., rows] = poses / scale @ np.linalg.pinv(gains / scale, 1e-2)
    speech_mm, acting_mm, shown_mm = rig.gap_mm(weights) + np.outer([0, 1, 1], foreign_mm)
    wanted_mm = shown_mm - closure * (shown_mm - speech_mm).clip(0)
    wanted_mm = np.maximum(wanted_mm, np.minimum(speech_mm, acting_mm).clip(max=0))
    wanted_mm = np.where(np.abs(wanted_mm - shown_mm) > _HAIR_MM, wanted_mm, shown_mm)
    # A source that seems to do nothing to the lips is not steered.
    is_free = ~wiring.gains[:, ~wiring.is_free].any(axis=1)
    able = replace(rig, gap_effect_mm=rig.gap_effect_mm * is_free)
    steered = weights[2].copy()
    able.steer(steered, (able.gap_mm(steered) + wanted_mm - shown_mm).astype(np.float32))
    left_mm = rig.gap_mm(steered) + foreign_mm - wanted_mm
    return (steered - weights[2]) @ wiring.gains, np.where(left_mm > _HAIR_MM, left_mm, 0)
