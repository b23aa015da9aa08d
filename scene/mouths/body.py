"""Reading a character's meshes as one surface, at rest and in the world's coordinates."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import LipwrightError
from ...mouths.parts import unit
from ...mouths.surface import Mask, Spots, Surface
from ...rigs.mouth import Indices, Points
from ..characters.bones import skeleton_of
from ..characters.controls import Property, restoring, update
from ..characters.measure import coordinates, identity, triangles
from ..characters.members import PART, members, root_of
from .colours import Palette, read

_KEEPS_SHAPE = {"ARMATURE", "MIRROR", "WEIGHTED_NORMAL", "PARTICLE_SYSTEM", "COLLISION"}


def meshes_of(obj: Any) -> list[Any]:
    """The visible meshes of the character that `obj` is any part of."""
    root = root_of(obj)
    found: list[Any] = members(root)
    if root.type != "ARMATURE":
        top = root
        while top.parent and (top.parent.type == "MESH" or top == root):
            top = top.parent
        found += [top, *top.children_recursive]
        if root.type == "MESH":
            scene = root.users_scene[0].objects if root.users_scene else ()
            found += [each for each in scene if not each.parent and _overlaps(each, root)]
    meshes = [
        each
        for each in dict.fromkeys(found)
        if each.type == "MESH" and each.data.polygons and PART not in each
        if each == obj or (each.visible_get() and not each.hide_render)
    ]
    if not meshes:
        raise LipwrightError(f'"{obj.name}" has no visible mesh. Choose the character\'s head.')
    return meshes


def likeliest_mesh(scene: Any, near: list[float] | None = None) -> Any:
    """The one that is nearest to a point, or else the most detailed, and above all a rigged one."""
    meshes = [obj for obj in scene.objects if obj.type == "MESH" and obj.data.polygons]
    meshes = [obj for obj in meshes if obj.visible_get() and PART not in obj]
    if not meshes:
        raise LipwrightError("The scene has no visible mesh. Give one that holds a character.")
    if near is None:
        return max(meshes, key=lambda obj: (bool(obj.find_armature()), len(obj.data.vertices)))

    def distance(obj: Any) -> float:
        points = transformed(obj.matrix_world, coordinates(obj.data.vertices).astype(float))
        return float(np.linalg.norm(points - near, axis=1).min())

    return min(meshes, key=distance)


def armatures_of(meshes: list[Any]) -> list[Any]:
    return [root for root in dict.fromkeys(map(root_of, meshes)) if root.type == "ARMATURE"]


@contextmanager
def at_rest(meshes: list[Any]) -> Iterator[None]:
    """Unposed, and without the inside-out shells that draw a toon's outline."""
    poses = [(each.data, each.data.pose_position) for each in armatures_of(meshes)]
    shells = [
        Property(each, "show_viewport", False)
        for obj in meshes
        for each in obj.modifiers
        if each.type == "SOLIDIFY" and each.use_flip_normals
    ]
    with restoring(shells):
        try:
            for shell in shells:
                shell.set(False)
            for armature, _ in poses:
                armature.pose_position = "REST"
            update()
            yield
        finally:
            for armature, position in poses:
                armature.pose_position = position


def mirror_of(obj: Any) -> Points | None:
    """The (4, 4) reflection that its Mirror modifier makes, in its own space."""
    for each in obj.modifiers:
        if each.type == "MIRROR" and each.show_viewport and any(each.use_axis):
            plane = np.eye(4)
            if each.mirror_object:
                plane = np.linalg.inv(obj.matrix_world) @ np.array(each.mirror_object.matrix_world)
            flip = np.ones(4)
            flip[list(each.use_axis).index(True)] = -1
            return plane @ np.diag(flip) @ np.linalg.inv(plane)
    return None


def transformed(matrix: Any, points: Points) -> Points:
    matrix = np.array(matrix)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


@dataclass(frozen=True, eq=False)
class Piece:
    """One object's share of a Body. A mirrored half follows its own vertices and triangles."""

    obj: Any
    mesh: Any
    vertices: slice
    """The object's own vertices, without the mirrored half."""
    triangles: slice
    """Its triangles, with the mirrored half."""
    is_mirrored: bool

    @cached_property
    def loops(self) -> Indices:
        """(triangles, 3)"""
        return read(self.mesh.loop_triangles, "loops", 3, np.int32)


class Body:
    """A character's meshes, either as they are edited or `as_shown` with their modifiers."""

    def __init__(self, objects: list[Any], as_shown: bool = False) -> None:
        self.objects, self.pieces = objects, list[Piece]()
        points: list[Points] = []
        faces: list[Indices] = []
        for obj in objects:
            mesh = obj.evaluated_get(update()).data if as_shown else obj.data
            own = coordinates(mesh.vertices).astype(float) if as_shown else identity(obj, set())
            corners, count = triangles(mesh), len(own)
            if (mirror := None if as_shown else mirror_of(obj)) is not None:
                other = transformed(mirror, own)
                is_joined = np.linalg.norm(other - own, axis=1) < 1e-4 * np.ptp(own, axis=0).max()
                own = np.vstack([own, np.where(is_joined[:, None], own, other)])
                corners = np.vstack([corners, corners[:, ::-1] + count])
            first, face = sum(map(len, points)), sum(map(len, faces))
            spans = slice(first, first + count), slice(face, face + len(corners))
            self.pieces.append(Piece(obj, mesh, *spans, mirror is not None))
            points.append(transformed(obj.matrix_world, own))
            faces.append(corners + first)
        self.surface = Surface.of(np.vstack(points), np.vstack(faces))
        self._palette = Palette()

    def shown(self) -> "Body":
        """The body with its modifiers. It is valid until the scene next changes."""
        kinds = {m.type for obj in self.objects for m in obj.modifiers if m.show_viewport}
        return self if kinds <= _KEEPS_SHAPE else Body(self.objects, as_shown=True)

    def piece_of(self, triangle: int) -> Piece:
        return next(each for each in self.pieces if triangle < each.triangles.stop)

    @property
    def uprights(self) -> Points:
        """The directions in which a face's up may be, with the likeliest first."""
        largest = max(self.pieces, key=lambda each: each.vertices.stop - each.vertices.start)
        own = unit(np.array(largest.obj.matrix_world)[:3, :3].T[::-1])
        world = np.eye(3)[::-1]
        # A character that is tipped over is still upright in its own space.
        tipped = own[np.abs(own).max(axis=1) < 0.999]
        tipped = tipped * np.where(tipped[:, 2:] < 0, -1, 1)
        steep = tipped[tipped[:, 2] > 0.75]
        return np.vstack([steep, world[:1], own, world[1:], -own, -world])

    def corners(self, spots: Spots) -> Iterator[tuple[Piece, Mask, Indices, Indices]]:
        """For each piece: which of the spots are on it, and their own triangles and loops."""
        for piece in self.pieces:
            span, count = piece.triangles, len(piece.mesh.loop_triangles)
            is_own = (span.start <= spots.triangles) & (spots.triangles < span.stop)
            if is_own.any():
                half, own = np.divmod(spots.triangles[is_own] - span.start, count)
                loops = piece.loops[own]
                yield piece, is_own, own, np.where(half[:, None], loops[:, ::-1], loops)

    def paint(self, spots: Spots) -> Points:
        colours = np.zeros_like(spots.shares)
        for piece, is_own, own, loops in self.corners(spots):
            shares = spots.shares[is_own]
            colours[is_own] = self._palette.colours(piece.obj, piece.mesh, own, loops, shares)
        return colours

    def normals(self, spots: Spots) -> Points:
        """The normals at these spots, as the surface is shaded."""
        normals = np.zeros_like(spots.shares)
        for piece, is_own, own, loops in self.corners(spots):
            corners = read(piece.mesh.corner_normals, "vector", 3)[loops]
            found = (corners * spots.shares[is_own, :, None]).sum(axis=1)
            if piece.is_mirrored and (mirror := mirror_of(piece.obj)) is not None:
                is_other = spots.triangles[is_own] - piece.triangles.start != own
                found[is_other] = found[is_other] @ mirror[:3, :3].T
            normals[is_own] = found @ np.linalg.pinv(np.array(piece.obj.matrix_world)[:3, :3])
        return unit(normals)

    @cached_property
    def on_head(self) -> Mask | None:
        """Which vertices the head's bone carries. None if there is no such bone."""
        found = np.zeros(len(self.surface.points), bool)
        for armature in armatures_of(self.objects):
            bones = armature.data.bones
            names = ("DEF-spine.006", skeleton_of(armature).roles.get("head", ""))
            heads = [bones[name] for name in names if name in bones]
            heads = heads or [bone for bone in bones if "head" in bone.name.lower()][:1]
            carried = {each.name for head in heads for each in (head, *head.children_recursive)}
            for piece in self.pieces:
                own = _carried(piece, carried)
                start = piece.vertices.start
                found[start : start + len(own) * (1 + piece.is_mirrored)] |= np.tile(
                    own, 1 + piece.is_mirrored
                )
        return found if found.any() else None


def _carried(piece: Piece, bones: set[str]) -> Mask:
    obj = piece.obj
    groups = {each.index for each in obj.vertex_groups if each.name in bones}
    if not groups:
        while obj.parent and not obj.parent_bone:
            obj = obj.parent
        return np.full(len(piece.mesh.vertices), obj.parent_bone in bones)
    weights = [sum(g.weight for g in v.groups if g.group in groups) for v in piece.mesh.vertices]
    return np.array(weights) > 0.35


def _overlaps(other: Any, obj: Any) -> bool:
    """Whether the middle of a mesh that is no larger is inside `obj`'s box, as teeth are."""
    if other.type != "MESH" or other.dimensions.length > obj.dimensions.length:
        return False
    if np.greater(other.dimensions, obj.dimensions).sum() > 1:  # Such as the startup cube.
        return False
    box, middle = (transformed(o.matrix_world, np.array(o.bound_box)) for o in (obj, other))
    middle = middle.mean(axis=0)
    return bool(((box.min(axis=0) <= middle) & (middle <= box.max(axis=0))).all())
