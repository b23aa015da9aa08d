"""The Lip Sync tab, in the 3D View and in the Sequencer."""

from typing import Any

import bpy

from ..common.discovery import modules_in
from ..operators._running import Running
from ..operators.record import LIPWRIGHT_OT_record
from ..options.keying import KEYING_OPTIONS
from ..scene.properties import Take
from . import add_mouth
from ._character import draw_survey
from ._setup import draw_notes
from ._sidebar import Sidebar, draw_section
from ._status import Status, refresh
from ._widgets import paragraph, progress
from .actor import draw_actor

_MOST_LINES_SHOWN = 12


class _Main(Sidebar):
    bl_label = "Lipwright"
    bl_space_type: str

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        layout = self.layout
        if add_mouth.draw_marking(layout, context):
            return
        draw_notes(layout, now.installation_problem)
        self._character(context, now)
        self._sound(context, take, now)
        if now.survey.description and self.bl_space_type == "VIEW_3D":
            _draw_record(layout)
        layout.separator(factor=0.5)
        if take.options.engine == "expressive":
            row = layout.split(factor=0.25)
            row.label(text="Style")
            row.menu("LIPWRIGHT_MT_styles", text=take.options.style or "Natural", translate=False)
        draw_section(layout, take, "main")
        if Running.now:
            progress(layout, Running.now)
        else:
            row = layout.row()
            row.scale_y, row.enabled = 1.5, not now.installation_problem
            row.operator("lipwright.generate", icon="PLAY_SOUND")
            if take.lines:
                layout.operator("lipwright.new_take", icon="FILE_REFRESH")
        if stale := take.character and now.stale.get(take.character.name):
            box = layout.box()
            paragraph(box, f"The take is stale: {stale}.", "ERROR")
            box.operator("lipwright.update", text="Update", icon="FILE_REFRESH")
        for notice in take.notices.splitlines():
            paragraph(layout, notice, "INFO")

    def _character(self, context: Any, now: Status) -> None:
        column = self.layout.column(align=True)
        column.label(text="Character")
        guess = now.character[0] if now.character else "Choose a character"
        column.prop(context.scene.lipwright, "character", text="", placeholder=guess)
        if now.locked:
            paragraph(self.layout, "It needs data of its own to hold keys.", "LINKED")
            self.layout.operator("lipwright.make_editable", icon="LIBRARY_DATA_OVERRIDE")
            return
        survey, obj = now.survey, now.character and bpy.data.objects.get(now.character)
        draw_survey(self.layout, survey)
        lacks = bool({"blink", "smile"} & set(survey.lacks))
        add_mouth.draw_offer(self.layout, obj or None, survey.has_no_mouth, lacks)
        if not survey.description:
            self.layout.operator("lipwright.add_demo_head", icon="USER")
        elif now.mute_object:
            text = f"Add a Mouth to {now.mute_object}"
            button = self.layout.operator("lipwright.add_mouth", text=text, translate=False)
            button.object = now.mute_object

    def _sound(self, context: Any, take: Take, now: Status) -> None:
        from ..scene import versions

        column = self.layout.column(align=True)
        column.label(text="Sound")
        editor = (bpy.data.scenes.get(now.edit) or context.scene).sequence_editor
        if not (now.has_sound and editor):
            column.operator("lipwright.open_sound", icon="FILEBROWSER")
            return
        column.row(align=True).prop(take, "source", expand=True)
        row = column.row(align=True)
        if take.source == "CHANNEL":
            row.prop(take, "channel")
        else:
            row.prop_search(take, "strip", editor, versions.ALL_STRIPS, text="", icon="SOUND")
            row.operator("lipwright.open_sound", text="", icon="FILEBROWSER")
        if not now.strips:
            paragraph(self.layout, "Choose a strip, or select some.", "ERROR")
        elif take.source == "CHANNEL" or not take.strip:
            paragraph(self.layout, now.strips, "CHECKMARK")


def _draw_record(layout: Any) -> None:
    row = layout.row(align=True)
    if LIPWRIGHT_OT_record.is_recording:
        row.alert = True
        row.operator("lipwright.stop_recording", icon="SNAP_FACE")
    else:
        row.operator("lipwright.record", icon="REC")
        row.operator("lipwright.choose_microphone", text="", icon="DOWNARROW_HLT")


class _Sliders(Sidebar):
    bl_label = "Sliders"
    bl_order = 35

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        draw_section(self.layout.column(align=True), take, "sliders")


class _Life(Sidebar):
    bl_label = "Blinks, Eyes and Head"
    bl_order = 40

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        self.layout.use_property_split = True
        draw_section(self.layout, take, "life")
        self.layout.prop(take, "gaze")


class _Keys(Sidebar):
    bl_label = "Keys"
    bl_order = 70

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        options, layout = take.options, self.layout
        layout.use_property_split = True
        for name, option in KEYING_OPTIONS.items():
            if option.section == "keys" and (name != "key_tolerance" or options.keys == "sparse"):
                layout.prop(options, name)
        column = layout.column()
        column.enabled = bool(take.lines)
        if options.output == "nla":
            column.operator("lipwright.flatten", icon="ACTION")
        column.operator("lipwright.redo_range", text="Redo Range...", icon="PREVIEW_RANGE")
        column.operator("lipwright.generate", text="Replace My Keys").replace_keys = True
        column.operator("lipwright.remove", icon="TRASH")


class _Cast(Sidebar):
    bl_label = "Characters and Lines"
    bl_order = 60

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        shown = take.character.name if take.character else ""
        for name, stale in now.stale.items():
            column = self.layout.column(align=True)
            icon = "ERROR" if stale else "USER"
            button = column.operator(
                "lipwright.choose", text=name, icon=icon, depress=name == shown
            )
            button.object = name
            if name == shown and take.lines:
                self._lines(column.box().column(align=True), take)
        self.layout.operator("lipwright.give_range", text="Speak Range...", icon="PREVIEW_RANGE")
        self.layout.operator("lipwright.generate_all", icon="COMMUNITY")

    def _lines(self, column: Any, take: Take) -> None:
        from ..scene.takes import dialogue

        for line in take.lines[:_MOST_LINES_SHOWN]:
            row = column.row()
            row.label(text=line.name, icon="SOUND", translate=False)
            row.operator("lipwright.remove_line", text="", icon="X", emboss=False).strip = line.name
            if frames := dialogue.describe(line):
                paragraph(column, frames, "BLANK1")
        if (more := len(take.lines) - _MOST_LINES_SHOWN) > 0:
            column.label(text=f"and {more} more")


class _Model(Sidebar):
    bl_label = "Model"
    bl_order = 90

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        self.layout.use_property_split = True
        draw_section(self.layout, take, "model")
        draw_actor(self.layout, take)


def _panels(space: str, ending: str) -> list[type]:
    main = f"LIPWRIGHT_PT_main{ending}"
    panels = [type(main, (_Main, bpy.types.Panel), {"bl_space_type": space})]
    bases = [b for m in modules_in(__package__).values() for b in getattr(m, "SUB_PANELS", ())]
    for base in sorted(bases, key=lambda base: base.bl_order):
        folded = {"bl_space_type": space, "bl_parent_id": main, "bl_options": {"DEFAULT_CLOSED"}}
        name = f"LIPWRIGHT_PT{base.__name__.lower()}{ending}"
        panels.append(type(name, (base, bpy.types.Panel), folded))
    return panels


SUB_PANELS = (_Sliders, _Life, _Keys, _Cast, _Model)
CLASSES = (*_panels("VIEW_3D", ""), *_panels("SEQUENCE_EDITOR", "_sequencer"))


def register() -> None:
    bpy.app.timers.register(refresh, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(refresh):
        bpy.app.timers.unregister(refresh)
