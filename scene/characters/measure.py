"""Measuring what a character's own controls do to its lips."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import cache
from typing import Any

import bpy
import numpy as np

from ...motion.performance import Floats
from ...rigs.mouth import Indices, Mouth, Points, areas, find_mouth, nearest
from ...rigs.rig import Rig
from ...rigs.sources import COLUMN
from ...rigs.witness import Witness
from ..fcurves.actions import places
from ..session import SESSION
from .controls import Property, restoring, update
from .members import has_keys

LIPS = "lipwright_lips"
"""A custom property on a mesh whose lips are known without looking: `marks` with the jaw open,
`axes`, `width_mm`.
"""

_TYPICAL_WEIGHT = 0.4
"""A bone moves a lip along an arc, so it is measured where speech takes it."""
_EYE_LINE = 1.2
"""How far the eyes are above the mouth, in widths of the mouth."""
_MOUTHS_KEPT = 64
_SLOW_MODIFIERS = {"SUBSURF", "MULTIRES", "PARTICLE_SYSTEM", "CLOTH", "SOFT_BODY", "NODES"}
_HOLDERS = {"SCENE", "COLLECTION", "MESH", "KEY", "ARMATURE", "SCREEN", "WINDOWMANAGER"}
_REST_POSE = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
}

_Pose = Callable[[Floats, list[Any]], list[Points]]
"""Given each control's value, the vertices of these objects."""


def calibrate(rig: Rig, targets: Sequence[Property], members: list[Any]) -> Rig:
    """`rig` with a witness if anything moves, and with its own lips if they can be found."""
    meshes = [obj for obj in members if obj.type == "MESH" and obj.data.polygons]
    if not meshes or rig.opener is None:
        return rig
    at_lips = np.flatnonzero(rig.gains[[COLUMN[name] for name in rig.lip_sources]].any(axis=0))
    plain = all(isinstance(targets[n].struct, bpy.types.ShapeKey) for n in at_lips)
    plain &= not any(map(_needs_evaluating, meshes))
    posing = _from_keys if plain else _evaluated
    with _unacted(meshes, targets), posing(targets, members) as (pose, triangles_of):
        rests = pose(rig.rest, meshes)
        opens = pose(rig.rest + rig.gains[COLUMN[rig.opener]], meshes)
        moving = [
            (obj, rest, opened, triangles_of(obj))
            for obj, rest, opened in zip(meshes, rests, opens, strict=True)
            if rest.shape == opened.shape and (rest != opened).any()
        ]
        # Teeth and beards open too, but of all that moves, the skin has the most surface.
        if len(moving) > 1:
            moving.sort(key=lambda each: (LIPS in each[0].data, _moving_area(each)), reverse=True)
        for obj, rest, opened, triangles in moving[:2]:
            if mouth := _noted_mouth(obj, opened) or _found_mouth(rest, opened, triangles):
                at_rest, moved = rest[mouth.vertices], {}
                rig = rig.with_emotion_mouths(_at_the_mouth(rig, pose, obj, rest, mouth))
                for name in rig.lip_sources:
                    (posed,) = pose(rig.rest + _TYPICAL_WEIGHT * rig.gains[COLUMN[name]], [obj])
                    moved[name] = (posed[mouth.vertices] - at_rest) / _TYPICAL_WEIGHT
                witness = Witness.of(obj.name, rest, opened, mouth)._replace(was_seen=not plain)
                return replace(
                    rig.calibrated(mouth, at_rest, moved), mesh=obj.name, witness=witness
                )
    for obj, rest, opened, _ in moving[:1]:
        rig = replace(rig, witness=Witness.of(obj.name, rest, opened, None))
    return rig


def is_evaluated(members: list[Any]) -> bool:
    """Blender shows neither keys nor poses on what is being edited or sculpted."""
    return not any(obj.mode in ("EDIT", "SCULPT") for obj in members)


def moves_only_vertices(members: list[Any]) -> bool:
    """Whether `calibrate` sees all that this character's shape keys and bones could be moving."""
    others = [obj for obj in members if obj.type != "ARMATURE"]
    is_plain = all(
        obj.type == "MESH"
        and obj.visible_get()
        and not (obj.parent_bone or obj.constraints)
        and not (obj.animation_data and obj.animation_data.drivers)
        and not any(each.type == "NODES" for each in obj.modifiers)
        for obj in others
    )
    if not (others and is_plain and is_evaluated(members)):
        return False
    read = [*members, *(obj.data.shape_keys for obj in filter(has_keys, members))]
    users = set().union(*bpy.data.user_map(subset=read).values())
    return all(each in members or each.id_type in _HOLDERS for each in users)


def _noted_mouth(obj: Any, opened: Points) -> Mouth | None:
    if not (noted := obj.data.get(LIPS)):
        return None
    marks = np.reshape(noted["marks"], (4, 3))
    vertices, away = nearest(marks, opened)
    if away.max() > 0.1 * np.linalg.norm(marks[2] - marks[3]):  # It has been sculpted since.
        return None
    corners, shares = vertices[:, None].repeat(3, axis=1), np.full((4, 3), 1 / 3)
    axes = np.reshape(noted["axes"], (3, 3))
    return Mouth(axes, corners, shares, noted["width_mm"], "ajar" in noted)


def _found_mouth(*mesh: Any) -> Mouth | None:
    """Finding it is most of the work of measuring, and the same numbers give the same mouth."""
    key = tuple((each.shape, zlib.crc32(each.tobytes())) for each in mesh)
    return SESSION.recent("mouths", key, lambda: find_mouth(*mesh), _MOUTHS_KEPT)


def _at_the_mouth(rig: Rig, pose: _Pose, obj: Any, rest: Points, mouth: Mouth) -> list[int]:
    """The controls of emotions that move the lips, and hardly anything from the eyes up."""
    marks = mouth.marks(rest[mouth.vertices])
    high = rest @ mouth.axes[1] > marks[0, 1] + _EYE_LINE * mouth.width(rest[mouth.vertices])
    found = []
    for control in rig.emotion_controls:
        values, gains = rig.rest.copy(), rig.gains[:, control]
        values[control] += gains[np.abs(gains).argmax()]
        travel = np.linalg.norm(pose(values, [obj])[0] - rest, axis=1)
        if travel[mouth.vertices].max() > 2 * travel[high].max(initial=0):
            found.append(control)
    return found


def coordinates(points: Any) -> Floats:
    flat = np.empty(3 * len(points), np.float32)
    points.foreach_get("co", flat)
    return flat.reshape(-1, 3)


def triangles(mesh: Any) -> Indices:
    flat = np.empty(3 * len(mesh.loop_triangles), np.int32)
    mesh.loop_triangles.foreach_get("vertices", flat)
    return flat.reshape(-1, 3).astype(np.intp)


def key_points(key: Any) -> Floats:
    """On a mesh with no vertices, Blender 4.5 gives a key any number of points."""
    return coordinates(key.points) if len(key.id_data.user.vertices) else np.zeros((0, 3), "f4")


def key_moves(key: Any) -> Floats:
    return key_points(key) - key_points(key.relative_key)


def group_weights(obj: Any, names: list[str]) -> Points:
    """Each vertex's weights in these vertex groups, added up."""
    wanted = {obj.vertex_groups.find(name) for name in names}
    return np.array(
        [sum(g.weight for g in vertex.groups if g.group in wanted) for vertex in obj.data.vertices]
    )


def identity(obj: Any, without: set[Any]) -> Points:
    """The mesh with the shape keys that make it who it is: all that are set, but for `without`."""
    if not has_keys(obj):
        return coordinates(obj.data.vertices).astype(np.float64)
    keys = obj.data.shape_keys
    points = key_points(keys.reference_key).astype(np.float64)
    for key in keys.key_blocks[1:]:
        if key.value and not key.mute and key not in without:
            points += key.value * key_moves(key)
    return points


def _needs_evaluating(obj: Any) -> bool:
    """Whether its shape keys alone do not tell where its vertices go."""
    if not has_keys(obj):
        return False
    keys = obj.data.shape_keys
    return bool(
        (keys.animation_data and keys.animation_data.drivers)
        or any(key.vertex_group for key in keys.key_blocks)
        or any(each.type == "MIRROR" for each in obj.modifiers)
    )


def animated_shapes(shapes: Any) -> list[Property]:
    """The value of each of these shape keys that has a curve."""
    paths = sorted({path for place in places(shapes) for path, _ in place.curves()})
    found = (Property.at(shapes, path) for path in paths)
    return [each for each in found if each and each.name == "value"]


@contextmanager
def _unacted(meshes: list[Any], targets: Sequence[Property]) -> Iterator[None]:
    """Shapes that the animator keys are no part of the resting face. The writer allows for them."""
    animated = (each for o in meshes if has_keys(o) for each in animated_shapes(o.data.shape_keys))
    acted = [each for each in animated if each.value and each not in targets]
    with restoring(acted) if acted else nullcontext():
        for each in acted:
            each.set(0)
        yield


def _moving_area(mesh: tuple[Any, Points, Points, Indices]) -> float:
    _, rest, opened, faces = mesh
    return float(areas(rest, faces[(rest != opened).any(axis=1)[faces[:, 0]]]).sum())


@contextmanager
def _from_keys(
    targets: Sequence[Property], members: list[Any]
) -> Iterator[tuple[_Pose, Callable[[Any], Indices]]]:
    """Add up shape keys, which is quick and leaves the scene alone."""
    own = {each.struct for each in targets}
    starts = {obj: identity(obj, own) for obj in members if obj.type == "MESH"}

    base = cache(key_points)

    def pose(values: Floats, meshes: list[Any]) -> list[Points]:
        keys = [(targets[n].struct, values[n]) for n in np.flatnonzero(values)]
        return [
            starts[obj]
            + sum(
                value * (key_points(key) - base(key.relative_key))
                for key, value in keys
                if key.id_data == obj.data.shape_keys
            )
            for obj in meshes
        ]

    yield pose, lambda obj: triangles(obj.data)


@contextmanager
def _evaluated(
    targets: Sequence[Property], members: list[Any]
) -> Iterator[tuple[_Pose, Callable[[Any], Indices]]]:
    """Pose the character itself, and put everything back afterwards."""

    def pose(values: Floats, meshes: list[Any]) -> list[Points]:
        for target, value in zip(targets, values.tolist(), strict=True):
            if target.value != value:
                target.set(value)
        graph = update()
        return [coordinates(obj.evaluated_get(graph).data.vertices).astype(float) for obj in meshes]

    slow = [
        Property(each, "show_viewport", False)
        for obj in members
        for each in obj.modifiers
        if each.type in _SLOW_MODIFIERS
    ]
    slow += [
        Property(obj, "show_only_shape_key", False) for obj in members if obj.show_only_shape_key
    ]
    with restoring([*targets, *slow]), ExitStack() as stack:
        for each in slow:
            each.set(False)
        if members[0].pose:
            stack.enter_context(_unposed(members[0]))
        yield pose, lambda obj: triangles(obj.evaluated_get(update()).data)


@contextmanager
def _unposed(armature: Any) -> Iterator[None]:
    bones, position = armature.pose.bones, armature.data.pose_position
    held = {
        name: np.tile(np.array(rest, np.float32), len(bones)) for name, rest in _REST_POSE.items()
    }
    for name, values in held.items():
        rest = values.copy()
        bones.foreach_get(name, values)
        bones.foreach_set(name, rest)
    armature.data.pose_position = "POSE"
    armature.update_tag()
    try:
        yield
    finally:
        for name, values in held.items():
            bones.foreach_set(name, values)
        armature.data.pose_position = position
        armature.update_tag()
