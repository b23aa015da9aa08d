"""Finding the lips in MakeHuman's edge loops, and making them meet."""

import numpy as np

from ..motion.sampling import ramp
from ..mouths.parts import POSE, Array, Indices

_SHUT_SHAPES = ("mouthPucker", "mouthSmileLeft", "mouthSmileRight", "mouthLeft", "mouthRight")
"""These slide shut lips about. As MakeHuman has them, they also push one lip into the other."""
_FAR_RINGS = 12
_OVERLAP_MM = 0.25
"""Away from the middle the lips press together this much, so that no glint of tooth shows."""
_PURSE_MM = 3.5
"""A pucker squeezes the sides of the lips together, so that they part in a round hole."""


def meeting_loop(points: Array, quads: Indices, start: int) -> list[int]:
    """The edge loop that runs sideways from `start`, around the mouth."""
    loop = [start]
    ahead = max(_neighbours(quads, start), key=lambda vertex: points[vertex, 0])
    while ahead != start:
        behind = quads[(quads == loop[-1]).any(axis=1) & (quads == ahead).any(axis=1)]
        loop.append(ahead)
        (ahead,) = _neighbours(quads, ahead) - set(behind.ravel())
    return loop


def rings_from(loop: list[int], points: Array, quads: Indices) -> Array:
    """How many edge loops each vertex is from `loop`: negative inside the mouth."""
    rings = np.full(len(points), float(_FAR_RINGS))
    rings[loop] = 0
    for ring in range(1, _FAR_RINGS):
        beside = quads[(rings[quads] == ring - 1).any(axis=1)]
        rings[beside] = rings[beside].clip(max=ring)
    reached = np.array([min(_neighbours(quads, loop[0]) - {*loop}, key=lambda at: points[at, 2])])
    while reached.size:
        rings[reached] *= -1
        beside = quads[(rings[quads] < 0).any(axis=1)]
        reached = np.unique(beside[rings[beside] > 0])
    return rings


def shut(poses: Array, loop: list[int], rings: Array) -> None:
    """Make the lips touch from corner to corner at rest, and when mouthClose equals jawOpen."""
    x = poses[:, 0, 0]
    left, right = x[loop].argmax(), x[loop].argmin()
    upper, lower = loop[right:] + loop[: left + 1], loop[left : right + 1][::-1]
    near = np.flatnonzero(abs(rings) < 7)
    apart = poses[:, 0] + poses[:, POSE["jawOpen"]]
    nearest = np.linalg.norm(apart[near, None] - apart[loop], axis=2).argmin(axis=1)
    share = np.where(np.isin(loop, upper)[nearest], -0.5, 0.5) * ramp(abs(rings[near]), 7, 1)

    def gap(heights: Array) -> Array:
        top, bottom = (np.interp(x[near], x[lip], heights[lip]) for lip in (upper, lower))
        return top - bottom

    overlap = _OVERLAP_MM * ramp(abs(x[near]), 0, 2)
    y = poses[..., 1]
    y[near, 0] += share * (gap(y[:, 0]) + overlap)
    y[near, POSE["mouthClose"]] += share * gap(y[:, POSE["jawOpen"]] + y[:, POSE["mouthClose"]])
    for name in _SHUT_SHAPES:
        y[near, POSE[name]] += share * gap(y[:, POSE[name]])
    y[near, POSE["mouthPucker"]] += (
        share * _PURSE_MM * np.interp(abs(x[near]), (3, 14, 26), (0, 1, 0))
    )


def _neighbours(quads: Indices, vertex: int) -> set[int]:
    quad, corner = np.nonzero(quads == vertex)
    return {*quads[quad, corner - 1].tolist(), *quads[quad, corner - 3].tolist()}
