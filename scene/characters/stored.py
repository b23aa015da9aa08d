"""The mapping that an animator has made, saved in the .blend on the character's root."""

import re
from typing import Any

import bpy

from ...errors import LipwrightError
from ...rigs.mapping import VERSION, Control, Link, Mapping, check_version
from ..mapping_properties import unheard
from .controls import holder_of
from .members import has_mapping, members

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')


def control_of(row: Any) -> Control:
    return Control(row.object, row.path, row.item)


def read_mapping(root: Any) -> Mapping | None:
    if not has_mapping(root):
        return None
    stored = root.lipwright_mapping
    check_version(stored.version)
    links = (Link(row.source, control_of(row), row.gain, row.offset) for row in stored.rows)
    return Mapping(tuple(links), stored.cue_set)


def write_mapping(root: Any, mapping: Mapping) -> None:
    check_editable(root)
    stored = root.lipwright_mapping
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
    """Its name in a list."""
    names = [bpy.utils.unescape_identifier(name) for name in _QUOTED.findall(control.path)]
    last = control.path.rpartition(".")[2]
    if last in ("location", "rotation", "scale", "default_value"):
        names.append(f"{last} {'XYZW'[control.item % 4]}")
    elif last.isidentifier() and last != "value":
        names.append(last)
    return f"{' '.join(names)} ({control.object})"


def check_editable(root: Any) -> None:
    if root.library or root.override_library:
        raise LipwrightError(
            f'"{root.name}" is linked. Make its mapping in its own file, where every shot gets it.'
        )
    check_version(root.lipwright_mapping.version)
