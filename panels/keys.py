"""The Keys and Export panel."""

from typing import Any

from ..scene.properties import Take
from ._sidebar import SubPanel, draw_options, labelled, section
from ._status import Status


class Keys(SubPanel):
    bl_label = "Keys and Export"

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        layout, options = self.layout, take.options
        if any(each.lines for each in context.scene.lipwright.takes):
            row = layout.row(align=True)
            row.operator("lipwright.export", text="Export Scene...", icon="EXPORT").clips = False
            row.operator("lipwright.export", text="Clips...", icon="ACTION").clips = True
            layout.separator(factor=0.5)
        shown = {
            "keys": True,
            "key_tolerance": options.keys == "sparse",
            "output": True,
            "new_keys": options.output == "action",
        }
        draw_options(labelled(layout), take, now, (name for name in shown if shown[name]))
        if not now.survey.is_drawn:
            draw_options(layout, take, now, ["influence"])
            layout.label(text="Lip Sync Moves")
            regions = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
            draw_options(regions, take, now, section("regions"), toggle=True)
        if take.lines:
            layout.separator(factor=0.5)
            column = layout.column(align=True)
            if options.output == "nla":
                column.operator("lipwright.flatten", icon="ACTION")
            column.operator("lipwright.generate", text="Replace My Keys").replace_keys = True
            column.operator("lipwright.remove", icon="TRASH")
