"""Copies of a scene that hold only its sound, to be changed freely and mixed down."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...errors import LipwrightError
from .. import versions
from .sound import fps

_AUDIBLE = ("SOUND", "META", "SCENE")
_LEAD_FRAMES = 4
"""Blender reads a strip's speed from up to two frames before its sound."""


@contextmanager
def whole(edit: bpy.types.Scene, first: int) -> Iterator[tuple[bpy.types.Scene, None, int]]:
    """A copy with every strip, and how many frames they were moved to have `first` in the scene."""
    later = max(-first, 0)  # A scene cannot start before frame 0, and a strip can.
    with _without_objects(edit) as scene:
        strips = versions.strips(scene.sequence_editor)
        # Removing a strip removes its effects too, and those cannot be moved.
        while picture := next((each for each in strips if each.type not in _AUDIBLE), None):
            strips.remove(picture)
        _shift_all(scene, later)
        yield scene, None, later


@contextmanager
def alone(
    edit: bpy.types.Scene, name: str, first: int | None = None
) -> Iterator[tuple[bpy.types.Scene, versions.Strip, int]]:
    """A copy with nothing in it but the strip, and how many frames that was moved.

    Its sound is moved to begin on frame 0, or as near as it can with `first` still in the scene.
    There its timing is exact, and it has no need of `set_lead_speeds`.
    """
    with _without_objects(edit) as scene:
        if not (strip := versions.find_strip(scene, name)):
            raise LipwrightError(f'Strip "{name}" has gone. Choose a strip and generate again.')
        scene.animation_data_clear()
        scene.background_set, scene.audio_volume = None, 1
        inner = strip
        while inner:
            holder = inner.parent_meta() or scene.sequence_editor
            inner.mute = holder.channels[inner.channel].mute = False
            siblings = versions.strips(holder)
            while other := next((each for each in siblings if each != inner), None):
                siblings.remove(other)
            outermost, inner = inner, inner.parent_meta()
        begins = round(versions.origin(strip) + strip.sound_offset * fps(edit))
        moved = -(begins if first is None else min(begins, first))
        versions.shift(outermost, moved)
        yield scene, strip, moved


def set_lead_speeds(scene: bpy.types.Scene) -> None:
    """Evaluate a copy's strips a little earlier, which sets their speeds on those frames too.

    Blender 4.3 to 5.0 leave a retimed strip's speed unset on the frames before its sound, and read
    it there all the same, which gives random timing or a crash.
    """
    _shift_all(scene, -_LEAD_FRAMES)
    scene.view_layers[0].update()
    _shift_all(scene, _LEAD_FRAMES)


def _shift_all(scene: bpy.types.Scene, frames: int) -> None:
    """The foremost go first, since a strip that runs into another is put on another channel."""
    strips = versions.strips(scene.sequence_editor)
    for strip in sorted(strips, key=versions.handles, reverse=frames > 0):
        versions.shift(strip, frames)


@contextmanager
def _without_objects(edit: bpy.types.Scene) -> Iterator[Any]:
    """A mixdown would evaluate the objects on every frame."""
    scene: Any = edit.copy()
    # Moving or removing a strip does the same to its keys, so the copy has keys of its own.
    animation = scene.animation_data
    action = animation.action.copy() if animation and animation.action else None
    try:
        if action:
            versions.assign(animation, action, scene, versions.slot_number(animation))
        for contents in (scene.collection.children, scene.collection.objects):
            for each in list(contents):
                contents.unlink(each)
        yield scene
    finally:
        bpy.data.scenes.remove(scene)
        if action:
            bpy.data.actions.remove(action)
