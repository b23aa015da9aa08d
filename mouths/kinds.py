"""Which kind of mouth suits a face, and which of its vertices are the lips."""

import numpy as np

from ..rigs.mouth import Indices, Points
from .marks import CORNER_MM
from .parting import BONY, HOLD, SIDE
from .seam import MIDDLE, Seam
from .surface import Surface

_CREASE_MM = 0.8
_HOLLOW_MM = 6.0
"""A drawn mouth cannot lie over a crease that is deeper."""
_BULGE_MM = 16.0
"""Nor round a muzzle that stands further than this in front of the corners."""
_FEWEST_VERTICES = 36
"""Fewer than this round the mouth cannot make a round one."""


def choose_kind(surface: Surface, seam: Seam) -> str:
    if seam.is_snout or seam.is_gaping:
        return "jaw"
    if seam.is_dent:
        return "lips"
    is_near = seam.is_skin & (np.linalg.norm(surface.points / (32, 18, 25), axis=1) < 1)
    count = len(np.unique(surface.topology.welds[is_near]))
    least_mm = _CREASE_MM if count >= _FEWEST_VERTICES else _HOLLOW_MM
    if seam.crease_mm > least_mm:
        return "lips"
    return "jaw" if seam.front[MIDDLE] > _BULGE_MM else "drawn"


def lip_points(seam: Seam, points: Points, binding: Points) -> tuple[float, Indices]:
    """How ill they fit, and the upper lip's edge, the lower's, the left corner and the right."""
    _, up, out = seam.fan.unroll(points)
    misfits = []
    other = 1000 * ((binding[:, HOLD] < 0.5) | (binding[:, BONY] > 0.5))
    for n, side in enumerate((1, -1)):
        edge, front = seam.edges[n, MIDDLE], seam.fronts[n, MIDDLE]
        # The vertex that reaches furthest towards the other lip, among those near the front.
        aside = (
            0.5 * np.abs(points[:, 0]) + (np.abs(out - front) - 3).clip(0) + 0.02 * (front - out)
        )
        inward = np.maximum(side * (up - edge), -side * (up - edge) - 6)
        misfits.append(inward + aside + other + 1000 * (side * binding[:, SIDE] < 0.5))
    misfits += [np.linalg.norm(points - (x, 0, 0), axis=1) + other for x in (CORNER_MM, -CORNER_MM)]
    return float(np.min(misfits[:2], axis=1).sum()), np.argmin(misfits, axis=1)
