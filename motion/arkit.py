"""The 52 ARKit shapes, in the order that every array of weights uses."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

SHAPES = tuple(
    """
    browDownLeft browDownRight browInnerUp browOuterUpLeft browOuterUpRight cheekPuff
    cheekSquintLeft cheekSquintRight eyeBlinkLeft eyeBlinkRight eyeLookDownLeft
    eyeLookDownRight eyeLookInLeft eyeLookInRight eyeLookOutLeft eyeLookOutRight
    eyeLookUpLeft eyeLookUpRight eyeSquintLeft eyeSquintRight eyeWideLeft eyeWideRight
    jawForward jawLeft jawOpen jawRight mouthClose mouthDimpleLeft mouthDimpleRight
    mouthFrownLeft mouthFrownRight mouthFunnel mouthLeft mouthLowerDownLeft
    mouthLowerDownRight mouthPressLeft mouthPressRight mouthPucker mouthRight mouthRollLower
    mouthRollUpper mouthShrugLower mouthShrugUpper mouthSmileLeft mouthSmileRight
    mouthStretchLeft mouthStretchRight mouthUpperUpLeft mouthUpperUpRight noseSneerLeft
    noseSneerRight tongueOut
    """.split()
)


def columns(*names: str) -> list[int]:
    """Where shapes are in an array of weights. A name with no side stands for left and right."""
    return [
        SHAPES.index(name + side)
        for name in names
        for side in (("",) if name in SHAPES else ("Left", "Right"))
    ]


def pose(weights: Mapping[str, float]) -> NDArray[np.float32]:
    """(52,) from the weights of some shapes, named as for `columns`."""
    row = np.zeros(len(SHAPES), np.float32)
    for name, weight in weights.items():
        row[columns(name)] = weight
    return row


def to_shapes(names: Iterable[str]) -> NDArray[np.float32]:
    """(names, 52), which spreads weights that are named as for `columns` over the shapes."""
    return np.array([pose({name: 1}) for name in names])
