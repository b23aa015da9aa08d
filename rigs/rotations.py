"""Rotation vectors, (frames, 3) radians about each axis, in the forms that bones are keyed in."""

import numpy as np

from .mouth import Points


def cross_matrices(vectors: Points) -> Points:
    """The matrices that cross these vectors with another."""
    matrices: Points = np.cross(np.eye(3), vectors[..., None, :])
    return matrices


def matrices(vectors: Points) -> Points:
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None]
    cross = cross_matrices(vectors)
    bend = np.sinc(angle / (2 * np.pi)) ** 2 / 2
    turned: Points = np.eye(3) + np.sinc(angle / np.pi) * cross + bend * cross @ cross
    return turned


def in_mode(vectors: Points, mode: str) -> Points:
    """Convert rotation vectors: as quaternions, axes and angles, or Euler angles, by the name of
    Blender's rotation mode.
    """
    angle = np.linalg.norm(vectors, axis=1, keepdims=True)
    if mode == "QUATERNION":
        return np.hstack([np.cos(angle / 2), vectors * np.sinc(angle / (2 * np.pi)) / 2])
    if mode == "AXIS_ANGLE":
        # The angle takes the sign, so that the axis holds still as the bone passes through rest.
        main = vectors[angle.argmax()] / max(angle.max(), 1e-9) if angle.any() else np.eye(3)[1]
        angle = np.copysign(angle, (vectors @ main)[:, None])
        axes = np.divide(vectors, angle, out=np.tile(main, (len(angle), 1)), where=angle != 0)
        return np.hstack([angle, axes])
    return euler_angles(matrices(vectors), mode)


def euler_angles(turned: Points, mode: str) -> Points:
    """The Euler angles of (frames, 3, 3) matrices."""
    i, j, k = map("XYZ".index, mode)
    sign = 1 if (j - i) % 3 == 1 else -1
    angles = np.empty_like(turned[:, 0])
    angles[:, i] = np.arctan2(sign * turned[:, k, j], turned[:, k, k])
    angles[:, j] = np.arcsin((-sign * turned[:, k, i]).clip(-1, 1))
    angles[:, k] = np.arctan2(sign * turned[:, j, i], turned[:, i, i])
    return angles
