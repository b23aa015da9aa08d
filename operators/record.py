"""Record, Stop, and the choice of microphone."""

from collections.abc import Iterable
from typing import Any, ClassVar

import bpy
from bpy.props import StringProperty

from ..runtime.task import Task, finish
from ._running import Reporting, Working, character_of


class LIPWRIGHT_OT_record(Working, bpy.types.Operator):
    """Speak into a microphone and watch the character follow. Stop turns it into a line"""

    bl_idname = "lipwright.record"
    bl_label = "Record"

    is_recording: ClassVar[bool] = False

    def task(self, context: Any) -> Task[list[str]]:
        from ..workflows.recording import recording

        kind, microphone = type(self), context.window_manager.lipwright_microphone
        character = character_of(context, "")
        kind.is_recording = True
        try:
            stopped = lambda: not kind.is_recording  # noqa: E731
            return (yield from recording(context.scene, character, microphone, stopped))
        finally:
            kind.is_recording = False

    def execute(self, context: Any) -> Any:
        if bpy.app.background:
            return self.refused("Record needs a window, in which Stop can be clicked.")
        return self.start(context)

    def modal(self, context: Any, event: bpy.types.Event) -> Any:
        if event.type == "ESC" and type(self).is_recording:  # It keeps the take, as Stop does.
            type(self).is_recording = False
            return {"RUNNING_MODAL"}
        return super().modal(context, event)


class LIPWRIGHT_OT_stop_recording(bpy.types.Operator):
    """Add the recording as a strip, and generate its lip sync"""

    bl_idname = "lipwright.stop_recording"
    bl_label = "Stop"
    bl_options: Any = {"INTERNAL"}

    def execute(self, context: Any) -> Any:
        LIPWRIGHT_OT_record.is_recording = False
        return {"FINISHED"}


class LIPWRIGHT_OT_choose_microphone(Reporting, bpy.types.Operator):
    """Choose the microphone that Record uses"""

    bl_idname = "lipwright.choose_microphone"
    bl_label = "Microphone"
    bl_options: Any = {"INTERNAL"}

    def act(self, context: Any) -> Iterable[str]:
        from ..options.settings import Settings
        from ..runtime.worker import WORKER

        names, manager = finish(WORKER.run("microphones", Settings())), context.window_manager

        def draw(menu: Any, _: Any) -> None:
            for name in ("", *names):
                button = menu.layout.operator(
                    "wm.context_set_string",
                    text=name or "The system's choice",
                    icon="CHECKMARK" if name == manager.lipwright_microphone else "BLANK1",
                    translate=False,
                )
                button.data_path, button.value = "window_manager.lipwright_microphone", name

        manager.popup_menu(draw, title="Microphone")
        return () if names else ["There is no microphone. Plug one in, and try again."]


CLASSES = (LIPWRIGHT_OT_record, LIPWRIGHT_OT_stop_recording, LIPWRIGHT_OT_choose_microphone)


def register() -> None:
    manager: Any = bpy.types.WindowManager
    manager.lipwright_microphone = StringProperty(
        name="Microphone", description="The one that Record uses. Empty for the system's choice"
    )


def unregister() -> None:
    manager: Any = bpy.types.WindowManager
    del manager.lipwright_microphone
