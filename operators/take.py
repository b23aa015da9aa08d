"""The buttons that need no model."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from ._browsing import Browsing
from ._running import Reporting, character_of
from .generate import character_argument


class LIPWRIGHT_OT_open_sound(Browsing, Reporting, bpy.types.Operator):
    """Add a sound or movie file as a strip at the current frame, for this character to speak"""

    bl_idname = "lipwright.open_sound"
    bl_label = "Open Sound"

    filter_folder: BoolProperty(default=True, options={"HIDDEN"})
    filter_sound: BoolProperty(default=True, options={"HIDDEN"})
    filter_movie: BoolProperty(default=True, options={"HIDDEN"})

    def act(self, context: Any) -> Iterable[str]:
        from .. import api
        from ..scene import versions
        from ..scene.strips import sound
        from ..scene.takes import takes

        edit = sound.sound_scene(context)
        strip = api.add_sound(edit, self.path, edit.frame_current)
        versions.show_in_sequencer(context, edit)
        take = takes.choices(context.scene, takes.chosen_character(context))
        take.source, take.strip = "STRIPS", strip.name
        return ()


class LIPWRIGHT_OT_choose(Reporting, bpy.types.Operator):
    """Show this character's sound and options"""

    bl_idname = "lipwright.choose"
    bl_label = "Choose Character"
    bl_options: Any = {"UNDO", "INTERNAL"}

    object: character_argument()

    def act(self, context: Any) -> Iterable[str]:
        from ..scene.takes import takes

        takes.choose(context.scene, character_of(context, self.object))
        return ()


class LIPWRIGHT_OT_make_editable(Reporting, bpy.types.Operator):
    """Make the library overrides that this character lacks, or its own copy of a shared mesh"""

    bl_idname = "lipwright.make_editable"
    bl_label = "Make Editable"

    object: character_argument()

    def act(self, context: Any) -> Iterable[str]:
        from .. import api

        api.make_editable(context.scene, character_of(context, self.object))
        return ()


class LIPWRIGHT_OT_flatten(Reporting, bpy.types.Operator):
    """Move the lip sync from its NLA strip into the active action, with your edits"""

    bl_idname = "lipwright.flatten"
    bl_label = "Flatten to Action"

    object: character_argument()

    def act(self, context: Any) -> Iterable[str]:
        from .. import api

        return api.flatten(context.scene, character_of(context, self.object))


class LIPWRIGHT_OT_remove_line(Reporting, bpy.types.Operator):
    """Stop the character speaking this strip. The strip stays"""

    bl_idname = "lipwright.remove_line"
    bl_label = "Remove Line"

    object: character_argument()
    strip: StringProperty(description="The strip's name", options={"HIDDEN", "SKIP_SAVE"})

    def act(self, context: Any) -> Iterable[str]:
        from .. import api

        return api.remove_line(context.scene, character_of(context, self.object), self.strip)


class LIPWRIGHT_OT_remove(Reporting, bpy.types.Operator):
    """Take this character's lip sync out, and put back what was there before"""

    bl_idname = "lipwright.remove"
    bl_label = "Remove Lip Sync"
    bl_options: Any = {"REGISTER", "UNDO"}

    object: character_argument()
    edits_too: BoolProperty(
        name="Remove My Edits Too",
        description="Forget the keys that you polished, which otherwise return with their sound",
        options={"SKIP_SAVE"},
    )

    def act(self, context: Any) -> Iterable[str]:
        from .. import api

        return api.remove(context.scene, character_of(context, self.object), self.edits_too)


CLASSES = (
    LIPWRIGHT_OT_open_sound,
    LIPWRIGHT_OT_choose,
    LIPWRIGHT_OT_make_editable,
    LIPWRIGHT_OT_flatten,
    LIPWRIGHT_OT_remove_line,
    LIPWRIGHT_OT_remove,
)
