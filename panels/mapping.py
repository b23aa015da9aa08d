"""The Mapping panel: Capture, the list of channels, presets, and other kinds of character."""

from collections.abc import Iterable
from typing import Any

import bpy

from ..errors import LipwrightError
from ..operators._poses import POSES, SHAPES
from ..options.settings import EMOTIONS
from ..scene.properties import Take
from ._sidebar import SubPanel, character
from ._status import Status
from ._widgets import paragraph

_HOW_TO_CAPTURE = (
    "To use your own mouth shapes or emotions, capture the face at rest. "
    "Then pose each one and click it."
)


class LIPWRIGHT_UL_mapping(bpy.types.UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, row: Any, icon: int, owner: Any, name: str
    ) -> None:
        from ..scene.characters import stored

        columns = layout.split(factor=0.7)
        columns.label(text=f"{row.source}: {stored.label(stored.control_of(row))}", translate=False)
        columns.prop(row, "gain", text="", emboss=False)

    def filter_items(self, context: Any, data: Any, name: str) -> Any:
        wanted, rows = self.filter_name.lower(), data.rows if self.filter_name else ()
        shown = (wanted in f"{row.source} {row.path}".lower() for row in rows)
        return [self.bitflag_filter_item * each for each in shown], []


class Mapping(SubPanel):
    bl_label = "Mapping"

    @classmethod
    def applies(cls, context: Any, now: Status) -> bool:
        return True  # With no character, it imports FLAME.

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        layout, is_recognised = self.layout, bool(now.survey.description)
        if mapping := _mapping_of(now):
            if not mapping.cue_set or not mapping.rows or mapping.rest_pose:
                paragraph(layout, _HOW_TO_CAPTURE)
                layout.operator("lipwright.capture_rest", icon=_tick(bool(mapping.rest_pose)))
                if mapping.rest_pose or not is_recognised:
                    _captures(layout, mapping, SHAPES)
                if mapping.rest_pose and not mapping.cue_set:
                    _captures(layout, mapping, EMOTIONS)
            _channels(layout, mapping, is_recognised)
            layout.separator()
            column = layout.column(align=True)
            column.operator("lipwright.set_up_drawings", text="Set Up 2D Mouth...", icon="IMAGE")
            if now.survey.guess or not is_recognised:
                column.operator("lipwright.read_vrm_names", icon="FILEBROWSER")
        layout.operator("lipwright.import_flame", icon="IMPORT")


def _mapping_of(now: Status) -> Any:
    from ..scene.characters.members import root_of, stored_mapping

    obj = character(now)
    try:
        root: Any = obj and root_of(obj)
    except LipwrightError:  # The main panel says why.
        return None
    return root and stored_mapping(root)


def _captures(layout: Any, mapping: Any, sources: Iterable[str]) -> None:
    from ..rigs.drawings import CAPTURED_CUES

    captured = {row.source for row in mapping.rows}
    column = layout.column(align=True)
    for source in sources:
        kept = CAPTURED_CUES.get(source, source) if mapping.cue_set else source
        row = column.row(align=True)
        posed, shown = row.row(align=True), row.row(align=True)
        posed.enabled, shown.enabled = bool(mapping.rest_pose), kept in captured
        label, icon = POSES[source][0], _tick(kept in captured)
        posed.operator("lipwright.capture", text=label, icon=icon).shape = source
        shown.operator("lipwright.preview_shape", text="", icon="HIDE_OFF").shape = kept
        row.operator("lipwright.capture_asset", text="", icon="ASSET_MANAGER").shape = source
        if source in EMOTIONS and source in captured:
            row.operator("lipwright.forget_emotion", text="", icon="X").shape = source


def _channels(layout: Any, mapping: Any, recognised: bool) -> None:
    from ..rigs import sources as rig_sources

    if all(row.source in rig_sources.FEELINGS for row in mapping.rows):
        row = layout.row(align=True)
        if recognised:
            row.operator("lipwright.edit_mapping", icon="PRESET")
        else:
            row.operator("lipwright.add_mapping_row", text="Add Row...", icon="ADD")
        row.operator("lipwright.load_mapping")
        return
    row = layout.row()
    row.template_list("LIPWRIGHT_UL_mapping", "", mapping, "rows", mapping, "active", rows=4)
    side = row.column(align=True)
    side.operator("lipwright.add_mapping_row", text="", icon="ADD")
    side.operator("lipwright.remove_mapping_row", text="", icon="REMOVE")
    side.separator()
    side.operator("lipwright.clear_mapping", text="", icon="TRASH")
    if mapping.active < len(mapping.rows):
        active, column = mapping.rows[mapping.active], layout.column(align=True)
        column.prop(active, "gain")
        column.prop(active, "offset")
        row = column.row(align=True)
        row.operator("lipwright.preview_shape", icon="HIDE_OFF").shape = active.source
        row.operator("lipwright.preview_shape", text="Rest", icon="LOOP_BACK")
    row = layout.row(align=True)
    row.operator("lipwright.save_mapping")
    row.operator("lipwright.load_mapping")


def _tick(done: bool) -> str:
    return "CHECKMARK" if done else "RADIOBUT_OFF"


CLASSES = (LIPWRIGHT_UL_mapping,)
