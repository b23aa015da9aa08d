"""The mapping that an animator has made, saved in the .blend on the character's root."""

import re
from typing import Any

import bpy

from ...errors import LipwrightError
from ...rigs.mapping import VERSION, Control, Link, Mapping, check_version
from ..mapping_properties import unheard
from .controls import holder_of
from .members import has_mapping, members, stored_mapping

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')


def control_of(row: Any) -> Control:
    return Control(row.object, row.path, row.item)


def read_mapping(root: Any) -> Mapping | None:
    if not has_mapping(root):
        return None
    stored = stored_mapping(root)
    check_version(stored.version)
    links = (Link(row.source, control_of(row), row.gain, row.offset) for row in stored.rows)
    return Mapping(tuple(links), stored.cue_set)


def write_mapping(root: Any, mapping: Mapping) -> None:
    _fill(editable_mapping(root), mapping)


def _fill(stored: Any, mapping: Mapping) -> None:
    stored.version, stored.cue_set, stored.active = VERSION, mapping.cue_set, 0
    stored.rows.clear()
    with unheard():
        for link in mapping.links:
            row = stored.rows.add()
            row.source, (row.object, row.path, row.item), row.gain, row.offset = link


def rebound(mapping: Mapping, root: Any) -> Mapping:
    """A mapping that may have been made on another character, with this one's objects' names."""
    parts = members(root)
    names = {c: holder_of(c, parts).name for c in {link.control for link in mapping.links}}
    links = (k._replace(control=k.control._replace(object=names[k.control])) for k in mapping.links)
    return Mapping(tuple(links), mapping.cue_set)


def label(control: Control) -> str:
    """A control's name in a list."""
    names = [bpy.utils.unescape_identifier(name) for name in _QUOTED.findall(control.path)]
    last = control.path.rpartition(".")[2]
    if last in ("location", "rotation", "scale", "default_value"):
        names.append(f"{last} {'XYZW'[control.item % 4]}")
    elif last.isidentifier() and last != "value":
        names.append(last)
    return f"{' '.join(names)} ({control.object})"


def editable_mapping(root: Any) -> Any:
    """The character's mapping properties, to be changed.

    An override gets its own copy of the asset's.
    """
    if root.library or (root.override_library and root.override_library.is_system_override):
        raise LipwrightError(f'"{root.name}" is linked. Click Make Editable, and then map it.')
    stored, holder = stored_mapping(root), root.lipwright_shot_mapping
    check_version(stored.version)
    if (holder.library or holder.users > 1) if holder else root.override_library:
        own: Any = bpy.data.objects.new(f".{root.name} Mapping", None)
        _fill(own.lipwright_mapping, read_mapping(root) or Mapping(()))
        own.lipwright_mapping.rest_pose, own.lipwright_mapping.active = (
            stored.rest_pose,
            stored.active,
        )
        root.lipwright_shot_mapping = own
    return stored_mapping(root)


def root_holding(holder: Any) -> Any:
    """The character whose mapping is stored on this object."""
    objects: Any = bpy.data.objects
    return next((obj for obj in objects if obj.lipwright_shot_mapping == holder), holder)
