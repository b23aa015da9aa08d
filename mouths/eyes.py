"""Blinks and brows, from a mark on each eye.

An eye that sits behind lids has the skin drawn over it. One that is stuck on the face is squashed
to a line. One that is painted gets a lid of its own, in the colour of the skin.
"""

from dataclasses import dataclass

import numpy as np

from ..motion.sampling import ramp
from ..rigs.mouth import Points
from .marks import Frame
from .paint import SKIN, Decal, Paint, spots_at, unlike
from .parts import POSE, Part, follow, grid, unit
from .parts import Surface as Finish
from .picture import Picture, blur, connected, filled, grow, look
from .seam import smooth
from .surface import Mask, Spots, Surface

APART_MM = 63.0
"""How far the eyes are from each other, in an eye's own space."""

_BOX = (-34, -40, -45), (34, 40, 25)
_STEP_MM = 0.5
_LASHES = Finish("Lashes", "241613", 1.0)
_MEETING = 0.25
"""The lids meet this far up the eye."""
_FEWEST_LID_VERTICES = 10
_WIDEST_MM = 48
"""Anything wider is a pair of glasses."""


@dataclass(frozen=True, eq=False)
class Eye:
    side: str
    frame: Frame
    surface: Surface
    """The skin around the eye, in the eye's own space."""
    is_skin: Mask
    is_ball: Mask
    """The vertices of the loose parts that make the eye, if it has any."""
    outline: Points
    """(3, columns) x, and the eye's top and bottom there."""

    @classmethod
    def find(
        cls, surface: Surface, paint: Paint, face: Frame, eyes: Points, n: int
    ) -> "Eye | None":
        """The left eye for 0 and the right for 1. `eyes` are their marks."""
        mm = float(np.linalg.norm(eyes[0] - eyes[1])) / APART_MM
        across = eyes[0] - eyes[1]
        forward = np.cross(across, face.axes[1])
        frame = _facing_out(surface, Frame.facing(eyes[n], forward, np.cross(forward, across), mm))
        surface = surface.moved(frame.local(surface.points))
        picture = look(surface, *_BOX, _STEP_MM)
        low, high = surface.island_bounds
        sizes, shown = (high - low).max(axis=1), surface.triangles[picture.spots.triangles, 0]
        away = np.hypot(*picture.places)
        is_large = picture.is_hit & (sizes[shown] > 1.3 * APART_MM)
        around = surface.islands[shown[is_large & (away < 30)]]
        if not len(around):
            return None
        is_skin = surface.islands == np.bincount(around).argmax()
        is_ball = (np.abs(low + high)[:, :2] < 0.7 * (high - low)[:, :2] + 2).all(axis=1)
        is_ball &= (high[:, 2] > -12) & (low[:, 2] < 6) & (sizes < 1.3 * APART_MM)
        x, y = picture.places
        if is_ball.any():
            # Glints and pupils may be parts of their own.
            least, most = surface.points[is_ball].min(axis=0), surface.points[is_ball].max(axis=0)
            is_ball |= (low > least - 1).all(axis=1) & (high < np.add(most, (1, 1, 4))).all(axis=1)
            skin, ball = (look(surface, *_BOX, _STEP_MM, each) for each in (is_skin, is_ball))
            region = connected(ball.depth > skin.depth, away < 3)
        else:
            region = _painted(picture, paint(picture.spots), is_skin[shown] & picture.is_hit)
        has = region.any(axis=0)
        top, bottom = (s * np.where(region, s * y, -99).max(axis=0)[has] for s in (1, -1))
        if not 3 < has.sum() * _STEP_MM < _WIDEST_MM:
            return None
        outline = np.array([x[0, has], smooth(top, 2.5), smooth(bottom, 2.5)])
        return cls(("Left", "Right")[n], frame, surface, is_skin, is_ball, outline)

    @property
    def method(self) -> str:
        x, top, bottom = self.outline
        points = self.surface.points
        middle, half = (
            np.array([x.mean(), (top + bottom).mean() / 2]),
            (np.ptp(x) / 2, (top - bottom).max() / 2),
        )
        away = np.linalg.norm((points[:, :2] - middle) / np.add(half, 2), axis=1)
        is_lid = self.is_skin & (away > 0.55) & (away < 1.35) & (np.abs(points[:, 2]) < 22)
        has_lids = len(np.unique(self.surface.topology.welds[is_lid])) >= _FEWEST_LID_VERTICES
        if not self.is_ball.any():
            # Where an eye is modelled, the mesh is much finer than on the cheek below it.
            cheek = np.linalg.norm((points[:, :2] - middle) / np.add(half, 2) - (0, -2.2), axis=1)
            is_front = self.is_skin & (np.abs(points[:, 2]) < 22)
            is_fine = (is_front & (away < 1)).sum() > 2.5 * (is_front & (cheek < 1)).sum()
            return "slide" if has_lids and (half[1] < 9 or is_fine) else "cover"
        skin = look(self.surface, (-1, -1, -0.6 * min(half) - 2), (1, 1, 25), 1, self.is_skin)
        return "slide" if has_lids and not skin.is_hit.all() else "squash"

    def shapes(self) -> dict[str, Points]:
        """How far each moves each vertex of the surface, in the world."""
        moves, method = self._brows(), self.method
        if method != "cover":
            blink = self._slide() if method == "slide" else self._squash()
            lids = blink * (~self.is_ball | (method == "squash"))[:, None]
            moves |= {"eyeBlink": blink, "eyeSquint": 0.2 * lids, "eyeWide": -0.15 * lids}
        named = {name + self.side * (name != "browInnerUp"): each for name, each in moves.items()}
        return {name: each @ self.frame.axes * self.frame.mm for name, each in named.items()}

    def lid(self, paint: Paint) -> Decal:
        """At rest it is rolled up to a hair's breadth. A blink unrolls it over the eye."""
        x, top, bottom = self.outline
        across = np.linspace(x[0] - 1.5, x[-1] + 1.5, 15)
        wide = [grow(each[None], 4)[0] for each in (top, -bottom)]
        top, bottom = np.interp(across, x, wide[0]) + 1.5, -np.interp(across, x, wide[1]) - 1.5
        bowl = np.linspace(-1, 1, len(across)) ** 2
        line = bottom.min() + (top.max() - bottom.min()) * (0.3 + 0.15 * bowl)
        line, thick = line.clip(bottom + 0.2, top - 0.2), 1 - bowl**3
        rows = np.linspace(0, 1, 4)[:, None]
        # The lower lid, the upper and its lashes. Faces with no area could not keep their normals.
        rolled = np.array([bottom + 0.4 * rows, top + 0.4 * (rows - 1), top + 0 * rows])
        spans = (bottom, line), (line, top), (line - thick, line + thick)
        shut = np.array([low + rows * (high - low) for low, high in spans])
        skin = look(self.surface, *_BOX, _STEP_MM, self.is_skin)
        heights = blur(filled(skin.depth, skin.is_hit), 2)
        places = np.stack(np.broadcast_arrays(across, np.array([rolled, shut]), 0), axis=-1)
        places[..., 2] = skin.sample(heights, places) + np.array([0.7, 0.7, 0.9])[:, None, None]
        poses, quads = follow(places[0]), grid(places[0])
        poses[:, POSE[f"eyeBlink{self.side}"]] = (places[1] - places[0]).reshape(-1, 3)
        finishes = [each for each in (SKIN, SKIN, _LASHES) for _ in range(len(quads) // 3)]
        colours = paint(skin.spots)[skin.is_hit]
        plain = np.abs(colours - np.median(colours, axis=0)).sum(axis=1).argmin()
        pixels = tuple(np.argwhere(skin.is_hit)[[plain] * len(quads)].T)
        donors = Spots(skin.spots.triangles[pixels], skin.spots.shares[pixels])
        part = Part(poses, quads, np.ones((len(poses), 3)), finishes)
        return Decal(part, spots_at(skin, places[1].reshape(-1, 3)), donors)

    def _squash(self) -> Points:
        points, (_, top, bottom) = self.surface.points, self.outline
        line = bottom.min() + 0.35 * (top.max() - bottom.min())
        moves = np.zeros_like(points)
        moves[self.is_ball, 1] = 0.88 * (line - points[self.is_ball, 1])
        # It keeps its distance from the face, which may slope.
        skin = look(self.surface, *_BOX, 2, self.is_skin)
        depth = filled(skin.depth, skin.is_hit)
        heights = np.maximum(depth, blur(depth, 2))
        before, after = (skin.sample(heights, p[self.is_ball]) for p in (points, points + moves))
        # An eye that bulges sinks in too, or it would shut to a disc that stands out of the head.
        proud = points[self.is_ball, 2] - before
        flat = 1 + (proud - proud.min()) * min(1, 2 / max(np.ptp(proud), 1e-6))
        moves[self.is_ball, 2] = after - before + flat - proud
        return moves

    def _slide(self) -> Points:
        points, (across, top, bottom) = self.surface.points, self.outline
        low, high = self.surface.island_bounds
        is_lash = ((high - low).max(axis=1) < APART_MM) & (low[:, 1] < top.max() + 2)
        is_near = (np.abs(points[:, :2]) < 45).all(axis=1) & (np.abs(points[:, 2]) < 30)
        near = np.flatnonzero(is_near & (self.is_skin | is_lash) & ~self.is_ball)
        x, y, z = points[near].T
        height = (top - bottom).max()
        top, bottom = (np.interp(x, across, each) for each in (top, bottom))
        fades = ramp(np.maximum(across[0] - x, x - across[-1]), 3, 0) * ramp(z, -30, -18)
        meeting = bottom + _MEETING * (top - bottom)
        upper = ((y - bottom) / (top - bottom).clip(0.1)).clip(0, 1)
        falls = (meeting - 0.04 * height - top) * ramp(y - top, 7 + 0.6 * height, 0)
        rises = (meeting - bottom) * ramp(bottom - y, 3 + 0.5 * height, 0)
        moves = np.zeros_like(points)
        moves[near, 1] = (upper * falls + (1 - upper) * rises) * fades
        if not self.is_ball.any():
            moves[near, 1] *= ramp(z, 18, 6)  # A brow that juts out over the eye is no lid.
            return moves
        ball = look(self.surface, *_BOX, 1, self.is_ball)
        dome = blur(filled(ball.depth, ball.is_hit), 3.5)
        before, after = (ball.sample(dome, p[near]) for p in (points, points + moves))
        lift = (after + 0.6 + 0.06 * height + 0.4 * upper - z).clip(0, 2 + 0.12 * height)
        moved = ramp(np.abs(moves[near, 1]), 0, 0.3 * height)
        moves[near, 2] = lift * moved * fades * ramp(z - before, -5, -1)
        # An eyeball that bulges further than its lids can reach draws back.
        lids = look(self.surface.moved(points + moves), *_BOX, 1, self.is_skin)
        is_covered = ball.is_hit & (lids.depth > ball.depth - 0.6 * height)
        proud = (ball.depth[is_covered] - lids.depth[is_covered]).clip(0)
        if np.count_nonzero(proud) > 0.08 * len(proud):
            moves[self.is_ball, 2] = -np.quantile(proud, 0.98) - 0.1 * height
        return moves

    def _brows(self) -> dict[str, Points]:
        points, top = self.surface.points, self.outline[1].max()
        x, y, z = (points - (self.outline[0].mean(), top, 0)).T
        inward = x * (-1 if self.side == "Left" else 1)
        skin = ramp(y, 0, 13) * ramp(y, 65, 22) * ramp(z, -45, -20) * ramp(z, 45, 30)
        skin *= ramp(inward, -42, -20) * ramp(inward, 46, 17)
        low, high = (each - (0, top, 0) for each in self.surface.island_bounds)
        middle, size = (low + high) / 2, high - low
        is_brow = (np.abs(middle - (0, 14, 0)) < (22, 14, 25)).all(axis=1) & (low[:, 1] > -4)
        is_brow &= (size[:, 0] < APART_MM) & (size[:, 1] < 30) & ~self.is_ball
        # On a coarse mesh, the few vertices of the forehead carry the eyes too.
        is_fine = np.count_nonzero(skin[self.is_skin] > 0.3) > 24
        weights = skin * (self.is_skin | is_brow) if is_fine else is_brow
        inner = ramp(inward, -22, 18)
        return {
            "browInnerUp": np.outer(weights * inner, (0, 7, 0)),
            "browOuterUp": np.outer(weights * (1 - 0.8 * inner), (0, 6.5, 0)),
            "browDown": np.outer(weights * (0.35 + 0.65 * inner), (0, -5.5, 0.8)),
        }


def _facing_out(surface: Surface, frame: Frame) -> Frame:
    """An animal's eyes are on the sides of its head."""
    corners = surface.within(frame.origin - 22 * frame.mm, frame.origin + 22 * frame.mm)
    a, b, c = frame.local(surface.points[surface.triangles[corners].T])
    normal = unit(np.cross(b - a, c - a).sum(axis=0))
    turn = np.arctan2(normal[0], abs(normal[2])) * (abs(normal[0]) > 0.6)
    forward = np.array([np.sin(turn), 0, np.cos(turn)]) @ frame.axes
    return Frame.facing(frame.origin, forward, frame.axes[1], frame.mm)


def _painted(picture: Picture, colours: Points, is_skin: Mask) -> Mask:
    """The pixels of an eye that is no part of its own."""
    x, y = picture.places
    away = np.hypot(x, y)
    if not (unlike(colours, is_skin, 0.15) & (away < 10)).any():
        return np.hypot(x / 14, y / 5) < 1  # It is only carved, as a statue's is.
    for least in (0.12, 0.2, 0.3):
        region = unlike(colours, is_skin & (away > 20) & (y < 0), least) & is_skin
        # A thin bridge to the brow or the hair is broken, and the white of the eye is filled in.
        core = ~grow(connected(~region, away > 33), 2)
        region = grow(connected(core, away < 4), 3)
        if not (region & (away > 32)).any():
            return region
    return np.zeros_like(region)
