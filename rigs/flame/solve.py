"""Each ARKit shape as a jaw pose and expression coefficients, in whatever basis a head has."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...errors import LipwrightError
from ...motion.arkit import SHAPES
from ...motion.performance import Floats
from ..mapping import Control, Link
from ..mouth import Indices, Points, find_mouth, nearest
from ..reference import LANDMARKS, LIPS, MARKS, reference_face
from ..rig import Rig
from ..rotations import cross_matrices
from ..witness import Witness

_JAW = SHAPES.index("jawOpen")
_OPEN_RADIANS = 0.3
_NOISE_MM = 1.5
"""A coefficient is one standard deviation of real faces. It is spent to gain this much fit."""
_LANDMARK_WEIGHT, _LIP_WEIGHT, _MEASURE_WEIGHT = 1.5, 2.5, 20.0
_KEY_ERROR_MM = 0.08
"""What each coefficient's sparse keys may cost. A hundred of them add up like noise."""
_SIDE_OF_SEAM_MM = 25.0
"""In matching, a point that moves with the jaw is this far from one that does not."""


class Head(NamedTuple):
    """One identity, at any scale, along the face's left, up and forward."""

    rest: Points
    triangles: Indices
    expressions: Floats
    """(expressions, vertices, 3)"""
    jaw_correctives: Floats
    """(9, vertices, 3)"""
    jaw_weights: Points
    jaw_joint: Points
    eyes: Points
    """(2, 3) the left and right joints."""
    name: str = ""
    """Its object's name, if it has one."""

    def jaw_moves(self) -> Points:
        """(3, vertices, 3) per radian about each axis. Speech's angles are small enough to add."""
        axes = cross_matrices(np.eye(3))
        turned = (self.rest - self.jaw_joint) @ axes.transpose(0, 2, 1)
        bent = np.tensordot(axes.reshape(3, 9), self.jaw_correctives, 1)
        moves: Points = self.jaw_weights[:, None] * turned + bent
        return moves


def solve(head: Head, controls: Sequence[Control], more: Sequence[Link] = ()) -> Rig:
    """The rig for `controls`, which are the jaw's rotation vector and then the expressions."""
    basis = np.concatenate([head.jaw_moves(), head.expressions], dtype=np.float32)
    opening = _OPEN_RADIANS * basis[0].astype(np.float64)
    mouth = find_mouth(head.rest, head.rest + opening, head.triangles)
    if mouth is None:
        raise LipwrightError(
            "This FLAME head's jaw does not part its lips. Check its jaw bone and vertex group."
        )
    face = reference_face()
    mouth = replace(mouth, axes=np.eye(3))
    marks = mouth.marks(head.rest[mouth.vertices])
    warped = warp(
        face.points,
        face.moves[_JAW],
        np.vstack([face.points[MARKS], face.eyes]),
        head.rest,
        opening,
        np.vstack([marks, head.eyes]),
    )
    per_mm = float(mouth.width(head.rest[mouth.vertices])) / _measures(face.points)[1]
    own = basis[:, warped] / per_mm
    own[:, MARKS] = mouth.marks(basis[:, mouth.vertices]) / per_mm
    gains = _fit(_rows(own), _rows(face.moves))
    links = [
        Link(shape, control, gain)
        for shape, row in zip(SHAPES, gains.tolist(), strict=True)
        for control, gain in zip(controls, row, strict=True)
    ]
    moved = dict(zip(SHAPES, np.tensordot(gains, basis[:, mouth.vertices], 1), strict=True))
    rig = Rig.of([*links, *more]).calibrated(mouth, head.rest[mouth.vertices], moved)
    tolerances = np.zeros_like(rig.rest)
    reach_mm = np.linalg.norm(own, axis=2).max(axis=1)
    tolerances[: len(own)] = _KEY_ERROR_MM / reach_mm.clip(_KEY_ERROR_MM)
    witness = Witness.of(head.name, head.rest, head.rest + opening, mouth)
    return replace(rig, known_tolerances=tolerances, witness=witness)


def warp(
    points: Points, opens: Points, anchors: Points, mesh: Points, opening: Points, goals: Points
) -> Indices:
    """For each point of one face, the vertex of `mesh` that is the same place on another.

    `opens` and `opening` are how the jaw moves each, which tells one lip from the other. `anchors`
    and `goals` are each face's four mouth marks and two eyes.
    """
    spans = [np.ptp(each, axis=0)[:2] for each in (anchors, goals)]
    scale = np.append(spans[0] / spans[1], np.mean(spans[0] / spans[1]))
    mesh, goals = ((each - goals.mean(0)) * scale + anchors.mean(0) for each in (mesh, goals))
    size = spans[0][1] / 70  # A life-sized face's eyes are this many mm above its mouth.
    near = np.flatnonzero(np.linalg.norm(mesh - anchors.mean(0), axis=1) < 130 * size)
    sides = [
        _SIDE_OF_SEAM_MM * size * each[:, 1:2] / np.percentile(each[:, 1], 2)
        for each in (opens, opening[near])
    ]
    targets = np.hstack([mesh[near], sides[1]])
    pins = _spread(points, anchors, goals - anchors, 20 * size)
    points, anchors = points + pins, goals
    some = slice(None, None, len(points) // 400 + 1)
    for reach_mm in (30, 20, 12):
        found = nearest(np.hstack([points, sides[0]])[some], targets)[0]
        pulls = np.vstack([targets[found, :3] - points[some], np.zeros((4 * len(anchors), 3))])
        places = np.vstack([points[some], np.tile(anchors, (4, 1))])
        points = points + _spread(points, places, pulls, reach_mm * size)
    return near[nearest(np.hstack([points, sides[0]]), targets)[0]]


def _spread(points: Points, places: Points, pulls: Points, reach: float) -> Points:
    """A smooth field that is close to `pulls` at `places`, read at `points`."""

    def kernel(where: Points) -> Points:
        return np.exp(-(((where[:, None] - places) / reach) ** 2).sum(axis=2) / 2)

    stiffness = 0.002 * len(places) * np.eye(len(places))
    field: Points = kernel(points) @ np.linalg.solve(kernel(places) + stiffness, pulls)
    return field


def _measures(points: Points) -> Points:
    """(..., 2) the gap and the width."""
    upper, lower, left, right = np.moveaxis(points[..., MARKS, :], -2, 0)
    return np.stack([upper[..., 1] - lower[..., 1], left[..., 0] - right[..., 0]], axis=-1)


def _rows(moves: Points) -> Points:
    """Each shape's moves as one row, weighted by how much each is seen."""
    weights = np.ones((moves.shape[1], 1))
    weights[LANDMARKS], weights[LIPS] = _LANDMARK_WEIGHT, _LIP_WEIGHT
    flat = (moves * weights).reshape(len(moves), -1)
    return np.hstack([flat, _MEASURE_WEIGHT * _measures(moves)])


def _fit(basis: Points, targets: Points) -> Points:
    """Ridge regression. Only the jaw's shapes may turn the jaw, so its curves stay readable."""
    normal = basis @ basis.T + _NOISE_MM**2 * _LIP_WEIGHT**2 * np.eye(len(basis))
    pulls = basis @ targets.T
    gains = np.linalg.solve(normal, pulls).T
    still = np.array([not shape.startswith("jaw") for shape in SHAPES])
    gains[still, :3] = 0
    gains[still, 3:] = np.linalg.solve(normal[3:, 3:], pulls[3:, still]).T
    return gains
