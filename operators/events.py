"""Adding, changing, moving and removing vocal events, from buttons and scripts."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import EnumProperty, FloatProperty

from ._correcting import ARGUMENT, Correcting, frame_argument
from ._phones import EVENT_LABELS
from .generate import character_argument


def _event() -> Any:
    items = [(name, name.title(), about) for name, about in EVENT_LABELS.items()]
    return EnumProperty(name="Event", items=items, options=ARGUMENT)


class LIPWRIGHT_OT_add_event(Correcting, bpy.types.Operator):
    """Play this over the sound at the current frame"""

    bl_idname = "lipwright.add_event"
    bl_label = "Add Event"

    object: character_argument()
    frame: frame_argument()
    event: _event()
    end: FloatProperty(description="The frame on which it ends", options=ARGUMENT)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return f"{cls.__doc__}. {EVENT_LABELS[properties.event]}"

    def act(self, context: Any) -> Iterable[str]:
        from ..scene.takes import events

        return events.add_event(*self.subject(context), self.event, end=self.given("end"))


class LIPWRIGHT_OT_correct_event(Correcting, bpy.types.Operator):
    """Change this event. The face follows at once"""

    bl_idname = "lipwright.correct_event"
    bl_label = "Correct Event"

    object: character_argument()
    frame: frame_argument()
    event: _event()
    strength: FloatProperty(description="0 removes it, and 2 is the most", options=ARGUMENT)
    start: FloatProperty(description="The frame to move its start to", options=ARGUMENT)
    end: FloatProperty(description="The frame to move its end to", options=ARGUMENT)

    def act(self, context: Any) -> Iterable[str]:
        from ..scene.takes import events

        given = {name: self.given(name) for name in ("event", "strength", "start", "end")}
        return events.correct_event(*self.subject(context), **given)


class LIPWRIGHT_OT_remove_event(Correcting, bpy.types.Operator):
    """Remove this event, so that the phones which were heard under it play"""

    bl_idname = "lipwright.remove_event"
    bl_label = "Remove Event"

    object: character_argument()
    frame: frame_argument()

    def act(self, context: Any) -> Iterable[str]:
        from ..scene.takes import events

        return events.remove_event(*self.subject(context))


class LIPWRIGHT_OT_revert_event(Correcting, bpy.types.Operator):
    """Go back to what the model heard"""

    bl_idname = "lipwright.revert_event"
    bl_label = "Revert Event"

    object: character_argument()
    frame: frame_argument()

    def act(self, context: Any) -> Iterable[str]:
        from ..scene.takes import events

        return events.revert_event(*self.subject(context))


CLASSES = (
    LIPWRIGHT_OT_add_event,
    LIPWRIGHT_OT_correct_event,
    LIPWRIGHT_OT_remove_event,
    LIPWRIGHT_OT_revert_event,
)
