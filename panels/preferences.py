"""The add-on's preferences, and the worker as they describe it."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import IntProperty, StringProperty

from ..operators.setup import PACKAGE
from ..runtime import locators

if TYPE_CHECKING:
    from ..runtime import installation

_IDLE_CHECK_SECONDS = 10.0


class LipwrightPreferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE

    python: StringProperty(
        name="Python",
        description="Optional. Your own Python for the model, such as one with torch for CUDA",
        subtype="FILE_PATH",
    )
    idle_minutes: IntProperty(
        name="Free Memory After",
        description="Minutes with nothing to do, after which the model's memory is given back",
        default=5,
        min=0,
    )

    def draw(self, context: bpy.types.Context) -> None:
        from ._setup import draw_preferences

        draw_preferences(self)


def _preferences() -> Any:
    """The add-on's preferences, or None unless Lipwright is installed as an extension."""
    assert bpy.context.preferences is not None
    addon = bpy.context.preferences.addons.get(PACKAGE)
    return addon.preferences if addon and PACKAGE.startswith("bl_ext.") else None


def _locate() -> "installation.Installation":
    from ..runtime import installation

    if not bpy.app.timers.is_registered(_free_memory):  # Until now, there was no worker to stop.
        bpy.app.timers.register(_free_memory, first_interval=_IDLE_CHECK_SECONDS, persistent=True)
    if not (chosen := _preferences()):
        return installation.Installation()
    return installation.Installation(bpy.path.abspath(chosen.python), is_extension=True)


def _free_memory() -> float:
    from ..runtime import worker

    if chosen := _preferences():
        worker.WORKER.stop_if_idle(60 * chosen.idle_minutes)
    return _IDLE_CHECK_SECONDS


CLASSES = (LipwrightPreferences,)


def register() -> None:
    locators.append(_locate)


def unregister() -> None:
    locators.remove(_locate)
    if bpy.app.timers.is_registered(_free_memory):
        from ..runtime import worker

        bpy.app.timers.unregister(_free_memory)
        worker.WORKER.stop()
