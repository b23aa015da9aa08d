"""The Performance panel."""

from typing import Any

from ..scene.properties import Take
from ._sidebar import SubPanel, draw_options, labelled, section
from ._status import Status
from .actor import draw_actor
from .direction import draw_direction


class Performance(SubPanel):
    bl_label = "Performance"

    def draw_take(self, context: Any, take: Take, now: Status) -> None:
        if now.survey.is_drawn:
            draw_options(self.layout, take, now, ["time_offset"])
        else:
            draw_direction(self.layout, take)
            self._emotion(take, now)
            draw_options(self.layout.column(align=True), take, now, section("sliders"))
            self._life(take, now)
        self.layout.separator(type="LINE")
        draw_options(column := labelled(self.layout), take, now, section("model"))
        draw_actor(column, take)

    def _emotion(self, take: Take, now: Status) -> None:
        draw_options(labelled(self.layout), take, now, ["emotion"])
        draw_options(self.layout.column(align=True), take, now, section("emotion"))
        self.layout.separator(type="LINE")

    def _life(self, take: Take, now: Status) -> None:
        draw_options(column := labelled(self.layout), take, now, section("life"))
        if "gaze" not in now.survey.unused_options:
            column.prop(take, "gaze")
        switch, *details = section("poses")
        draw_options(column, take, now, [switch, *details * take.options.pose_to_pose])
