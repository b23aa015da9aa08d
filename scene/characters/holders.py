"""Everything on a character that has a name and could be a shape of its face."""

from collections.abc import Iterator
from typing import Any

import bpy

from ...rigs.families import Holder
from ...rigs.mapping import Control
from .controls import bone_path, custom_path, key_control
from .members import has_keys

VRM_TABLE = "lipwright_expressions"
"""On a mesh from a VRM file: for each expression, the weights of its shape keys."""
_VRM_PRESETS = "aa ih ou ee oh blink happy angry sad surprised".split()


def holders(members: list[bpy.types.Object]) -> list[Holder]:
    found: list[Holder] = []
    expressions, bound = _vrm_addon_expressions(members[0])
    seen = set()
    for obj in filter(has_keys, members):
        mesh: Any = obj.data
        if mesh in seen:
            continue
        seen.add(mesh)
        names = [key.name for key in mesh.shape_keys.key_blocks[1:] if not key.mute]
        keys: Holder = {n: {key_control(obj, n): 1.0} for n in names if (obj.name, n) not in bound}
        for name, weights in mesh.get(VRM_TABLE, {}).items():
            keys[name] = {key_control(obj, k): w for k, w in weights.items() if k in names}
        found.append(keys)
    named = {name: {control: 1.0} for name, control in custom_properties(members, float)}
    return [holder for holder in (*found, expressions, named) if holder]


def custom_properties(members: list[Any], kind: Any) -> Iterator[tuple[str, Control]]:
    for obj in members:
        structs = [("", obj), *([("data", obj.data)] if obj.data else [])]
        if obj.pose:
            structs += [(bone_path(bone.name), bone) for bone in obj.pose.bones if bone.keys()]
        for path, struct in structs:
            for name, value in struct.items():
                if isinstance(value, kind):
                    yield name, Control(obj.name, path + custom_path(name))


def _vrm_addon_expressions(root: Any) -> tuple[Holder, set[tuple[str, str]]]:
    """The VRM add-on's sliders, and the (object, shape key) pairs that it sets from them."""
    vrm = getattr(root.data, "vrm_addon_extension", None)
    if vrm is None:
        return {}, set()
    if vrm.spec_version == "1.0":
        table = vrm.vrm1.expressions
        presets = [(name, getattr(table.preset, name)) for name in _VRM_PRESETS]
        named = [*presets, *((each.custom_name, each) for each in table.custom)]
        groups = [
            (name, each, [(bind.node, bind.index) for bind in each.morph_target_binds])
            for name, each in named
        ]
    else:
        groups = [
            (
                each.name if each.preset_name == "unknown" else each.preset_name,
                each,
                [(bind.mesh, bind.index) for bind in each.binds],
            )
            for each in vrm.vrm0.blend_shape_master.blend_shape_groups
        ]
    sliders: Holder = {
        name: {Control(root.name, "data." + each.path_from_id("preview")): 1.0}
        for name, each, binds in groups
        if binds
    }
    return sliders, {(mesh.mesh_object_name, key) for *_, binds in groups for mesh, key in binds}
