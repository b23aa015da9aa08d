"""The handlers that keep takes in step with keyed sliders, gaze targets and each other."""

from collections import deque
from typing import Any

import bpy

from ._running import is_dragging

_WAIT_SECONDS = 0.05
_frames = deque([0, 0, 0], maxlen=3)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _on_update(scene: Any, _graph: object = None) -> None:
    if not scene.lipwright.takes:
        return
    from ..scene.takes import following

    if bpy.app.background:  # No timer runs there.
        following.follow(scene)
    elif not bpy.app.timers.is_registered(_follow_windows):
        bpy.app.timers.register(_follow_windows, first_interval=_WAIT_SECONDS)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _before_frame(scene: Any, _graph: object = None) -> None:
    """A script may have reordered the takes, and their keys are about to be played."""
    if not _may_have_takes(scene):
        return
    from ..scene.bake import keyer
    from ..scene.takes import following, sliders

    if bpy.app.background:
        # A bake or a render steps evenly, and must not read every key of the take on each frame.
        _frames.append(scene.frame_current)
        following.follow(
            scene, curves_too=not 0 < _frames[2] - _frames[1] == _frames[1] - _frames[0]
        )
    elif scene.animation_data and scene.is_editable and not keyer.is_keying():
        sliders.readdress(scene)


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _before_saving(*_: object) -> None:
    if _may_have_takes(bpy.context.scene):
        from ..scene.takes import following

        following.follow(bpy.context.scene)


def _may_have_takes(scene: Any) -> bool:
    """Or keys that one has left. Without either, nothing of Lipwright need be imported."""
    return bool(scene.lipwright.takes or scene.animation_data)


def _follow_windows() -> float | None:
    from ..scene.takes import following

    manager = bpy.context.window_manager
    windows = manager.windows if manager else ()
    if bpy.app.is_job_running("RENDER") or any(map(is_dragging, windows)):
        return _WAIT_SECONDS
    for window in windows:
        with bpy.context.temp_override(window=window):
            following.follow(window.scene)
    return None


_HANDLERS = {
    "depsgraph_update_post": _on_update,
    "frame_change_pre": _before_frame,
    "save_pre": _before_saving,
}


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(_follow_windows):
        bpy.app.timers.unregister(_follow_windows)
