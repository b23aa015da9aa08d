"""The choices that show while a mouth is being added, and the buttons to change it later."""

from typing import Any

import bpy

from ..operators.add_mouth import AddMouth
from ..options.mouths import COLOURS, MARKS
from ._widgets import paragraph


def draw_marking(layout: Any, context: Any) -> bool:
    """Returns whether a mouth is being added, and so there is nothing else to draw."""
    if not (marking := AddMouth.marking):
        return False
    choices = context.window_manager.lipwright_mouth
    paragraph(layout, marking.prompt, "RESTRICT_SELECT_OFF")
    row = layout.row(align=True)
    row.operator("lipwright.ask_marking", text="Mark Mouth").request = "mouth"
    eyes = row.row(align=True)
    eyes.enabled = len(marking.points) >= 3
    eyes.operator("lipwright.ask_marking", text="Mark Eyes").request = "eyes"
    layout.prop(choices, "mirror")
    column = layout.column(align=True)
    column.label(text=f"Kind: {marking.kind.title()}" if marking.kind else "Kind")
    column.row(align=True).prop(choices, "kind", expand=True)
    if marking.kind == "drawn":
        layout.row(align=True).prop(choices, "look", expand=True)
        row = layout.row(align=True)
        for part in COLOURS:
            row.prop(choices, part, text="")
    layout.prop(choices, "blinks")
    column = layout.column(align=True)
    column.label(text="Preview")
    column.grid_flow(row_major=True, columns=4, align=True).prop(choices, "preview", expand=True)
    for notice in marking.notices:
        paragraph(layout, notice, "INFO")
    row = layout.row()
    row.scale_y = 1.5
    row.operator("lipwright.ask_marking", text="Done", icon="CHECKMARK").request = "keep"
    row.operator("lipwright.ask_marking", text="Cancel").request = "cancel"
    return True


def draw_offer(layout: Any, root: bpy.types.Object | None, is_mute: bool, lacks: bool) -> None:
    """Whichever buttons fit a character that `is_mute`, or `lacks` a blink or a smile."""
    if root and any(each.get(MARKS) for each in (root, *root.children_recursive)):
        row = layout.row(align=True)
        row.operator(
            "lipwright.add_mouth", text="Edit Mouth", icon="GREASEPENCIL"
        ).object = root.name
        row.operator("lipwright.remove_mouth", text="", icon="TRASH").object = root.name
    elif root and (is_mute or lacks):
        row = layout.row()
        row.scale_y = 1.5 if is_mute else 1
        text = "Add a Mouth" if is_mute else "Add Blinks and a Smile"
        row.operator("lipwright.add_mouth", text=text, icon="ADD").object = root.name
