"""What is added behind lips that have nothing there: a bag, teeth and a tongue."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..rigs.mouth import Points
from .jaw import Jaw
from .lips import NAMES, Lips
from .makehuman import read_human
from .parting import SIDE
from .parts import POSE, Part, linear, sheet
from .parts import Surface as Finish
from .room import THROAT_MM
from .seam import COLUMNS, MIDDLE
from .teeth import teeth_and_gums, tongue

LINING = Finish("Mouth", "38100f", 0.9)
INNER_LIP = Finish("Inner Lip", "6e3a38", 0.7)
_TONGUE = Finish("Tongue", "c4636a", 0.5)
_BEHIND_LIPS = np.array(
    [
        # mm behind the rim and from the seam; shares of the width, the parting and the way back.
        (3.0, 0.4, 1.0, 1.0, 0.0),
        (4.5, 4.0, 1.0, 1.0, 0.0),
        (7.0, 12.0, 1.0, 1.0, 0.0),
        (12.0, 16.0, 1.05, 1.0, 0.4),
        (8.0, 12.0, 0.8, 0.6, 0.9),
        (0.0, 0.0, 0.4, 0.0, 1.0),
    ]
)
_INSIDE_JAWS = np.array(
    [
        (0.0, 0.0, 0.93, 1.0, 0.06),
        (0.0, 0.0, 0.85, 0.85, 0.2),
        (0.0, 0.0, 0.7, 0.65, 0.5),
        (0.0, 0.0, 0.6, 0.35, 0.85),
        (0.0, 0.0, 0.5, 0.0, 1.0),
    ]
)
_CLEAR_MM = 3.5
_LOWER_MM = 1.5
"""The teeth hang this much lower than the demo head's, so that the upper ones show in speech."""


class Bag(NamedTuple):
    """Rings of vertices that lead from the rim of the lips to the throat. The first is lip."""

    points: Points
    """(rings, rim, 3)"""
    binding: Points


def bag(kind: Lips | Jaw, rim: Points, sides: Points) -> Bag:
    seam, room = kind.parting.seam, kind.parting.room
    is_jaw = isinstance(kind, Jaw)
    behind, apart, wide, free, back = (_INSIDE_JAWS if is_jaw else _BEHIND_LIPS).T[..., None]
    x, y, z = seam.fan.level(rim).T
    sides = sides * (kind.parting.opening(rim) > 0)  # A corner may be split, as glTF's are.
    tall = sides * np.sqrt(kind.parting.opening(rim)) * min(1, -kind.chin[1] / 36)
    throat = -6 if is_jaw else -room.depth_mm
    level = x * wide, y * (1 - back) + apart * tall, (z - behind) * (1 - back) + throat * back
    points = np.stack(level, axis=-1) @ seam.fan.level(np.eye(3)).T
    if not is_jaw:
        # A smile draws the skin back, over the rings that stay with the bone.
        points[1:, :, 2] -= (_CLEAR_MM + 0.3 * apart[1:] - room.behind(points[1:])).clip(0, 15)
    bony = (2 * back).clip(0, 1) * (not is_jaw)
    ones = np.ones_like(points[..., 0])
    return Bag(points, np.stack([sides * free, ones, ones * bony], axis=-1))


def teeth_and_tongue(lips: Lips) -> list[Part]:
    """The demo head's, made to fit."""
    human, seam, room = read_human(), lips.parting.seam, lips.parting.room
    parts = [*teeth_and_gums(human), tongue(human)]
    parts[-1].poses[:, 0, 1:] -= 2.5
    parts[-1].poses[:, POSE["tongueUp"], 1:] *= 1.2
    if seam.gap_mm > 5 and lips.parting.is_fused and not seam.is_dent:
        del parts[:2]  # The upper teeth are modelled in the gap between the lips.
    rest = np.vstack([part.poses[:, 0] for part in parts])
    front = seam.depths[MIDDLE] + _CLEAR_MM if seam.is_dent else seam.front[MIDDLE]
    lip = np.array([0, lips.meeting_mm - _LOWER_MM, front])
    length_mm = max(room.depth_mm + min(front, 0), 15)
    for size in (1, 0.9, 0.8, 0.7):
        scale = size * np.array([1, min(1, lips.height), min(1, length_mm / THROAT_MM)])
        excess = _CLEAR_MM - room.behind(rest * scale + lip).min()
        if excess < 4:
            break
    lip[2] -= np.clip(excess, 0, 12)
    fitted = []
    for part in parts:
        poses = part.poses * scale.astype(np.float32)
        poses[:, 0] += lip
        poses[:, 0, 2] = poses[:, 0, 2].clip(-room.depth_mm)
        is_lower = np.abs(poses[:, POSE["jawOpen"]]).max() > 5
        for name, moves in zip(NAMES, lips.jaw(poses[:, 0]).swapaxes(0, 1), strict=True):
            if name.startswith("jaw"):
                poses[:, POSE[name]] = moves * is_lower
        # They give way to a lip that rolls in.
        poses[:, POSE["mouthRollLower" if is_lower else "mouthRollUpper"], 2] -= (
            6 if is_lower else 3
        )
        poses[:, POSE["jawOpen"], 1] -= (lips.boldness - 1) * (6 if is_lower else 12)
        poses[:, POSE["mouthClose"], 0] += lips.widening(poses[:, 0])
        for side in ("Left", "Right"):
            poses[:, POSE[f"mouthSmile{side}"], 2] -= 1.5
        # Rounded lips show a dark hole, and no teeth.
        poses[:, POSE["mouthPucker"], 1] += lips.boldness * (-2.5 if is_lower else 4.5)
        fitted.append(replace(part, poses=poses))
    poses = fitted[-1].poses
    poses[:, POSE["jawOpen"], 1] -= lips.sinking(poses[:, 0])
    return [*fitted, _throat(lips, lip[1], scale[1])]


def _throat(lips: Lips, height_mm: float, size: float) -> Part:
    """A dark wall behind the tongue. A bag on a tangled cut may have chinks."""
    x, y = np.meshgrid(np.linspace(-1, 1, 7), np.linspace(-1, 1, 5))
    z = (0.1 * x**2 + 0.05 * y**2 - 0.9) * lips.parting.room.depth_mm
    points = np.stack([22 * x, height_mm + 14 * size * y, z], axis=-1)
    part = sheet(points, linear(LINING.colour), LINING)
    falls = lips.jaw(part.poses[:, 0])[:, NAMES.index("jawOpen"), 1]
    part.poses[:, POSE["jawOpen"], 1] = falls * (1 - y.ravel()) / 2
    part.poses[:, POSE["mouthClose"], 0] = lips.widening(part.poses[:, 0])
    return part


def snout_tongue(jaw: Jaw) -> Part:
    """A low mound on the floor of the mouth. When that is shut, it is inside the upper jaw."""
    seam = jaw.parting.seam
    rim = seam.fan.level(seam.fan.roll(COLUMNS, seam.heights, seam.depths))
    rim = np.vstack([rim, rim[::-4][1:] * (1, 1, 0) - (0, 0, 2)])
    middle = np.array([0, 0.4 * rim[MIDDLE, 1], 0.3 * rim[:, 2].max()])
    spread, height = np.array([(0.56, -0.5), (0.52, 1.6), (0.4, 3), (0.2, 3.4), (0, 3)]).T
    rings = middle + (rim - middle) * spread[:, None, None] + np.outer(height, (0, 1, 0))[:, None]
    part = sheet(
        rings[::-1] @ seam.fan.level(np.eye(3)).T, linear(_TONGUE.colour), _TONGUE, None, True
    )
    rest = part.poses[:, 0].astype(float)
    # It rides on the floor, which follows the jaw less towards the throat.
    binding, ahead = np.ones_like(rest), seam.fan.level(rest)[:, 2] / rim[:, 2].max()
    binding[:, SIDE] = -np.interp(ahead, (0, 0.6), (0.15, 0.7))
    for name, moves in jaw.shapes(rest, binding).items():
        part.poses[:, POSE[name]] = moves
    return replace(part, quads=part.quads[:, ::-1])
