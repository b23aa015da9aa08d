"""Where on a character its face may be, and what the face tracker makes of those views."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..rigs.mouth import Points
from .marks import Frame, Marks
from .paint import Paint
from .parts import unit
from .picture import Picture, blur, filled, look
from .surface import Mask, Surface

PIXELS = 224

_TOP_SHARES = (1.0, 0.55, 0.3, 0.17)
"""The shares of a character's height that its head may take, from a bust to a whole figure."""
_CORNERS_AND_CHIN = [291, 61, 175]
_EYE_CORNERS = [[362, 263], [133, 33]]
"""The corners of the eyes in MediaPipe's face mesh, with the character's left first."""


@dataclass(frozen=True, eq=False)
class View:
    """A square view, from -1 to 1 in its frame."""

    surface: Surface
    paint: Paint
    frame: Frame

    @cached_property
    def local(self) -> Surface:
        return self.surface.moved(self.frame.local(self.surface.points))

    @cached_property
    def picture(self) -> Picture:
        return look(self.local, (-1, -1, -3), (1 + 1e-6, 1 + 1e-6, 3), 2 / (PIXELS - 1))

    @cached_property
    def colours(self) -> Points:
        return self.paint(self.picture.spots)

    @property
    def is_grey(self) -> bool:
        shown = self.colours[self.picture.is_hit]
        return bool(np.ptp(shown, axis=-1).sum() <= 0.03 * len(shown))

    def render(self) -> bytes:
        """RGB, with the top row first. It is lit from above, and its creases are dark."""
        picture = self.picture
        depth = np.where(picture.is_hit, picture.depth, -3)
        up, across = np.gradient(blur(depth, 0.6), picture.step)
        normals = unit(np.stack([-across, -up, np.ones_like(up)], axis=-1))
        light = 0.3 + 0.75 * (normals @ unit(np.array([0.15, 0.45, 1]))).clip(0)
        light *= 1 - 0.5 * np.tanh((blur(depth, 2.5) - depth).clip(0) / picture.step)
        # The tracker expects skin, and most untextured heads are grey.
        colours = self.colours * ((1, 0.8, 0.7) if self.is_grey else 1) * light[..., None]
        pixels = np.where(picture.is_hit[..., None], colours, 0.25)
        return (255 * pixels.clip(0, 1))[::-1].astype(np.uint8).tobytes()

    def marks(self, landmarks: Points) -> Marks:
        """The marks, from the tracker's landmarks in `render`."""
        picture = self.picture
        places = (landmarks[:, :2] - 0.5) * (picture.step, -picture.step) + (-1, 1)
        places = np.vstack([places[_CORNERS_AND_CHIN], places[_EYE_CORNERS].mean(axis=1)])
        # A ray may go between the lips, or under the chin.
        around = places[:, None] + picture.step * np.array([(0, 0), (0, 1), (0, -1), (0, 2)])
        depths = filled(picture.depth, picture.is_hit)[picture.pixel(around)]
        depth = np.median(depths, axis=1)
        # Or into a socket that has no eyeball.
        apart = np.linalg.norm(places[3] - places[4])
        cheeks = picture.depth[picture.pixel(places[3:] - (0, 0.2 * apart))]
        depth[3:] = np.where(depth[3:] < cheeks - 0.3 * apart, cheeks, depth[3:])
        for _ in range(30):
            if depth[2] > depth[:2].mean() - 0.35 * np.linalg.norm(places[0] - places[1]):
                break
            places[2] += 0.04 * (places[:2].mean(axis=0) - places[2])
            depth[2] = picture.depth[picture.pixel(places[2])]
        points = self.frame.world(np.column_stack([places, depth]))
        return Marks(points[:3], points[3:])

    def closer(self, marks: Marks) -> "View":
        """A view of just that face, square to it."""
        assert marks.eyes is not None
        middle, eyes = marks.mouth[:2].mean(axis=0), marks.eyes.mean(axis=0)
        across = marks.eyes[0] - marks.eyes[1] + marks.mouth[0] - marks.mouth[1]
        up = self.frame.axes[1]
        size = 2.2 * float(np.linalg.norm(eyes - middle))
        frame = Frame.facing((middle + eyes) / 2, np.cross(across, up), up, size)
        return View(self.surface, self.paint, frame)


def views(
    surface: Surface, paint: Paint, on_head: Mask | None, uprights: Points
) -> Iterator[list[View]]:
    """Yield views of where the head may be, from each side in turn, with the likeliest first."""
    up = uprights[0]
    level = [unit(each - up * (each @ up)) for each in uprights if abs(each @ up) < 0.5]
    front = min(level[:2], key=lambda each: -abs(each[1]) + 0.01 * abs(each).max())
    front = -front * np.copysign(1, front[1])
    side = np.cross(up, front)
    sides = [(front, up), (-front, up), (-side, up), (side, up)]
    if np.ptp(surface.points @ front) > np.ptp(surface.points @ up):
        sides.append((up, -front))  # It may lie on its back, because its file had Y up.
    for forward, top in sides:
        axes = Frame.facing(np.zeros(3), forward, top).axes
        points = surface.points[slice(None) if on_head is None else on_head] @ axes.T
        highest, height = points[:, 1].max(), np.ptp(points[:, 1])
        found = []
        for share in _TOP_SHARES if on_head is None else (1.0,):
            part = points[points[:, 1] >= highest - share * height]
            low, high = part.min(axis=0), part.max(axis=0)
            half = 0.55 * max(share * height, (high[0] - low[0]) * (on_head is not None))
            middle = (low + high) / 2
            middle[1], middle[2] = highest - share * height / 2, high[2] - half
            found.append(View(surface, paint, Frame(middle @ axes, axes, half or 1.0)))
        yield found
