"""A scanned head in any topology, size and orientation, as ARKit weights.

The mouth is found from how the mesh moves, and the other landmarks by laying the reference face
over it. So no table of vertex numbers is needed.
"""

from dataclasses import dataclass

import numpy as np

from ...inference.tracking.fitting import align, fit_measured
from ...motion.arkit import SHAPES
from ...motion.performance import Floats
from ...rigs.flame.solve import warp
from ...rigs.mouth import Indices, Mouth, Points, find_mouth, nearest
from ...rigs.reference import LANDMARKS, MARKS, reference_face

_INNER_LIPS = [62, 66]
_MOST_FRAMES = 200
"""This many frames are enough to find the jaw's movement in."""
_LAYING_ROUNDS = 30


@dataclass(frozen=True, eq=False)
class Marking:
    """Where one person's landmarks are on their mesh."""

    mouth: Mouth
    twins: Indices
    """The vertex under each of the reference face's points."""

    def weights(self, vertices: Floats) -> Floats:
        """(frames, 52) from (frames, vertices, 3)."""
        points = vertices[:, self.twins].astype(np.float64)
        edges = self.mouth.marks(vertices[:, self.mouth.vertices]) @ self.mouth.axes
        points[:, _INNER_LIPS] = edges[:, :2]
        whole = np.concatenate([np.median(points, axis=0), *points[:, LANDMARKS]])
        faces_mm = _laid(whole, np.arange(len(self.twins)), reference_face().points)
        return fit_measured(faces_mm[len(self.twins) :].reshape(len(points), -1, 3))


def mark(vertices: Floats, triangles: Indices) -> Marking | None:
    """Find the mouth in (frames, vertices, 3) of speech, or return None if none opens."""
    ends = _ends_of_main_movement(vertices[:: len(vertices) // _MOST_FRAMES + 1])
    for shut, opened in (ends, ends[::-1]):
        if mouth := find_mouth(shut, opened, triangles):
            return Marking(mouth, _twins(shut, opened, mouth))
    return None


def _ends_of_main_movement(vertices: Floats) -> Points:
    """(2, vertices, 3). That movement is the jaw's, and the end nearer the start is likely shut."""
    mean = vertices.mean(axis=0, dtype=np.float64)
    movement = (vertices - mean).reshape(len(vertices), -1)
    course = np.linalg.eigh(movement @ movement.T)[1][:, -1]
    course *= -np.copysign(1, course[0])
    direction = (course @ movement).reshape(-1, 3)
    return mean + np.multiply.outer([course.min(), course.max()], direction)


def _twins(shut: Points, opened: Points, mouth: Mouth) -> Indices:
    face = reference_face()
    marks = mouth.marks(shut[mouth.vertices])
    scale = np.ptp(face.points[MARKS, 0]) / np.ptp(marks[:, 0])
    # The marks, the shut mesh and the open one move as one.
    whole = np.vstack([marks, shut @ mouth.axes.T, opened @ mouth.axes.T])
    whole = (whole - marks.mean(axis=0)) * scale + face.points[MARKS].mean(axis=0)
    for _ in range(_LAYING_ROUNDS):
        under = len(marks) + nearest(face.points, whole[len(marks) : -len(shut)])[0]
        under[MARKS] = range(len(marks))
        whole = _laid(whole, under, face.points)
    marks, shut, opened = np.split(whole, [len(marks), -len(shut)])
    anchors, goals = (np.vstack([each, face.eyes]) for each in (face.points[MARKS], marks))
    return warp(
        face.points, face.moves[SHAPES.index("jawOpen")], anchors, shut, opened - shut, goals
    )


def _laid(points: Points, marks: Indices, target: Points) -> Points:
    return align(points[None], marks.tolist(), target)[0][0]
