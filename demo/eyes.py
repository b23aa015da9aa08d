"""Eyeballs, lashes and brows."""

import numpy as np

from ..motion.arkit import SHAPES
from ..motion.gaze import MOST_RADIANS, as_shapes, turned
from ..motion.sampling import ramp
from ..mouths.makehuman import Human
from ..mouths.parts import (
    POSE,
    Array,
    Part,
    Surface,
    curve,
    follow,
    grid,
    linear,
    sheet,
    subdivide,
    unit,
)
from .skin import Bust

_PUPIL = Surface("Pupil", "060505", 0.08)
_IRIS = Surface("Iris", "5f7346", 0.08)
_WHITE = Surface("Eye White", "f0eae6", 0.08)
_BROWS = Surface("Brows", "4a3022", 0.8)
_LASHES = Surface("Lashes", "1c120e", 0.8)
_EYE_RINGS = (
    # Degrees from the line of sight, colour, and the surface outside that ring.
    (0, _PUPIL.colour, _PUPIL),
    (11, _PUPIL.colour, _IRIS),
    (12, "6b4a1e", _IRIS),
    (16, "666030", _IRIS),
    (21, "4d6b48", _IRIS),
    (24.5, "39523f", _IRIS),
    (26.5, "19211d", _WHITE),
    (28.5, "dcd8d6", _WHITE),
    (36, _WHITE.colour, _WHITE),
    (48, "e4d6d2", _WHITE),
    (62, "cfa59e", _WHITE),
    (85, "b07068", _WHITE),
    (125, "b07068", _WHITE),
)
_BROW = ((-18, 14.5, 2.6), (-8, 17.3, 2.7), (3, 19.3, 2.3), (13, 19.3, 1.6), (23, 14.5, 0.3))
"""The brow's middle line as (outwards, up) from the eye's centre, and half its height there."""
_BROW_HAIRS = 480
_FULL_TURNS = MOST_RADIANS * np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)], np.float32)


def eyes(human: Human, bust: Bust) -> list[Part]:
    parts = []
    for side in "lr":
        ball = human.vertices(f"helper-{side}-eye")
        centre = ball[:, 0].mean(axis=0)
        parts += [
            _eyeball(ball, centre),
            _glint(ball, centre),
            _lashes(human, side),
            _brow(bust, centre),
        ]
    return parts


def _eyeball(carrier: Array, centre: Array) -> Part:
    radius = np.linalg.norm(carrier[:, 0] - centre, axis=1).mean()
    degrees, shades, surfaces = zip(*_EYE_RINGS, strict=True)
    tilt = np.radians(degrees)[:, None]
    turn = np.linspace(2 * np.pi, 0, 40, endpoint=False)
    sphere = np.broadcast_arrays(
        np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)
    )
    points = centre + radius * np.stack(sphere, axis=-1)
    fibres = np.random.default_rng(0).uniform(0.7, 1.3, points.shape[:2])
    fibres[[surface != _IRIS for surface in surfaces]] = 1
    under_lid = 1 - 0.55 * ramp(points[..., 1] - centre[1], 0, 6)
    colours = np.array([linear(each) for each in shades])[:, None] * (fibres * under_lid)[..., None]
    return Part(
        _turning(points, centre),
        grid(points, closed=True),
        colours.reshape(-1, 3),
        [surface for surface in surfaces[:-1] for _ in turn],
    )


def _turning(points: Array, centre: Array) -> Array:
    """Poses that turn an eyeball as far as speech expects. MakeHuman's turn it half as far."""
    poses, side = follow(points), "Left" if centre[0] > 0 else "Right"
    spokes = poses[:, 0] - centre
    for turn in _FULL_TURNS:
        named = (SHAPES[column] for column in np.flatnonzero(as_shapes(turn[None, :2])[0]))
        (name,) = (each for each in named if each.endswith(side))
        poses[:, POSE[name]] = turned(spokes, np.broadcast_to(turn, spokes.shape)) - spokes
    return poses


def _glint(ball: Array, centre: Array) -> Part:
    """A catchlight, which stays put as the eye turns under it. Without one a face looks dead."""
    radius = np.linalg.norm(ball[:, 0] - centre, axis=1).mean() + 0.1
    turn = np.linspace(2 * np.pi, 0, 12, endpoint=False)
    circle = np.c_[np.cos(turn), np.sin(turn), 0 * turn]
    points = centre + radius * unit(
        np.array([-0.15, 0.11, 1]) + np.array([0 * circle, 0.06 * circle])
    )
    return sheet(points, np.ones(3), _WHITE, closed=True)


def _lashes(human: Human, side: str) -> Part:
    poses, quads = subdivide(*human.piece(human.groups[f"helper-{side}-eyelashes-2"]))
    # A shut lid bulges, and would swallow them.
    poses[:, POSE["eyeBlinkLeft" if side == "l" else "eyeBlinkRight"], 2] += 2
    return Part(
        poses, quads, np.tile(linear(_LASHES.colour), (len(poses), 1)), [_LASHES] * len(quads)
    )


def _brow(bust: Bust, eye: Array) -> Part:
    """Single hairs, each lying on the skin and moving with the nearest of it."""
    random = np.random.default_rng(1)
    along = random.uniform(0, 0.93, _BROW_HAIRS)
    line = curve(_BROW, along)
    offset = random.uniform(-1, 1, _BROW_HAIRS)
    roots = line[:, :2] + np.outer(offset * line[:, 2], [0, 1])
    # The hairs stand up beside the nose, and further out lean towards the brow's middle line.
    lean = np.outer(1.5 * ramp(along, 0.2, 0) - 0.25 * offset + 0.1, [0, 1])
    growth = unit(unit(curve(_BROW, along + 0.01) - line)[:, :2] + lean)
    across = 0.17 * growth[:, ::-1] * (1, -1)
    flat = roots[:, None] + np.stack([-1.5 * growth, across, 3 * growth, -across], axis=1)
    outwards = np.sign(eye[0])
    origins = eye + np.dstack([flat * (outwards, 1), np.full(flat.shape[:2], 60)])
    points = bust.cast(origins[:, :: int(outwards)], np.array([0.0, 0, -1])).reshape(-1, 3)

    skin = bust.skin.poses[np.linalg.norm(bust.skin.poses[:, 0] - points.mean(axis=0), axis=1) < 32]
    poses = skin[np.linalg.norm(points[:, None] - skin[:, 0], axis=2).argmin(axis=1)]
    poses[:, 0] = points + np.outer(random.uniform(0.3, 0.6, _BROW_HAIRS).repeat(4), [0, 0, 1])
    colours = np.outer(random.uniform(0.7, 1.8, _BROW_HAIRS).repeat(4), linear(_BROWS.colour))
    return Part(poses, np.arange(len(poses)).reshape(-1, 4), colours, [_BROWS] * _BROW_HAIRS)
