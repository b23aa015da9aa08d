"""Finding the lips of any mesh, from what opening its mouth does to it.

Seen from the front, skin moves smoothly everywhere but at the seam of the lips, where the surface
below drops away from the surface above. That needs no vertex numbers, groups or orientation.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Indices = NDArray[np.intp]

MOUTH_WIDTH_MM = 45.0
"""The reference head's, as `find_mouth` measures it."""

_RAYS = 400
_SEAM_SHARE = 0.25
"""The seam is a step of at least this share of the lower lip's travel.

It fades towards the corners.
"""
_CORNER_SHARE = 0.06
_AJAR_SHARE = 0.1
"""A gap of this share of the mouth's width counts as ajar."""


@dataclass(frozen=True, eq=False)
class Mouth:
    """Four points on a mesh: where the upper and lower lips meet, and the two corners."""

    axes: Points
    """(3, 3) the face's left, up and forward, as rows."""
    vertices: Indices
    """(4, 3) the triangle that holds each point."""
    shares: Points
    """(4, 3)"""
    width_mm: float = MOUTH_WIDTH_MM
    """What its width at rest counts as. Every other length is scaled to match."""
    is_held_shut: bool = False
    """Whether it is modelled wide open, and mouthClose was made to shut it for a whole take."""

    def marks(self, positions: NDArray[np.floating[Any]]) -> Points:
        """(..., 4, 3) in the face's axes, from the (..., 4, 3, 3) positions of `vertices`."""
        marks: Points = (positions * self.shares[..., None]).sum(axis=-2) @ self.axes.T
        return marks

    def gap(self, positions: Points) -> Points:
        marks = self.marks(positions)
        return marks[..., 0, 1] - marks[..., 1, 1]

    def width(self, positions: Points) -> Points:
        marks = self.marks(positions)
        return marks[..., 2, 0] - marks[..., 3, 0]


class _Profile(NamedTuple):
    """What rays from the front hit, down one upright line."""

    vertices: Indices
    shares: Points
    points: Points
    steps: Points
    """How much further each hit drops, when the mouth opens, than the one above it."""


@dataclass(frozen=True, eq=False)
class _FrontView:
    points: Points
    motion: Points
    triangles: Indices

    @cached_property
    def _bounds(self) -> tuple[Points, Points]:
        """The triangles' lowest and highest corners, each as (2, triangles), across and up."""
        corners = self.points.T[:2, self.triangles.T]
        return np.ascontiguousarray(corners.min(axis=1)), np.ascontiguousarray(corners.max(axis=1))

    def profile(self, x: float, y: float, reach: float) -> _Profile:
        low, high = self._bounds
        is_cut = (low[0] <= x) & (x < high[0]) & (low[1] <= y + reach) & (y - reach <= high[1])
        cut = self.triangles[is_cut]
        is_left = self.points[cut, 0] > x
        # Turn each triangle that the line cuts so that its lone corner comes first.
        lone = (is_left == (is_left.sum(axis=1) == 1)[:, None]).argmax(axis=1)
        cut = np.take_along_axis(cut, (lone[:, None] + np.arange(3)) % 3, axis=1)
        corners = self.points[cut]
        along = (x - corners[:, :1, 0]) / (corners[:, 1:, 0] - corners[:, :1, 0])
        ends = corners[:, :1] + along[..., None] * (corners[:, 1:] - corners[:, :1])
        heights = np.linspace(y + reach, y - reach, _RAYS)[:, None]
        rise = ends[:, 1, 1] - ends[:, 0, 1]
        share = (heights - ends[:, 0, 1]) / np.where(rise == 0, 1e-30, rise)
        depth = ends[:, 0, 2] + share * (ends[:, 1, 2] - ends[:, 0, 2])
        depth[(share < 0) | (share > 1)] = -np.inf
        rays = np.flatnonzero(np.isfinite(depth).any(axis=1))
        hit = depth[rays].argmax(axis=1) if len(rays) else rays
        far = along[hit] * np.column_stack([1 - share[rays, hit], share[rays, hit]])
        shares = np.column_stack([1 - far.sum(axis=1), far])
        points = (corners[hit] * shares[..., None]).sum(axis=1)
        drop = -(self.motion[cut[hit], 1] * shares).sum(axis=1)
        return _Profile(cut[hit], shares, points, np.diff(drop, prepend=drop[:1]))


def find_mouth(rest: Points, opened: Points, triangles: Indices) -> Mouth | None:
    """The mouth of a mesh, given its vertices at rest and with the mouth open."""
    motion = opened - rest
    travel = np.linalg.norm(motion, axis=1)
    if not len(triangles) or not travel.max() > 0:
        return None
    moving = _some(np.flatnonzero(travel > 0.3 * travel.max()), 1500)
    reach = 2 * float(np.linalg.norm(rest[moving].std(axis=0)))
    is_near = np.linalg.norm(rest - rest[moving].mean(axis=0), axis=1) < 2 * reach
    still = _some(np.flatnonzero(is_near & (travel < 0.2 * travel.max())), 3000)
    if len(moving) < 4 or not len(still):
        return None
    # What moves, yet lies against what does not, is the lower lip and teeth.
    lip = moving[np.argsort(nearest(rest[moving], rest[still])[1])[: len(moving) // 10 + 1]]
    triangles = triangles[is_near[triangles].any(axis=1)]
    middle_of_head = np.average(rest[triangles].mean(axis=1), 0, areas(rest, triangles) + 1e-30)
    ahead = rest[lip].mean(axis=0) - middle_of_head
    for axes in _likely_axes(rest[moving], -motion[lip].mean(axis=0), ahead):
        view = _FrontView(rest @ axes.T, motion @ axes.T, triangles)
        marks = _marks(view, view.points[moving, 0].mean(), lip, reach)
        if marks and _is_mouth(mouth := Mouth(axes, *marks), rest, opened):
            return mouth
    return None


def _marks(view: _FrontView, x: float, lip: Indices, reach: float) -> tuple[Indices, Points] | None:
    middle = view.profile(x, view.points[lip, 1].mean(), reach / 2)
    if middle.steps.max(initial=0) < _SEAM_SHARE * np.linalg.norm(view.motion[lip], axis=1).mean():
        return None
    seam = middle.points[middle.steps.argmax()]
    least = _CORNER_SHARE * middle.steps.max()
    left, right = (_corner(view, seam, side * reach, least) for side in (1, -1))
    if left is None or right is None:
        return None
    width = left.points[0, 0] - right.points[0, 0]
    # Shut lips hide their edges behind each other, so look for those with the mouth ajar.
    ajar = min(1, _AJAR_SHARE * width / middle.steps.max())
    view = replace(view, points=view.points + ajar * view.motion)
    middle = view.profile(left.points[0, 0] - width / 2, seam[1], 0.3 * width)
    if middle.steps.max(initial=0) < least:
        return None
    edges = _lip_edges(middle, width)
    return (
        np.vstack([middle.vertices[edges], left.vertices, right.vertices]),
        np.vstack([middle.shares[edges], left.shares, right.shares]),
    )


def _is_mouth(mouth: Mouth, rest: Points, opened: Points) -> bool:
    """Lips lie together and then part. A chin in front of a neck makes a seam too."""
    shut, wide = rest[mouth.vertices], opened[mouth.vertices]
    upper, lower, *_ = mouth.marks(shut)
    width, parting = mouth.width(shut), mouth.gap(wide) - mouth.gap(shut)
    return bool(np.linalg.norm(upper - lower) < 0.25 * width and 0.03 < parting / width < 3)


def nearest(points: Points, among: Points) -> tuple[Indices, Points]:
    """For each point, which of `among` is nearest and how far it is."""
    points, among = points - among.mean(axis=0), among - among.mean(axis=0)
    squares = (among**2).sum(axis=1) - 2 * points @ among.T
    index = squares.argmin(axis=1)
    return index, np.linalg.norm(points - among[index], axis=1)


def areas(points: Points, triangles: Indices) -> Points:
    first, second, third = points[triangles.T]
    doubled: Points = np.linalg.norm(np.cross(second - first, third - first), axis=1)
    return doubled / 2


def _some(indices: Indices, most: int) -> Indices:
    return indices[:: len(indices) // most + 1]


def _likely_axes(jaw: Points, up: Points, ahead: Points) -> Iterator[Points]:
    """The mesh's own axes where the face is square to them, else the jaw's plane of symmetry."""
    up = up / np.linalg.norm(up)
    jaw = jaw - jaw.mean(axis=0)
    candidates = np.vstack([np.eye(3), np.linalg.eigh(jaw.T @ jaw)[1].T])
    probes = jaw[:: len(jaw) // 200 + 1]
    lopsided = np.array(
        [
            nearest(probes - 2 * np.outer(probes @ axis, axis), jaw)[1].mean()
            + jaw.std() * (abs(axis @ up) > 0.3)
            for axis in candidates
        ]
    )
    lopsided[3:] = 1.3 * lopsided[3:] + 0.005 * jaw.std()
    left = candidates[lopsided.argmin()]
    # A jaw swings back as it drops, so an axis of the mesh near that line is the truer upright.
    square = [n for n in np.argsort(-np.abs(up)) if abs(left[n]) < 0.05 and abs(up[n]) > 0.4]
    for upright in [*(np.eye(3)[square] * up), up]:
        level = upright - left * (upright @ left)
        level /= np.linalg.norm(level)
        side = left * np.copysign(1, np.cross(left, level) @ ahead)
        yield np.array([side, level, np.cross(side, level)])


def _corner(view: _FrontView, seam: Points, reach: float, least: float) -> _Profile | None:
    """Follow the seam sideways, in ever smaller strides, to the last hit on it."""
    corner, stride = None, reach / 12
    while abs(stride) > abs(reach) / 200:
        profile = view.profile(seam[0] + stride, seam[1], abs(reach) / 8)
        if profile.steps.max(initial=0) < least:
            stride /= 2
            continue
        ray = int(profile.steps.argmax())
        # Between parted lips the ray above sees the inside of the head, so take the nearer.
        ray -= int(profile.points[ray - 1, 2] > profile.points[ray, 2])
        corner = _Profile._make(part[[ray]] for part in profile)
        seam = corner.points[0]
    return corner


def _lip_edges(profile: _Profile, width: float) -> list[int]:
    """The rays on each side of the seam or, where teeth show there, on each side of them."""
    seam = int(profile.steps.argmax())
    heights, cliffs = profile.points[:, 1], np.diff(profile.points[:, 2], prepend=np.nan)
    close = np.abs(heights - heights[seam]) < 0.2 * width
    upper = np.flatnonzero(close & (cliffs < -0.03 * width)).min(initial=seam)
    lower = np.flatnonzero(close & (cliffs > 0.03 * width)).max(initial=seam)
    return [int(upper) - 1, int(lower)]
