"""Points on the reference face, and how each ARKit shape moves them.

Bones and FLAME have no ARKit shapes of their own, so they imitate these. The table is measured on
the ICT-FaceKit head (USC Institute for Creative Technologies, MIT licence) by

    python -m lipwright.rigs.reference ict_head.npz
"""

import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..motion.arkit import SHAPES
from .mouth import Points, find_mouth

LANDMARKS = slice(0, 68)
"""The usual 68, whose numbers start at the right ear."""
MARKS = slice(68, 72)
"""A Mouth's four points."""
LIPS = slice(48, MARKS.stop)
"""The landmarks of the lips, and those four."""

_TABLE = Path(__file__).with_name("reference_face.npz")
_SKIN_POINTS = 150


class ReferenceFace(NamedTuple):
    """The reference face in mm, along the face's left, up and forward."""

    points: Points
    moves: Points
    """(52, points, 3)"""
    eyes: Points
    """(2, 3) the centres of the left and right eyeballs."""


@cache
def reference_face() -> ReferenceFace:
    with np.load(_TABLE) as table:
        return ReferenceFace(*(table[name].astype(np.float64) for name in ReferenceFace._fields))


def measure(path: Path) -> ReferenceFace:
    with np.load(path) as file:
        head = dict(file)
    rest, faces = 10 * head["vertices"].astype(np.float64), head["faces"]
    names = [name.replace("_L", "Left").replace("_R", "Right") for name in head["names"]]
    parts = [[name.startswith(shape) for name in names] for shape in SHAPES]
    moves = np.tensordot(np.array(parts, np.float32), head["deltas"], 1).astype(np.float64) * 10
    triangles = np.vstack([faces[:, :3], faces[faces[:, 3] >= 0][:, [0, 2, 3]]])
    mouth = find_mouth(rest, rest + moves[SHAPES.index("jawOpen")], triangles)
    assert mouth is not None
    part = head["part_names"][head["vertex_part"]]
    chosen = head["landmarks68"].tolist()
    skin = np.flatnonzero((part == "face") & (rest[:, 2] > rest[chosen, 2].min()))
    room = np.linalg.norm(rest[skin, None] - rest[chosen], axis=2).min(axis=1)
    for _ in range(_SKIN_POINTS):
        chosen.append(skin[room.argmax()])
        room = np.minimum(room, np.linalg.norm(rest[skin] - rest[chosen[-1]], axis=1))
    points, moves = (
        np.insert(
            each[..., chosen, :], [MARKS.start], mouth.marks(each[..., mouth.vertices, :]), -2
        )
        for each in (rest, moves)
    )
    balls = [rest[part == f"eyeball_{side}"] for side in "LR"]
    return ReferenceFace(points, moves, np.array([ball.max(0) + ball.min(0) for ball in balls]) / 2)


if __name__ == "__main__":
    face = measure(Path(sys.argv[1]))
    moves = face.moves.round(2).astype(np.float16)
    np.savez_compressed(_TABLE, points=face.points.astype(np.float32), moves=moves, eyes=face.eyes)
