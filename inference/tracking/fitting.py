"""Landmarks to ARKit weights and head rotation, by fitting the reference head's shapes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...errors import LipwrightError
from ...motion.arkit import SHAPES, to_shapes
from ...motion.lips import REFERENCE
from ...motion.performance import RATE, Floats, Times
from ...rigs.reference import LANDMARKS, reference_face
from ...rigs.rotations import euler_angles
from .landmarks import Landmarks

Points = NDArray[np.float64]

# MediaPipe's numbers for the common 68 landmarks, in which the reference head is marked.
_COMMON_68 = [
    *(162, 234, 93, 58, 172, 136, 149, 148, 152, 377, 378, 365, 397, 288, 323, 454, 389),  # jaw
    *(71, 63, 105, 66, 107, 336, 296, 334, 293, 301),  # brows
    *(168, 197, 5, 4, 75, 97, 2, 326, 305),  # nose
    *(33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380),  # eyes
    *(61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181),  # outer lips
    *(78, 82, 13, 312, 308, 317, 14, 87),  # inner lips
]
_SKULL = [
    *(10, 151, 9, 8, 168, 6, 197, 195, 5),  # down the forehead and nose
    *(33, 133, 362, 263),  # the eyes' corners
    *(127, 356, 234, 454, 21, 251, 67, 297),  # temples
]
_SKULL_OF_68 = [0, 1, 15, 16, 27, 28, 29, 30, 33, 36, 39, 42, 45]
_TRUST = np.repeat([0, 0.25, 0, 0.7, 0.3, 1, 1], [6, 5, 6, 10, 9, 12, 20])[:, None] * [1, 1, 0.25]
"""How far each landmark is trusted on each axis.

The outline slides over cheeks and chin, and depth is a guess.
"""
_LIP_TRUST = 6.0
_JAW_SHARE, _JAW_TRUST = 0.75, 2.0
"""The tracker's chin hardly moves, so the jaw is also drawn to its usual share of the opening."""

# What a unit of each shape costs, in mm² of landmark error. Left and right move together: one
# camera cannot tell a crooked mouth from a turned head. The dear shapes are the ones that can
# imitate a cheap one on landmarks and look wrong on a face.
_COSTS = {
    "jawOpen": 2,
    "mouthClose": 150,
    "mouthFunnel": 30,
    "mouthPucker": 5,
    "mouthSmile": 40,
    "mouthStretch": 20,
    "mouthDimple": 15,
    "mouthFrown": 80,
    "mouthLowerDown": 15,
    "mouthUpperUp": 30,
    "mouthPress": 25,
    "mouthRollLower": 10,
    "mouthRollUpper": 20,
    "mouthShrugLower": 30,
    "mouthShrugUpper": 20,
    "browDown": 5,
    "browInnerUp": 5,
    "browOuterUp": 5,
    "eyeBlink": 3,
    "eyeWide": 5,
}
_SMOOTHNESS = 15.0
_SWEEPS = 150
_BROKEN_FRAME_MM = 3.0
FEWEST_FRAMES = 10
LONGEST_DROPOUT_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Track:
    """Face motion measured on a video, for the frames in which the face was clear."""

    seconds: Times
    weights: Floats
    """(frames, 52)"""
    head: Floats
    """(frames, 3), as in the Performance."""


@dataclass(frozen=True, eq=False)
class Motion:
    """A Track on the samples of a Performance."""

    weights: Floats
    """(frames, 52)"""
    head: Floats
    """(frames, 3)"""
    seen: NDArray[np.bool_]
    """(frames,) whether the face was in sight. Elsewhere the others only bridge the gap."""

    @property
    def times(self) -> Times:
        return np.arange(len(self.seen), dtype=np.float64) / RATE


def resample(
    track: Track, times: Times, dropout_seconds: float = LONGEST_DROPOUT_SECONDS
) -> Motion:
    after = np.searchsorted(track.seconds, times).clip(1, len(track.seconds) - 1)
    inside = (times >= track.seconds[0]) & (times <= track.seconds[-1])
    unbroken = track.seconds[after] - track.seconds[after - 1] < dropout_seconds
    values = _monotone_cubic(track.seconds, np.hstack([track.weights, track.head]), times, after)
    return Motion(values[:, : len(SHAPES)], values[:, len(SHAPES) :], inside & unbroken)


def _monotone_cubic(knots: Times, values: Floats, times: Times, after: NDArray[np.intp]) -> Floats:
    """PCHIP, which keeps a closure's depth and never overshoots it. `after` are knots' numbers."""
    widths = np.diff(knots)[:, None]
    secants = np.diff(values, axis=0) / widths
    early, late = 2 * widths[1:] + widths[:-1], widths[1:] + 2 * widths[:-1]
    product = secants[:-1] * secants[1:]
    spread = np.where(product > 0, early * secants[1:] + late * secants[:-1], np.inf)
    slopes = np.vstack([secants[0], (early + late) * product / spread, secants[-1]])
    before = after - 1
    share = ((times - knots[before])[:, None] / widths[before]).clip(0, 1)
    secant = secants[before]
    bend = (1 - share) * (slopes[before] - secant) - share * (slopes[after] - secant)
    rise = share * widths[before] * (secant + (1 - share) * bend)
    return (values[before] + rise).astype(np.float32)


def fit(landmarks: Landmarks, video: Path) -> Track:
    no_face = LipwrightError(f"{video} shows no face. Use footage of a face from the front.")
    if len(landmarks.seconds) < FEWEST_FRAMES:
        raise no_face
    rest_mm = reference_face().points[LANDMARKS]
    faces, rotations = _remove_pose(landmarks.points.astype(np.float64), rest_mm)
    skull = faces[:, _SKULL]
    clear = np.linalg.norm(skull - np.median(skull, axis=0), axis=2).mean(axis=1) < _BROKEN_FRAME_MM
    if clear.sum() < FEWEST_FRAMES:
        raise no_face
    movement_mm = _remove_identity(faces[clear][:, _COMMON_68])
    head = euler_angles(rotations[clear], "XYZ").astype(np.float32)
    return Track(landmarks.seconds[clear], _solve(movement_mm, _JAW_TRUST), head)


def fit_measured(faces_mm: Points) -> Floats:
    """Weights for (frames, 68, 3) landmarks in the reference head's place, with a true chin."""
    steady, _ = align(faces_mm, _SKULL_OF_68, np.median(faces_mm[:, _SKULL_OF_68], axis=0))
    return _solve(_remove_identity(steady), 0)


def align(points: Points, marks: list[int], target: Points) -> tuple[Points, Points]:
    """Move, turn and scale each frame so that its `marks` lie on `target`; also give the turn."""
    centred = points - points[:, marks].mean(axis=1, keepdims=True)
    left, spread, right = np.linalg.svd(
        centred[:, marks].swapaxes(1, 2) @ (target - target.mean(0))
    )
    rotation = left @ right
    scale = spread.sum(axis=1) / np.square(centred[:, marks]).sum(axis=(1, 2))
    return centred @ rotation * scale[:, None, None] + target.mean(0), rotation


def _remove_pose(points: Points, rest_mm: Points) -> tuple[Points, Points]:
    """Faces in the reference head's place and size, and the rotation that each had."""
    rough, _ = align(points, [_COMMON_68[i] for i in _SKULL_OF_68], rest_mm[_SKULL_OF_68])
    own = np.median(rough, axis=0)
    # The outline's landmarks do not correspond well, so the size comes from the eyes alone.
    own *= np.linalg.norm(rest_mm[36] - rest_mm[45]) / np.linalg.norm(own[33] - own[263])
    return align(points, _SKULL, own[_SKULL])


def _remove_identity(faces: Points) -> Points:
    """Each landmark's movement from this speaker's own face with its lips just together.

    That face is extrapolated from how the landmarks vary with the gap, since a short clip may
    never show it.
    """
    gap = _lip_measures(faces)[:, 0]
    # A moustache or a dark lip line reads as a gap that never closes.
    opening = gap - max(REFERENCE.rest_gap_mm, float(np.percentile(gap, 1)))
    varying = opening - opening.mean()
    slope = np.tensordot(varying, faces, 1) / (varying @ varying + 1e-6)
    return faces - (faces.mean(axis=0) - slope * opening.mean())


def _lip_measures(faces: Points) -> Points:
    """(n, 2): gap and width."""
    return np.stack([faces[:, 62, 1] - faces[:, 66, 1], faces[:, 54, 0] - faces[:, 48, 0]], axis=1)


def _observed(movement_mm: Points) -> Points:
    landmarks = (movement_mm * _TRUST).reshape(len(movement_mm), -1)
    return np.hstack([landmarks, _lip_measures(movement_mm) * _LIP_TRUST])


def _solve(movement_mm: Points, jaw_trust: float) -> Floats:
    """Bounded, sparse and smooth least squares, by coordinate descent on all frames at once."""
    groups = to_shapes(_COSTS).astype(np.float64)
    basis = _observed(np.tensordot(groups, reference_face().moves[:, LANDMARKS], 1))
    costs = np.array(list(_COSTS.values()), float)
    opens_mm = groups @ REFERENCE.gap_effect_mm
    jaw_excess = jaw_trust * opens_mm * ((np.array(list(_COSTS)) == "jawOpen") - _JAW_SHARE)
    gram = basis @ basis.T + np.outer(jaw_excess, jaw_excess) + np.diag(costs * 2)
    pull = basis @ _observed(movement_mm).T - costs[:, None] / 4
    weights = np.zeros_like(pull)
    for _ in range(_SWEEPS):
        padded = np.pad(weights, ((0, 0), (1, 1)), mode="edge")
        neighbours = padded[:, :-2] + padded[:, 2:]
        for row in range(len(weights)):
            slope = (
                pull[row] - gram[row] @ weights + _SMOOTHNESS * (neighbours[row] - 2 * weights[row])
            )
            step = slope / (gram[row, row] + 2 * _SMOOTHNESS)
            weights[row] = np.minimum(np.maximum(weights[row] + step, 0), 1)
    return (weights.T @ groups).astype(np.float32)
