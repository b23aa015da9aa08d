"""A mesh's shape keys with its modifiers applied, which Blender's exporters cannot do."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.performance import Floats
from ..characters.controls import key_control, update
from ..characters.measure import coordinates
from ..characters.members import has_keys
from ..characters.playback import control_values
from .doubles import Doubles

_LEFT_OUT = ("ARMATURE", "CLOTH", "COLLISION", "DYNAMIC_PAINT", "PARTICLE_SYSTEM", "SOFT_BODY")
"""The armature stays as the skin, and simulations are not part of a shape."""
_FOLLOWING = ("SURFACE_DEFORM", "SHRINKWRAP", "MESH_DEFORM")


@dataclass(frozen=True, eq=False)
class Shapes:
    obj: Any
    rest: Floats
    """(vertices, 3)"""
    moves: dict[str, Floats]
    """(vertices, 3) for each shape."""
    weights: Floats
    """(frames, shapes) through the scene's range."""


def take_shapes(doubles: Doubles, only_modified: bool = False) -> list[Shapes]:
    """Give each keyed mesh of the scene plain data, with no modifier but its armature.

    A mesh that clings to a keyed one, as brows or a beard may, gets that one's shapes.
    """
    scene = doubles.scene
    hosts = {obj: _hosts(obj) for obj in scene.objects if _has_vertices(obj)}
    chosen = [obj for obj in hosts if hosts[obj] and (not only_modified or _is_modified(obj))]
    frames = np.arange(scene.frame_start, scene.frame_end + 1)
    played = {
        host: control_values(
            scene, [host], [key_control(host, k.name) for k in _keys(host)], frames
        )
        for host in {host for obj in chosen for host in hosts[obj]}
    }
    scene.frame_set(scene.frame_start)
    modified = [obj for obj in chosen if _is_modified(obj)]
    evaluated = _evaluate(doubles, {obj: hosts[obj] for obj in modified}) if modified else {}
    found = []
    for obj in chosen:
        rest, moves = evaluated[obj][1:] if obj in evaluated else _stored(obj)
        columns = {
            key: weights
            for host in hosts[obj]
            for key, weights in zip(_keys(host), played[host].T, strict=True)
        }
        names = _names(list(moves))
        weights = np.array([columns[key] for key in moves], "f4").reshape(-1, len(frames)).T
        found.append(Shapes(obj, rest, dict(zip(names, moves.values(), strict=True)), weights))
    for shapes in found:
        _make_plain(shapes, evaluated[shapes.obj][0] if shapes.obj in evaluated else None)
    return found


def _has_vertices(obj: Any) -> bool:
    return obj.type == "MESH" and len(obj.data.vertices) > 0


def _keys(obj: Any) -> list[Any]:
    keys = obj.data.shape_keys
    return [key for key in keys.key_blocks[1:] if not key.mute] if keys.use_relative else []


def _names(keys: list[Any]) -> list[str]:
    """Unique names for the keys.

    A mesh's own keep theirs, whatever those of the mesh that it clings to are called.
    """
    names: list[str] = []
    for key in keys:
        names.append(key.name if key.name not in names else f"{key.name}.{len(names)}")
    return names


def _modifiers(obj: Any) -> list[Any]:
    return [each for each in obj.modifiers if each.show_viewport and each.type not in _LEFT_OUT]


def _hosts(obj: Any) -> list[Any]:
    """The meshes whose shape keys move it."""
    followed = (
        getattr(each, "target", None) or getattr(each, "object", None)
        for each in _modifiers(obj)
        if each.type in _FOLLOWING
    )
    meshes = dict.fromkeys((obj, *followed))
    # One that is no copy is in no scene of ours, and must not be touched.
    return [m for m in meshes if m and has_keys(m) and m.users_scene == obj.users_scene]


def _is_modified(obj: Any) -> bool:
    """Whether its shape keys' own points do not tell where its vertices go."""
    return bool(
        _modifiers(obj)
        or not obj.data.shape_keys.use_relative
        or any(key.vertex_group for key in _keys(obj))
    )


def _stored(obj: Any) -> tuple[Floats, dict[Any, Floats]]:
    keys = obj.data.shape_keys
    bases = {keys.reference_key, *(key.relative_key for key in _keys(obj))}
    points = {key: coordinates(key.points) for key in bases}
    moves = {key: coordinates(key.points) - points[key.relative_key] for key in _keys(obj)}
    return points[keys.reference_key], moves


def _evaluate(
    doubles: Doubles, hosts: dict[Any, list[Any]]
) -> dict[Any, tuple[Any, Floats, dict[Any, Floats]]]:
    """For each object, its modified mesh, where its vertices rest, and how each key moves them."""
    poses = {obj.data: obj.data.pose_position for obj in doubles.objects if obj.type == "ARMATURE"}
    for armature in poses:
        armature.pose_position = "REST"
    sources = list(dict.fromkeys(host for each in hosts.values() for host in each))
    for obj in hosts:
        for modifier in (each for each in obj.modifiers if each.type in _LEFT_OUT):
            modifier.show_viewport = False
    # One that is only clung to keeps its animation, which is put aside meanwhile.
    own = {host: host.data for host in sources if host not in hosts}
    keys = {host: _keys(host) for host in sources}
    for host in sources:
        host.data = host.data.copy() if host in own else host.data
        host.data.shape_keys.animation_data_clear()
        host.show_only_shape_key = False
        for key in _keys(host):
            key.slider_min, key.slider_max, key.value = 0, 1, 0
    found: dict[Any, tuple[Any, Floats, dict[Any, Floats]]] = {}
    for obj in hosts:
        depsgraph = update()
        mesh: Any = bpy.data.meshes.new_from_object(
            obj.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
        )
        found[obj] = mesh, coordinates(mesh.vertices), {}
    for host in sources:
        for key, block in zip(keys[host], _keys(host), strict=True):
            block.value = 1
            for obj in (each for each in hosts if host in hosts[each]):
                mesh, rest, moves = found[obj]
                shaped = obj.evaluated_get(update()).data
                if not _is_alike(obj, mesh, shaped):
                    raise _uneven(obj, block)
                moves[key] = coordinates(shaped.vertices) - rest
            block.value = 0
    for host, data in own.items():
        host.data = data
    for armature, pose in poses.items():
        armature.pose_position = pose
    return found


def _is_alike(obj: Any, mesh: Any, other: Any) -> bool:
    """Decimate can give as many vertices in another order. Triangulate changes only the faces."""
    if len(mesh.vertices) != len(other.vertices):
        return False
    is_triangulated = any(each.type == "TRIANGULATE" for each in _modifiers(obj))
    return is_triangulated or np.array_equal(_corners(mesh), _corners(other))


def _corners(mesh: Any) -> Any:
    corners = np.empty(len(mesh.loops), np.int32)
    if len(corners):
        mesh.attributes[".corner_vert"].data.foreach_get("value", corners)
    return corners


def _uneven(obj: Any, key: Any) -> LipwrightError:
    """Names the first modifier after which the mesh at rest and in this shape differ."""
    modifiers = _modifiers(obj)
    for each in modifiers:
        each.show_viewport = False
    for modifier in modifiers:
        modifier.show_viewport, meshes = True, []
        for key.value in (0, 1):
            meshes.append(bpy.data.meshes.new_from_object(obj.evaluated_get(update())))
        if not _is_alike(obj, *meshes):
            break
    is_mirror = modifier.type == "MIRROR"
    remedy = "Turn off its Merge, or keep that shape's middle on the mirror's plane."
    return LipwrightError(
        f'The modifier "{modifier.name}" of "{obj.name}" makes other vertices for the shape '
        f'"{key.name}" than for the face at rest, and a game needs the same ones in every shape. '
        + (remedy if is_mirror else "Turn it off in the viewport, or remove it.")
    )


def _make_plain(shapes: Shapes, modified: Any) -> None:
    obj = shapes.obj
    if modified:
        # The name of a mesh with no keys is still its original's, and is left to that.
        name, former, obj.data = obj.data.name, obj.data, modified
        if former.shape_keys:
            former.name, modified.name = f"{name} Unmodified", name
    else:
        obj.shape_key_clear()
        obj.data.attributes["position"].data.foreach_set("vector", shapes.rest.ravel())
        obj.data.update()
    for modifier in list(obj.modifiers):
        if modifier.type == "ARMATURE":
            modifier.show_viewport = True
        else:
            obj.modifiers.remove(modifier)
