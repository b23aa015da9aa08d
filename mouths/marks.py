"""The marks on a face, and the face's own space, which they define."""

from dataclasses import dataclass

import numpy as np

from ..errors import LipwrightError
from ..rigs.mouth import Points
from .parts import unit
from .surface import Spots, Surface

CORNER_MM = 25.0
"""How far each corner of the mouth is from its middle, in a face's own space."""

_OFF_THE_FACE = 0.5
"""How far a mark may be from the surface, as a share of the mouth's width."""


@dataclass(frozen=True, eq=False)
class Marks:
    mouth: Points
    """(3, 3) the character's left corner, its right corner and its chin."""
    eyes: Points | None = None
    """(2, 3) the middles of its left and right eyes."""

    @property
    def width(self) -> float:
        return float(np.linalg.norm(self.mouth[0] - self.mouth[1]))


@dataclass(frozen=True, eq=False)
class Frame:
    origin: Points
    axes: Points
    """(3, 3) left, up and forward, as rows."""
    mm: float = 1.0
    """How long its own unit is."""

    @classmethod
    def facing(cls, origin: Points, forward: Points, up: Points, mm: float = 1.0) -> "Frame":
        left = unit(np.cross(up, forward))
        return cls(origin, np.array([left, np.cross(unit(forward), left), unit(forward)]), mm)

    def local(self, points: Points) -> Points:
        return (points - self.origin) @ (self.axes.T / self.mm)

    def world(self, points: Points) -> Points:
        return self.origin + points @ (self.axes * self.mm)


def pitching(radians: float) -> Points:
    """The axes, as rows, of a face that looks up by this much."""
    cos, sin = np.cos(radians), np.sin(radians)
    return np.array([(1, 0, 0), (0, cos, -sin), (0, sin, cos)])


def boldness(marks: Marks, frame: Frame) -> float:
    """From 1 to 2.5. A mouth that is small for its face must move further to be seen to speak."""
    if marks.eyes is None:
        return 1.0
    apart_mm = np.linalg.norm(marks.eyes[0] - marks.eyes[1]) / frame.mm
    return float(np.clip(min(apart_mm / 75, -frame.local(marks.mouth[2])[1] / 17), 1, 2.5))


def snap(surface: Surface, points: Points, reach: float) -> tuple[Spots, Points]:
    """The spot nearest to each point, and how far it is. Past `reach`, that is infinite."""
    spots = Spots(np.zeros(len(points), np.intp), np.full((len(points), 3), 1 / 3))
    distances = np.full(len(points), np.inf)
    for n, point in enumerate(points):
        for share in (0.1, 1):
            near, away = surface.closest(point, share * reach)
            if away.min(initial=np.inf) <= share * reach:
                best = away.argmin()
                spots.triangles[n], spots.shares[n] = near.triangles[best], near.shares[best]
                distances[n] = away[best]
                break
    return spots, distances


def face_frame(surface: Surface, marks: Marks, uprights: Points) -> Frame:
    """`uprights` are directions that may be the face's up, with the likeliest first."""
    left, right, chin = marks.mouth
    middle, width = (left + right) / 2, marks.width
    if not np.isfinite(marks.mouth).all() or not width > 0:
        raise LipwrightError("The mouth has no width. Put a mark on each of its corners.")
    across = (left - right) / width
    drop = chin - middle - across * ((chin - middle) @ across)
    if not 0.1 * width < np.linalg.norm(drop) < 10 * width:
        raise LipwrightError("The chin's mark is not below the mouth. Put it on the chin.")
    if np.isinf(snap(surface, marks.mouth, _OFF_THE_FACE * width)[1]).any():
        raise LipwrightError("A mark is not on the character. Put all three on its face.")
    outward = _outward(surface, middle, max(1.5 * width, 1.5 * float(np.linalg.norm(drop))))
    for up in (*uprights, -unit(drop)):
        forward = unit(np.cross(across, up))
        # A snout's chin may be level with its corners, or a little above them.
        is_level = abs(up @ across) < 0.6 and up @ unit(drop) < 0.3
        if is_level and abs(forward @ outward) > 0.45:
            break
    # Whichever corner was called the left, the face looks outward.
    return Frame.facing(
        middle,
        forward * np.copysign(1, forward @ outward),
        np.cross(forward, across),
        width / 2 / CORNER_MM,
    )


def _outward(surface: Surface, middle: Points, reach: float) -> Points:
    """The way that the surface near `middle` faces on the whole."""
    near = surface.within(middle - reach, middle + reach)
    corners = surface.points[surface.triangles[near]] - middle
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    centres = corners.mean(axis=1)
    weights = 1 / (1 + (np.linalg.norm(centres, axis=1) / (0.6 * reach)) ** 6)
    outward = weights @ normals
    # A mesh may be inside out, but its bulk is behind its face.
    whole = surface.points[:: len(surface.points) // 5000 + 1] - middle
    bulk = whole[np.linalg.norm(whole, axis=1) < 4 * reach]
    ahead = bulk @ unit(outward)
    is_inside_out = (ahead > 0.7 * reach).sum() > 4 * (ahead < -0.7 * reach).sum()
    return unit(-outward if is_inside_out else outward)
