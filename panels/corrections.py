"""The Corrections panel, and the menus of a phone, an event and a word."""

from typing import TYPE_CHECKING, Any

import bpy

from ..operators._phones import (
    EVENT_LABELS,
    LABELS,
    SOUNDS,
    SPELLINGS,
    Choice,
    panel_take,
    readable_chart,
)
from ..scene.properties import Take
from ._mouths import icon_of
from ._sidebar import SubPanel
from ._status import Status
from ._sync import draw_sync
from ._widgets import paragraph

if TYPE_CHECKING:
    from ..scene.takes import chart as charts

_LISTED = 5
_STRENGTHS = {"Stronger": 1.5, "Weaker": 0.6, "Silence": 0.0}


class Corrections(SubPanel):
    bl_label = "Corrections"

    @classmethod
    def applies(cls, context: Any, now: Status) -> bool:
        return bool(now.survey.description and now.has_sound)

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        _draw_corrections(self.layout, context.scene, take)
        self.layout.separator(type="LINE")
        if take.lines:
            self.layout.operator("lipwright.redo_range", text="Redo Range...", icon="PREVIEW_RANGE")
        draw_sync(self.layout, context.scene, now)


def _draw_corrections(layout: Any, scene: Any, take: Take) -> None:
    """The controls come first, so that they stay on the screen however short the sidebar is."""
    if not (chart := readable_chart(take)) or take != panel_take(scene):
        paragraph(layout, "Generate first. Then each sound can be corrected here.", "INFO")
        return
    frame = Choice.frame(scene)
    _draw_doubts(layout, scene, chart)
    if entry := chart.at(frame):
        _draw_fields(layout, scene, entry)
    _draw_list(layout, chart, frame)
    if chart.corrected:
        text = f"Revert All ({len(chart.corrected)})"
        layout.operator("lipwright.revert", text=text, icon="LOOP_BACK").everything = True


def _draw_doubts(layout: Any, scene: Any, chart: "charts.Chart") -> None:
    row, count = layout.row(align=True), len(chart.doubts.entries)
    row.operator("lipwright.next_doubt", text="", icon="TRIA_LEFT").backwards = True
    row.operator("lipwright.next_doubt", text=f"Next Doubt ({count})" if count else "No Doubts")
    row.separator()
    row.prop(scene.lipwright_phones, "shown", text="", icon="TIME")


def _draw_fields(layout: Any, scene: Any, entry: "charts.Entry") -> None:
    column, kind = layout.column(align=True), "event" if entry.is_event else "phone"
    row, label = column.row(align=True), LABELS.get(entry.name, entry.name.title())
    row.menu(f"LIPWRIGHT_MT_change_{kind}", text=label, icon_value=icon_of(entry.name))
    row.menu("LIPWRIGHT_MT_add", text="", icon="ADD")
    column.prop(scene.lipwright_phones, "strength", slider=True)
    row = column.row(align=True)
    row.prop(scene.lipwright_phones, "start")
    row.prop(scene.lipwright_phones, "end")
    row = column.row(align=True)
    if entry.is_event:
        row.operator("lipwright.remove_event", text="Remove", icon="X")
    else:
        row.operator("lipwright.correct", text="Silence", icon="MUTE_IPO_OFF").strength = 0
    row = row.row(align=True)
    row.enabled = entry.is_corrected
    revert = "lipwright.revert_event" if entry.is_event else "lipwright.revert"
    row.operator(revert, text="Revert", icon="LOOP_BACK")


def _draw_list(layout: Any, chart: "charts.Chart", frame: float) -> None:
    """The phones on each side of the playhead, in a row, as they are on the timeline."""
    entries, chosen = chart.phones.entries, chart.phones.index_at(frame)
    middle = chart.phones.place_of(frame) if chosen is None else chosen
    first = max(0, min(middle - _LISTED // 2, len(entries) - _LISTED))
    row = layout.grid_flow(row_major=True, columns=_LISTED, even_columns=True, align=True)
    for index, entry in enumerate(entries[first : first + _LISTED], first):
        shown = chart.at(entry.middle) or entry
        column, looks = row.column(align=True), {"emboss": index == chosen, "translate": False}
        picture = {"text": "", "icon_value": icon_of(shown.name)}
        for part in (picture, {"text": SPELLINGS.get(shown.name, shown.name)}):
            column.operator("lipwright.go_to_phone", **part, **looks).frame = entry.middle


def _draw_phones(layout: Any, operator: str) -> None:
    row = layout.row()
    for look, phones in SOUNDS.items():
        column = row.column()
        column.label(text=look)
        column.separator()
        for phone in [*phones, *["SIL"] * (look == "Closed")]:
            column.operator(operator, text=LABELS[phone], icon_value=icon_of(phone)).phone = phone


def _draw_events(layout: Any, operator: str) -> None:
    for event in EVENT_LABELS:
        layout.operator(operator, text=event.title(), icon_value=icon_of(event)).event = event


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


class LIPWRIGHT_MT_change_event(bpy.types.Menu):
    bl_label = "Change To"
    bl_description = "Change it to another event"

    def draw(self, context: Any) -> None:
        _draw_events(self.layout, "lipwright.correct_event")


class LIPWRIGHT_MT_add(bpy.types.Menu):
    bl_label = "Add"
    bl_description = "Add a laugh, a scream or another event, or a phone that was missed"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        _draw_events(layout, "lipwright.add_event")
        layout.separator()
        layout.menu("LIPWRIGHT_MT_add_phone", text="Phone")


class LIPWRIGHT_MT_event(bpy.types.Menu):
    bl_label = "Event"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.menu("LIPWRIGHT_MT_change_event")
        for text in ("Stronger", "Weaker"):
            layout.operator("lipwright.correct_event", text=text).strength = _STRENGTHS[text]
        layout.operator("lipwright.remove_event", text="Remove")
        layout.separator()
        layout.operator("lipwright.revert_event", text="Revert", icon="LOOP_BACK")


class LIPWRIGHT_MT_phone(bpy.types.Menu):
    bl_label = "Phone"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.menu("LIPWRIGHT_MT_change_phone")
        layout.menu("LIPWRIGHT_MT_add")
        _draw_strengths(layout, word=False)


class LIPWRIGHT_MT_word(bpy.types.Menu):
    bl_label = "Word"

    def draw(self, context: Any) -> None:
        _draw_strengths(self.layout, word=True)


CLASSES = (
    LIPWRIGHT_MT_change_phone,
    LIPWRIGHT_MT_change_event,
    LIPWRIGHT_MT_add_phone,
    LIPWRIGHT_MT_add,
    LIPWRIGHT_MT_event,
    LIPWRIGHT_MT_phone,
    LIPWRIGHT_MT_word,
)
