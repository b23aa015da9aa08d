"""Finding the line where the lips or jaws meet, or should, from the outline of the face.

Rays are cast at the face in upright fans between the two corners. The seam is the path from corner
to corner through the deepest creases, and where there is no crease it is straight.
"""

from dataclasses import dataclass

import numpy as np

from ..rigs.mouth import Indices, Points
from .marks import CORNER_MM, pitching
from .picture import look
from .surface import Mask, Surface

COLUMNS = np.linspace(-1, 1, 33)
"""Where the seam is measured, from the right corner to the left."""
MIDDLE = len(COLUMNS) // 2

_SNOUT_MM = 26.0
"""A mouth that reaches further than this in front of its corners is a snout's or a beak's."""
_STEP_MM = 0.25
_CREASE_MM = (1.0, 2.5, 5.0)
_HOLLOW_MM = 22.0
_PARTED_MM = 3.0
"""Lips are parted where the face lies this far behind both."""
_WIDE_MM = 12.0
"""A mouth that is modelled further open than this is held shut while the character speaks."""
_HEAD_MM = 65.0
_JUTTING_MM = 8.0
_SPANS_MM = (24.0, 48.0)
"""How far up and down to look for lips, and how far if they are not found in that."""


@dataclass(frozen=True, eq=False)
class Fan:
    """The seam's own space: how far across the mouth a point is, how high and how far out."""

    pitch: float = 0.0
    pivot_mm: float = 2000.0
    """The rays meet this far behind the corners. For lips they are all but parallel."""

    @property
    def _corner(self) -> float:
        return float(np.arctan2(CORNER_MM, self.pivot_mm))

    def level(self, points: Points) -> Points:
        """Turn points into a space in which the mouth points straight ahead."""
        return points @ pitching(self.pitch).T

    def unroll(self, points: Points) -> tuple[Points, Points, Points]:
        """Each point's place across the mouth (from -1 to 1 between the corners), up and out."""
        x, y, z = self.level(points).T
        z = z + self.pivot_mm
        return np.arctan2(x, z) / self._corner, y, np.hypot(x, z) - self.pivot_mm

    def roll(self, across: Points, up: Points, out: Points) -> Points:
        turn, far = across * self._corner, out + self.pivot_mm
        level = np.broadcast_arrays(far * np.sin(turn), up, far * np.cos(turn) - self.pivot_mm)
        return np.stack(level, axis=-1) @ pitching(self.pitch)

    def outline(
        self, surface: Surface, triangles: Indices, heights: Points, reach: float
    ) -> tuple[Points, Indices]:
        """(columns, heights) how far out the surface is, and on which of its triangles."""
        used, corners = np.unique(surface.triangles[triangles], return_inverse=True)
        x, y, z = (self.level(surface.points[used]) + np.array([0, 0, self.pivot_mm])).T
        corners, outs, hits = corners.reshape(-1, 3).T.copy(), [], []
        for turn in COLUMNS * self._corner + 1e-7:
            cos, sin = np.cos(turn), np.sin(turn)
            turned = np.column_stack([x * cos - z * sin, y, x * sin + z * cos - self.pivot_mm])
            ends, cut = _section(turned, corners)
            out, hit = _outermost(ends[..., 0] - heights[:, None, None], ends[..., 1], reach)
            outs.append(out)
            hits.append(triangles[cut[hit]] if len(cut) else hit)
        return np.array(outs), np.array(hits)


@dataclass(frozen=True, eq=False)
class Seam:
    """The line between the lips. Its arrays have a value for each of COLUMNS."""

    fan: Fan
    is_snout: bool
    is_hollow: bool
    """Whether one can see deep into the mouth."""
    heights: Points
    depths: Points
    """How far out the bottom of the crease is."""
    edges: Points
    """(2, columns) the heights of the upper and the lower lip's edges."""
    fronts: Points
    """(2, columns) how far out those are."""
    crease_mm: float
    """How deep the crease is, on the whole."""
    lips: tuple[Indices, Indices]
    """Vertices along the outside of the upper and of the lower lip."""
    detour_mm: float
    """How much longer than straight the way from lip to lip is, over what shows from the front."""
    is_skin: Mask
    """Which vertices are on the loose parts that the mouth is in."""

    def rise(self, points: Points) -> Points:
        """How far points are above it."""
        across, up, _ = self.fan.unroll(points)
        return up - np.interp(across, COLUMNS, self.heights)

    @property
    def gap_mm(self) -> float:
        """The distance between the middles of the lips, at rest."""
        return float(np.ptp(self.edges[:, MIDDLE]))

    @property
    def is_gaping(self) -> bool:
        """Whether it is modelled wide open, with jaws that only a hinge can shut."""
        juts = self.fronts[:, MIDDLE].max() > _JUTTING_MM
        return self.gap_mm > _WIDE_MM and (self.is_hollow or bool(juts))

    @property
    def is_dent(self) -> bool:
        """Whether it is modelled wide open, but only as a shallow dent, as Suzanne's is."""
        return self.gap_mm > _WIDE_MM and not (self.is_gaping or self.is_snout)

    @property
    def front(self) -> Points:
        return smooth(self.fronts.min(axis=0), 1.5)


def find_seam(surface: Surface, chin: Points, may_be_snout: bool = True) -> Seam:
    """`surface` and `chin` are in the face's own space."""
    reach = _reach(chin)
    is_skin = _skin(surface, chin, reach)
    near = surface.within(np.array([-40, -reach, -30]), np.array([40, reach, reach]))
    snout = _snout(surface, near, is_skin, chin, reach) if may_be_snout else None
    near = near[is_skin[surface.triangles[near, 0]]]
    if snout:
        return _traced(surface, near, is_skin, chin, *snout)
    seam = _traced(surface, near, is_skin, chin, None, _SPANS_MM[0])
    if seam.gap_mm > _WIDE_MM or _is_in_dent(surface, is_skin):
        wider = _traced(surface, near, is_skin, chin, None, _SPANS_MM[1])
        return wider if wider.gap_mm > _WIDE_MM else seam
    return seam


def _reach(chin: Points) -> float:
    return max(2.2 * float(np.linalg.norm(chin)), 70)


def _is_in_dent(surface: Surface, is_skin: Mask) -> bool:
    """Whether the skin between the corners lies well behind them."""
    depth = look(surface, (-10, -12, -60), (10, 4, 30), 2, is_skin).depth
    return bool(np.median(depth) < -4)


def _traced(
    surface: Surface,
    near: Indices,
    is_skin: Mask,
    chin: Points,
    pitch: float | None,
    span_mm: float,
) -> Seam:
    """On the triangles `near`. `pitch` is a snout's, and None for lips."""
    fan = Fan() if pitch is None else Fan(pitch, 15.0)
    heights = np.arange(-span_mm, span_mm + _STEP_MM / 2, _STEP_MM)
    up = fan.level(surface.points)[:, 1][surface.triangles[near].T]
    near = near[(up.min(axis=0) < span_mm) & (up.max(axis=0) > -span_mm)]
    out, hits = fan.outline(surface, near, heights, _reach(chin))
    is_hit = np.isfinite(out)
    out = out.clip(-fan.pivot_mm if pitch is not None else -30)
    # Rays that miss lips have gone between them. Those that miss a snout have gone past it.
    creases = _creases(out, is_hit | (pitch is None))
    creases[
        :, heights < min(0.7 * fan.level(chin)[1], -2)
    ] = -1  # The fold of the neck is deep too.
    path = _path(creases, heights, pitch is not None)
    columns, spans = np.arange(len(COLUMNS)), _gaps(out, path)
    sunk_mm = out[MIDDLE, spans[:, MIDDLE]].min() - out[MIDDLE, path[MIDDLE]]
    is_hollow = bool(sunk_mm > _HOLLOW_MM)
    line = smooth(heights[path], 0.6)
    if not is_hollow and (gap_mm := np.ptp(heights[spans[:, MIDDLE]])) > 5:
        if pitch is None and gap_mm > _WIDE_MM:
            line = smooth(np.array([0.6, 0.4]) @ heights[spans], 2)
            path = np.searchsorted(heights, line).clip(0, len(heights) - 1)
        elif pitch is None:
            # What shows between parted lips is mostly the upper teeth.
            line = smooth(np.minimum(heights[spans[1]] + 1, heights[path]), 1.2)
        else:
            line = smooth((heights[spans[0]] + heights[path]) / 2, 2)
            spans[:] = np.searchsorted(heights, line).clip(0, len(heights) - 1)
    seeds = [
        _lip(surface, fan, hits, is_hit, (spans[n] + side * 10).clip(0, len(heights) - 1), side)
        for n, side in enumerate((1, -1))
    ]
    profile = out[MIDDLE, max(spans[1, MIDDLE] - 10, 0) : spans[0, MIDDLE] + 11]
    shoulders = [out[columns, (path + n).clip(0, len(heights) - 1)] for n in (-16, 16)]
    return Seam(
        fan,
        pitch is not None,
        is_hollow,
        line,
        out[columns, path],
        heights[spans],
        out[columns, spans],
        float(np.median((np.mean(shoulders, axis=0) - out[columns, path])[4:-4])),
        (seeds[0], seeds[1]),
        float(
            np.hypot(np.diff(profile), _STEP_MM).sum()
            - np.hypot(profile[-1] - profile[0], _STEP_MM * (len(profile) - 1))
        ),
        is_skin,
    )


def smooth(values: Points, columns: float) -> Points:
    """Smooth values along the seam."""
    count = len(values)
    padded = np.pad(values, count - 1, "reflect", reflect_type="odd")
    weights = np.exp(-0.5 * (np.arange(1 - count, count) / columns) ** 2)
    return np.convolve(padded, weights / weights.sum(), "valid")


def _skin(surface: Surface, chin: Points, reach: float) -> Mask:
    low, high = surface.island_bounds
    sizes, chosen = (high - low).max(axis=1), []
    for mark in np.array([(CORNER_MM, 0, 0), (-CORNER_MM, 0, 0), chin]):
        spots, away = surface.closest(mark, CORNER_MM)
        # Teeth may lie as near to a corner as the skin does.
        is_close = away <= away.min(initial=np.inf) + 4
        close = surface.triangles[spots.triangles[is_close], 0]
        # Of parts as large as a face, such as a head and a collar, it is the nearest.
        order = np.lexsort((-away[is_close], sizes[close].clip(max=_HEAD_MM)))
        chosen += close[order[-1:]].tolist()
    # The upper half of a beak may be a part of its own.
    is_beak = (high[:, 2] > 1.5 * _SNOUT_MM) & (low[:, 2] < 10) & (high[:, 2] < reach)
    is_beak &= (low[:, 0] < -15) & (high[:, 0] > 15) & (low[:, 1] < 5) & (high[:, 1] > 0)
    return np.isin(surface.islands, surface.islands[chosen]) | (is_beak & (chin[2] > 10))


def _section(points: Points, corners: Indices) -> tuple[Points, Indices]:
    """(lines, 2, 2) the y and z of the ends of the lines in which x = 0 cuts (3, n) triangles."""
    is_left = (points[:, 0] > 0)[corners]
    cut = np.flatnonzero((is_left[0] != is_left[1]) | (is_left[1] != is_left[2]))
    is_left = is_left[:, cut]
    lone = (is_left == (is_left.sum(axis=0) == 1)).argmax(axis=0)
    turned = points[corners[(lone[:, None] + np.arange(3)) % 3, cut[:, None]]]
    tip, base = turned[:, :1], turned[:, 1:]
    return (tip + (base - tip) * tip[..., :1] / (tip[..., :1] - base[..., :1]))[..., 1:], cut


def _outermost(beside: Points, along: Points, reach: float) -> tuple[Points, Indices]:
    """For each ray, its last hit within `reach`, given where the ends of lines lie from it."""
    rays, lines = np.nonzero(beside[..., 0] * beside[..., 1] < 0)
    first, second = beside[rays, lines].T
    start, end = np.broadcast_to(along, beside.shape)[rays, lines].T
    far = start + (end - start) * first / (first - second)
    far[far > reach] = -np.inf
    out, hit = np.full(len(beside), -np.inf), np.zeros(len(beside), np.intp)
    np.maximum.at(out, rays, far)
    won = far == out[rays]
    hit[rays[won]] = lines[won]
    return out, hit


def _snout(
    surface: Surface, triangles: Indices, is_skin: Mask, chin: Points, reach: float
) -> tuple[float, float] | None:
    """The pitch at which a snout's mouth points, and how far to look each way. None for lips."""
    corners = surface.triangles[triangles].T
    ends, cut = _section(surface.points - (1e-3, 0, 0), corners)
    pitches = np.arange(np.arctan2(chin[1], max(chin[2], 0)), np.radians(35), np.radians(0.5))
    rays = np.column_stack([np.sin(pitches), np.cos(pitches)])
    beside, along = (np.einsum("rk,lek->rle", r, ends) for r in (rays[:, ::-1] * (1, -1), rays))
    on_skin = is_skin[corners[0, cut]]
    far = _outermost(beside[:, on_skin], along[:, on_skin], reach)[0].clip(0)
    # A nose that is a part of its own leaves a hole in the skin.
    whole = _outermost(beside, along, reach)[0].clip(0)
    jaws = np.minimum(np.maximum.accumulate(far), np.maximum.accumulate(far[::-1])[::-1])
    is_gape = (far < 0.3 * jaws) & (jaws > _SNOUT_MM)
    gape = pitches[is_gape & (whole < 0.3 * jaws)]
    # A chin and a nose make a notch too, but a lower jaw points forward.
    if len(gape) > 16 and chin[2] > -0.25 * chin[1]:
        return float(gape.mean()), 24 + far.max() * np.sin(np.ptp(pitches[is_gape]) / 2)
    outline = rays * far[:, None]
    # The nose does not count, nor a beard that hangs from the chin.
    is_mouth = (outline[:, 0] < 3) & (outline[:, 0] > 0.8 * chin[1] - 3)
    if outline[is_mouth, 1].max(initial=0) < _SNOUT_MM:
        return None
    tip = max(int(far[len(far) // 20 :].argmax()) + len(far) // 20, 2)
    notch, number = np.zeros(len(far)), np.arange(len(far))
    for rays_apart in (6, 14, 30, 60):
        below, above = (outline[(number + n).clip(0, tip)] for n in (-rays_apart, rays_apart))
        chord, inward = above - below, outline - below
        length = np.linalg.norm(chord, axis=1).clip(1e-6)
        notch += (chord[:, 1] * inward[:, 0] - chord[:, 0] * inward[:, 1]).clip(0) / (length + 10)
    best = int((notch - 2 * (number / tip - 0.7) ** 2)[: tip + 1].argmax())
    return float(pitches[best]), _SPANS_MM[0]


def _creases(out: Points, is_hit: Mask) -> Points:
    """How much each place is like the bottom of a crease."""
    score = np.zeros_like(out)
    for mm in _CREASE_MM:
        steps = round(mm / _STEP_MM)
        padded = np.pad(out, ((0, 0), (steps, steps)), "edge")
        below, above = padded[:, : -2 * steps] - out, padded[:, 2 * steps :] - out
        known = np.pad(is_hit, ((0, 0), (steps, steps)), "edge")
        is_known = is_hit & known[:, : -2 * steps] & known[:, 2 * steps :]
        score += np.tanh((below + above).clip(0) / (3 * mm)) * is_known
        score += np.tanh(np.minimum(below, above).clip(0) / mm) * is_known
    return score


def _path(creases: Points, heights: Points, is_snout: bool) -> Indices:
    """For each column, the height on the best path from corner to corner."""
    loose = (8 if is_snout else 14) * np.sqrt(1 - COLUMNS[:, None] ** 2) + 2.5
    gains = creases - (heights / loose) ** 2
    bends = 0.35 * (heights[:, None] - heights) ** 2
    best, steps = gains[0], []
    for gain in gains[1:]:
        choices = best - bends
        steps.append(choices.argmax(axis=1))
        best = choices.max(axis=1) + gain
    path = [best.argmax()]
    for step in steps[::-1]:
        path.append(step[path[-1]])
    return np.array(path[::-1])


def _gaps(out: Points, path: Indices) -> Indices:
    """(2, columns) the first heights above and below the path that are on a lip."""
    below = np.maximum.accumulate(out, axis=1)
    above = np.maximum.accumulate(out[:, ::-1], axis=1)[:, ::-1]
    sunk = np.minimum(below, above) - out
    is_lip = sunk < np.clip(0.5 * np.take_along_axis(sunk, path[:, None], 1), _PARTED_MM, 6)
    number = np.arange(out.shape[1])
    upper = np.where(is_lip & (number >= path[:, None]), number, number[-1]).min(axis=1)
    return np.array([upper, np.where(is_lip & (number <= path[:, None]), number, 0).max(axis=1)])


def _lip(
    surface: Surface, fan: Fan, hits: Indices, is_hit: Mask, heights: Indices, side: int
) -> Indices:
    """The corner furthest from the seam, of each triangle that a ray hits at these heights."""
    columns = np.arange(2, len(COLUMNS) - 2)
    columns = columns[is_hit[columns, heights[columns]]]
    corners = surface.triangles[hits[columns, heights[columns]]]
    furthest = (side * fan.level(surface.points[corners])[..., 1]).argmax(axis=1)
    return corners[np.arange(len(corners)), furthest]
