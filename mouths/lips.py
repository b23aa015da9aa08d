"""Lips: the reference head's shapes, carried over to another face.

Each shape is a smooth field over a standard face, whose seam is straight and held ajar, so that
the upper lip and the lower have places of their own. A vertex moves as the field does at its place
there. The table is fitted to the ICT-FaceKit head (USC Institute for Creative Technologies, MIT
licence) by `scripts/fit_reference_lips.py`.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..motion.arkit import SHAPES
from ..motion.performance import Floats
from ..motion.sampling import ramp
from ..rigs.mouth import Points
from .parting import BONY, HOLD, SIDE, Parting
from .seam import COLUMNS, smooth

NAMES = tuple(name for name in SHAPES if name.startswith(("jaw", "mouth", "cheek", "nose")))
TABLE = Path(__file__).with_name("reference_lips.npz")

_CHIN_MM = 38.0
_AJAR_MM = 10.0
_POINTS_AT_ONCE = 4096
_SHUT = ("mouthPucker", "mouthSmile", "mouthFrown", "mouthDimple", "mouthStretch", "cheek")
"""These leave the lips together."""


class Table(NamedTuple):
    centres: Floats
    """(centres, 3) on the standard face."""
    spreads: Floats
    moves: Floats
    """(centres, shapes, 3)"""
    jaw: Floats
    """(4, shapes, 3) how the lower teeth move, as linear in their x, y, z and 1."""


@cache
def _table() -> Table:
    with np.load(TABLE) as table:
        return Table(*(table[name].astype(np.float32) for name in Table._fields))


@dataclass(frozen=True, eq=False)
class Lips:
    parting: Parting
    chin: Points

    @property
    def height(self) -> float:
        """Of the lower face, beside the reference head's."""
        return float(np.clip(-self.chin[1] / _CHIN_MM, 0.6, 1.5))

    def standard(self, points: Points, sides: Points) -> Points:
        """Where points lie on the standard face."""
        seam, (x, y, z) = self.parting.seam, points.T
        across, opening = seam.fan.unroll(points)[0], self.parting.opening(points)
        upper, lower = (np.interp(across, COLUMNS, smooth(each, 2)) for each in seam.edges)
        rise = y - (upper + lower) / 2 * ramp(np.abs(across), 2, 1) * ramp(np.abs(y), 70, 15)
        rise -= (
            sides * np.minimum((upper - lower).clip(0) / 2, np.abs(rise)) * ramp(opening, 0, 0.3)
        )
        rise /= np.where(rise < 0, self.height, self.height**0.5)
        bulge = np.interp(0, COLUMNS, seam.front) * np.exp(-1.2 * across**2)
        return np.column_stack([x, rise + sides * _AJAR_MM * opening**0.75, 0.7 * (z - bulge)])

    def shapes(self, points: Points, binding: Points) -> dict[str, Floats]:
        """How far each shape moves each point."""
        sides, places = binding[:, SIDE], self.standard(points, binding[:, SIDE])
        holds = binding[:, HOLD] * np.maximum(_on_face(places), binding[:, BONY])
        live = np.flatnonzero(holds)
        moves = _field(places[live])
        self._seal(moves, places[live], sides[live], self.parting.opening(points[live]))
        bony = np.flatnonzero(binding[live, BONY])
        inner = live[bony]
        follows = self.jaw(points[inner]) * ((1 - sides[inner]) / 2)[:, None, None]
        moves[bony] += (follows - moves[bony]) * binding[inner, BONY, None, None]
        moves *= holds[live, None, None].astype(np.float32)
        whole = np.zeros((len(NAMES), len(points), 3), np.float32)
        whole[:, live] = moves.swapaxes(0, 1)
        return dict(zip(NAMES, whole, strict=True))

    def jaw(self, points: Points) -> Floats:
        """(points, shapes, 3) for what is fixed to the lower jaw."""
        return np.tensordot(np.c_[points, np.ones(len(points))], _table().jaw, 1)

    def _seal(self, moves: Floats, places: Points, sides: Points, opening: Points) -> None:
        """Make lips that should meet do so all along the seam, which a fit only nearly does."""
        x, ajar = 25 * COLUMNS, _AJAR_MM * (1 - COLUMNS**2) ** 0.75
        bulge = np.interp(0, COLUMNS, self.parting.seam.front) * np.exp(-1.2 * COLUMNS**2)
        out = 0.7 * (self.parting.seam.front - bulge)
        upper, lower = (_field(np.column_stack([x, side * ajar, out])) for side in (1, -1))
        gaps = upper - lower
        near = np.flatnonzero((opening > 0) & (np.abs(places[:, 1]) < 35))
        shares = sides[near] / 2 * ramp(np.abs(places[near, 1]), 35, _AJAR_MM)
        shares *= ramp(opening[near], 0, 0.05)
        for n, name in enumerate(NAMES):
            if name.startswith(_SHUT) or name == "mouthClose":
                gap = gaps[:, n] + gaps[:, NAMES.index("jawOpen")] * (name == "mouthClose")
                for axis in range(3):
                    moves[near, n, axis] -= shares * np.interp(places[near, 0], x, gap[:, axis])


def influences(places: Points, centres: Floats, spreads: Floats) -> Floats:
    """(places, centres) They add up to 1, so far from every centre the field stays tame."""
    own = places.astype(np.float32)
    weights = own @ (-2 * centres.T)
    weights += (own**2).sum(axis=1, keepdims=True)
    weights += (centres**2).sum(axis=1) + spreads**2
    np.divide(spreads**2, weights, out=weights)
    weights *= weights
    weights *= weights
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _field(places: Points) -> Floats:
    table = _table()
    batches = np.array_split(places, len(places) // _POINTS_AT_ONCE + 1)
    return np.concatenate(
        [np.tensordot(influences(each, *table[:2]), table.moves, 1) for each in batches]
    )


def _on_face(places: Points) -> Points:
    """1 on the lower face, and 0 from the eyes, the ears and the bottom of the neck on."""
    x, y, z = places.T
    below = ramp(y, -125, -70) * ramp(np.linalg.norm(places, axis=1), 130, 90)
    return ramp(np.abs(x), 95, 62) * ramp(y, 72, 50) * below * ramp(z, -72, -42)
