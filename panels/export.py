"""The Export panel."""

from typing import Any

from ..scene.properties import Take
from ._sidebar import Sidebar
from ._status import Status


def draw_export(layout: Any, scene: Any) -> None:
    column = layout.column(align=True)
    column.enabled = any(take.lines for take in scene.lipwright.takes)
    column.operator("lipwright.export", text="Export Scene...", icon="EXPORT").clips = False
    column.operator("lipwright.export", text="Export Clips...", icon="ACTION").clips = True


class _Export(Sidebar):
    bl_label = "Export"
    bl_order = 85

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        draw_export(self.layout, context.scene)


SUB_PANELS = (_Export,)
