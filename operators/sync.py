"""Check Sync, and what follows from it."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty

from ..runtime.task import Task
from ._running import Outcome, Reporting, Working, character_of
from .generate import character_argument

_ARGUMENT: Any = {"HIDDEN", "SKIP_SAVE"}


class LIPWRIGHT_OT_check_sync(Working, bpy.types.Operator):
    """Measure how far the mouth's animation is off the sound, and mark where it fits badly"""

    bl_idname = "lipwright.check_sync"
    bl_label = "Check Sync"

    object: character_argument()
    strip: StringProperty(description="The name of a sound or meta strip", options=_ARGUMENT)
    channel: IntProperty(description="A Sequencer channel to check", min=0, options=_ARGUMENT)

    def task(self, context: Any) -> Task[list[str]]:
        from .. import api
        from ..scene.strips import sound
        from ..scene.takes import lines, takes

        scene, character = context.scene, character_of(context, self.object)
        take = takes.choices(scene, character)
        edit = lines.edit_of(take) if take.lines else sound.sound_scene(context)
        is_given = self.strip or self.channel
        heard = lines.chosen_strips(edit, self.channel, self.strip) if is_given else []
        return [(yield from api.checking_sync(scene, character, edit, heard)).summary]

    def finished(self, notices: Iterable[str]) -> Outcome:
        self.report({"INFO"}, " ".join(notices))
        return {"FINISHED"}


class LIPWRIGHT_OT_shift_mouth(Reporting, bpy.types.Operator):
    """Move the mouth's animation in time: a take by its Time Offset, or else its keys"""

    bl_idname = "lipwright.shift_mouth"
    bl_label = "Shift Mouth"

    object: character_argument()
    frames: IntProperty(
        description="How many frames later. The default undoes what Check Sync found",
        options=_ARGUMENT,
    )
    frame_start: IntProperty(description="The first frame of the sound", options=_ARGUMENT)
    frame_end: IntProperty(description="The last frame of the sound", options=_ARGUMENT)

    def act(self, context: Any) -> Iterable[str]:
        from .. import api
        from ..scene import characters
        from ..scene.takes import sync_report

        character, report = (
            character_of(context, self.object),
            sync_report.read_report(context.scene),
        )
        given = self.properties.is_property_set
        arguments: dict[str, Any] = {"frames": self.frames}
        if (
            report
            and report.character == characters.root_of(character).name
            and not given("frames")
        ):
            frames = -(report.frames_late or 0)
            arguments = {"frames": frames, "first": report.first, "last": report.last}
        for name, own in (("first", "frame_start"), ("last", "frame_end")):
            if given(own):
                arguments[name] = getattr(self, own)
        api.shift_mouth(context.scene, character, **arguments)
        return ()


class LIPWRIGHT_OT_show_weak_sync(bpy.types.Operator):
    """Go to this stretch, and make it the preview range"""

    bl_idname = "lipwright.show_weak_sync"
    bl_label = "Go to Weak Stretch"
    bl_options: Any = {"UNDO", "INTERNAL"}

    frame_start: IntProperty(options=_ARGUMENT)
    frame_end: IntProperty(options=_ARGUMENT)

    def execute(self, context: Any) -> Outcome:
        from ..scene.strips import sound

        scene, run_up = context.scene, round(sound.fps(context.scene) / 4)
        scene.use_preview_range = True
        scene.frame_preview_start = self.frame_start - run_up
        scene.frame_preview_end = self.frame_end + run_up
        scene.frame_set(self.frame_start)
        return {"FINISHED"}


class LIPWRIGHT_OT_clear_sync(Reporting, bpy.types.Operator):
    """Remove what Check Sync found, and its markers"""

    bl_idname = "lipwright.clear_sync"
    bl_label = "Clear Sync Check"

    def act(self, context: Any) -> Iterable[str]:
        from ..scene.takes import sync_report

        sync_report.show_report(context.scene, None)
        return ()


CLASSES = (
    LIPWRIGHT_OT_check_sync,
    LIPWRIGHT_OT_shift_mouth,
    LIPWRIGHT_OT_show_weak_sync,
    LIPWRIGHT_OT_clear_sync,
)
