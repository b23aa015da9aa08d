"""The handlers that keep takes in step with their options, gaze targets and each other."""

import time
from typing import Any

import bpy

from ..scene.properties import Take, callbacks
from ..scene.session import SESSION
from ._running import is_dragging

_WAIT_SECONDS = 0.05


def _on_options(take: Take) -> None:
    from ..scene.takes import following

    following.follow_option(take)
    _follow_soon()


def _on_character(scene: Any) -> None:
    from ..scene.takes import takes

    takes.choose(scene, scene.lipwright.character)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _on_update(scene: Any, graph: Any) -> None:
    if not scene.lipwright.takes:
        return
    if graph.id_type_updated("ACTION"):
        SESSION.has_edits |= not (SESSION.has_keyed or SESSION.is_keying)
        SESSION.has_keyed = False
    if bpy.app.background:  # No timer runs there.
        _follow(scene, is_updating=True)
    else:
        _follow_soon()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _before_frame(scene: Any, _graph: object = None) -> None:
    """A script may have reordered the takes, and their keys are about to be played."""
    if not _may_have_takes(scene):
        return
    from ..scene.takes import following, sliders

    if bpy.app.background:
        # A bake or a render steps evenly, and must not read every key of the take on each frame.
        first, second, third = SESSION.last_frames = (*SESSION.last_frames[1:], scene.frame_current)
        following.follow(scene, curves_too=not 0 < third - second == second - first)
    elif scene.animation_data and scene.is_editable and not SESSION.is_keying:
        sliders.readdress(scene)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _before_saving(*_: object) -> None:
    if _may_have_takes(bpy.context.scene):
        _follow(bpy.context.scene)


def _may_have_takes(scene: Any) -> bool:
    """Whether the scene has takes, or keys that one may have left.

    If not, nothing need be imported.
    """
    return bool(scene.lipwright.takes or scene.animation_data)


def _follow(scene: Any, is_updating: bool = False) -> None:
    from ..scene.takes import following

    if not SESSION.is_keying:
        thorough, SESSION.has_edits = SESSION.has_edits, False
        following.follow(scene, thorough=thorough, is_updating=is_updating)


def _follow_soon() -> None:
    if not (bpy.app.background or bpy.app.timers.is_registered(_follow_windows)):
        bpy.app.timers.register(_follow_windows, first_interval=_WAIT_SECONDS)


def _follow_windows() -> float | None:
    manager = bpy.context.window_manager
    windows = manager.windows if manager else ()
    is_busy = bpy.app.is_job_running("RENDER") or time.monotonic() < SESSION.dragged_until
    if is_busy or any(map(is_dragging, windows)):
        return _WAIT_SECONDS
    for window in windows:
        with bpy.context.temp_override(window=window):
            _follow(window.scene)
    return None


_HANDLERS = {
    "depsgraph_update_post": _on_update,
    "frame_change_pre": _before_frame,
    "save_pre": _before_saving,
}


def register() -> None:
    callbacks.update(options=_on_options, character=_on_character)
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(_follow_windows):
        bpy.app.timers.unregister(_follow_windows)
