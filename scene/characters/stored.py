"""The mapping that an animator has made, saved in the .blend on the character's root."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.props import (
    CollectionProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...errors import LipwrightError
from ...rigs.mapping import VERSION, Control, Link, Mapping, check_version, sources_of
from .controls import holder_of
from .members import has_mapping, members

_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
_OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}

listeners: list[Callable[[Any, Any], None]] = []
"""Each is called with the context and the root when a gain or an offset is edited."""


def _sources(row: Any, _context: Any, _text: str) -> tuple[str, ...]:
    return sources_of(row.id_data.lipwright_mapping.cue_set)


@contextmanager
def _unheard() -> Iterator[None]:
    """Set rows without each change counting as an edit."""
    told = listeners.copy()
    listeners.clear()
    try:
        yield
    finally:
        listeners.extend(told)


def _edited(row: Any, context: Any) -> None:
    if listeners:
        with _unheard():
            for other in row.id_data.lipwright_mapping.rows:
                if control_of(other) == control_of(row) and other.offset != row.offset:
                    other.offset = row.offset
    for listener in listeners:
        listener(context, row.id_data)


class LipwrightMappingRow(bpy.types.PropertyGroup):
    source: StringProperty(  # type: ignore[valid-type]
        name="Shape", description="The shape of speech that this row follows", search=_sources
    )
    object: StringProperty(  # type: ignore[valid-type]
        name="Object", description="The part of the character that holds the channel"
    )
    path: StringProperty(  # type: ignore[valid-type]
        name="Path", description="The channel's data path, from that object"
    )
    item: IntProperty(  # type: ignore[valid-type]
        name="Index", description="Which axis, for a vector: 0 is X", min=0
    )
    gain: FloatProperty(  # type: ignore[valid-type]
        name="Gain",
        description="How far the channel moves when the shape is at its full",
        default=1,
        precision=3,
        step=1,
        options=set(),
        override=_OVERRIDABLE,
        update=_edited,
    )
    offset: FloatProperty(  # type: ignore[valid-type]
        name="Offset",
        description="The channel's value when the face is at rest",
        precision=3,
        step=1,
        options=set(),
        override=_OVERRIDABLE,
        update=_edited,
    )


class LipwrightMapping(bpy.types.PropertyGroup):
    version: IntProperty()  # type: ignore[valid-type]
    cue_set: StringProperty()  # type: ignore[valid-type]
    previewed: StringProperty(override=_OVERRIDABLE)  # type: ignore[valid-type]
    rest_pose: StringProperty()  # type: ignore[valid-type]
    rows: CollectionProperty(type=LipwrightMappingRow, override=_OVERRIDABLE)  # type: ignore[valid-type]
    active: IntProperty(name="Row", override=_OVERRIDABLE)  # type: ignore[valid-type]


def register() -> None:
    bpy.utils.register_class(LipwrightMappingRow)
    bpy.utils.register_class(LipwrightMapping)
    objects: Any = bpy.types.Object
    objects.lipwright_mapping = PointerProperty(type=LipwrightMapping, override=_OVERRIDABLE)


def unregister() -> None:
    objects: Any = bpy.types.Object
    del objects.lipwright_mapping
    bpy.utils.unregister_class(LipwrightMapping)
    bpy.utils.unregister_class(LipwrightMappingRow)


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
    with _unheard():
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
