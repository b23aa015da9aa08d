"""Shape keys as glTF's morph targets.

Blender's exporter takes seconds over a face, most of it in the normals of every vertex in every
shape. Here only the triangles that a shape moves are turned.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...motion.formats._glb import Glb
from ...motion.performance import Floats
from .shapes import Shapes

_NUMBER = "_LIPWRIGHT_VERTEX"
_Y_UP = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)], np.float32)
_STILL = 1e-5
"""A vertex is still if it moves less than this share of the mesh's size."""
_UNTURNED = 2e-3
_NORMAL_STEPS = 1 << 10


def number_vertices(shapes: Shapes) -> None:
    """The exporter splits and reorders vertices, so each carries its number through it."""
    numbers = shapes.obj.data.attributes.new(_NUMBER, "FLOAT", "POINT")
    numbers.data.foreach_set("value", np.arange(len(shapes.rest), dtype=np.float32))


def add_targets(file: Glb, node: dict[str, Any], shapes: Shapes) -> None:
    mesh = file.document["meshes"][node["mesh"]]
    # A skinned mesh is written in the world's space.
    placed = np.array(shapes.obj.matrix_world, np.float32)[:3, :3]
    to_file = _Y_UP @ placed if "skin" in node else _Y_UP
    surface = _Surface(file, mesh["primitives"])
    least = _STILL * np.ptp(shapes.rest, axis=0).max()
    for moves in shapes.moves.values():
        is_moved = np.einsum("ij,ij->i", moves, moves) > least**2
        shifts = to_file @ moves.take(surface.numbers, axis=0).T
        moving = is_moved[surface.numbers]
        turned, turns = surface.turns(shifts, moving)
        for primitive, start, end in surface.parts:
            rows = np.flatnonzero(moving[start:end])
            own = slice(*np.searchsorted(turned, (start, end)))
            target = {
                "POSITION": file.add_moves(end - start, rows, shifts[:, start + rows].T),
                "NORMAL": file.add_moves(end - start, turned[own] - start, turns[:, own].T),
            }
            primitive.setdefault("targets", []).append(target)
    if shapes.moves:
        mesh["weights"] = shapes.weights[0].tolist()
        mesh.setdefault("extras", {})["targetNames"] = list(shapes.moves)


class _Surface:
    """A mesh's primitives as one. Arrays have a row for each axis."""

    def __init__(self, file: Glb, primitives: list[Any]) -> None:
        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([file.read(each["attributes"][name]) for each in primitives]).T

        counts = [len(file.read(each["attributes"]["POSITION"])) for each in primitives]
        edges = np.cumsum([0, *counts]).tolist()
        self.parts = list(zip(primitives, edges, edges[1:], strict=False))
        self.numbers = joined(_NUMBER)[0].astype(np.intp)
        self._points = np.ascontiguousarray(joined("POSITION"))
        corners = [file.read(each["indices"]).astype(np.intp) + at for each, at, _ in self.parts]
        self._corners = np.ascontiguousarray(np.concatenate(corners).reshape(-1, 3).T)
        # A seam splits a vertex but keeps its normal, and a sharp edge gives each part its own.
        steps = np.rint((joined("NORMAL") + 1) / 2 * (_NORMAL_STEPS - 1)).astype(np.int64)
        kinds = self.numbers * _NORMAL_STEPS**3 + _NORMAL_STEPS ** np.arange(3) @ steps
        self._smooth = np.unique(kinds, return_inverse=True)[1]
        sides = [self._points[:, self._corners[n - 2]] for n in range(3)]
        sides = [_unit(sides[n] - sides[n - 1]) for n in range(3)]
        self._angles = np.arccos(
            -np.array([(sides[n] * sides[n - 1]).sum(0) for n in range(3)]).clip(-1, 1)
        )
        self._faces = _face_normals(self._points, self._corners)
        self._sums = self._summed(self._faces, np.arange(self._corners.shape[1]))
        for each in primitives:
            del each["attributes"][_NUMBER]

    def turns(self, shifts: Floats, moving: NDArray[np.bool_]) -> tuple[NDArray[np.intp], Floats]:
        """The vertices whose normals change when the points are shifted, and by how much."""
        touched = np.flatnonzero(np.logical_or.reduce(moving[self._corners]))
        faces = _face_normals(self._points + shifts, self._corners.take(touched, axis=1))
        change = self._summed(faces - self._faces.take(touched, axis=1), touched)
        rows = np.flatnonzero(change.any(axis=0)[self._smooth])
        sums, change = (each.take(self._smooth[rows], axis=1) for each in (self._sums, change))
        turns = _unit(sums + change) - _unit(sums)
        shows = (np.abs(turns) > _UNTURNED).any(axis=0)
        return rows[shows], turns[:, shows]

    def _summed(self, normals: Floats, triangles: NDArray[np.intp]) -> Floats:
        """Sum the normals at each smooth vertex, weighted by the corners' angles as Blender weights
        them.
        """
        vertices = self._smooth[self._corners.take(triangles, axis=1)].ravel()
        angles, count = self._angles.take(triangles, axis=1), len(self._smooth)
        sums = [np.bincount(vertices, (angles * axis).ravel(), count) for axis in normals]
        return np.array(sums, np.float32)


def _face_normals(points: Floats, corners: NDArray[np.intp]) -> Floats:
    first, second, third = (points.take(each, axis=1) for each in corners)
    a, b = second - first, third - first
    return _unit(np.array([a[n - 2] * b[n - 1] - a[n - 1] * b[n - 2] for n in range(3)]))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt((vectors * vectors).sum(axis=0)).clip(1e-20)
