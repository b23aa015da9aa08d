"""The rest of a set like ARKit's: the keys that move a face as the reference's shapes move it."""

import numpy as np

from ...motion.arkit import SHAPES
from ..flame.solve import warp
from ..mouth import Points
from ..reference import LIPS, MARKS, reference_face
from .face import Face, Guess

_SOUGHT = ("brow", "mouthFunnel", "mouthLower", "mouthUpper", "mouthRoll", "mouthStr", "mouthFrown")
_SIDES = ("Left", "Right")
_LEAST_LIKENESS = 0.7
_LIP_WEIGHT = 2.0


def find_twins(face: Face, eyes: Points, found: list[Guess]) -> list[Guess]:
    """`found` starts with the jaw's key."""
    reference, jaw = reference_face(), SHAPES.index("jawOpen")
    places = warp(
        reference.points,
        reference.moves[jaw],
        np.vstack([reference.points[MARKS], reference.eyes]),
        face.rest,
        face.moves[found[0].key].astype(np.float64),
        np.vstack([face.mouth.marks(face.rest[face.mouth.vertices]), eyes]),
    )
    moves = face.moves[:, places].astype(np.float64)
    moves[:, MARKS] = face.marks
    weights = np.ones((len(places), 1))
    weights[LIPS] = _LIP_WEIGHT
    theirs, ours = ((each * weights).reshape(len(each), -1) for each in (moves, reference.moves))
    sizes = np.outer(*(np.linalg.norm(each, axis=1) for each in (ours, theirs))).clip(1e-6)
    likeness = ours @ theirs.T / sizes
    # A key that is more like some other shape is that one, whether or not it is sought.
    likeness *= likeness == likeness.max(axis=0)
    likeness[:, [each.key for each in found]] = 0
    twins = {
        shape: int(row.argmax())
        for shape, row in zip(SHAPES, likeness, strict=True)
        if shape.startswith(_SOUGHT) and row.max() > _LEAST_LIKENESS
    }
    # Half of a pair would make the face lopsided.
    sided = {name for name in twins if name.endswith(_SIDES)}
    sided -= {name for name in sided if name.startswith("mouth") and face.is_even[twins[name]]}
    stems = [name.removesuffix("Left").removesuffix("Right") for name in sided]
    whole = {stem + side for stem in stems if stems.count(stem) == 2 for side in _SIDES}
    return [
        Guess(*each) for each in twins.items() if each[0] in whole or not each[0].endswith(_SIDES)
    ]
