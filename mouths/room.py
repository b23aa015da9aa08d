"""The space inside a head, behind its mouth."""

import numpy as np

from ..rigs.mouth import Points
from .picture import grow, look
from .seam import COLUMNS, Seam
from .surface import Mask, Surface, components

THROAT_MM = 52.0
"""How far behind the corners a mouth ends, if the head has room."""


class Room:
    def __init__(self, surface: Surface, seam: Seam) -> None:
        self._seam = seam
        self._front = look(surface, (-54, -54, -150), (54, 42, 60), 1.5, seam.is_skin)
        x, y = self._front.places
        upper, lower, lips = (np.interp(x / 25, COLUMNS, e) for e in (*seam.edges, seam.front))
        is_between = (np.abs(x) < 26) & (lower - 2 < y) & (y < upper + 2) & (not seam.is_dent)
        self._depth = np.where(is_between, lips, self._front.depth)
        mirrored = surface.moved(surface.points * (1, 1, -1))
        back = look(mirrored, (-3, -3, 20), (3, 3, 150), 3, seam.is_skin).depth.max()
        self.depth_mm = min(THROAT_MM, 0.6 * back) if np.isfinite(back) else THROAT_MM

    def behind(self, points: Points) -> Points:
        """How far each point is behind the face, with its lips shut."""
        return self._depth[self._front.pixel(points)] - points[..., 2]

    def lining(self, surface: Surface) -> Mask:
        """The skin that can be reached from behind the lips without coming into sight."""
        points, edges = surface.points, surface.topology.edges
        behind = -grow(-self._depth, 1)[self._front.pixel(points)] - points[:, 2]
        is_in_view = (np.abs(points[:, :2] - (0, -6)) < (54, 48)).all(axis=1)
        is_hidden = self._seam.is_skin & ((behind > 2.5) | ~is_in_view)
        regions = components(len(points), edges[is_hidden[edges].all(axis=1)])
        regions = regions[surface.topology.welds]
        is_seed = is_hidden & (np.abs(points) < (14, 10, 25)).all(axis=1)
        is_inside = np.isin(regions, regions[is_seed])
        # On a coarse mesh one edge may lead from inside to out, and then only a box is safe.
        if (points[is_inside, 1] > 70).any():
            return is_inside & (np.abs(points - (0, 0, -20)) < (30, 20, 40)).all(axis=1)
        return is_inside
