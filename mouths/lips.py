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
from .marks import CORNER_MM
from .parting import BONY, HOLD, SIDE, TONGUE, Parting
from .picture import grow
from .seam import COLUMNS, MIDDLE, smooth

NAMES = tuple(name for name in SHAPES if name.startswith(("jaw", "mouth", "cheek", "nose")))
TABLE = Path(__file__).with_name("reference_lips.npz")

_CHIN_MM = 38.0
_AJAR_MM = 10.0
_POINTS_AT_ONCE = 4096
_SHUT = ("mouthPucker", "mouthSmile", "mouthFrown", "mouthDimple", "mouthStretch", "cheek")
"""These leave the lips together."""
_WIDENING = ("mouthSmile", "mouthDimple", "mouthStretch")
_JAW, _CLOSE = map(NAMES.index, ("jawOpen", "mouthClose"))
_FUNNEL, _PUCKER = map(NAMES.index, ("mouthFunnel", "mouthPucker"))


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
    boldness: float = 1.0
    """How many times as far as the reference head's they move. See `marks.boldness`."""

    @property
    def height(self) -> float:
        """The height of the lower face, relative to the reference head's."""
        return float(np.clip(-self.chin[1] / _CHIN_MM, 0.6, 1.5))

    @property
    def meeting_mm(self) -> float:
        """The height at which the middles of the lips shut."""
        seam = self.parting.seam
        return float(np.mean(seam.heights) - 1 if seam.is_dent else seam.heights[MIDDLE])

    def standard(self, points: Points, sides: Points) -> Points:
        """Where points lie on the standard face."""
        seam, (x, y, z) = self.parting.seam, points.T
        across, opening = seam.fan.unroll(points)[0], self.parting.opening(points)
        if seam.is_dent:  # Its floor moves as its lips do, and so stays hidden behind them.
            floor = ramp(np.abs(x), 45, 25) * ramp(np.abs(y) / seam.gap_mm, 2.5, 1) * (z > -35)
            z = z + floor * (np.interp(across, COLUMNS, smooth(seam.front, 4)) - z)
            x = x * (0.85 + 0.15 * ramp(np.abs(x), 25, 50))
        upper, lower = (np.interp(across, COLUMNS, smooth(each, 2)) for each in seam.edges)
        rise = y - (upper + lower) / 2 * ramp(np.abs(across), 2, 1) * ramp(np.abs(y), 70, 15)
        half_gap = (upper - lower).clip(0) / 2
        rise -= rise.clip(-half_gap, half_gap) * ramp(opening, 0, 0.3)
        rise /= np.where(rise < 0, self.height, self.height**0.5)
        bulge = np.interp(0, COLUMNS, seam.front) * np.exp(-1.2 * across**2)
        return np.column_stack([x, rise + sides * _AJAR_MM * opening**0.75, 0.7 * (z - bulge)])

    def shapes(self, points: Points, binding: Points) -> dict[str, Floats]:
        """How far each shape moves each point."""
        sides = binding[:, SIDE].clip(-1)
        places = self.standard(points, sides)
        holds = binding[:, HOLD] * np.maximum(_on_face(places), binding[:, BONY])
        live = np.flatnonzero(holds)
        moves = _field(places[live])
        self._seal(moves, places[live], sides[live], self.parting.opening(points[live]))
        self._embolden(moves, places[live])
        if self.parting.seam.is_dent:
            moves[:, _CLOSE] = self._shutting(points[live])
        bony = np.flatnonzero(binding[live, BONY])
        inner = live[bony]
        follows = self.jaw(points[inner]) * ((1 - sides[inner]) / 2)[:, None, None]
        moves[bony] += (follows - moves[bony]) * binding[inner, BONY, None, None]
        moves[:, _JAW, 1] -= (binding[live, SIDE] == TONGUE) * self.sinking(points[live])
        moves[:, _CLOSE, 0] += self.widening(points[live])
        moves *= holds[live, None, None].astype(np.float32)
        whole = np.zeros((len(NAMES), len(points), 3), np.float32)
        whole[:, live] = moves.swapaxes(0, 1)
        return dict(zip(NAMES, whole, strict=True))

    def jaw(self, points: Points) -> Floats:
        """(points, shapes, 3) for what is fixed to the lower jaw."""
        moves = np.tensordot(np.c_[points, np.ones(len(points))], _table().jaw, 1)
        moves[..., 1] *= self.boldness
        # A bold jaw's teeth keep behind its lip, and its tongue inside a muzzle that may be thin.
        swing = np.interp(points[:, 2], (-self.parting.room.depth_mm, -20), (-0.7, 0.5))
        moves[..., 2] *= 1 + (self.boldness - 1) * swing[:, None]
        return moves

    def sinking(self, points: Points) -> Points:
        """How far a tongue sinks as the jaw opens, so that the dark of the throat shows over it."""
        behind = self.parting.seam.front[MIDDLE] - points[:, 2]
        return (4 + 22 * ramp(behind, 15, 50)) / self.boldness**2

    def widening(self, points: Points) -> Points:
        """How far mouthClose spreads a small dent, which then speaks at a size that can be seen."""
        x, y, z = points.T
        spread = np.tanh(x / 30) * ramp(np.abs(x), 110, 30) * ramp(np.abs(y), 110, 20)
        spread *= ramp(z, -90, -40) * self.parting.seam.is_dent
        return 11 * (self.boldness - 1) * self._times_ajar * spread

    @property
    def _times_ajar(self) -> float:
        """How many times as far as they are apart at rest jawOpen parts the lips."""
        lips = np.array([(0, side * _AJAR_MM, 0) for side in (1, -1)])
        opening_mm = self.boldness * float(np.ptp(_field(lips)[:, _JAW, 1]))
        return opening_mm / max(self.parting.seam.gap_mm, 1)

    def _embolden(self, moves: Floats, places: Points) -> None:
        """A small mouth opens further, and spreads as it does."""
        moves[..., 1] *= self.boldness
        moves[:, [name.startswith(_WIDENING) for name in NAMES], 0] *= self.boldness
        x, y, _ = places.T
        spread = (x / CORNER_MM).clip(-1, 1) * ramp(np.abs(x), 80, 30) * ramp(np.abs(y), 70, 10)
        moves[:, _JAW, 0] += 12 * (self.boldness - 1) * spread
        if self.parting.seam.is_dent:
            moves[:, _PUCKER, 0] -= (2 + 9 * (self.boldness - 1)) * spread

    def _shutting(self, points: Points) -> Points:
        """mouthClose for a dent: the face draws together until nothing of the dent shows."""
        seam, (x, y, z) = self.parting.seam, points.T
        edges = grow(seam.edges[:1], 3)[0] + 1, -grow(-seam.edges[1:], 3)[0] - 1
        upper, lower = (np.interp(x / CORNER_MM, COLUMNS, smooth(each, 2)) for each in edges)
        line = self.meeting_mm + 3 * (x / CORNER_MM).clip(-1, 1) ** 2
        inner = y.clip(lower, upper)
        fades = ramp(np.abs(y - inner), 20 + seam.gap_mm, 0) * ramp(np.abs(x), 60, CORNER_MM + 3)
        return np.outer(self._times_ajar * (line - inner) * fades * ramp(z, -70, -30), (0, 1, 0))

    def _seal(self, moves: Floats, places: Points, sides: Points, opening: Points) -> None:
        """Give the gap between the lips its outline. A fit only nearly shuts what should meet."""
        x, ajar = 25 * COLUMNS, _AJAR_MM * (1 - COLUMNS**2) ** 0.75
        bulge = np.interp(0, COLUMNS, self.parting.seam.front) * np.exp(-1.2 * COLUMNS**2)
        out = 0.7 * (self.parting.seam.front - bulge)
        upper, lower = (_field(np.column_stack([x, side * ajar, out])) for side in (1, -1))
        gaps = upper - lower
        near = np.flatnonzero((opening > 0) & (np.abs(places[:, 1]) < 35))
        shares = sides[near] / 2 * ramp(np.abs(places[near, 1]), 35, _AJAR_MM)
        shares *= ramp(opening[near], 0, 0.05)
        # The reference's lips stick together near its corners, which would notch other faces.
        oval = np.outer((1 - COLUMNS**2) ** 0.8, gaps[MIDDLE, _JAW])
        gaps[:, _JAW] -= oval
        gaps[:, _CLOSE] += oval
        # Rounded lips stay together at the sides, and so leave a hole in the middle.
        gaps[:, _FUNNEL] *= (0, 1, 0)
        gaps[:, _FUNNEL, 1] -= gaps[MIDDLE, _FUNNEL, 1] * (1.25 - (x / 13) ** 2).clip(-0.3, 1)
        for n, name in enumerate(NAMES):
            if name.startswith(_SHUT) or n in (_JAW, _CLOSE, _FUNNEL):
                for axis in range(3):
                    moves[near, n, axis] -= shares * np.interp(places[near, 0], x, gaps[:, n, axis])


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
    """A weight that is 1 on the lower face, and 0 from the eyes, the ears and the bottom of the
    neck on.
    """
    x, y, z = places.T
    below = ramp(y, -125, -70) * ramp(np.linalg.norm(places, axis=1), 130, 90)
    return ramp(np.abs(x), 95, 62) * ramp(y, 72, 50) * below * ramp(z, -72, -42)
