"""What an object stores: the rows of its mapping. `characters/stored.py` reads and writes them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from operator import attrgetter
from typing import Any

import bpy
from bpy.props import (
    CollectionProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .session import SESSION

_OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}

listeners: list[Callable[[Any, Any], None]] = []
"""Each is called with the context and the root when a gain or an offset is edited."""


def _sources(row: Any, _context: Any, _text: str) -> tuple[str, ...]:
    from ..rigs import mapping as mappings

    return mappings.sources_of(row.id_data.lipwright_mapping.cue_set)


def unheard() -> AbstractContextManager[None]:
    """Set rows without each change counting as an edit."""
    return SESSION.during("is_quiet")


def _edited(row: Any, context: Any) -> None:
    if SESSION.is_quiet:
        return
    control = attrgetter("object", "path", "item")
    with unheard():
        for other in row.id_data.lipwright_mapping.rows:
            if control(other) == control(row) and other.offset != row.offset:
                other.offset = row.offset
    for listener in listeners:
        listener(context, row.id_data)


class LipwrightMappingRow(bpy.types.PropertyGroup):
    source: StringProperty(
        name="Shape", description="The shape of speech that this row follows", search=_sources
    )
    object: StringProperty(
        name="Object", description="The part of the character that holds the channel"
    )
    path: StringProperty(name="Path", description="The channel's data path, from that object")
    item: IntProperty(name="Index", description="Which axis, for a vector: 0 is X", min=0)
    gain: FloatProperty(
        name="Gain",
        description="How far the channel moves when the shape is at its full",
        default=1,
        precision=3,
        step=1,
        options=set(),
        override=_OVERRIDABLE,
        update=_edited,
    )
    offset: FloatProperty(
        name="Offset",
        description="The channel's value when the face is at rest",
        precision=3,
        step=1,
        options=set(),
        override=_OVERRIDABLE,
        update=_edited,
    )


class LipwrightMapping(bpy.types.PropertyGroup):
    version: IntProperty()
    cue_set: StringProperty()
    previewed: StringProperty(override=_OVERRIDABLE)
    rest_pose: StringProperty()
    rows: CollectionProperty(type=LipwrightMappingRow, override=_OVERRIDABLE)
    active: IntProperty(name="Row", override=_OVERRIDABLE)


CLASSES = (LipwrightMappingRow, LipwrightMapping)


def register() -> None:
    objects: Any = bpy.types.Object
    objects.lipwright_mapping = PointerProperty(type=LipwrightMapping, override=_OVERRIDABLE)
    objects.lipwright_shot_mapping = PointerProperty(type=bpy.types.Object, override=_OVERRIDABLE)


def unregister() -> None:
    objects: Any = bpy.types.Object
    del objects.lipwright_mapping
    del objects.lipwright_shot_mapping
