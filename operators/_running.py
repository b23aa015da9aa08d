"""The one task in hand, and the base of operators that run one without freezing Blender."""

import time
from collections.abc import Iterable
from typing import Any, ClassVar

import bpy

from ..errors import LipwrightError
from ..runtime.task import Progress, Task, finish

Outcome = Any
"""What an operator returns: a set such as {"FINISHED"}."""

TICK_SECONDS = 0.01
_WORK_SECONDS = 0.08
"""Blender redraws its whole window after a step that copies a scene, so steps are not too short."""
_REDRAW_SECONDS = 0.5
"""Without a graphics card, each redraw takes a core from the model for a tenth of a second."""


class Running:
    now: ClassVar["Running | None"] = None

    def __init__(self, task: Task[Any], takes_esc: bool) -> None:
        self._task = task
        self.takes_esc = takes_esc
        self.progress = Progress("Starting", 0)
        self.result: Any = None
        self._shown, self._shown_at = self.progress, 0.0
        Running.now = self

    def advance(self) -> bool:
        """Work for a moment. Returns whether there is more to do."""
        until = time.monotonic() + _WORK_SECONDS
        try:
            while Running.now is self:
                self.progress = next(self._task)
                if self.progress.waiting or time.monotonic() > until:
                    break
        except StopIteration as stop:
            self.result = stop.value
            self.end()
        except BaseException:
            self.end()
            raise
        if self.progress != self._shown and until > self._shown_at + _REDRAW_SECONDS:
            self._shown, self._shown_at = self.progress, until
            redraw()
        return Running.now is self

    def end(self) -> None:
        self._task.close()
        if Running.now is self:
            Running.now = None
            redraw()


def redraw() -> None:
    """The sidebars and the preferences, but not the viewport, which may be slow."""
    manager = bpy.context.window_manager
    for window in manager.windows if manager else ():
        for area in window.screen.areas:
            for region in area.regions:
                if region.type == "UI" or area.type == "PREFERENCES":
                    region.tag_redraw()


def is_free(operator: Any) -> bool:
    if Running.now:
        operator.poll_message_set("Lipwright is busy")
    return not Running.now


class Reporting:
    """An operator whose `act` returns notices or raises LipwrightError."""

    bl_options: Any = {"UNDO"}
    report: Any

    def act(self, context: Any) -> Iterable[str]:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        return is_free(cls)

    def execute(self, context: Any) -> Outcome:
        try:
            return self.finished(self.act(context))
        except LipwrightError as error:
            return self.refused(error)

    def finished(self, notices: Iterable[str]) -> Outcome:
        for notice in notices:
            self.report({"WARNING"}, notice)
        return {"FINISHED"}

    def refused(self, problem: object) -> Outcome:
        self.report({"ERROR"}, str(problem))
        return {"CANCELLED"}


class Working(Reporting):
    """An operator with a long `task`. A click runs it in the background, and a script waits."""

    def task(self, context: Any) -> Task[list[str]]:
        raise NotImplementedError

    def act(self, context: Any) -> Iterable[str]:
        return finish(self.task(context))

    def invoke(self, context: Any, event: bpy.types.Event) -> Outcome:
        return self.start(context)

    def start(self, context: Any) -> Outcome:
        try:
            self._running = Running(self.task(context), takes_esc=True)
            if not self._running.advance():
                return self.finished(self._running.result)
        except LipwrightError as error:
            return self.refused(error)
        self._timer = context.window_manager.event_timer_add(TICK_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: bpy.types.Event) -> Outcome:
        if event.type == "ESC" and event.value == "PRESS":
            self._running.end()
        elif event.type != "TIMER" or is_dragging(context.window):
            return {"PASS_THROUGH"}
        try:
            if self._running.advance():
                return {"PASS_THROUGH"}
        except (LipwrightError, ReferenceError) as error:
            self.cancel(context)
            gone = "The character or its scene was deleted, so nothing was generated."
            return self.refused(gone if isinstance(error, ReferenceError) else error)
        self.cancel(context)
        if self._running.result is None:
            self.report({"INFO"}, "Lip sync cancelled")
            return {"CANCELLED"}
        return self.finished(self._running.result)

    def cancel(self, context: Any) -> None:
        self._running.end()
        context.window_manager.event_timer_remove(self._timer)


class Dialog(Working):
    """An operator that asks for its arguments first."""

    options: Any

    def execute(self, context: Any) -> Outcome:
        # A dialog's OK calls this, and must not hold the window up.
        return self.start(context) if self.options.is_invoke else super().execute(context)


def character_of(context: Any, name: str) -> bpy.types.Object:
    """The object with this name, or else the panel's character."""
    from ..scene.takes import takes

    obj = context.scene.objects.get(name) if name else takes.chosen_character(context)
    if obj is None:
        problem = f'There is no object "{name}" in the scene' if name else "No character is chosen"
        raise LipwrightError(f"{problem}. Choose a character that has mouth shapes.")
    return obj


def is_dragging(window: Any) -> bool:
    """Keys must not be rewritten while Blender is moving them."""
    return any(each.bl_idname.startswith("TRANSFORM_") for each in window.modal_operators)
