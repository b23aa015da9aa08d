"""What the operators that correct phones and events share."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import FloatProperty

from ._phones import Choice
from ._running import Outcome, Reporting, character_of

ARGUMENT: Any = {"HIDDEN", "SKIP_SAVE"}
TIMELINES = {"Dopesheet": "DOPESHEET_EDITOR", "Sequencer": "SEQUENCE_EDITOR"}
"""The editors that show the phones, by their keymaps."""


def frame_argument() -> Any:
    return FloatProperty(description="A frame of it, if not the current one", options=ARGUMENT)


def redraw_timelines() -> None:
    manager = bpy.context.window_manager
    for window in manager.windows if manager else ():
        for area in window.screen.areas:
            if area.type in TIMELINES.values():
                area.tag_redraw()


class Correcting(Reporting):
    properties: Any
    object: str

    def given(self, name: str) -> Any:
        return getattr(self, name) if self.properties.is_property_set(name) else None

    def subject(self, context: Any) -> tuple[bpy.types.Scene, bpy.types.Object, float]:
        frame = Choice.frame(context.scene) if self.given("frame") is None else self.given("frame")
        return context.scene, character_of(context, self.object), frame

    def finished(self, notices: Iterable[str]) -> Outcome:
        redraw_timelines()
        return super().finished(())  # They are the take's standing notices, which the panel shows.
