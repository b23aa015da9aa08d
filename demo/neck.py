"""A neck for the demo head, so that it can nod, turn and tilt above still shoulders."""

from typing import Any

import bpy
import numpy as np

from ..motion.sampling import ramp
from ..mouths.parts import Array
from ..scene.characters.measure import coordinates
from .head import to_object, to_parts
from .skin import above_collar_mm

_JOINTS_MM = {"Chest": (0, -165, -118), "Neck": (0, -78, -118), "Head": (0, 14, -100)}
"""Where the joints are, measured from the lips.

The skull turns just under the ears, and the neck from inside the collar.
"""
_CROWN_MM = (0, 165, -100)
_NECK_MM = (-22, 22)
"""The neck takes over from the chest between these heights above the collar's middle."""
_SKULL_MM = (-38, 0)
"""The head takes over from the neck between these heights above the line of the jaw."""
_JAW_LINE_MM = ((-190, 10), (-140, 5), (-100, -8), (-70, -36), (-45, -52), (0, -64))
"""How far forward, and how high, the head's lower edge is: from the nape to under the chin."""


def add_neck(head: Any) -> Any:
    """Put a demo head and its hair on an armature, and return that. It needs Object Mode."""
    armature: Any = bpy.data.objects.new("Demo Rig", bpy.data.armatures.new("Demo Rig"))
    armature.data.display_type = "STICK"
    for collection in head.users_collection:
        collection.objects.link(armature)
    _add_bones(armature)
    for obj in (head, *head.children):
        points = to_parts(coordinates(obj.data.vertices))
        for name, weights in zip(_JOINTS_MM, _weights(points, obj is not head), strict=True):
            group = obj.vertex_groups.new(name=name)
            for weight in np.unique(weights[weights > 0]).tolist():
                group.add(np.flatnonzero(weights == weight).tolist(), weight, "REPLACE")
        obj.modifiers.new("Armature", "ARMATURE").object = armature
    head.parent = armature
    return armature


def _add_bones(armature: Any) -> None:
    context: Any = bpy.context
    context.view_layer.objects.active = armature
    bpy.ops.object.mode_set(mode="EDIT")
    joints, parent = to_object(np.array([*_JOINTS_MM.values(), _CROWN_MM])), None
    for name, start, end in zip(_JOINTS_MM, joints, joints[1:], strict=False):
        bone = armature.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent, parent = start, end, parent, bone
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in armature.pose.bones:
        bone.rotation_mode = "XYZ"


def _weights(points: Array, is_hair: bool) -> Array:
    """(3, vertices) in hundredths, since Blender takes one weight for many vertices at a time."""
    above_jaw = points[:, 1] - np.interp(points[:, 2], *np.transpose(_JAW_LINE_MM))
    above_collar = above_collar_mm(points)
    skull = ramp(above_jaw, *_SKULL_MM) * ramp(above_collar, 0, _NECK_MM[1])
    skull, neck = (
        np.maximum(each, is_hair).round(2) for each in (skull, ramp(above_collar, *_NECK_MM))
    )
    return np.array([1 - neck, neck * (1 - skull), neck * skull]).round(2)
