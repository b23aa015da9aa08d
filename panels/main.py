"""The Lip Sync tab, in the 3D View and in the Sequencer."""

from typing import Any

import bpy

from ..operators._running import Running
from ..operators.record import LIPWRIGHT_OT_record
from ..scene.properties import Take
from . import add_mouth
from ._character import draw_survey
from ._setup import draw_notes
from ._sidebar import Sidebar, character, draw_options, section
from ._status import Status, refresh
from ._widgets import paragraph, progress
from .corrections import Corrections
from .keys import Keys
from .mapping import Mapping
from .performance import Performance
from .script import Script

_SUB_PANELS = (Script, Performance, Corrections, Mapping, Keys)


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
        if not now.survey.is_drawn:
            draw_options(layout, take, now, section("main"))
        if LIPWRIGHT_OT_record.is_recording:
            return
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
        survey = now.survey
        draw_survey(self.layout, survey)
        lacks = bool({"blink", "smile"} & set(survey.lacks))
        add_mouth.draw_offer(self.layout, character(now), survey.has_no_mouth, lacks)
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
    if LIPWRIGHT_OT_record.is_recording and Running.now:
        layout.progress(factor=Running.now.progress.fraction, text=Running.now.progress.text)
        row.alert = True
        row.operator("lipwright.stop_recording", icon="SNAP_FACE")
    else:
        row.operator("lipwright.record", icon="REC")
        row.operator("lipwright.choose_microphone", text="", icon="DOWNARROW_HLT")


def _panels(space: str, ending: str) -> list[type]:
    main = f"LIPWRIGHT_PT_main{ending}"
    panels = [type(main, (_Main, bpy.types.Panel), {"bl_space_type": space})]
    for base in _SUB_PANELS:
        if space == "VIEW_3D" or base is not Mapping:  # Capture needs the face in view.
            name = f"LIPWRIGHT_PT_{base.__name__.lower()}{ending}"
            place = {"bl_space_type": space, "bl_parent_id": main}
            panels.append(type(name, (base, bpy.types.Panel), place))
    return panels


CLASSES = (*_panels("VIEW_3D", ""), *_panels("SEQUENCE_EDITOR", "_sequencer"))


def register() -> None:
    bpy.app.timers.register(refresh, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(refresh):
        bpy.app.timers.unregister(refresh)
