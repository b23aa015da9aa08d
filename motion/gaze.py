"""Where the eyes point. Directions are along the head's left, up and forward."""

import numpy as np

from .arkit import SHAPES, columns
from .performance import Floats
from .sampling import ramp

_FORWARD = np.array([0, 0, 1], np.float32)
_NEXT, _LAST = np.array([[1, 2, 0], [2, 0, 1]])
MOST_RADIANS = 0.55
"""How far the eyeLook shapes turn an eye, and about as far as people do without their head."""
_OUT_OF_SIGHT_RADIANS = (2.4, 1.6)
_SHAPES = {
    "eyeLookDown": (1, 0),
    "eyeLookUp": (-1, 0),
    "eyeLookOutLeft": (0, 1),
    "eyeLookInRight": (0, 1),
    "eyeLookInLeft": (0, -1),
    "eyeLookOutRight": (0, -1),
}


def turned(directions: Floats, turns: Floats) -> Floats:
    """Turn each of (frames, 3) directions by its rotation vector."""
    angle = np.linalg.norm(turns, axis=1, keepdims=True)
    aside = _cross(turns, directions)
    inward = _cross(turns, aside) * np.sinc(angle / (2 * np.pi)) ** 2 / 2
    result: Floats = directions + np.sinc(angle / np.pi) * aside + inward
    return result


def _cross(some: Floats, others: Floats) -> Floats:
    """The cross product. np.cross spends longer setting up than a live step's few frames take."""
    return some[..., _NEXT] * others[..., _LAST] - some[..., _LAST] * others[..., _NEXT]


def aimed(head: Floats, sight: Floats | None) -> Floats:
    """(frames, 2) the turn of eyes that look along `sight`, or ahead, however the head turns."""
    along = turned(np.broadcast_to(_FORWARD, head.shape) if sight is None else sight, -head)
    axis = _cross(_FORWARD, along)[:, :2]
    sine = np.linalg.norm(axis, axis=1)
    angle = np.arctan2(sine, along[:, 2])
    angle = np.minimum(angle, MOST_RADIANS) * ramp(angle, *_OUT_OF_SIGHT_RADIANS)
    eyes: Floats = axis * (angle / np.maximum(sine, 1e-6))[:, None]
    return eyes


def as_shapes(eyes: Floats) -> Floats:
    """(frames, 52) for a rig or a file that has no angles for the eyes."""
    weights = np.zeros((len(eyes), len(SHAPES)), np.float32)
    for name, direction in _SHAPES.items():
        weights[:, columns(name)] = (eyes @ np.array(direction, "f4") / MOST_RADIANS).clip(0)[
            :, None
        ]
    return weights
