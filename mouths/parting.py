"""Which jaw each vertex belongs to, where fused lips are to be cut, and what lies behind them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import LipwrightError
from ..motion.sampling import ramp
from ..rigs.mouth import Indices, Points, nearest
from .marks import CORNER_MM
from .room import Room
from .seam import COLUMNS, Seam
from .surface import Mask, Surface, components

SIDE, HOLD, BONY = range(3)
"""The columns of a binding. They are, for each vertex: 1 on the upper jaw and -1 on the lower; how
much it moves with the face at all; and how much it follows the bone, as teeth do, not the lips."""
TONGUE = -2
"""The side of a tongue, which drops further than its jaw."""

_DEEP_MM = 12.0
"""A mouth that goes in this far has an inside, and is not cut."""
_HIDDEN_MM = 6.0
_FURTHEST_MM = 260.0


class Cut(NamedTuple):
    """The seam's way through one mesh."""

    edges: Indices
    shares: Points
    """How far along each of those edges it crosses."""
    vertices: Indices
    """The vertices that the cut runs through."""


@dataclass(frozen=True, eq=False)
class Parting:
    """How the lips part. Its arrays have a value for each vertex of the surface."""

    seam: Seam
    room: Room
    binding: Points
    levels: Points
    """These are above zero on the upper jaw's side of the seam, and below on the other."""
    is_fused: bool
    is_rim: Mask
    """Whether a vertex is on the edge of a hole between the lips, which has nothing behind it."""
    is_lining: Mask
    """Whether a vertex is on the skin inside the mouth, out of sight."""
    is_bare: bool
    """Whether it needs teeth and a tongue."""
    ends: tuple[float, float]
    """How far across the seam opens, towards the right corner and the left."""
    is_near: Mask
    """Where the seam may be cut."""

    def cut(self, points: Points, edges: Indices, first: int) -> Cut:
        """The cut between the lips, for a mesh whose vertices are the surface's from `first` on."""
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
        return out > np.interp(across, COLUMNS, self.seam.depths) - 30

    def opening(self, points: Points) -> Points:
        """How freely the lips part at these places: 1 in the middle, and 0 from the corners on."""
        right, left = self.ends
        across = (2 * self.seam.fan.unroll(points)[0] - left - right) / (left - right)
        return (1 - across**2 - 1e-4).clip(0)


def part(surface: Surface, seam: Seam, chin: Points, on_head: Mask | None) -> Parting:
    """`on_head` is False for the vertices that an armature gives to the body."""
    points, is_skin, room = surface.points, seam.is_skin, Room(surface, seam)
    across, _, out = seam.fan.unroll(points)
    rise, ways = seam.rise(points), _ways(surface, seam)
    along, nearer = np.minimum(ways.upper, ways.lower), (ways.lower - ways.upper) / 2
    is_reached = along < _FURTHEST_MM
    is_fused = ways.round_mm - ways.apart_mm < 2 * _DEEP_MM and not seam.is_hollow
    hides = not is_fused or ways.round_mm - ways.apart_mm - seam.detour_mm > _HIDDEN_MM
    if seam.is_dent:
        is_fused, hides = True, False
    is_near = is_skin & (along < 45 + ways.apart_mm) & (np.abs(across) < 1.6)
    if is_fused:
        # Lips that overlap are told apart along the surface, as far in as where they join.
        is_slit = (ways.upper + ways.lower < ways.round_mm + 4) & hides
        edges = surface.triangles[surface.touching(is_near)][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        levels = _snapped(np.where(is_slit, nearer, rise), surface.topology.welds, edges)
        ends, sides = _ends(seam, points, levels, is_near, edges), np.sign(levels)
    else:
        levels = np.where(is_reached, nearer, rise)
        ends, sides = (-1.0, 1.0), (levels / 3).clip(-1, 1)
    is_inside = room.lining(surface) if hides and not seam.is_snout else np.zeros_like(is_skin)
    bony = ramp(along, 14, 26) * is_inside
    # A hand or a chest may be near the chin, but not along the skin.
    detour = along - 1.5 * np.linalg.norm(points, axis=1)
    holds = np.maximum(ramp(detour, 90, 45) * ramp(along, _FURTHEST_MM, 200), bony)
    holds[~np.isin(surface.islands, surface.islands[np.hstack(seam.lips)])] = 1
    behind = np.interp(across, COLUMNS, seam.front) - 30 * (np.abs(across) - 1).clip(0) - out
    loose, is_tooth = _loose(surface, seam, chin, rise, behind)
    binding = np.column_stack([sides, holds, bony])
    sizes = np.ptp(surface.island_bounds, axis=0).max(axis=1)
    if seam.is_snout or seam.is_gaping:
        loose = binding[_roots(surface, is_skin & (holds > 0))]
        loose[:, HOLD] *= sizes < 6 * CORNER_MM
    if on_head is not None:  # Teeth may be bound to a jaw bone that is no child of the head's.
        loose[~on_head & (sizes > CORNER_MM), HOLD] = 0
    binding[~is_skin] = loose[~is_skin]

    is_rim = _rim(surface, is_skin & (along < 20) & (not is_fused), across, sides)
    # Teeth that are joined to the gums stand far along the skin, yet right behind the lips.
    is_joined_tooth = (bony == 1) & (behind < 16) & (np.abs(rise) < 4) & (np.abs(across) < 0.5)
    has_teeth = (is_tooth & ~is_skin).any() or is_joined_tooth.sum() > 8
    # What shows of a mouth's inside at rest must stay as it is.
    is_bare = not has_teeth and bool(is_fused or is_rim.any() or seam.gap_mm < 4)
    is_lining = is_inside & (along > 6) & (is_bare or seam.gap_mm < 4)
    return Parting(seam, room, binding, levels, is_fused, is_rim, is_lining, is_bare, ends, is_near)


class _Ways(NamedTuple):
    upper: Points
    """How far each vertex is from the upper lip along the surface, up to _FURTHEST_MM."""
    lower: Points
    apart_mm: float
    """The distance between the middles of the lips."""
    round_mm: float
    """The same, along the surface."""


def _ways(surface: Surface, seam: Seam) -> _Ways:
    if not all(map(len, seam.lips)):
        raise LipwrightError("There is no face between the marks. Put them on the mouth's corners.")
    points = surface.points
    middles = [each[np.abs(points[each, 0]).argsort()[:3]] for each in seam.lips]
    apart_mm = float(np.linalg.norm(points[middles[0], None] - points[middles[1]], axis=2).min())
    from_middles = [surface.distances(each, apart_mm + 40) for each in middles]
    round_mm = float(from_middles[1][middles[0]].min())
    # Where the seam strays, a ray that was meant for one lip hits the other.
    upper, lower = (
        surface.distances(seeds[own[seeds] <= other[seeds] + 3], _FURTHEST_MM)
        for seeds, own, other in zip(seam.lips, from_middles, from_middles[::-1], strict=True)
    )
    return _Ways(upper.clip(max=_FURTHEST_MM), lower.clip(max=_FURTHEST_MM), apart_mm, round_mm)


def _rim(surface: Surface, is_near: Mask, across: Points, sides: Points) -> Mask:
    """The border of a hole that runs along both lips, from corner to corner."""
    borders = surface.topology.borders
    borders = borders[is_near[borders].all(axis=1)]
    loops, on = components(len(is_near), borders), np.unique(borders)
    found = [
        loop
        for loop in np.unique(loops[on])
        for own in [on[loops[on] == loop]]
        if np.ptp(across[own]) > 1.2 and np.ptp(sides[own]) > 1.5
    ]
    return np.isin(loops, found)[surface.topology.welds]


def _snapped(levels: Points, welds: Indices, edges: Indices) -> Points:
    """Put on the seam the vertices that nearly touch it, so that the cut leaves no slivers."""
    ends = levels[edges]
    is_crossed = ends[:, 0] * ends[:, 1] < 0
    limit = np.minimum(0.3 * np.abs(ends[:, :1] - ends[:, 1:]), 1.0)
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


def _roots(surface: Surface, is_skin: Mask) -> Indices:
    """For each vertex, the vertex of skin that is nearest to the middle of its loose part."""
    low, high = surface.island_bounds
    parts, part_of = np.unique(surface.islands, return_inverse=True)
    skin = np.flatnonzero(is_skin)
    skin = skin[:: len(skin) // 4000 + 1]
    middles = np.array_split((low + high)[parts] / 2, len(parts) // 1000 + 1)
    return skin[np.hstack([nearest(each, surface.points[skin])[0] for each in middles])[part_of]]


def _loose(
    surface: Surface, seam: Seam, chin: Points, rise: Points, behind: Points
) -> tuple[Points, Mask]:
    """The binding of the parts that are not joined to the skin, and which of them are teeth."""
    points, islands = surface.points, surface.islands
    low, high = surface.island_bounds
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
    inner = np.where(is_tongue, TONGUE, np.where(height < -0.5, -1, 1))
    inner = np.where(is_whole, (rise / 2).clip(-1, 1), inner)
    # A moustache that hangs over the lips is still the upper lip's.
    outer = np.where(bottom > -14, np.where(height > 0, 1, -1), np.sign(rise))
    from_face = np.minimum(*(least(np.linalg.norm(points - p, axis=1)) for p in (0 * chin, chin)))
    is_worn = (from_face < 1.8 * CORNER_MM) & (middles[:, 2] > -40) & (middles[:, 1] < 42)
    columns = np.where(is_inside, inner, outer), is_inside | is_worn, is_inside
    is_tooth = is_inside & ~is_tongue & (least(behind) < 16) & (least(np.abs(rise)) < 6)
    return np.column_stack(columns).astype(float), is_tooth
