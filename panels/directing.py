"""The Corrections and Acting panels, and the menus of a phone and a word."""

from typing import TYPE_CHECKING, Any

import bpy

from ..operators._phones import EXAMPLES, LABELS, Choice, panel_take, readable_chart
from ..options.keying import KEYING_OPTIONS
from ..scene.properties import Take
from ._sidebar import Sidebar, draw_option
from ._status import Status
from ._widgets import paragraph

if TYPE_CHECKING:
    from ..scene.takes import chart as charts

_ROWS = 7
_STRENGTHS = {"Stronger": 1.5, "Weaker": 0.6, "Silence": 0.0}


class _Corrections(Sidebar):
    bl_label = "Corrections"
    bl_order = 45

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        layout, scene = self.layout, context.scene
        if not (chart := readable_chart(take)) or take != panel_take(scene):
            paragraph(layout, "Generate first. Then each sound can be corrected here.", "INFO")
            return
        layout.prop(scene.lipwright_phones, "shown")
        frame = Choice.frame(scene)
        chosen = chart.phones.index_at(frame)
        self._list(chart, chart.phones.place_of(frame) if chosen is None else chosen, chosen)
        if chosen is not None:
            self._fields(scene, chart.phones.entries[chosen])
        row = layout.row()
        row.enabled = bool(chart.phones.corrected)
        text = f"Revert All ({len(chart.phones.corrected)})"
        row.operator("lipwright.revert", text=text, icon="LOOP_BACK").everything = True

    def _list(self, chart: "charts.Chart", middle: int, chosen: int | None) -> None:
        """Only the phones around the playhead, so that a long take costs no more to draw."""
        entries, column = chart.phones.entries, self.layout.box().column(align=True)
        first, former = max(0, min(middle - _ROWS // 2, len(entries) - _ROWS)), None
        for index, entry in enumerate(entries[first : first + _ROWS], first):
            word, row = chart.words.at(entry.middle), column
            if chart.words.entries:
                row = column.split(factor=0.36, align=True)
                row.label(text=word.name if word and word != former else "", translate=False)
            row, former = row.split(factor=0.7, align=True), word
            row.operator(
                "lipwright.go_to_phone",
                text=entry.name if chart.words.entries else LABELS[entry.name],
                translate=False,
                icon=_icon(entry),
                emboss=index == chosen,
                depress=index == chosen,
            ).frame = entry.middle
            row.label(text=f"{entry.middle:.0f}")

    def _fields(self, scene: Any, entry: "charts.Entry") -> None:
        column = self.layout.column(align=True)
        row = column.row(align=True)
        row.menu("LIPWRIGHT_MT_change_phone", text=LABELS[entry.name], translate=False)
        row.menu("LIPWRIGHT_MT_add_phone", text="", icon="ADD")
        column.prop(scene.lipwright_phones, "strength", slider=True)
        row = column.row(align=True)
        row.prop(scene.lipwright_phones, "start")
        row.prop(scene.lipwright_phones, "end")
        row = column.row(align=True)
        row.operator("lipwright.correct", text="Silence", icon="MUTE_IPO_OFF").strength = 0
        row = row.row(align=True)
        row.enabled = entry.is_corrected
        row.operator("lipwright.revert", text="Revert", icon="LOOP_BACK")


class _Acting(Sidebar):
    bl_label = "Acting"
    bl_order = 50

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        layout = self.layout
        draw_option(layout, take, "influence")
        layout.label(text="Lip Sync Moves")
        regions = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
        for name, option in KEYING_OPTIONS.items():
            if option.section == "regions":
                regions.prop(take.options, name, toggle=True)
        if take.options.output == "action":
            layout.use_property_split = True
            layout.prop(take.options, "new_keys")


def _icon(entry: "charts.Entry") -> str:
    return (
        "MUTE_IPO_OFF" if not entry.strength else "GREASEPENCIL" if entry.is_corrected else "BLANK1"
    )


def _draw_phones(layout: Any, operator: str) -> None:
    row = layout.row()
    for look, phones in EXAMPLES.items():
        column = row.column()
        column.label(text=look)
        column.separator()
        for phone in phones:
            column.operator(operator, text=LABELS[phone], translate=False).phone = phone


def _draw_strengths(layout: Any, word: bool) -> None:
    for text, strength in _STRENGTHS.items():
        button = layout.operator("lipwright.correct", text=text)
        button.strength, button.word = strength, word
    layout.separator()
    layout.operator("lipwright.revert", text="Revert", icon="LOOP_BACK").word = word


class LIPWRIGHT_MT_change_phone(bpy.types.Menu):
    bl_label = "Change To"
    bl_description = "Change it to another phone"

    def draw(self, context: Any) -> None:
        _draw_phones(self.layout, "lipwright.correct")


class LIPWRIGHT_MT_add_phone(bpy.types.Menu):
    bl_label = "Add Phone"
    bl_description = "Add a short phone that was missed, at the current frame"

    def draw(self, context: Any) -> None:
        _draw_phones(self.layout, "lipwright.add_phone")


class LIPWRIGHT_MT_phone(bpy.types.Menu):
    bl_label = "Phone"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.menu("LIPWRIGHT_MT_change_phone")
        _draw_strengths(layout, word=False)


class LIPWRIGHT_MT_word(bpy.types.Menu):
    bl_label = "Word"

    def draw(self, context: Any) -> None:
        _draw_strengths(self.layout, word=True)


SUB_PANELS = (_Corrections, _Acting)
CLASSES = (LIPWRIGHT_MT_change_phone, LIPWRIGHT_MT_add_phone, LIPWRIGHT_MT_phone, LIPWRIGHT_MT_word)
