"""A few vertices that show whether a mouth opens, wherever its head is and however it is turned."""

from typing import NamedTuple

import numpy as np

from .mouth import Indices, Mouth, Points, nearest

_COUNT = 12


class Witness(NamedTuple):
    mesh: str
    """The object's name."""
    size: int
    """How many vertices it has."""
    vertices: Indices
    change: float
    """What `changes` gives between the mouth at rest and wide open."""
    was_seen: bool = False
    """Whether that was on the mesh as Blender evaluates it, and not only on its shape keys."""

    @classmethod
    def of(cls, mesh: str, rest: Points, opened: Points, mouth: Mouth | None) -> "Witness":
        if mouth:
            vertices = mouth.vertices.ravel()
        else:
            travel = np.linalg.norm(opened - rest, axis=1)
            moving = np.flatnonzero(travel > 0.3 * travel.max())
            vertices = moving[:: len(moving) // _COUNT + 1]
            if len(still := np.flatnonzero(travel <= 0.1 * travel.max())):
                vertices = np.r_[vertices, still[nearest(rest[vertices], rest[still])[0]]]
        unmeasured = cls(mesh, len(rest), vertices, 0)
        return unmeasured._replace(change=unmeasured.changes(rest, opened))

    def changes(self, first: Points | None, second: Points | None) -> float:
        """The most that a distance between two of them differs, or infinity if it is unknown."""
        if first is None or second is None or len(first) != len(second):
            return np.inf
        if len(first) != self.size:  # A modifier has renumbered them, so any motion must do.
            return np.inf if (first != second).any() else 0
        one, other = (each[self.vertices] for each in (first, second))
        spans = [np.linalg.norm(each[:, None] - each, axis=2) for each in (one, other)]
        return float(np.abs(spans[0] - spans[1]).max())
