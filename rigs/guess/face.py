"""Where the mouth of a mesh is, when all that is known is what its shape keys do."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...motion.performance import Floats
from ...motion.reduction import Mask
from ..mouth import MOUTH_WIDTH_MM, Indices, Mouth, Points, areas, find_mouth

_TRIES = 12
_LEAST_PARTING = 0.15
"""An opening shape parts the lips by this share of the mouth's width.

Pursed or raised lips part by less.
"""
_FEWEST_PATCH_SHAPES = 3
_FEWEST_MUSCLES = 6


class Guess(NamedTuple):
    source: str
    key: int
    gain: float = 1.0


@dataclass(frozen=True, eq=False)
class Shapes:
    """A mesh and some of its shape keys, in its own space."""

    rest: Points
    triangles: Indices
    moves: Floats
    """(keys, vertices, 3)"""
    up: Points

    @cached_property
    def travel(self) -> Floats:
        """(keys, vertices)"""
        travel: Floats = np.sqrt(np.einsum("kvi,kvi->kv", self.moves, self.moves))
        return travel

    @cached_property
    def surface(self) -> Points:
        """(vertices,) how much of it each stands for."""
        shares = areas(self.rest, self.triangles).repeat(3) / 3
        return np.bincount(self.triangles.ravel(), shares, len(self.rest)).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Face:
    """A face scaled to life size, in mm from the middle of its lips, along its left, up and
    forward.
    """

    rest: Points
    triangles: Indices
    moves: Floats
    mouth: Mouth
    has_seam: bool

    @classmethod
    def of(cls, shapes: Shapes, mouth: Mouth, has_seam: bool) -> "Face":
        at_rest = shapes.rest[mouth.vertices]
        scale = MOUTH_WIDTH_MM / float(mouth.width(at_rest))
        rest = (shapes.rest @ mouth.axes.T - mouth.marks(at_rest)[:2].mean(axis=0)) * scale
        moves = shapes.moves @ (mouth.axes.T * scale).astype(np.float32)
        square = Mouth(np.eye(3), mouth.vertices, mouth.shares)
        return cls(rest, shapes.triangles, moves, square, has_seam)

    @cached_property
    def marks(self) -> Points:
        """(keys, 4, 3) how each key moves the upper lip, the lower lip and the two corners."""
        return self.mouth.marks(self.moves[:, self.mouth.vertices])

    @property
    def rest_gap(self) -> float:
        return float(self.mouth.gap(self.rest[self.mouth.vertices]))

    @property
    def parting(self) -> Points:
        """(keys,)"""
        return self.marks[:, 0, 1] - self.marks[:, 1, 1]

    @property
    def widening(self) -> Points:
        """(keys,)"""
        return self.marks[:, 2, 0] - self.marks[:, 3, 0]

    @cached_property
    def is_even(self) -> Mask:
        """(keys,) whether it does the same to both corners."""
        left, right = self.marks[:, 2], self.marks[:, 3] * (-1, 1, 1)
        apart, most = (np.linalg.norm(each, axis=-1) for each in (left - right, self.marks))
        even: Mask = apart < 0.5 + 0.35 * most.max(axis=1)
        return even

    @property
    def is_muscled(self) -> bool:
        """Whether its keys are parts of poses, as ARKit's are. Visemes are never one-sided."""
        return bool(self.has_seam and np.count_nonzero(~self.is_even) >= _FEWEST_MUSCLES)


def find_face(shapes: Shapes, opening: Points | None = None) -> Face | None:
    """`opening` is what opening the mouth does, if that is known."""
    for moves in _likely_openings(shapes) if opening is None else [opening]:
        mouth = find_mouth(shapes.rest, shapes.rest + moves, shapes.triangles)
        if mouth and mouth.axes[1] @ shapes.up > 0.5:
            at_lips = mouth.vertices
            if mouth.gap(moves[at_lips]) > _LEAST_PARTING * mouth.width(shapes.rest[at_lips]):
                return Face.of(shapes, mouth, has_seam=True)
    patch = _patch(shapes, opening)
    return Face.of(shapes, patch, has_seam=False) if patch else None


def _likely_openings(shapes: Shapes) -> list[Points]:
    """The keys that pull most skin furthest down."""
    drop = (-shapes.moves @ shapes.up.astype(np.float32)).clip(0)
    # One that moves the whole head, as a change of its shape does, opens nothing.
    pull = drop**2 @ shapes.surface * ((shapes.travel > 0).mean(axis=1) < 0.98)
    return [shapes.moves[key].astype(np.float64) for key in np.argsort(-pull)[:_TRIES] if pull[key]]


def _patch(shapes: Shapes, opening: Points | None) -> Mouth | None:
    """A mouth that is laid on the skin, with no lips: a small piece that several keys reshape."""
    moved = shapes.travel > 0.02 * shapes.travel.max(axis=1, keepdims=True)
    if opening is None:
        shared = moved.astype(np.float32) @ moved.T
        alike = shared > 0.8 * np.maximum(*np.meshgrid(*[shared.diagonal()] * 2))
        keys = alike[alike.sum(axis=1).argmax()]
        if keys.sum() < _FEWEST_PATCH_SHAPES:
            return None
        piece = np.flatnonzero(moved[keys].any(axis=0))
    else:
        piece = np.flatnonzero(opening.any(axis=1))
    if len(piece) < 4 or shapes.surface[piece].sum() > 0.1 * shapes.surface.sum():
        return None
    points, up = shapes.rest[piece], shapes.up
    left = np.eye(3)[(np.ptp(points, axis=0) * (1 - np.abs(up))).argmax()]
    around = np.abs((shapes.rest - points.mean(axis=0)) @ up) < np.ptp(points @ left)
    ahead = points.mean(axis=0) - np.average(shapes.rest, 0, around * shapes.surface + 1e-30)
    left = left * np.copysign(1, np.cross(left, up) @ ahead)
    across, height = points @ left, points @ up
    width = np.ptp(across)
    middle = np.flatnonzero(np.abs(across - across.min() - width / 2) < 0.15 * width)
    if len(middle) < 2 or abs(ahead @ left) > width / 2:
        return None
    ends = [middle[height[middle].argmax()], middle[height[middle].argmin()]]
    vertices = piece[[*ends, across.argmax(), across.argmin()]]
    axes = np.array([left, up, np.cross(left, up)])
    return Mouth(axes, vertices[:, None].repeat(3, axis=1), np.full((4, 3), 1 / 3))
