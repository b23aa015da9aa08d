"""What a script can do besides time the words: cast a dialogue, direct it, and speak it."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.props import BoolProperty, FloatProperty, IntProperty, StringProperty

from ..errors import LipwrightError
from ..options.manners import FACTORS, LIMITS, NEUTRAL
from ..options.settings import OPTIONS
from ..runtime.task import Task
from ..scene.properties import Take, read_options
from ._browsing import Browsing
from ._running import Dialog, Outcome, Reporting, Working, character_of
from .generate import character_argument

_ARGUMENT: Any = {"HIDDEN", "SKIP_SAVE"}


def value_property(name: str, **extras: Any) -> Any:
    """A property for one of the values that a direction is understood as."""
    label, (low, high) = OPTIONS[name].label, LIMITS[name]
    about = "multiplies" if name in FACTORS else "adds to"
    about = f"What the direction {about} the {label} slider{' by' * (name in FACTORS)}"
    return FloatProperty(
        name=label, description=about, default=NEUTRAL[name], min=low, max=high, **extras
    )


def _take(context: Any) -> Take:
    from ..scene.takes import takes

    return takes.choices(context.scene, takes.chosen_character(context))


def _strip_argument() -> Any:
    return StringProperty(description="The strip, if not the panel's", options=_ARGUMENT)


class LIPWRIGHT_OT_open_script(Browsing, Reporting, bpy.types.Operator):
    """Use a text, screenplay or subtitle file as this character's script"""

    bl_idname = "lipwright.open_script"
    bl_label = "Open Script"

    filter_glob: StringProperty(
        default="*.txt;*.srt;*.vtt;*.ass;*.ssa;*.fountain", options={"HIDDEN"}
    )

    def act(self, context: Any) -> Iterable[str]:
        from ..screenplay.files import read_script_file

        script = read_script_file(self.path)
        text = _take(context).script_text = bpy.data.texts.new(self.path.name)
        text.from_string("\n".join(script.splitlines()))
        return ()


class LIPWRIGHT_OT_speak_script(Working, bpy.types.Operator):
    """Add a strip at the current frame in which a scratch voice says the script, and animate it"""

    bl_idname = "lipwright.speak_script"
    bl_label = "Speak Script"

    object: character_argument()

    def task(self, context: Any) -> Task[list[str]]:
        from ..workflows import scripts

        scene, character = context.scene, character_of(context, self.object)
        return scripts.speaking_script(scene, character, scene.frame_current)


class LIPWRIGHT_OT_split_by_names(Working, bpy.types.Operator):
    """Give each speech of the script to the character that has its name"""

    bl_idname = "lipwright.split_by_names"
    bl_label = "Split by Names"

    strip: _strip_argument()

    def task(self, context: Any) -> Task[list[str]]:
        from ..scene.strips import sound
        from ..workflows import speakers

        take, edit = _take(context), sound.sound_scene(context)
        strip, settings = self.strip or take.strip, read_options(take.options).settings
        script = speakers.script_for(take, edit, strip)
        return speakers.splitting_by_names(context.scene, edit, strip, script, settings)


class LIPWRIGHT_OT_split_by_voice(Working, bpy.types.Operator):
    """Share the strip out by its voices or channels, among the selected characters or else all"""

    bl_idname = "lipwright.split_by_voice"
    bl_label = "Split by Voice"

    strip: _strip_argument()

    def task(self, context: Any) -> Task[list[str]]:
        from ..scene.strips import sound
        from ..scene.takes import takes
        from ..workflows import speakers

        every, chosen = takes.candidates(context.scene), takes.chosen_character(context)
        selected = [
            root for root in every if any(o.select_get() for o in (root, *root.children_recursive))
        ]
        all_speak, take = len(selected) > 1, _take(context)
        return speakers.splitting_by_voice(
            context.scene,
            sound.sound_scene(context),
            self.strip or take.strip,
            sorted(selected if all_speak else every, key=lambda root: root != chosen),
            read_options(take.options).settings,
            all_speak,
        )


class LIPWRIGHT_OT_give_turn(Working, bpy.types.Operator):
    """Give the turn at this frame to another character"""

    bl_idname = "lipwright.give_turn"
    bl_label = "Give Turn"

    frame: FloatProperty(description="A frame of the turn, if not the current", options=_ARGUMENT)
    strip: StringProperty(description="If several play there", options=_ARGUMENT)
    object: StringProperty(description="Who gets it. Empty for nobody", options=_ARGUMENT)
    whole_voice: BoolProperty(description="Swap all of the two speakers' turns", options=_ARGUMENT)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        swap = "Swap all the turns of the character who speaks at this frame with another's"
        return swap if properties.whole_voice else str(cls.__doc__)

    def task(self, context: Any) -> Task[list[str]]:
        from ..scene.strips import sound
        from ..workflows import speakers

        character = character_of(context, self.object) if self.object else None
        edit, frame = sound.sound_scene(context), self._frame(context)
        return speakers.giving_turn(
            context.scene, edit, self.strip, frame, character, self.whole_voice
        )

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        """With only one other character there is nothing to ask."""
        from ..scene.strips import sound
        from ..scene.takes import takes
        from ..workflows import speakers

        if self.properties.is_property_set("object"):
            return self.start(context)
        given = {
            "frame": self._frame(context),
            "strip": self.strip,
            "whole_voice": self.whole_voice,
        }
        try:
            edit = sound.sound_scene(context)
            speaker = speakers.turn_at(context.scene, edit, self.strip, given["frame"])[2][2]
        except LipwrightError as error:
            return self.refused(error)
        others = [each.name for each in takes.candidates(context.scene) if each != speaker]
        if len(others) == 1:
            self.object = others[0]
            return self.start(context)

        def draw(menu: Any, _context: Any) -> None:
            menu.layout.operator_context = "INVOKE_DEFAULT"
            for name in [*others, ""]:
                button = menu.layout.operator("lipwright.give_turn", text=name or "Nobody")
                for key, value in (given | {"object": name}).items():
                    setattr(button, key, value)

        context.window_manager.popup_menu(draw, title="Give To")
        return {"INTERFACE"}

    def _frame(self, context: Any) -> float:
        return (
            self.frame if self.properties.is_property_set("frame") else context.scene.frame_current
        )


class LIPWRIGHT_OT_edit_direction(Dialog, bpy.types.Operator):
    """See and change what this direction was understood as. Changes are written into the script"""

    bl_idname = "lipwright.edit_direction"
    bl_label = "Edit Direction"
    bl_options: Any = {"UNDO", "INTERNAL"}

    __annotations__ = {name: value_property(name, options={"SKIP_SAVE"}) for name in NEUTRAL}
    number: IntProperty(description="Which of the script's directions, from 0", options=_ARGUMENT)

    def task(self, context: Any) -> Task[list[str]]:
        from ..workflows import scripts

        given = filter(self.properties.is_property_set, NEUTRAL)
        values = {name: getattr(self, name) for name in given}
        return scripts.editing_direction(_take(context), self.number, values)

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        from ..motion.manners import understand
        from ..workflows import scripts

        try:
            direction = scripts.written_direction(_take(context), self.number)[1]
        except LipwrightError as error:
            return self.refused(error)
        for name, value in (NEUTRAL | understand(direction).values).items():
            setattr(self, name, value)
        return context.window_manager.invoke_props_dialog(self, title=direction[:40])

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        column = layout.column(align=True)
        for name in NEUTRAL:
            column.prop(self, name, slider=True)


CLASSES = (
    LIPWRIGHT_OT_open_script,
    LIPWRIGHT_OT_speak_script,
    LIPWRIGHT_OT_split_by_names,
    LIPWRIGHT_OT_split_by_voice,
    LIPWRIGHT_OT_give_turn,
    LIPWRIGHT_OT_edit_direction,
)
