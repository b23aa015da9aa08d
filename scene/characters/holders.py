"""Everything on a character that has a name and could be a shape of its face."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import bpy
import numpy as np

from ...rigs.families import Holder
from ...rigs.mapping import Control
from .controls import bone_path, custom_path, key_control
from .measure import key_points
from .members import has_keys
from .memory import remembered
from .vrm import expressions

_EMPTY_SHARE = 0.02
"""A key is empty below this share of the mesh's usual travel.

Exporters leave rounding errors in a key that is empty.
"""
_KEY_NAME = re.compile(r'key_blocks\["((?:[^"\\]|\\.)*)"\]')


def holders(members: list[Any], empty: bool = False, muted: bool = True) -> list[Holder]:
    """What holds named shapes, with or without the shape keys that are `empty` or `muted`."""
    found: list[Holder] = []
    read = _read_by_drivers(members)
    for obj in keyed_meshes(members):
        travel = travels(obj.data)
        names = [
            key.name
            for key in obj.data.shape_keys.key_blocks[1:]
            if (empty or travel[key.name] or key.name in read) and (muted or not key.mute)
        ]
        keys: Holder = {name: {key_control(obj, name): 1.0} for name in names}
        for name, weights in expressions(obj).items():
            if bound := {key_control(obj, k): w for k, w in weights.items() if k in names}:
                keys[name] = bound
        found.append(keys)
    named = {name: {control: 1.0} for name, control in custom_properties(members, float)}
    return [holder for holder in (*found, named) if holder]


def keyed_meshes(members: list[Any]) -> list[Any]:
    """One object for each mesh that has shape keys."""
    first: dict[Any, Any] = {}
    for obj in filter(has_keys, members):
        first.setdefault(obj.data, obj)
    return list(first.values())


def travels(mesh: Any) -> dict[str, float]:
    """How far each shape key moves a vertex at most. It is 0 for one that is empty."""
    fingerprint = len(mesh.vertices), *mesh.shape_keys.key_blocks.keys()
    return remembered(("travels", mesh.session_uid), fingerprint, partial(_travels, mesh))


def _travels(mesh: Any) -> dict[str, float]:
    keys, bases, found = mesh.shape_keys.key_blocks, {}, []
    for key in keys:
        if key.relative_key not in bases:
            bases[key.relative_key] = key_points(key.relative_key)
        moves = key_points(key)
        moves -= bases[key.relative_key]
        found.append(float(max(moves.max(initial=0), -moves.min(initial=0))))
    least = _EMPTY_SHARE * float(np.median([each for each in found if each] or [0]))
    return {key.name: each * (each > least) for key, each in zip(keys, found, strict=True)}


def _read_by_drivers(members: list[Any]) -> set[str]:
    """The names of shape keys that move something else, though they may be empty themselves."""
    owners = [o for obj in members for o in (obj, obj.data, getattr(obj.data, "shape_keys", None))]
    animations = filter(None, (getattr(owner, "animation_data", None) for owner in owners))
    variables = (v for each in animations for curve in each.drivers for v in curve.driver.variables)
    paths = (_KEY_NAME.search(variable.targets[0].data_path) for variable in variables)
    return {bpy.utils.unescape_identifier(path[1]) for path in paths if path}


def custom_properties(members: list[Any], kind: Any) -> Iterator[tuple[str, Control]]:
    for obj in members:
        structs = [("", obj), *([("data", obj.data)] if obj.data else [])]
        if obj.pose:
            structs += [(bone_path(bone.name), bone) for bone in obj.pose.bones if bone.keys()]
        for path, struct in structs:
            for name, value in struct.items():
                if isinstance(value, kind):
                    yield name, Control(obj.name, path + custom_path(name))
