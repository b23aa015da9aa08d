"""Which objects make up a character, and which of them stands for it."""

import re
from typing import Any

import bpy
import numpy as np

from ...errors import LipwrightError
from ...rigs.drawings import recognise_drawings

PART = "lipwright_part"
"""A custom property on a child that is part of its parent's face, whatever its size."""

_PART_OF_SIZE = 0.7
"""With no parent to tie them together, teeth are at most this large beside their head."""
_MOUTHY = re.compile("mouth|(?<![a-z])lip|viseme|phoneme|boca|bouche|mund|口|嘴", re.IGNORECASE)
_CUE = re.compile(r"([A-Z]|(?<![A-Za-z])[a-z]{1,4})[\W\d_]*$")


def root_of(obj: bpy.types.Object) -> bpy.types.Object:
    """The character's armature, or with none, its face. It costs little, so panels may ask."""
    if has_mapping(obj):
        return obj
    if obj.parent and (obj.get(PART) is not None or is_cut_out(obj)):
        return (
            root_of(obj.parent) if obj.parent.type != "EMPTY" else _armature_of(obj) or obj.parent
        )
    if obj.type == "EMPTY" and not _armature_of(obj):
        roots = {root_of(each) for each in obj.children_recursive if could_speak(each)}
        if len(roots) > 1:
            names = ", ".join(sorted(f'"{root.name}"' for root in roots))
            raise LipwrightError(f'"{obj.name}" holds several characters: {names}. Pick one.')
        return roots.pop() if roots else obj
    if armature := _armature_of(obj):
        return armature
    if obj.parent and obj.parent.type == "MESH" and not has_keys(obj):
        return root_of(obj.parent)
    hosts = [each for each in _keyed_kin(obj) if _is_part_of(obj, each)]
    return max(hosts, key=_size, default=obj)


def members(root: bpy.types.Object) -> list[bpy.types.Object]:
    """`root`, its parts, and any control rig that drives their shape keys."""
    found = [root, *root.children_recursive]
    if root.type == "ARMATURE":
        found += [each for each in _neighbours(root) if _armature_of(each) == root]
        # mmd_tools keeps its morph sliders on a mesh beside the armature.
        beside = root.parent.children if root.parent else ()
        found += [each for each in beside if each.name.startswith(".placeholder")]
    else:
        found += [each for each in _keyed_kin(root) if _is_part_of(each, root)]
    own = [each for each in found if _armature_of(each) in (root, None)]
    return list(dict.fromkeys([*own, *_controllers(own)]))


def has_keys(obj: bpy.types.Object) -> bool:
    return obj.type == "MESH" and bool(getattr(obj.data, "shape_keys", None))


def stored_mapping(obj: Any) -> Any:
    """The object's mapping properties.

    An override cannot keep rows, so it points at a local holder.
    """
    return (obj.lipwright_shot_mapping or obj).lipwright_mapping


def has_mapping(obj: Any) -> bool:
    return bool(hasattr(obj, "lipwright_mapping") and stored_mapping(obj).rows)


def cut_outs_under(parent: Any) -> tuple[str, dict[str, Any]]:
    """The cue set that its children are drawings of a mouth for, if any, and each cue's object."""
    children = {each.name: each for each in parent.children if _may_be_cut_out(each)}
    cue_set, names = recognise_drawings(children)
    return cue_set, {cue: children[name] for cue, name in names.items()}


def is_cut_out(obj: Any) -> bool:
    return _may_be_cut_out(obj) and obj in cut_outs_under(obj.parent)[1].values()


def _may_be_cut_out(obj: Any) -> bool:
    """Walls and chairs are lettered too, so it or its parent must be called a mouth."""
    return bool(
        obj.parent and _MOUTHY.search(f"{obj.name} {obj.parent.name}") and _CUE.search(obj.name)
    )


def could_speak(obj: bpy.types.Object) -> bool:
    is_drawn = obj.type == "GREASEPENCIL" or has_mapping(obj) or is_cut_out(obj)
    is_face = has_keys(obj) and not obj.name.startswith(".placeholder")
    return is_drawn or is_face or obj.type == "ARMATURE"


def _controllers(parts: list[Any]) -> list[bpy.types.Object]:
    animations = (each.data.shape_keys.animation_data for each in parts if has_keys(each))
    read = {
        target.id
        for animation in animations
        for curve in (animation.drivers if animation else ())
        for variable in curve.driver.variables
        for target in variable.targets
    }
    return sorted((each for each in read if isinstance(each, bpy.types.Object)), key=repr)


def _armature_of(obj: Any) -> Any:
    if obj is None or obj.type == "ARMATURE":
        return obj
    deformers = (each.object for each in obj.modifiers if each.type == "ARMATURE" and each.object)
    return next(deformers, None) or _armature_of(obj.parent)


def _neighbours(obj: bpy.types.Object) -> list[bpy.types.Object]:
    return [each for scene in obj.users_scene for each in scene.objects if each.type == "MESH"]


def _keyed_kin(obj: bpy.types.Object) -> list[bpy.types.Object]:
    keyed = filter(has_keys, _neighbours(obj))
    return [each for each in keyed if each != obj and not _armature_of(each)]


def _is_part_of(part: bpy.types.Object, host: bpy.types.Object) -> bool:
    """Whether `part` is the smaller, is related to `host`, and lies within it."""
    if _top(part) == _top(host):
        largest = _size(host)
    elif part.parent is None and host.parent is None:
        largest = _PART_OF_SIZE * _size(host)
    else:
        return False
    if _size(part) >= largest:
        return False
    middle, box = _box(part).mean(axis=0), _box(host)
    return bool(((box.min(0) <= middle) & (middle <= box.max(0))).all())


def _top(obj: bpy.types.Object) -> bpy.types.Object:
    return _top(obj.parent) if obj.parent else obj


def _box(obj: Any) -> Any:
    matrix = np.array(obj.matrix_world)
    return np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]


def _size(obj: bpy.types.Object) -> float:
    return float(obj.dimensions.length)
