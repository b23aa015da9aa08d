"""Putting the demo head into a scene."""

from typing import Any

import bpy
import numpy as np

from ..mouths.makehuman import BASE_MM, read_human
from ..mouths.parts import KEYS, Array, Part, Surface, linear
from ..mouths.teeth import teeth_and_gums, tongue
from .eyes import eyes
from .hair import hair
from .skin import Bust

LIP_GROUPS = ("upper_lip", "lower_lip")
"""Vertex groups of one vertex each, where the middles of the lips meet."""

FACE_CENTRE = (0, -0.08, 0.215)
"""The middle of the face, in the head's own space."""

_COLOURS = "Color"
_SCALE = np.array([1, -1, 1], np.float32) * np.float32(1.05e-3)
"""MakeHuman's young woman is slight. This brings her head to an average adult's size."""
_FOOT = np.array([0, BASE_MM, -120], np.float32)


def add_head(scene: bpy.types.Scene) -> bpy.types.Object:
    """Add a life-sized bust that stands on the origin and faces -Y. Its hair is a child."""
    human = read_human()
    bust = Bust(human)
    face = [bust.skin, bust.collar(), tongue(human), *teeth_and_gums(human), *eyes(human, bust)]
    locks = hair(bust)

    head = _add_object(scene, "Demo Head", face)
    _add_keys(head, face)
    for name, vertex in zip(LIP_GROUPS, bust.lips.tolist(), strict=True):
        head.vertex_groups.new(name=name).add([vertex], 1, "REPLACE")
    _add_object(scene, "Demo Hair", locks).parent = head
    return head


def lip_gap_mm(head: Any) -> float:
    """How far the middles of a demo head's lips are apart on the current frame."""
    upper, lower = lip_points(head)
    return float(upper[2] - lower[2]) * 1000


def lip_points(head: Any) -> Array:
    """Where the middles of the upper and the lower lip are, in the head's own space."""
    vertices = head.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    wanted = [head.vertex_groups[name].index for name in LIP_GROUPS]
    found = {}
    for vertex in vertices:
        found.update({member.group: vertex.co[:] for member in vertex.groups})
        if all(group in found for group in wanted):
            break
    return np.array([found[group] for group in wanted])


def to_object(points: Array) -> Array:
    """Convert points from the space of a Part to the head's own."""
    return (points - _FOOT)[:, [0, 2, 1]] * _SCALE


def to_parts(points: Array) -> Array:
    return (points / _SCALE)[:, [0, 2, 1]] + _FOOT


def _add_object(scene: Any, name: str, parts: list[Part]) -> Any:
    rest = np.concatenate([part.poses[:, 0] for part in parts])
    firsts = np.cumsum([0, *(len(part.poses) for part in parts[:-1])])
    quads = np.concatenate([part.quads + first for part, first in zip(parts, firsts, strict=True)])
    colours = np.concatenate([part.colours for part in parts])
    surfaces = [surface for part in parts for surface in part.surfaces]
    slots = {surface: slot for slot, surface in enumerate(dict.fromkeys(surfaces))}

    mesh: Any = bpy.data.meshes.new(name)
    mesh.from_pydata(to_object(rest).tolist(), [], quads.tolist(), shade_flat=False)
    for surface in slots:
        mesh.materials.append(_material(surface))
    mesh.polygons.foreach_set("material_index", [slots[surface] for surface in surfaces])
    layer = mesh.color_attributes.new(_COLOURS, "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", np.c_[colours, np.ones(len(colours))].astype("f").ravel())
    mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = _COLOURS
    added = bpy.data.objects.new(name, mesh)
    scene.collection.objects.link(added)
    return added


def _add_keys(head: Any, parts: list[Part]) -> None:
    poses = np.concatenate([part.poses for part in parts])
    rest = poses[:, 0]
    head.shape_key_add(name="Basis", from_mix=False)
    for pose, name in enumerate(KEYS, 1):
        key = head.shape_key_add(name=name, from_mix=False)
        key.points.foreach_set("co", to_object(rest + poses[:, pose]).ravel())
        key.value = 0


def _material(surface: Surface) -> Any:
    material: Any = bpy.data.materials.new(f"Demo {surface.name}")
    material.diffuse_color = (*linear(surface.colour), 1)
    material.roughness = surface.roughness
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Roughness"].default_value = surface.roughness
    shader.inputs["Subsurface Weight"].default_value = surface.subsurface
    shader.inputs["Subsurface Scale"].default_value = 0.003
    colours = tree.nodes.new("ShaderNodeVertexColor")
    colours.layer_name = _COLOURS
    colours.location = shader.location.x - 250, shader.location.y
    tree.links.new(colours.outputs["Color"], shader.inputs["Base Color"])
    return material
