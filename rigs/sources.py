"""The sources: the shapes of a Face that a rig's controls can follow."""

import numpy as np

from ..motion.arkit import SHAPES
from ..motion.face import Face
from ..motion.performance import Floats
from ..motion.visemes import VISEMES

HEAD = ("headNod", "headTurn", "headTilt")
EYES = ("eyesNod", "eyesTurn")
"""The head and the eyes are in radians, either way. Every other source is a weight from 0 to 1."""
SOURCES = (*SHAPES, "tongueUp", *VISEMES, *HEAD, *EYES)
COLUMN = {name: column for column, name in enumerate(SOURCES)}
MOUTH = frozenset(name for name in SOURCES if name in VISEMES or name.startswith(("jaw", "mouth")))

_STAND_INS: dict[str, tuple[dict[str, float], ...]] = {
    "aa": ({"E": 1.0}, {"oh": 0.8}),
    "E": ({"aa": 0.4, "ih": 0.5}, {"aa": 0.65}),
    "ih": ({"E": 0.65}, {"aa": 0.35}),
    "oh": ({"aa": 0.4, "ou": 0.6}, {"aa": 0.6}),
    "ou": ({"oh": 0.6}, {"aa": 0.25}),
    "FF": ({"ih": 0.2},),
    "TH": ({"DD": 1.0}, {"E": 0.35}, {"aa": 0.2}),
    "DD": ({"nn": 1.0}, {"ih": 0.55}, {"E": 0.35}, {"aa": 0.2}),
    "nn": ({"DD": 1.0}, {"ih": 0.5}, {"E": 0.3}, {"aa": 0.2}),
    "kk": ({"E": 0.45}, {"aa": 0.3}),
    "SS": ({"ih": 0.6}, {"E": 0.25}, {"aa": 0.12}),
    "CH": ({"ih": 0.35, "ou": 0.45}, {"aa": 0.2}),
    "RR": ({"ou": 0.5, "E": 0.2}, {"oh": 0.4}, {"aa": 0.25}),
}
"""For a viseme that a rig lacks, the first mixture whose parts it has. None sums to over 1."""

_GAZE = {
    "eyeLookDown": (1, 0),
    "eyeLookUp": (-1, 0),
    "eyeLookOutLeft": (0, 1),
    "eyeLookInRight": (0, 1),
    "eyeLookInLeft": (0, -1),
    "eyeLookOutRight": (0, -1),
}
_FULL_GAZE_RADIANS = 0.55


def source_weights(face: Face, linked: frozenset[str]) -> Floats:
    """(frames, sources), zero but for those `linked`."""
    weights = np.column_stack([face.weights, face.tongue_up, face.visemes, face.head, face.eyes])
    for viseme, mixtures in _STAND_INS.items():
        if viseme not in linked:
            mixture = next((each for each in mixtures if each.keys() <= linked), {})
            for name, share in mixture.items():
                weights[:, COLUMN[name]] += share * face.visemes[:, VISEMES.index(viseme)]
    for name, direction in _GAZE.items() if linked.isdisjoint(EYES) else ():
        turn = (face.eyes @ np.array(direction, np.float32) / _FULL_GAZE_RADIANS).clip(0)
        weights[:, starting(name)] += turn[:, None]
    weights[:, [name not in linked for name in SOURCES]] = 0
    return weights


def starting(*prefixes: str) -> list[int]:
    """The columns of the sources whose names start so."""
    return [column for column, name in enumerate(SOURCES) if name.startswith(prefixes)]


def group_of(source: str) -> str:
    """The F-curve group for a control that follows this source."""
    groups = {"jaw": "Jaw", "tongue": "Tongue", "eye": "Eyes", "brow": "Brows"}
    groups |= {"cheek": "Cheeks", "nose": "Cheeks", "head": "Head"}
    return next((group for start, group in groups.items() if source.startswith(start)), "Lips")
