"""All of a character's meshes as one set of triangles, and the ways along it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rigs.mouth import Indices, Points

Mask = NDArray[np.bool_]

_WELD_CELLS = 2**20
_CRACKS = (2e-4, 8e-4, 3e-3)
"""The widths of cracks to weld, as shares of the whole character's size."""


class Topology:
    """Which vertices are joined. Edges at one place count as one, since glTF splits them."""

    def __init__(self, points: Points, triangles: Indices) -> None:
        self._points, self._triangles = points, triangles

    @cached_property
    def _joined(self) -> tuple[Indices, Indices, Indices, Indices]:
        offsets = self._points - self._points.min(axis=0)
        offsets /= offsets.max() or 1
        count = len(offsets)
        welds = np.arange(count)
        edges, uses = _edges(self._triangles, count)
        if len(borders := edges[uses == 1]):
            welds = _zipped(borders, _firsts(offsets * (_WELD_CELLS - 2)))
            if (welds != np.arange(count)).any():
                edges, uses = _edges(welds[self._triangles], count)
        islands = components(count, edges)
        # A compressed file rounds each material's vertices differently, which leaves cracks.
        cracks = _twins(offsets, borders := edges[uses == 1])
        if len(cracks := cracks[islands[cracks[:, 0]] != islands[cracks[:, 1]]]):
            welds = _zipped(borders, components(count, cracks))[welds]
            edges, uses = _edges(welds[self._triangles], count)
            islands = components(count, edges)
        return welds, edges, uses, islands[welds]

    @property
    def welds(self) -> Indices:
        """For each vertex, the first one at its place. The edges join only those."""
        return self._joined[0]

    @property
    def edges(self) -> Indices:
        return self._joined[1]

    @property
    def borders(self) -> Indices:
        """The edges round holes."""
        return self.edges[self._joined[2] == 1]

    @property
    def islands(self) -> Indices:
        """For each vertex, the first vertex of its loose part."""
        return self._joined[3]

    @cached_property
    def neighbours(self) -> tuple[Indices, Indices]:
        """Vertex n's are `others[starts[n] : starts[n + 1]]`."""
        ends, others = self.edges.T.ravel(), self.edges[:, ::-1].T.ravel()
        starts = np.r_[0, np.bincount(ends, minlength=len(self._points)).cumsum()]
        return starts, others[np.argsort(ends, kind="stable")]


def _firsts(places: Points) -> Indices:
    """For each place, the first one in the same unit cube."""
    cells = places.round().astype(np.int64) @ np.array([1, _WELD_CELLS, _WELD_CELLS**2], np.int64)
    _, firsts, cell_of = np.unique(cells, return_index=True, return_inverse=True)
    return firsts[cell_of]


def _zipped(borders: Indices, places: Indices) -> Indices:
    """For each vertex, the first that it is welded to. Lips or parts that only touch stay apart."""
    borders = np.take_along_axis(borders, places[borders].argsort(axis=1), axis=1)
    pairs = places[borders] @ np.array([len(places), 1])
    _, firsts, pair_of = np.unique(pairs, return_index=True, return_inverse=True)
    twins = np.column_stack([borders.ravel(), borders[firsts[pair_of]].ravel()])
    return components(len(places), twins)


def _twins(points: Points, borders: Indices) -> Indices:
    """Pairs of vertices on borders that are far nearer to each other than to their neighbours."""
    rims, shortest = np.unique(borders), np.full(len(points), np.inf)
    lengths = np.linalg.norm(points[borders[:, 0]] - points[borders[:, 1]], axis=1)
    np.minimum.at(shortest, borders, lengths[:, None])
    cells = [points[rims] / size + shift for size in _CRACKS for shift in np.arange(4) / 4]
    pairs = np.column_stack([np.tile(rims, len(cells)), rims[np.hstack(list(map(_firsts, cells)))]])
    apart = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    return pairs[apart < 0.35 * shortest[pairs].min(axis=1)]


def _edges(triangles: Indices, count: int) -> tuple[Indices, Indices]:
    """Each edge, and how many triangles have it."""
    ahead = np.roll(triangles, -1, axis=1)
    pairs = np.minimum(triangles, ahead) * count + np.maximum(triangles, ahead)
    edges, uses = np.unique(pairs, return_counts=True)
    return np.column_stack(np.divmod(edges, count)), uses


class Spots(NamedTuple):
    """Places on a surface."""

    triangles: Indices
    shares: Points
    """(..., 3) of each triangle's corners."""


@dataclass(frozen=True, eq=False)
class Surface:
    points: Points
    triangles: Indices
    topology: Topology

    @classmethod
    def of(cls, points: Points, triangles: Indices) -> "Surface":
        return cls(points, triangles, Topology(points, triangles))

    @property
    def islands(self) -> Indices:
        return self.topology.islands

    def moved(self, points: Points) -> "Surface":
        return replace(self, points=points)

    def touching(self, vertices: Mask) -> Indices:
        """The numbers of the triangles that have one of these vertices."""
        first, second, third = vertices[self.triangles.T]
        return np.flatnonzero(first | second | third)

    def within(self, low: Points, high: Points) -> Indices:
        """The numbers of the triangles that may reach into a box."""
        outside = np.hstack([self.points < low, self.points > high])
        first, second, third = np.packbits(outside, axis=1)[:, 0][self.triangles.T]
        return np.flatnonzero((first & second & third) == 0)

    def at(self, spots: Spots) -> Points:
        corners = self.points[self.triangles[spots.triangles]]
        return (corners * spots.shares[..., None]).sum(axis=-2)

    def closest(self, point: Points, reach: float) -> tuple[Spots, Points]:
        """The spot nearest to `point` on each triangle within `reach`, and how far each is."""
        near = self.within(point - reach, point + reach)
        corners = self.points[self.triangles[near]] - point
        sides = np.roll(corners, -1, axis=1) - corners
        along = (-(corners * sides).sum(2) / (sides**2).sum(2).clip(1e-30)).clip(0, 1)[..., None]
        on_sides = np.eye(3) * (1 - along) + np.roll(np.eye(3), 1, axis=1) * along
        normals = np.cross(sides[:, 0], sides[:, 1])[:, None]
        facing = np.roll((np.cross(corners, sides) * normals).sum(2).clip(0), -1, axis=1) + 1e-300
        choices = np.hstack([on_sides, (facing / facing.sum(1, keepdims=True))[:, None]])
        away = np.linalg.norm(choices @ corners, axis=2)
        return Spots(near, choices[np.arange(len(near)), away.argmin(axis=1)]), away.min(axis=1)

    def distances(self, seeds: Indices, most: float) -> Points:
        """How far each vertex is from the nearest seed along the edges. Past `most`, infinite."""
        welds, (starts, others) = self.topology.welds, self.topology.neighbours
        counts, lengths = np.diff(starts), self._lengths
        found, front = np.full(len(welds), np.inf), np.unique(welds[seeds])
        found[front] = 0
        while len(front):
            # A front that runs ahead along long edges would have to be gone over again.
            is_ahead = found[front] > found[front].min() + most / 100
            waiting, front = front[is_ahead], front[~is_ahead]
            owner, nth = expand(counts[front])
            edges = starts[front][owner] + nth
            reached, far = others[edges], found[front][owner] + lengths[edges]
            # A gain of a thousandth is not worth sending another wave across the mesh.
            better = (1.001 * far < found[reached]) & (far < most)
            np.minimum.at(found, reached[better], far[better])
            front = np.union1d(reached[better], waiting)
        return found[welds]

    @cached_property
    def _lengths(self) -> Points:
        """Of the edge to each of `topology.neighbours`."""
        starts, others = self.topology.neighbours
        own = self.points.repeat(np.diff(starts), axis=0)
        return np.linalg.norm(self.points[others] - own, axis=1)

    @cached_property
    def island_bounds(self) -> tuple[Points, Points]:
        """For each vertex, the lowest and the highest corner of the box round its loose part."""
        low, high = self.points.T.copy(), self.points.T.copy()
        for axis, values in enumerate(self.points.T):
            np.minimum.at(low[axis], self.islands, values)
            np.maximum.at(high[axis], self.islands, values)
        return low.T[self.islands], high.T[self.islands]


def expand(counts: Indices) -> tuple[Indices, Indices]:
    """For `counts[n]` items of each owner n: every item's owner, and its number within that."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner]


def components(count: int, edges: Indices) -> Indices:
    """For each of `count` nodes, the first that it is joined to."""
    labels = np.arange(count)
    while len(edges := (ends := labels[edges])[ends[:, 0] != ends[:, 1]]):
        np.minimum.at(labels, np.maximum(*edges.T), np.minimum(*edges.T))
        while ((further := labels[labels]) != labels).any():
            labels = further
    return labels
