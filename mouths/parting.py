"""Which jaw each vertex belongs to, where fused lips are to be cut, and what lies behind them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import LipwrightError
from ..motion.sampling import ramp
from ..rigs.mouth import Indices, Points
from .marks import CORNER_MM
from .room import Room
from .seam import COLUMNS, Seam
from .surface import Mask, Surface

SIDE, HOLD, BONY = range(3)
"""The columns of a binding. They are, for each vertex: 1 on the upper jaw and -1 on the lower; how
much it moves with the face at all; and how much it follows the bone, as teeth do, not the lips."""

_DEEP_MM = 15.0
"""A mouth that goes in this far has an inside, and is not cut."""
_HIDDEN_MM = 6.0
_FURTHEST_MM = 260.0


class Cut(NamedTuple):
    """The seam's way through one mesh."""

    edges: Indices
    shares: Points
    """How far along each of those edges it crosses."""
    vertices: Indices
    """Those that it runs through."""


@dataclass(frozen=True, eq=False)
class Parting:
    """Its arrays have a value for each vertex of the surface."""

    seam: Seam
    room: Room
    binding: Points
    levels: Points
    """Above zero on the upper jaw's side of the seam, and below on the other."""
    is_fused: bool
    is_rim: Mask
    """On the edge of a hole between the lips, which has nothing behind it."""
    is_lining: Mask
    """On the skin inside the mouth, out of sight."""
    has_teeth: bool
    ends: tuple[float, float]
    """How far across the seam opens, towards the right corner and the left."""
    is_near: Mask
    """Where the seam may be cut."""

    def cut(self, points: Points, edges: Indices, first: int) -> Cut:
        """For a mesh whose vertices are the surface's from `first` on."""
        own = slice(first, first + len(points))
        crossed, shares, on = _crossings(self.levels[own], self.is_near[own], edges)
        start, end = points[edges[crossed].T]
        right, left = self.ends[0] - 1e-3, self.ends[1] + 1e-3
        across = self.seam.fan.unroll(start + (end - start) * shares[:, None])[0]
        between = (right < across) & (across < left) & self._is_front(start, end, shares)
        across = self.seam.fan.unroll(points[on])[0]
        return Cut(crossed[between], shares[between], on[(right < across) & (across < left)])

    def _is_front(self, start: Points, end: Points, shares: Points) -> Mask:
        across, _, out = self.seam.fan.unroll(start + (end - start) * shares[:, None])
        return out > np.interp(across, COLUMNS, self.seam.depths) - 2 * _DEEP_MM

    def opening(self, points: Points) -> Points:
        """How freely the lips part at these places: 1 in the middle, and 0 from the corners on."""
        right, left = self.ends
        across = (2 * self.seam.fan.unroll(points)[0] - left - right) / (left - right)
        return (1 - across**2 - 1e-4).clip(0)


def part(surface: Surface, seam: Seam, chin: Points, on_head: Mask | None) -> Parting:
    """`on_head` is False for the vertices that an armature gives to the body."""
    points, is_skin = surface.points, seam.is_skin
    upper, lower = (surface.distances(seeds, _FURTHEST_MM) for seeds in seam.lips)
    across, _, out = seam.fan.unroll(points)
    rise, along = seam.rise(points), np.minimum(upper, lower)
    apart_mm, round_mm = _between(surface, seam.lips)
    is_fused = round_mm - apart_mm < 2 * _DEEP_MM and not seam.is_hollow
    levels = rise
    if not is_fused or round_mm - max(seam.visible_mm, apart_mm) > _HIDDEN_MM:
        nearer = (lower.clip(max=_FURTHEST_MM) - upper.clip(max=_FURTHEST_MM)) / 2
        levels = np.where(np.isfinite(along), nearer, rise)
    behind = np.interp(across, COLUMNS, seam.front) - 30 * (np.abs(across) - 1).clip(0) - out
    is_near = is_skin & (along < 45 + apart_mm) & (np.abs(across) < 1.6)
    ends = (-1.0, 1.0)
    if is_fused:
        edges = surface.triangles[surface.touching(is_near)][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        levels = _snapped(levels, surface.topology.welds, edges)
        ends = _ends(seam, points, levels, is_near, edges)
    sides = np.sign(levels) if is_fused else (levels / 3).clip(-1, 1)
    room = Room(surface, seam)
    is_inside = np.zeros(len(points), bool) if is_fused or seam.is_snout else room.lining(surface)
    bony = ramp(along, 14, 26) * is_inside
    # A hand or a chest may be near the chin, but not along the skin.
    detour = along.clip(max=_FURTHEST_MM) - 1.5 * np.linalg.norm(points, axis=1)
    holds = ramp(detour, 90, 45) * ramp(along.clip(max=_FURTHEST_MM), _FURTHEST_MM, 200)
    holds = np.where(np.isfinite(along), np.maximum(holds, bony), is_skin & (rise > -10))
    loose, is_tooth = _loose(surface, seam, chin, rise, behind)
    binding = np.where(is_skin[:, None], np.column_stack([sides, holds, bony]), loose)
    if on_head is not None:
        binding[~is_skin & ~on_head, HOLD] = 0

    is_rim = np.zeros(len(points), bool)
    is_rim[surface.topology.borders] = True
    is_rim = is_rim[surface.topology.welds] & is_skin & (along < _DEEP_MM + 5)
    is_rim &= (np.abs(across) < 1.2) & (np.abs(rise) < 20) & (not is_fused)
    # Teeth that are joined to the gums stand far along the skin, yet right behind the lips.
    is_joined_tooth = (bony == 1) & (behind < 16) & (np.abs(rise) < 4) & (np.abs(across) < 0.5)
    has_teeth = bool((is_tooth & ~is_skin).any() or is_joined_tooth.sum() > 8)
    is_lining = is_inside & (along > 8)
    return Parting(
        seam, room, binding, levels, is_fused, is_rim, is_lining, has_teeth, ends, is_near
    )


def _between(surface: Surface, lips: tuple[Indices, Indices]) -> tuple[float, float]:
    """How far the middles of the lips are from each other: straight, and along the surface."""
    if not all(map(len, lips)):
        raise LipwrightError("There is no face between the marks. Put them on the mouth's corners.")
    points = surface.points
    upper, lower = (each[np.abs(points[each, 0]).argsort()[:3]] for each in lips)
    apart = float(np.linalg.norm(points[upper, None] - points[lower], axis=2).min())
    return apart, float(surface.distances(lower, apart + 3 * _DEEP_MM)[upper].min())


def _snapped(levels: Points, welds: Indices, edges: Indices) -> Points:
    """With the vertices that the seam all but touches put on it, which saves slivers."""
    ends = levels[edges]
    is_crossed = ends[:, 0] * ends[:, 1] < 0
    limit = np.minimum(0.25 * np.abs(ends[:, :1] - ends[:, 1:]), 1.2)
    is_on = np.zeros(len(levels), bool)
    is_on[welds[edges[is_crossed[:, None] & (np.abs(ends) < limit)]]] = True
    return np.where(is_on[welds], 0, levels)


def _crossings(levels: Points, is_near: Mask, edges: Indices) -> tuple[Indices, Points, Indices]:
    start, end = levels[edges.T]
    crossed = np.flatnonzero((start * end < 0) & is_near[edges].any(axis=1))
    shares = start[crossed] / (start - end)[crossed]
    return crossed, shares, np.flatnonzero((levels == 0) & is_near)


def _ends(
    seam: Seam, points: Points, levels: Points, is_near: Mask, edges: Indices
) -> tuple[float, float]:
    """A cut ends on an edge, and on a coarse mesh the nearest may be far from the corner."""
    crossed, shares, on = _crossings(levels, is_near, edges)
    start, end = points[edges[crossed].T]
    across = seam.fan.unroll(np.vstack([start + (end - start) * shares[:, None], points[on]]))[0]
    right, left = (
        float(each[np.abs(np.abs(each) - 1).argmin()]) if len(each) else side
        for side in (-1.0, 1.0)
        for each in [across[across * side > 0.4]]
    )
    return right, left


def _loose(
    surface: Surface, seam: Seam, chin: Points, rise: Points, behind: Points
) -> tuple[Points, Mask]:
    """The binding of the parts that are not joined to the skin, and which of them are teeth."""
    points, islands = surface.points, surface.islands
    low, high = surface.island_bounds()
    middles, sizes = (low + high) / 2, high - low

    def least(values: Points) -> Points:
        found = np.full(len(points), np.inf)
        np.minimum.at(found, islands, values)
        return found[islands]

    def mean(values: Points) -> Points:
        return np.bincount(islands, values)[islands] / np.bincount(islands)[islands]

    height, top, bottom = mean(rise), -least(-rise), least(rise)
    gape = np.ptp(seam.edges, axis=0).max()
    is_inside = (mean(behind) > 1) & (least(behind) > -6) & (middles[:, 2] > -75)
    is_inside &= (np.abs(height) < 24 + gape / 2) & (np.abs(middles[:, 0]) < 40)
    is_inside &= sizes[:, 0] < 95
    off_middle = least(np.hypot(*(points - middles)[:, ::2].T))
    is_tongue = (off_middle < 6) & (sizes[:, 0] > 18) & (sizes[:, 2] > 18) & (height < 6)
    is_whole = (top > 11) & (bottom < -11) & (np.abs(height) < 6)
    inner = np.where(is_tongue | (height < -0.5), -1, 1)
    inner = np.where(is_whole, (rise / 2).clip(-1, 1), inner)
    # A moustache that hangs over the lips is still the upper lip's.
    outer = np.where(bottom > -14, np.where(height > 0, 1, -1), np.sign(rise))
    from_face = np.minimum(*(least(np.linalg.norm(points - p, axis=1)) for p in (0 * chin, chin)))
    is_worn = (from_face < 1.8 * CORNER_MM) & (middles[:, 2] > -40) & (middles[:, 1] < 42)
    columns = np.where(is_inside, inner, outer), is_inside | is_worn, is_inside
    is_tooth = is_inside & ~is_tongue & (least(behind) < 16) & (least(np.abs(rise)) < 6)
    return np.column_stack(columns).astype(float), is_tooth
