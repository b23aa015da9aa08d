"""Generate Lip Sync, and the other buttons that may need the model."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty

from ..options.keying import KEYING_OPTIONS
from ..options.settings import OPTIONS
from ..runtime.task import Task
from ..scene.properties import option_properties
from ._running import Dialog, Outcome, Running, Working, character_of

_ARGUMENT: Any = {"HIDDEN", "SKIP_SAVE"}


def character_argument() -> Any:
    return StringProperty(description="The character, if not the panel's", options=_ARGUMENT)


def _likely_range(scene: Any) -> tuple[int, int]:
    if scene.use_preview_range:
        return scene.frame_preview_start, scene.frame_preview_end
    return scene.frame_current, scene.frame_current + scene.render.fps


def _replace_keys(flags: Any) -> Any:
    return BoolProperty(
        name="Replace My Keys",
        description="Overwrite keys that you made or edited, where there is speech",
        options=flags,
    )


class LIPWRIGHT_OT_generate(Working, bpy.types.Operator):
    """Make the character speak the sound. Keys that you made or edited are kept"""

    bl_idname = "lipwright.generate"
    bl_label = "Generate Lip Sync"

    __annotations__ = option_properties(_ARGUMENT)
    object: character_argument()
    strip: StringProperty(description="The name of a sound or meta strip", options=_ARGUMENT)
    channel: IntProperty(description="A Sequencer channel to speak", min=0, options=_ARGUMENT)
    filepath: StringProperty(description="A sound file to add as a strip", options=_ARGUMENT)
    start_frame: IntProperty(description="Where that file starts", options=_ARGUMENT)
    replace_keys: _replace_keys(_ARGUMENT)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        if properties.replace_keys:
            return "Generate again, and overwrite your own keys where there is speech"
        return str(cls.__doc__)

    def task(self, context: Any) -> Task[list[str]]:
        from ..runtime.worker import WORKER

        WORKER.start()  # It starts on another core, while the rest is imported here.
        from ..scene.strips import sound
        from ..scene.takes import lines, takes
        from ..workflows import requests

        scene, character = context.scene, character_of(context, self.object)
        take, edit = takes.choices(scene, character), sound.sound_scene(context)
        given = {name: getattr(self, name) for name in OPTIONS | KEYING_OPTIONS if self._has(name)}
        if self.filepath:
            start = self.start_frame if self._has("start_frame") else scene.frame_start
            path = Path(bpy.path.abspath(self.filepath))
            return requests.speaking_file(scene, character, path, start, in_panel=True, **given)
        channel = self.channel or (None if self.strip else lines.channel_of(take))
        heard = lines.chosen_strips(edit, channel, self.strip or take.strip)
        return requests.speaking(scene, character, heard, channel, given, self.replace_keys, True)

    def _has(self, name: str) -> bool:
        return self.properties.is_property_set(name)


class LIPWRIGHT_OT_generate_all(Working, bpy.types.Operator):
    """Generate lip sync for every character that has been given sound"""

    bl_idname = "lipwright.generate_all"
    bl_label = "Generate All"

    def task(self, context: Any) -> Task[list[str]]:
        from .. import api
        from ..scene.strips import sound

        return api.generating_all(context.scene, sound.sound_scene(context))


class LIPWRIGHT_OT_update(Working, bpy.types.Operator):
    """Make the lip sync follow its strips, style and gaze target as they are now. Edits are kept"""

    bl_idname = "lipwright.update"
    bl_label = "Update Lip Sync"

    object: character_argument()

    def task(self, context: Any) -> Task[list[str]]:
        from .. import api

        return api.updating(context.scene, character_of(context, self.object))


class LIPWRIGHT_OT_new_take(Working, bpy.types.Operator):
    """Perform the lines again, a little differently. Your edits and corrections are kept"""

    bl_idname = "lipwright.new_take"
    bl_label = "New Take"

    object: character_argument()

    def task(self, context: Any) -> Task[list[str]]:
        from .. import api

        return api.taking_anew(context.scene, character_of(context, self.object))


class LIPWRIGHT_OT_give_range(Dialog, bpy.types.Operator):
    """Make this character speak some frames of a strip, while the others who speak it listen"""

    bl_idname = "lipwright.give_range"
    bl_label = "Speak Range"

    object: character_argument()
    first: IntProperty(
        name="First Frame", description="Where it starts to speak", options={"SKIP_SAVE"}
    )
    last: IntProperty(
        name="Last Frame", description="The last that it speaks", options={"SKIP_SAVE"}
    )
    strip: StringProperty(
        name="Strip", description="Leave empty for the one that plays there", options={"SKIP_SAVE"}
    )

    def task(self, context: Any) -> Task[list[str]]:
        from .. import api
        from ..scene.strips import sound

        character, edit = character_of(context, self.object), sound.sound_scene(context)
        return api.giving_range(context.scene, character, self.first, self.last, edit, self.strip)

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        if self.properties.is_property_set("last"):
            return self.start(context)
        self.first, self.last = _likely_range(context.scene)
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, context: Any) -> None:
        from ..scene import versions
        from ..scene.strips import sound

        layout: Any = self.layout
        layout.use_property_split = True
        layout.prop(self, "first")
        layout.prop(self, "last")
        if editor := sound.sound_scene(context).sequence_editor:
            layout.prop_search(self, "strip", editor, versions.ALL_STRIPS, icon="SOUND")


class LIPWRIGHT_OT_redo_range(Dialog, bpy.types.Operator):
    """Perform some frames again with the current Take and Style, and blend them in"""

    bl_idname = "lipwright.redo_range"
    bl_label = "Redo Range"

    object: character_argument()
    first: IntProperty(name="First Frame", description="Where the new part starts to blend in")
    last: IntProperty(name="Last Frame", description="Where it has blended out")
    style_strength: FloatProperty(
        name="Strength",
        description="How lively the mouth is in this range",
        default=1,
        min=0,
        max=2,
        options={"SKIP_SAVE"},
    )
    replace_keys: _replace_keys({"SKIP_SAVE"})
    revert: BoolProperty(
        name="Revert",
        description="Take back the ranges that were redone on these frames, and redo nothing",
        options={"SKIP_SAVE"},
    )

    def task(self, context: Any) -> Task[list[str]]:
        from .. import api

        scene, character = context.scene, character_of(context, self.object)
        if self.revert:
            return api.revert_range(scene, character, self.first, self.last)
        has_strength = self.properties.is_property_set("style_strength")
        strength = self.style_strength if has_strength else None
        range_ = self.first, self.last
        return (
            yield from api.redoing_range(scene, character, *range_, strength, self.replace_keys)
        )

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        from ..scene.takes import takes

        if self.properties.is_property_set("style_strength"):
            return self.start(context)
        scene = context.scene
        self.first, self.last = _likely_range(scene)
        options = takes.choices(scene, takes.chosen_character(context)).options
        self.style_strength = options.style_strength
        return context.window_manager.invoke_props_dialog(self)


class LIPWRIGHT_OT_cancel(bpy.types.Operator):
    """Stop, and leave everything as it was"""

    bl_idname = "lipwright.cancel"
    bl_label = "Cancel"
    bl_options: Any = {"INTERNAL"}

    def execute(self, context: Any) -> Outcome:
        if Running.now:
            Running.now.end()
        return {"FINISHED"}


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _cancel_on_undo(*_: object) -> None:
    """Undo frees the scene that the task holds."""
    if Running.now and Running.now.takes_esc:
        Running.now.end()


CLASSES = (
    LIPWRIGHT_OT_generate,
    LIPWRIGHT_OT_generate_all,
    LIPWRIGHT_OT_update,
    LIPWRIGHT_OT_new_take,
    LIPWRIGHT_OT_give_range,
    LIPWRIGHT_OT_redo_range,
    LIPWRIGHT_OT_cancel,
)


def register() -> None:
    bpy.app.handlers.undo_pre.append(_cancel_on_undo)
    bpy.app.handlers.redo_pre.append(_cancel_on_undo)


def unregister() -> None:
    if Running.now:
        Running.now.end()
    bpy.app.handlers.undo_pre.remove(_cancel_on_undo)
    bpy.app.handlers.redo_pre.remove(_cancel_on_undo)
