"""Teeth, gums and tongue."""

from dataclasses import dataclass

import numpy as np

from ..motion.sampling import ramp
from .makehuman import Human
from .parts import POSE, Array, Part, Surface, curve, linear, paint, sheet, subdivide, unit

_TEETH = Surface("Teeth", "f6f0e2", 0.25)
_GUMS = Surface("Gums", "c46a6c", 0.35)
_TONGUE = Surface("Tongue", "c4636a", 0.4)
_ARCH = ((0, 0), (8.3, -1.3), (15.2, -5.4), (19.4, -12.5), (22, -21), (24, -31), (25.5, -44))
"""The left half of the upper arch, as (x, z) from between the front teeth."""
_CROWN = np.array(
    [
        # From root to edge: shares of the height, the width, and a blade's and a molar's depth.
        (1.25, 0.6, 0.9, 0.8),
        (0.9, 0.85, 1.0, 0.95),
        (0.55, 1.0, 0.85, 1.0),
        (0.2, 1.02, 0.55, 0.97),
        (0.05, 0.96, 0.36, 0.82),
        (0.0, 0.8, 0.2, 0.6),
        (0.0, 0.0, 0.0, 0.0),
    ]
)


@dataclass(frozen=True)
class _Jaw:
    helper: str
    rootwards: int
    """+1 if the roots are above the crowns."""
    edge: tuple[float, float]
    """(y, z) of the biting edge between the front teeth."""
    spread: float
    teeth: tuple[tuple[float, ...], ...]
    """Each tooth from the middle back: its width, height and depth, and how far its edge stops
    short.
    """


_BACK_TEETH = ((6.4, 7.5, 8, 0.6), (6.2, 7, 8, 0.9), (9.5, 6.5, 9.5, 1.2), (9, 6, 9.5, 1.6))
_UPPER = _Jaw(
    "helper-upper-teeth",
    1,
    (-1.3, -7.5),
    1.0,
    ((8.2, 10, 5.5, 0), (6.3, 8.6, 5, 0.7), (7.2, 9.5, 6.5, 0.2), *_BACK_TEETH),
)
_LOWER = _Jaw(
    "helper-lower-teeth",
    -1,
    (-0.6, -10.5),
    0.92,
    ((5.2, 8.5, 5, 0), (5.6, 8.5, 5, 0), (6.4, 9, 6, -0.2), *((*t[:3], -0.5) for t in _BACK_TEETH)),
)


def teeth_and_gums(human: Human) -> list[Part]:
    jaws = (_UPPER, _LOWER)
    return [make(jaw, human.vertices(jaw.helper)) for jaw in jaws for make in (_teeth, _gums)]


def tongue(human: Human) -> Part:
    poses, quads = subdivide(*human.piece(human.groups["helper-tongue"]))
    rest = poses[:, 0]
    poses[:, POSE["jawOpen"], 1] -= 5  # It lies low in an open mouth.
    tip = rest[rest[:, 2].argmax()]
    gums = np.array([0, _UPPER.edge[0] + 5, _UPPER.edge[1] - 6])
    # It must get there with the jaw a little open, as it is on t, d, n and l.
    lowered = tip + 0.15 * poses[rest[:, 2].argmax(), POSE["jawOpen"]]
    # The underside lags, so that the tongue stands in the gap and is seen.
    above = rest[:, 1] - np.polyval(np.polyfit(rest[:, 2], rest[:, 1], 2), rest[:, 2])
    lift = ramp(rest[:, 2] - tip[2], -26, 0) * (0.25 + 0.75 * ramp(above, -3, 0))
    poses[:, POSE["tongueUp"]] = np.outer(lift, gums - lowered)
    for rounding in ("mouthFunnel", "mouthPucker"):  # A rounded vowel is made at the back.
        poses[:, POSE[rounding]] = np.outer(ramp(rest[:, 2] - tip[2], -60, 0), (0, -6, -12))
    groove = 1 - 0.25 * ramp(abs(rest[:, 0]), 3, 0)
    colours = linear(_TONGUE.colour) * (groove * _light(rest - np.array([0, 0, 3])))[:, None]
    return Part(poses, quads, colours, [_TONGUE] * len(quads))


def _light(points: Array) -> Array:
    """The mouth darkens with depth. It is painted so, for viewports that cast no shadows."""
    return 0.03 + 0.97 * ramp(points[..., 2], -46, -4) ** 2


def _arch(jaw: _Jaw, along_mm: Array) -> tuple[Array, Array, Array]:
    """The place, tangent and outward direction at signed distances from the arch's middle."""
    half = np.array(_ARCH) * (jaw.spread, 1)
    line = curve([*(half[:0:-1] * (-1, 1)), *half], np.linspace(0, 1, 201))
    length = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]

    def place(at_mm: Array) -> Array:
        x, z = (np.interp(at_mm + length[100], length, axis) for axis in line.T)
        return np.stack([x, np.full_like(x, jaw.edge[0]), z + jaw.edge[1]], axis=-1)

    tangent = unit(place(along_mm + 1) - place(along_mm - 1))
    return place(along_mm), tangent, np.cross(tangent, [0, 1, 0])


def _row(jaw: _Jaw) -> Array:
    """The width, height, depth, shortfall and centre of each tooth, from right to left."""
    half = np.array(jaw.teeth)
    row = np.r_[half[::-1], half]
    return np.array([*row.T, row[:, 0].cumsum() - row[:, 0] / 2 - half[:, 0].sum()])


def _teeth(jaw: _Jaw, carrier: Array) -> Part:
    width, height, depth, short, centre = _row(jaw)[..., None, None]
    place, tangent, outward = _arch(jaw, centre)
    rise, wide, blade, molar = _CROWN.T[..., None]
    thick = blade + (molar - blade) * ramp(depth, 5.5, 8)
    turn = np.linspace(0, 2 * np.pi, 12, endpoint=False) * jaw.rootwards
    across, out = (np.sign(each) * abs(each) ** 0.6 for each in (np.sin(turn), np.cos(turn)))
    points = (
        place
        + tangent * (across * wide * width / 2)[..., None]
        + outward * (out * thick * depth / 2 - depth * 0.3)[..., None]
        + (jaw.rootwards * (short + rise * height))[..., None] * np.array([0, 1, 0])
    )[:, ::-1]
    colours = paint(linear(_TEETH.colour), "e6d3ae", ramp(rise[::-1], 0.4, 1.1))
    shade = _light(points) * (1 - 0.3 * abs(across) ** 6) * (0.9 + 0.1 * jaw.rootwards)
    return sheet(points, colours * shade[..., None], _TEETH, carrier, closed=True)


def _gums(jaw: _Jaw, carrier: Array) -> Part:
    width, height, depth, short, centre = _row(jaw)
    within = np.linspace(-0.5, 0.5, 6, endpoint=False)
    along_mm = (centre[:, None] + width[:, None] * within).reshape(-1, 1)
    place, _, outward = _arch(jaw, along_mm)
    between = np.tile(2 * within, len(width))[:, None] ** 2
    margin = np.interp(along_mm, centre, short + height * 0.98) - 2.2 * between
    depth = np.interp(along_mm, centre, depth)
    out = np.array([0.0, 0.46, 0.58, 0.5, 0.0, -1.2, -0.55]) * depth - 0.3 * depth
    rise = margin + (17 - margin) * np.array([-0.05, 0, 0.25, 0.9, 1, 0.9, 0])
    points = place + outward * out[..., None] + (jaw.rootwards * rise)[..., None] * [0, 1, 0]
    points = points[:: -jaw.rootwards]
    colours = linear(_GUMS.colour) * _light(points)[..., None]
    return sheet(points, colours, _GUMS, carrier, closed=True)
