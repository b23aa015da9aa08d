"""Guessing the marks from a character's shape and colours.

A face is a pair of eyes, and under them a line, a snout or bare skin. Whatever fits none of those
plainly is left for the animator to mark.
"""

from typing import NamedTuple

import numpy as np

from ..rigs.mouth import Indices, Points, nearest
from .eyes import APART_MM
from .marks import Frame, Marks, snap
from .paint import Paint, unlike
from .picture import Picture, blobs, blur, connected, filled, look
from .snouts import guess_snout
from .surface import Mask, Surface
from .views import View

_STEP_MM = 0.75
_WIDEST_MM = 48
_MOST_PAIRS = 4
_LEAST_LINE_MM = 6.0
"""How much line a mouth must have: its length, less what is faint."""
_CLEARLY_BETTER = 1.25


class _Line(NamedTuple):
    score: float
    ends: Points
    """(2, 2) the left's x and y, and the right's."""
    height: float


def guess_marks(view: View, on_head: Mask | None, is_front: bool) -> Marks | None:
    """From any side but the front, where most characters face, it takes more to be sure."""
    pairs = eye_pairs(view, on_head)
    if on_head is not None:
        head, whole = (view.local.points[each, 2] for each in (on_head, slice(None)))
        lead = (head.mean() - whole.mean()) / np.ptp(head)
        if lead < -0.5 or not (pairs or is_front or lead > 0.5):  # A head leads its body.
            return None
    if not pairs:
        return None if on_head is None else guess_snout(view, on_head)
    up = view.frame.axes[1]
    eyes = pairs[0] if on_head is None else _real_eyes(pairs, up)
    snout = guess_snout(view, on_head, eyes)
    if snout and (eyes[0] - snout.mouth[0]) @ up > 0:
        return snout
    return _under_eyes(view, eyes, on_head, is_front)


def _real_eyes(pairs: list[Points], up: Points) -> Points:
    """Above them there may be ears with dark middles, or a hat with a face of its own."""
    eyes = pairs[0]
    for other in pairs[1:]:
        apart, other_apart = (np.linalg.norm(each[0] - each[1]) for each in (eyes, other))
        if other_apart > 0.55 * apart and (eyes[0] - other[0]) @ up > 0.35 * apart:
            eyes = other
    return eyes


def made_symmetric(marks: Marks, surface: Surface, uprights: Points) -> Marks:
    """If the head is. The tracker's marks never quite are, and would skew the mouth."""
    assert marks.eyes is not None
    points, width = np.vstack([marks.mouth, marks.eyes]), marks.width
    across = uprights[np.abs(uprights @ (points[3] - points[4])).argmax()]
    spots, _ = snap(surface, points[2:3], width)
    head = surface.points[surface.islands == surface.islands[surface.triangles[spots[0][0], 0]]]
    middle = ((head @ across).min() + (head @ across).max()) / 2

    def mirrored(each: Points) -> Points:
        return each - 2 * np.outer(each @ across - middle, across)

    face = head[np.linalg.norm(head - points.mean(axis=0), axis=1) < 3 * width]
    twins = mirrored(points)[[1, 0, 2, 4, 3]]
    if not len(face) or np.linalg.norm(twins - points, axis=1).max() > 0.4 * width:
        return marks
    if np.median(nearest(mirrored(face[:: len(face) // 60 + 1]), face)[1]) > 0.03 * width:
        return marks
    return Marks((points + twins)[:3] / 2, (points + twins)[3:] / 2)


def find_eyes(surface: Surface, paint: Paint, face: Frame, uprights: Points) -> Points | None:
    """Find the eyes above a mouth that is known, and that may be lopsided."""
    up = uprights[(uprights @ face.axes[1]).argmax()]
    face = Frame.facing(face.origin, face.axes[2], up, face.mm)
    for reach_mm in (75, 150):
        frame = Frame(face.world(np.array([0, 0.85 * reach_mm, 0])), face.axes, reach_mm * face.mm)
        pairs = []
        for eyes in eye_pairs(View(surface, paint, frame)):
            left, right = face.local(eyes)
            apart = left[0] - right[0]
            if abs(left[0] + right[0]) < 0.4 * apart and apart > 25 and left[1] > 8:
                pairs.append(eyes)
        if pairs:
            return _real_eyes(pairs, up)
    return None


def is_on_a_line(view: View, marks: Marks) -> bool:
    """Whether something is modelled or painted between these corners."""
    assert marks.eyes is not None
    face = _Face(view, marks.eyes)
    x, y, _ = face.frame.local(marks.mouth[:2]).T
    across = np.linspace(0.2, 0.8, 13)[:, None]
    places = np.stack(
        np.broadcast_arrays(x[0] + across * (x[1] - x[0]), y.mean() + np.arange(-6, 7, _STEP_MM)),
        -1,
    )
    pixels = face.picture.pixel(places)
    overhangs = np.diff(face.depth[pixels], axis=1).max(axis=1) > 2  # As a moustache does.
    return bool(np.median(np.maximum(face.lines[pixels].max(axis=1), overhangs)) > 0.5)


def eye_pairs(view: View, on_head: Mask | None = None) -> list[Points]:
    """Possible pairs of eyes, each (2, 3) in the world, with the left eye first and the likeliest
    pair first.
    """
    picture, surface = view.picture, view.local
    if not picture.is_hit.any():
        return []
    light = filled(view.colours.mean(axis=-1), picture.is_hit)
    is_dark = picture.is_hit & (light < np.minimum(0.7 * blur(light, 9) - 0.02, 0.4))
    is_white = picture.is_hit & (
        view.colours.min(axis=-1) > np.maximum(blur(light, 12) + 0.08, 0.7)
    )
    is_white = ~connected(~is_white, ~picture.is_hit) if is_white.any() else is_white
    low, high = surface.island_bounds
    shown = surface.triangles[picture.spots.triangles, 0]
    size, is_allowed = (high - low)[shown], True if on_head is None else on_head[shown]
    is_dark, is_white = is_dark & is_allowed, is_white & is_allowed
    is_small = picture.is_hit & is_allowed & (size.max(axis=-1) < 0.9)
    is_round = is_small & (size[..., :2].max(axis=-1) < 1.5 * size[..., :2].min(axis=-1))
    parts = np.where(is_small, surface.islands[shown], -1)
    spots = np.vstack(
        [
            _spots(picture, parts, is_dark, 0.6 * (is_round & view.is_grey) + 0.2),
            _spots(picture, blobs(is_dark), is_dark, 0 * light),
            _spots(picture, blobs(is_white), is_dark, 0 * light + 0.6),
        ]
    )
    x, y, z, radius, worth = spots[np.argsort(-spots[:, 4] * spots[:, 3])[:80]].T
    apart = x[:, None] - x
    fits = (apart > 2.6 * radius) & (apart < 26 * radius) & (apart > 0.1)
    fits &= (np.abs(y[:, None] - y) < 0.08 * apart) & (np.abs(z[:, None] - z) < 0.15 * apart)
    fits &= np.abs(np.log(radius[:, None] / radius)) < 0.3
    found: list[tuple[float, Points]] = []
    for pair in np.argwhere(fits):
        eyes = np.column_stack([x[pair], y[pair], z[pair]])
        if (merit := worth[pair].min()) > 0.5 and _is_on_a_face(picture, eyes):
            found.append((merit + 2 * min(radius[pair].mean(), 0.08), eyes))
    pairs: list[Points] = []
    for _, eyes in sorted(found, key=lambda each: -each[0]):
        if all(np.abs(eyes - other)[:, :2].max() > 0.12 * np.ptp(other[:, 0]) for other in pairs):
            pairs.append(eyes)
    return [view.frame.world(eyes) for eyes in pairs[:_MOST_PAIRS]]


def _spots(picture: Picture, numbers: Indices, is_dark: Mask, merits: Points) -> Points:
    """(spots, 5) the x, y, z, radius and worth of the numbered patches that could be eyes."""
    is_in = numbers >= 0
    _, patch, counts = np.unique(numbers[is_in], return_inverse=True, return_counts=True)

    def mean(values: Points | Mask) -> Points:
        return np.bincount(patch, values[is_in], len(counts)) / counts

    x, y = map(mean, picture.places)
    wide, tall = (
        np.sqrt(mean(places**2) - middle**2 + picture.step**2 / 12)
        for places, middle in zip(picture.places, (x, y), strict=True)
    )
    area = counts * picture.step**2
    is_solid = (counts > 4) & (area > 0.75 * 4 * np.pi * wide * tall) & (tall < 3.5 * wide)
    # Brows are dark too, but long.
    worth = (
        mean(merits) + (mean(is_dark) > 0.06) - 0.45 * (wide / tall - 1.4).clip(0) * mean(is_dark)
    )
    spots = np.column_stack([x, y, mean(picture.depth), np.sqrt(area / np.pi), worth])
    return spots[is_solid & (wide < 3.6 * tall)]


def _is_on_a_face(picture: Picture, eyes: Points) -> bool:
    """Whether there is a surface between and under them, which is the same on both sides."""
    middle, apart = eyes.mean(axis=0), eyes[0, 0] - eyes[1, 0]
    offsets = np.stack(np.meshgrid(np.linspace(0, 0.4, 6), np.linspace(-0.3, 0.1, 6)), -1) * apart
    left, right = (
        picture.depth[picture.pixel(middle[:2] + offsets * (side, 1))].clip(-9) for side in (1, -1)
    )
    is_there = np.median(left[:, :2]) > middle[2] - 0.25 * apart
    return bool(is_there and np.median(np.abs(left - right)) < 0.04 * apart)


class _Face:
    """What is under a pair of eyes, in a space in which those are APART_MM apart."""

    def __init__(self, view: View, eyes: Points, on_head: Mask | None = None) -> None:
        across, up = eyes[0] - eyes[1], view.frame.axes[1]
        mm = float(np.linalg.norm(across)) / APART_MM
        self.frame = Frame.facing(eyes.mean(axis=0), np.cross(across, up), up, mm)
        surface = view.surface.moved(self.frame.local(view.surface.points))
        self.picture = look(
            surface, (-_WIDEST_MM, -150, -70), (_WIDEST_MM, 0, 150), _STEP_MM, on_head
        )
        self.depth = self.picture.depth.clip(-70)
        self.colours = view.paint(self.picture.spots)
        self.lines = _lines(self.depth, self.colours.mean(axis=-1)) * self.picture.is_hit
        self.heights, self.middle = self.picture.places[1][:, 0], self.depth.shape[1] // 2

    def profile(self, height: float) -> float:
        return float(self.depth[self.picture.pixel(np.array([0, height]))])

    def bottom(self, start: float, behind: float = np.inf) -> float:
        """The height under `start` at which it turns away, to a depth that is `behind` one."""
        profile = self.depth[:, self.middle]
        for row in np.flatnonzero(self.heights < start)[::-1].tolist():
            under = profile[max(row - 16, 0) : row]
            slope = profile[row] - 1.3 * _STEP_MM * np.arange(len(under), 0, -1)
            if (under[-6:] < slope[-6:]).all() and (
                under[:-6] < min(behind, profile[row] - 4)
            ).all():
                return float(self.heights[row])
        return float(self.heights[0])

    def traced(self) -> list[_Line]:
        """The lines that cross its middle, with the best first."""
        halves = [_trace(self.lines[:, self.middle :: step] - 0.4) for step in (1, -1)]
        scores = 2 * np.minimum(halves[0][0], halves[1][0]) * _STEP_MM
        found: list[_Line] = []
        for row in np.argsort(-scores)[:60].tolist():
            y = float(self.heights[row])
            ends = np.array(
                [
                    (_STEP_MM * s * end[row, 1], self.heights[end[row, 0]])
                    for s, (_, end) in zip((1, -1), halves, strict=True)
                ]
            )
            is_new = all(
                min(abs(y - each.height), np.abs(ends - each.ends).max()) > 7 for each in found
            )
            if y < -14 and is_new:
                found.append(_Line(float(scores[row]), ends, y))
        return found

    def opening(self, line: _Line) -> Mask | None:
        """The pixels of a mouth that is modelled or painted open, if this line is on its edge."""
        x, y = self.picture.places
        is_near = (np.abs(y - line.height) < 26) & (np.abs(x) < _WIDEST_MM - 6)
        depth = np.where(is_near, self.depth, -70)
        rims = [
            np.flip(np.maximum.accumulate(np.flip(depth, way), axis), way)
            for axis in (0, 1)
            for way in ((), axis)
        ]
        is_painted = unlike(self.colours, is_near & self.picture.is_hit, 0.2)
        is_rim = ~is_painted & (np.min(rims, axis=0) - depth < 1.2)
        found = connected(
            ~connected(is_rim, ~is_near), (np.abs(x) < 2) & (abs(y - line.height) < 3)
        )
        if not found.any() or (found & ~is_near).any():
            return None
        is_open = 0.3 < np.ptp(y[found]) / max(np.ptp(x[found]), 1) < 0.9
        return found if is_open and np.ptp(x[found]) > 0.8 * np.ptp(line.ends[:, 0]) else None

    def marks(self, corners: Points, chin: float) -> Marks:
        places = np.vstack([corners, (corners[:, 0].mean(), chin)])
        around = places[:, None] + np.array([(0, 0), (0, 1.5), (0, -1.5)])
        depth = np.median(self.depth[self.picture.pixel(around)], axis=1)
        return Marks(self.frame.world(np.column_stack([places, depth])))


def _under_eyes(view: View, eyes: Points, on_head: Mask | None, is_front: bool) -> Marks | None:
    face = _Face(view, eyes, on_head)
    if face.profile(-3) > 24:  # They are ears, or bunches of hair.
        return None
    end, nose = face.bottom(-15, behind=-11), face.bottom(-8)
    if nose < end + 12 or face.profile(nose + 3) < face.profile(-3) + 3:
        nose = 0
    lines = [
        each
        for each in face.traced()
        if each.score > 0.5 * _LEAST_LINE_MM and end + 8 < each.height < nose + 3
        # One under a nose is no mouth, nor one with no chin under it.
        if face.profile(each.height + 5) < face.profile(each.height - 5) + 7
        if face.bottom(each.height - 3) < each.height - 8
    ]
    if lines:
        # Far above another line, one belongs to the eyes or the nose.
        lowest = min(each.height for each in lines if each.score > 0.4 * lines[0].score)
        best, *rivals = (each for each in lines if each.height < lowest + 35)
        corners, under = best.ends, best.height
        if (opening := face.opening(best)) is not None:
            x, y = (each[opening] for each in face.picture.places)
            ends = (x > x.max() - 2, x < x.min() + 2)
            corners = np.array([(x.max() + 1, y[ends[0]].mean()), (x.min() - 1, y[ends[1]].mean())])
            rivals = [each for each in rivals if not y.min() - 4 < each.height < y.max() + 4]
            under = y.min() + 0.2 * np.ptp(x)
        if best.score < _LEAST_LINE_MM or (
            rivals and rivals[0].score * _CLEARLY_BETTER > best.score
        ):
            return None
        if np.abs(corners[:, 0]).max() > _WIDEST_MM - 10:  # It may be the parting of a beard.
            return None
        width = corners[0, 0] - corners[1, 0]
        chin = max(face.bottom(under - 0.3 * width), under - 0.85 * max(width, 35))
    else:
        is_small = on_head is None and face.frame.mm * APART_MM < 0.25 * view.frame.mm
        if is_small or not is_front or not -115 < end < -25:
            return None
        height = min(0.58 * end, nose + 0.35 * (end - nose))
        corners, chin = np.array([(13, height), (-13, height)]), 0.95 * end
        if np.ptp(face.depth[face.picture.pixel(corners * [[[0, 1]], [[1.4, 1]]])]) > 9:
            return None
    marks = face.marks(corners, chin)
    if np.ptp(face.frame.local(marks.mouth)[:, 2]) * face.frame.mm > 0.8 * marks.width:
        return None  # The chin is on something else.
    spots, away = snap(view.surface, marks.mouth, marks.width)
    return Marks(view.surface.at(spots), eyes) if np.isfinite(away).all() else None


def _lines(depth: Points, light: Points) -> Points:
    """How much each pixel is like a level crease or a dark line, from 0 to about 1."""
    strength = np.zeros_like(depth)
    for mm in (1.5, 3.0, 6.0):
        rows = round(mm / _STEP_MM)
        (under, over), (lit_under, lit_over) = (
            (padded[: -2 * rows] - each, padded[2 * rows :] - each)
            for each in (depth, light)
            for padded in [np.pad(each, ((rows, rows), (0, 0)), "edge")]
        )
        # Under a nose or a chin only the upper side stands out, and that is no mouth.
        crease = np.minimum(under, over).clip(0) + 0.5 * np.minimum(under, under + over).clip(0)
        dark = np.minimum(lit_under, lit_over).clip(0) / 0.08
        strength = np.maximum(strength, np.tanh(np.maximum(crease / (0.25 + 0.2 * mm), dark)))
    return strength


def _trace(gains: Points) -> tuple[Points, Indices]:
    """For each row of the first column, the gain of the best line from it, and where that ends."""
    rows = np.arange(len(gains))
    best, ends = np.zeros(len(rows)), np.zeros((len(rows), 2), np.intp)
    steps = np.arange(-2, 3)[:, None]
    onward = (rows + steps).clip(0, len(rows) - 1)
    for column in range(gains.shape[1] - 1, -1, -1):
        choices = best[onward] - 0.22 * steps**2
        goes_on = choices.max(axis=0) > 0
        here = np.column_stack([rows, 0 * rows + column])
        ends = np.where(goes_on[:, None], ends[onward[choices.argmax(axis=0), rows]], here)
        # A gap costs double, so that a line does not leap to the next fold.
        gain = gains[:, column]
        best = np.where(gain < 0, 2 * gain, gain) + choices.max(axis=0).clip(0)
    return best, ends
