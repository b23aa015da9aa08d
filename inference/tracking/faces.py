"""Finding a face in a picture, and its landmarks, with MediaPipe's two networks."""

import cmath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..backends.onnx import network, usable_threads
from ..stored import FOLDER

Picture = NDArray[np.uint8]
"""(height, width, RGB), from the top row down."""
Points = NDArray[np.float64]
"""(LANDMARK_COUNT, 3) in pixels: +X to the right, +Y down and +Z away from the camera."""

LANDMARK_COUNT = 478
_DETECTOR_SIDE, _LANDMARKS_SIDE = 128, 256
_MARGIN = 1.5
"""The landmark network was trained on squares this much larger than the face."""
_OUTER_EYE_CORNERS = [33, 263]
_SAME_FACE = 0.5


class Square(NamedTuple):
    """A part of a picture. Its places are complex numbers, so that a product scales and turns."""

    centre: complex
    side: complex
    """The square's top edge, from left to right."""

    @classmethod
    def around(cls, points: Points) -> "Square":
        low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
        left, right = points[_OUTER_EYE_CORNERS, :2]
        return cls.level(complex(*(low + high) / 2), max(high - low), complex(*right - left))

    @classmethod
    def level(cls, centre: complex, face_size: float, eyes: complex) -> "Square":
        return cls(centre, cmath.rect(_MARGIN * face_size, cmath.phase(eyes)))

    def places(self, across: Any, down: Any) -> Any:
        """Convert shares of the square's side to places in the picture."""
        return self.centre + self.side * (across - 0.5 + 1j * (down - 0.5))

    def holds(self, other: "Square") -> bool:
        """Whether both are of one face."""
        return abs(self.centre - other.centre) < abs(self.side) / 3


class FaceFinder:
    def __init__(self) -> None:
        self._detector = network(FOLDER / "tracker" / "detector.onnx")
        self._landmarks = network(FOLDER / "tracker" / "landmarks.onnx", threads=usable_threads())
        # The detector answers twice for each cell of a fine grid, and six times for a coarse one.
        self._anchors = np.concatenate(
            [
                ((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells).repeat(count, 0)
                for cells, count in ((16, 2), (8, 6))
            ]
        )

    def detect(self, picture: Picture) -> list[Square]:
        """Find roughly where the faces are."""
        height, width = picture.shape[:2]
        whole = Square(complex(width, height) / 2, max(height, width))
        cut = _cut(picture, whole, _DETECTOR_SIDE, on_black=True)
        boxes, logits = (each[0] for each in self._detector(2 * cut - 1))
        likely = np.flatnonzero(logits > 0)
        scores = 1 / (1 + np.exp(-logits[likely, 0]))
        # The middle, the size and the two eyes, each as shares of the square.
        boxes = boxes[likely, :8].reshape(-1, 4, 2) / _DETECTOR_SIDE
        boxes[:, 0] += self._anchors[likely]
        found = []
        while len(scores):
            same = _overlap(boxes[:, 0], boxes[:, 1], scores.argmax()) > _SAME_FACE
            middle, size, left_eye, right_eye = np.average(boxes[same], 0, scores[same])
            eyes = complex(*right_eye - left_eye)
            found.append(Square.level(whole.places(*middle), size.max() * abs(whole.side), eyes))
            boxes, scores = boxes[~same], scores[~same]
        return found

    def landmarks(self, picture: Picture, square: Square) -> Points | None:
        """The landmarks of the face in the square, or None if it holds no face."""
        cut = _cut(picture, square, _LANDMARKS_SIDE, on_black=False)
        points, presence_logit = self._landmarks(cut)
        if presence_logit.item() < 0:
            return None
        across, down, depth = points.reshape(-1, 3).T.astype(np.float64) / _LANDMARKS_SIDE
        places = square.places(across, down)
        return np.column_stack([places.real, places.imag, depth * abs(square.side)])

    def largest(self, picture: Picture, before: Points | None = None) -> Points | None:
        """The largest face. One that the detector loses is followed from where it was `before`."""
        squares = self.detect(picture)
        if before is not None and not any(map(Square.around(before).holds, squares)):
            squares.append(Square.around(before))
        found = (self.landmarks(picture, each) for each in sorted(squares, key=_size, reverse=True))
        return next((points for points in found if points is not None), None)


def _size(square: Square) -> float:
    return abs(square.side)


def _overlap(middles: Any, sizes: Any, chosen: Any) -> Any:
    """Each box's intersection with the chosen one, over their union."""
    low, high = middles - abs(sizes) / 2, middles + abs(sizes) / 2
    shared = (np.minimum(high, high[chosen]) - np.maximum(low, low[chosen])).clip(0).prod(axis=1)
    areas = (high - low).prod(axis=1)
    return (shared + 1e-9) / (areas + areas[chosen] - shared + 1e-9)


def _cut(picture: Picture, square: Square, side: int, on_black: bool) -> NDArray[np.float32]:
    """The square as (1, RGB, side, side), from 0 to 1. Otherwise the picture's edge goes on."""
    height, width = picture.shape[:2]
    steps = np.arange(side) / side
    places = np.complex64(square.places(steps, 0)) + np.complex64(1j * square.side * steps[:, None])
    x, y = places.real.clip(0, width - 1), places.imag.clip(0, height - 1)
    left, top = np.floor(x), np.floor(y)
    first = top.astype(np.intp) * width + left.astype(np.intp)
    pixels, across, down = picture.reshape(-1, 3), x - left, y - top
    cut = np.zeros((3, side, side), np.float32)
    for row, row_share in ((0, 1 - down), (width, down)):
        for column, share in ((0, 1 - across), (1, across)):
            corner = pixels.take(first + row + column, axis=0, mode="clip").transpose(2, 0, 1)
            cut += corner.astype(np.float32, order="C") * (row_share * share / 255)
    if on_black:
        cut *= (x == places.real) & (y == places.imag)
    return cut[None]
