"""A VRM's expressions, as weights of shape keys.

The VRM add-on has a slider for each, but those move the mesh only in a window that has the add-on.
So the shape keys that they are bound to are keyed instead.
"""

from collections.abc import Iterator
from typing import Any

from .members import has_keys

VRM_TABLE = "lipwright_expressions"
"""A custom property on a mesh from a VRM file, for wherever the add-on is absent."""
LONGEST_NAME = 20
"""A custom property's name holds 63 bytes, which is this many Japanese letters."""

Table = dict[str, dict[str, float]]


def expressions(obj: Any) -> Table:
    """For each expression that moves this mesh object, the weights of its shape keys."""
    stored = obj.data.get(VRM_TABLE, {})
    return _from_addon(obj) or {name: dict(weights) for name, weights in stored.items()}


def keep_expressions(members: list[Any]) -> None:
    """Copy the add-on's tables onto the meshes."""
    for obj in filter(has_keys, members):
        if obj.data.is_editable and (table := _from_addon(obj)):
            obj.data[VRM_TABLE] = table


def _from_addon(obj: Any) -> Table:
    armature = obj.find_armature() or obj.parent
    table: Table = {}
    if vrm := armature and getattr(armature.data, "vrm_addon_extension", None):
        for name, mesh, bind in _binds(vrm):
            if mesh.mesh_object_name == obj.name:
                table.setdefault(name[:LONGEST_NAME], {})[bind.index] = bind.weight
    return table


def _binds(vrm: Any) -> Iterator[tuple[str, Any, Any]]:
    if vrm.spec_version != "1.0":
        for group in vrm.vrm0.blend_shape_master.blend_shape_groups:
            name = group.name if group.preset_name == "unknown" else group.preset_name
            yield from ((name, bind.mesh, bind) for bind in group.binds)
        return
    table = vrm.vrm1.expressions
    named = [(each.custom_name, each) for each in table.custom]
    named += [(name, getattr(table.preset, name)) for name in table.preset.bl_rna.properties.keys()]  # noqa: SIM118
    for name, each in named:
        yield from ((name, bind.node, bind) for bind in getattr(each, "morph_target_binds", ()))
