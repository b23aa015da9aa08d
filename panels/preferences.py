"""The add-on's preferences, and the worker as they describe it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import IntProperty, StringProperty

from ..runtime import locators

if TYPE_CHECKING:
    from ..runtime import installation

_PACKAGE = str(__package__).rpartition(".")[0]
_IDLE_CHECK_SECONDS = 10.0


class LipwrightPreferences(bpy.types.AddonPreferences):
    bl_idname = _PACKAGE

    python: StringProperty(
        name="Python",
        description="A Python 3.11 or later that has Lipwright's packages, in place of Set Up",
        subtype="FILE_PATH",
    )
    encoder_folder: StringProperty(
        name="Encoder Folder",
        description="A folder with the files of facebook/wav2vec2-base-960h, for working offline",
        subtype="DIR_PATH",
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
    """None unless Lipwright is installed as an extension."""
    assert bpy.context.preferences is not None
    addon = bpy.context.preferences.addons.get(_PACKAGE)
    return addon.preferences if addon and _PACKAGE.startswith("bl_ext.") else None


def _locate() -> "installation.Installation":
    from ..runtime import environment, installation

    if not bpy.app.timers.is_registered(_free_memory):  # Until now, there was no worker to stop.
        bpy.app.timers.register(_free_memory, first_interval=_IDLE_CHECK_SECONDS, persistent=True)
    if not (chosen := _preferences()):
        return installation.Installation()
    return installation.Installation(
        own_python=bpy.path.abspath(chosen.python),
        encoder_folder=bpy.path.abspath(chosen.encoder_folder),
        environment=environment.Environment(Path(bpy.utils.extension_path_user(_PACKAGE))),
        online=bpy.app.online_access,
    )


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
