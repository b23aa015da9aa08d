"""The Pose to Pose panel."""

from typing import Any

from ..scene.properties import Take
from ._sidebar import Sidebar, draw_option
from ._status import Status


class _Poses(Sidebar):
    bl_label = "Pose to Pose"
    bl_order = 55

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        draw_option(self.layout, take, "pose_to_pose")
        column = self.layout.column(align=True)
        column.active = take.options.pose_to_pose
        for name in ("pose_hold", "pose_snap", "pose_lead"):
            draw_option(column, take, name)


SUB_PANELS = (_Poses,)
