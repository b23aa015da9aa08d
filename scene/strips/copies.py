"""Copies of a scene that hold only its sound, to be changed freely and mixed down."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy

from ...errors import LipwrightError
from .. import versions
from .sound import fps


@contextmanager
def whole(edit: bpy.types.Scene, first: int) -> Iterator[tuple[bpy.types.Scene, None, int]]:
    """A copy with every strip, and how many frames they were moved to have `first` in the scene."""
    later = max(-first, 0)  # A scene cannot start before frame 0, and a strip can.
    with _without_objects(edit) as scene:
        for strip in versions.strips(scene.sequence_editor) if later else ():
            versions.shift(strip, later)
        yield scene, None, later


@contextmanager
def alone(
    edit: bpy.types.Scene, name: str, first: int | None = None
) -> Iterator[tuple[bpy.types.Scene, versions.Strip, int]]:
    """A copy with nothing in it but the strip, and how many frames that was moved.

    Its sound is moved to begin on frame 0, or as near as it can with `first` still in the scene.
    Blender 4.3 to 5.0 leave a retimed strip's speed unset on the frames before its sound, and read
    it there all the same, which gives random timing or a crash.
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


@contextmanager
def _without_objects(edit: bpy.types.Scene) -> Iterator[Any]:
    """A mixdown would evaluate the objects on every frame."""
    scene: Any = edit.copy()
    try:
        for contents in (scene.collection.children, scene.collection.objects):
            for each in list(contents):
                contents.unlink(each)
        yield scene
    finally:
        bpy.data.scenes.remove(scene)
