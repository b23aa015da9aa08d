"""The objects that Add a Mouth makes: teeth, a drawn mouth, a cover and eyelids.

Each is a child of the face, in the face's own space, and follows the same bones.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...mouths.marks import Frame
from ...mouths.paint import SKIN, Decal
from ...mouths.parts import KEYS, Part, linear
from ...mouths.parts import Surface as Finish
from ...mouths.surface import Spots
from ...rigs.mouth import Points
from ..characters.members import PART
from .body import Body, Piece, transformed
from .colours import attribute_at, slots_of

_COLOURS = "Shade"


def to_mesh(obj: Any, frame: Frame) -> Points:
    """The (4, 4) from a face's own space to the mesh's."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = frame.axes.T * frame.mm, frame.origin
    return np.linalg.inv(obj.matrix_world) @ matrix


def add_solid(name: str, body: Body, frame: Frame, parts: Sequence[Part], anchor: Spots) -> Any:
    """Parts that are shaded by their own colours, and follow the bones of one spot."""
    firsts = np.cumsum([0, *(len(part.poses) for part in parts)])
    whole = Part(
        np.concatenate([part.poses for part in parts]),
        np.vstack([part.quads + first for part, first in zip(parts, firsts, strict=False)]),
        np.vstack([part.colours for part in parts]),
        [finish for part in parts for finish in part.surfaces],
    )
    piece = body.piece_of(int(anchor.triangles[0]))
    obj = _add_object(name, piece.obj, frame, whole)
    _assign(obj.data, [material(each, True) for each in dict.fromkeys(whole.surfaces)], whole)
    layer = obj.data.color_attributes.new(_COLOURS, "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", np.c_[whole.colours, np.ones(firsts[-1])].astype("f").ravel())
    obj.data.color_attributes.active_color_name = _COLOURS
    obj.data.color_attributes.default_color_name = _COLOURS
    for group, weight in _weights(body, piece, anchor)[0].items():
        obj.vertex_groups.new(name=group).add(range(firsts[-1]), weight, "REPLACE")
    return obj


def add_decal(name: str, body: Body, frame: Frame, decal: Decal) -> Any:
    part, under = decal.part, decal.under
    piece = body.piece_of(int(np.median(under.triangles)))
    obj = _add_object(name, piece.obj, frame, part)
    obj.visible_shadow = False
    skin = _borrow(obj.data, body, decal.donors) if decal.donors else None
    finishes = dict.fromkeys(part.surfaces)
    _assign(obj.data, [skin if each == SKIN else material(each) for each in finishes], part)
    if decal.donors:
        normals = body.normals(under) @ np.array(piece.obj.matrix_world)[:3, :3]
        obj.data.normals_split_custom_set_from_vertices(
            normals / np.linalg.norm(normals, axis=1)[:, None]
        )
    for vertex, weights in enumerate(_weights(body, piece, under)):
        for group, weight in weights.items():
            found = obj.vertex_groups.get(group) or obj.vertex_groups.new(name=group)
            found.add([vertex], weight, "REPLACE")
    return obj


def remove_part(obj: Any) -> None:
    mesh = obj.data
    bpy.data.objects.remove(obj)
    if not mesh.users:
        bpy.data.meshes.remove(mesh)


def remove_unused_materials() -> None:
    for each in [each for each in bpy.data.materials if each.get(PART) and not each.users]:
        bpy.data.materials.remove(each)


def material(finish: Finish, is_shaded: bool = False) -> Any:
    made: Any = bpy.data.materials.new(f"Mouth {finish.name}".removesuffix(" Mouth"))
    made[PART] = True
    made.diffuse_color = (*linear(finish.colour), 1)
    made.roughness, made.specular_intensity = finish.roughness, 0.5 * is_shaded
    # The solid view gives all else a white sheen, which would turn the dark of a mouth grey.
    made.metallic = linear(finish.colour).max() < 0.2
    if made.node_tree is None:
        made.use_nodes = True
    tree = made.node_tree
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = made.diffuse_color
    shader.inputs["Roughness"].default_value = finish.roughness
    shader.inputs["Specular IOR Level"].default_value = made.specular_intensity
    if is_shaded:
        # The solid view casts no shadow into the mouth, and shows only this one colour.
        made.diffuse_color = (*linear(finish.colour) * (1 if finish.name == "Teeth" else 0.4), 1)
        colours = tree.nodes.new("ShaderNodeVertexColor")
        colours.layer_name, colours.location = _COLOURS, (-250, 250)
        tree.links.new(colours.outputs["Color"], shader.inputs["Base Color"])
    return made


def _add_object(name: str, host: Any, frame: Frame, part: Part) -> Any:
    matrix = to_mesh(host, frame)
    rest = transformed(matrix, part.poses[:, 0])
    quads = part.quads[:, ::-1] if np.linalg.det(matrix) < 0 else part.quads
    mesh: Any = bpy.data.meshes.new(f"{host.name} {name}")
    mesh.from_pydata(rest.tolist(), [], quads.tolist(), shade_flat=False)
    obj: Any = bpy.data.objects.new(mesh.name, mesh)
    obj[PART], obj.parent = True, host
    for collection in host.users_collection:
        collection.objects.link(obj)
    for each in host.modifiers:
        if each.type == "ARMATURE":
            own = obj.modifiers.new(each.name, each.type)
            own.object, own.use_deform_preserve_volume = (
                each.object,
                each.use_deform_preserve_volume,
            )
    for shape, moves in zip(KEYS, part.poses[:, 1:].swapaxes(0, 1), strict=True):
        if np.abs(moves).max() > 0.01:
            if not mesh.shape_keys:
                obj.shape_key_add(name="Basis", from_mix=False)
            key = obj.shape_key_add(name=shape, from_mix=False)
            key.points.foreach_set("co", np.float32(rest + moves @ matrix[:3, :3].T).ravel())
            key.value = 0
    return obj


def _assign(mesh: Any, materials: list[Any], part: Part) -> None:
    slots = {finish: slot for slot, finish in enumerate(dict.fromkeys(part.surfaces))}
    for each in materials:
        mesh.materials.append(each)
    mesh.polygons.foreach_set("material_index", [slots[finish] for finish in part.surfaces])


def _borrow(mesh: Any, body: Body, donors: Spots) -> Any:
    """Give each face the UVs and colours of its donor. Returns the material that most have."""
    piece, is_own, faces, loops = max(body.corners(donors), key=lambda found: found[1].sum())
    source, shares = piece.mesh, donors.shares[is_own]
    nearest_own = (np.cumsum(is_own) - 1).clip(0)
    for name in [*source.uv_layers.keys(), *source.color_attributes.keys()]:
        values = attribute_at(source, source.attributes[name], loops, shares)[nearest_own]
        kind, field = ("FLOAT2", "vector") if values.shape[1] == 2 else ("FLOAT_COLOR", "color")
        layer = mesh.attributes.new(name, kind, "CORNER")
        layer.data.foreach_set(field, values.repeat(4, axis=0).astype(np.float32).ravel())
    if source.uv_layers:
        mesh.uv_layers.active_index = source.uv_layers.active_index
        for own, theirs in zip(mesh.uv_layers, source.uv_layers, strict=True):
            own.active_render |= theirs.active_render
    if source.color_attributes:
        mesh.color_attributes.default_color_name = source.color_attributes.default_color_name
        mesh.color_attributes.active_color_name = source.color_attributes.active_color_name
    slot = np.bincount(slots_of(source, faces)).argmax()
    slots = piece.obj.material_slots
    return slots[int(slot)].material if slot < len(slots) else None


def _weights(body: Body, piece: Piece, spots: Spots) -> list[dict[str, float]]:
    """At each spot, the weight of each of the piece's vertex groups."""
    names, found = piece.obj.vertex_groups.keys(), [dict[str, float]() for _ in spots.triangles]
    for other, is_own, _, loops in body.corners(spots) if names else ():
        if other is piece:
            mesh = piece.mesh
            for n, corners in zip(np.flatnonzero(is_own), loops.tolist(), strict=True):
                for loop, share in zip(corners, spots.shares[n].tolist(), strict=True):
                    for each in mesh.vertices[mesh.loops[loop].vertex_index].groups:
                        name = names[each.group]
                        found[n][name] = found[n].get(name, 0) + share * each.weight
    usual = next(filter(None, found), {})
    return [each or usual for each in found]
