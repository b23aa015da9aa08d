"""Set Up. It runs on a timer of Blender's own, and so outlasts a closed window or a new file."""

from collections.abc import Iterable
from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty

from ..errors import LipwrightError
from ..runtime.task import finish
from ._running import Outcome, Reporting, Running

_TICK_SECONDS = 0.1


class LIPWRIGHT_OT_set_up(Reporting, bpy.types.Operator):
    """Download PyTorch and the speech model into Lipwright's own folder. Blender is not changed"""

    bl_idname = "lipwright.set_up"
    bl_label = "Set Up"
    bl_options: Any = set()

    repair: BoolProperty(description="Start afresh", options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return "Download everything again" if properties.repair else str(cls.__doc__)

    def act(self, context: Any) -> Iterable[str]:
        from ..runtime import setup

        self.report({"INFO"}, f"Lipwright is ready, on {finish(setup.setting_up(self.repair))}")
        return ()

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        from ..runtime import setup

        Failure.message = ""
        Running(setup.setting_up(self.repair), takes_esc=False)
        bpy.app.timers.register(_tick, persistent=True)
        return {"FINISHED"}


class Failure:
    message: ClassVar[str] = ""
    """Why the last set-up stopped. No operator is left by then to report it."""


def _tick() -> float | None:
    running = Running.now
    try:
        if running and not running.takes_esc and running.advance():
            return _TICK_SECONDS if running.progress.waiting else 0.001
    except LipwrightError as error:
        Failure.message = str(error)
    return None


CLASSES = (LIPWRIGHT_OT_set_up,)


def unregister() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
