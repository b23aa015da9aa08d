"""Next Doubt: going from one doubtful phone to the next, and playing round each."""

from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty

from ._correcting import ARGUMENT, redraw_timelines
from ._phones import Choice, panel_take, readable_chart
from ._running import Outcome

_AROUND_SECONDS = 0.5
_POLL_SECONDS = 0.02


class LIPWRIGHT_OT_next_doubt(bpy.types.Operator):
    """Go to the next place where the model was unsure, and play the second around it"""

    bl_idname = "lipwright.next_doubt"
    bl_label = "Next Doubt"

    backwards: BoolProperty(description="Go to the one before", options=ARGUMENT)
    _playing: ClassVar[Any] = None  # Naming the class here would hang bpy 4.5 at exit.

    @classmethod
    def poll(cls, context: Any) -> bool:
        chart = readable_chart(panel_take(context.scene))
        return bool(chart and chart.doubts.entries)

    def execute(self, context: Any) -> Outcome:
        scene, chart = context.scene, readable_chart(panel_take(context.scene))
        assert chart is not None
        doubts, frame = chart.doubts, Choice.frame(scene)
        index = doubts.place_of(frame)
        if self.backwards:
            index -= 1 + (doubts.index_at(frame) is not None)
        self._doubt = doubts.entries[index % len(doubts.entries)]
        Choice.go_to(scene, self._doubt.middle)
        redraw_timelines()
        return {"FINISHED"}

    def invoke(self, context: Any, event: Any) -> Outcome:
        if former := LIPWRIGHT_OT_next_doubt._playing:
            former._stop(context)
        self.execute(context)
        if context.screen.is_animation_playing:
            return {"FINISHED"}
        render = context.scene.render
        around = _AROUND_SECONDS * render.fps / render.fps_base
        self._last, self._reached = self._doubt.end + around, round(self._doubt.start - around)
        self._reached = context.scene.frame_current = max(self._reached, context.scene.frame_start)
        _show(context, self._doubt.middle)
        bpy.ops.screen.animation_play()
        self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        LIPWRIGHT_OT_next_doubt._playing = self
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Outcome:
        if self._timer:
            frame = context.scene.frame_current
            has_wrapped, self._reached = frame < self._reached, frame
            if frame < self._last and not has_wrapped and context.screen.is_animation_playing:
                return {"PASS_THROUGH"}
            self._stop(context)
        return {"FINISHED", "PASS_THROUGH"}

    def cancel(self, context: Any) -> None:
        if self._timer:
            context.window_manager.event_timer_remove(self._timer)
            self._timer = LIPWRIGHT_OT_next_doubt._playing = None

    def _stop(self, context: Any) -> None:
        self.cancel(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        Choice.go_to(context.scene, self._doubt.middle)
        redraw_timelines()


def _show(context: Any, frame: float) -> None:
    """Scroll each timeline that does not show the frame."""
    for area in context.screen.areas:
        region = next((each for each in area.regions if each.type == "WINDOW"), None)
        if region and area.type == "DOPESHEET_EDITOR":
            first, last = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
            if not first <= frame <= last:
                with context.temp_override(area=area, region=region):
                    bpy.ops.action.view_frame()


CLASSES = (LIPWRIGHT_OT_next_doubt,)
