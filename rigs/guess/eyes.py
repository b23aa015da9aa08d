"""The keys that shut the eyes.

A lid that comes down stretches to several times its height, over a small patch. A brow that comes
down as far carries a wide patch of skin with it, and stretches little of it.
"""

import numpy as np

from ..mouth import Indices, Points
from .face import Face, Guess

_ABOVE_MOUTH_MM, _BESIDE_NOSE_MM = 15.0, 3.0
_STRAIN = 0.4
_LEAST_STRAINED = 0.3
_LEAST_DROP = 0.26
"""A blink drops the lid by this share of the eye's width.

Lids that follow a downward look drop by less.
"""
_LEAST_SCORE_MM3 = 250.0
_SQUASHED = 0.4
"""An eye with no lids blinks by shrinking to this share of its height."""


def find_blinks(face: Face) -> tuple[list[Guess], Points | None]:
    """The keys that blink, and as (2, 3) where the left and right eyes are."""
    corners = face.rest[face.triangles]
    is_high = corners[..., 1].min(axis=1) > _ABOVE_MOUTH_MM
    keys = np.flatnonzero(np.abs(face.marks).max(axis=(1, 2)) < 2)
    rated = []
    for side in (1, -1):
        half = face.triangles[is_high & ((side * corners[..., 0]).min(axis=1) > _BESIDE_NOSE_MM)]
        rated.append([_closing(face, half, key) for key in keys])
    scores = np.array([[score for score, _ in side] for side in rated]).reshape(2, -1)
    if (scores.max(axis=1, initial=0) < _LEAST_SCORE_MM3).any():
        return [], None
    best = scores.argmax(axis=1)
    eyes = np.array([side[n][1] for side, n in zip(rated, best, strict=True)])
    both = scores.min(axis=0).argmax()
    if scores[:, both].min() > 0.8 * scores.max(axis=1).min():
        return [Guess(f"eyeBlink{side}", int(keys[both]), 0.5) for side in ("Left", "Right")], eyes
    left, right = keys[best].tolist()
    return [Guess("eyeBlinkLeft", left), Guess("eyeBlinkRight", right)], eyes


def _closing(face: Face, triangles: Indices, key: int) -> tuple[float, Points]:
    """How well it shuts the eye among these triangles, and where that is."""
    travel = np.linalg.norm(face.moves[key], axis=1)
    triangles = triangles[(travel > 0.05)[triangles].any(axis=1)]
    rest, moves = face.rest[triangles], face.moves[key][triangles]
    before, after = _seen(rest), _seen(rest + moves)
    larger, change = np.maximum(abs(before), abs(after)), np.abs(after - before)
    change *= change > _STRAIN * larger
    if not change.any():
        return 0.0, np.zeros(3)
    far = travel[triangles]
    strained = change @ far.mean(axis=1) / (larger @ far.mean(axis=1))
    points, shifts = (each[far > 0.2 * far.max()] for each in (rest, moves))
    if np.ptp((points + shifts)[:, 1]) < _SQUASHED * np.ptp(points[:, 1]):
        drop = np.abs(moves[..., 1]).mean(axis=1)
    else:
        drop = -moves[..., 1].mean(axis=1) * (
            -shifts[:, 1].min() > _LEAST_DROP * np.ptp(points[:, 0])
        )
    score = float(change @ drop * strained) * (strained > _LEAST_STRAINED)
    return score, change @ rest.mean(axis=1) / change.sum()


def _seen(corners: Points) -> Points:
    """Each triangle's area from the front, which is negative if it faces away."""
    (a, b), (c, d) = (corners[:, 1:, :2] - corners[:, :1, :2]).transpose(1, 2, 0)
    area: Points = (a * d - b * c) / 2
    return area
