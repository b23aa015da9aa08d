"""A new file in which a head speaks a sound."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from .. import api
from ..options.settings import Settings
from ..scene.strips.sound import heard
from .head import FACE_CENTRE, add_head
from .neck import add_neck
from .studio import add_studio

FPS = 30
_PORTRAIT_METRES = 0.32


def stage(
    sound: Path, settings: Settings, fps: int = FPS, add_speaker: Callable[[Any], Any] = add_head
) -> tuple[Any, list[str]]:
    """Replace the open file, and return the speaker and any notices. Sound starts on frame 1."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.render.fps, scene.sync_mode = fps, "AUDIO_SYNC"
    scene.frame_end = 1
    speaker = add_speaker(scene)
    notices = api.speak_file(scene, speaker, sound, 1, settings)
    heard(scene)[0].strip.sound.pack()
    return speaker, notices


def add_rigged_head(scene: Any) -> Any:
    """The demo head on its neck."""
    head = add_head(scene)
    add_neck(head)
    return head


def frame_portrait(scene: Any, pixels: int) -> None:
    """Light the demo head, and frame it down to the shoulders. It looks into the lens."""
    add_studio(scene, Vector(FACE_CENTRE), _PORTRAIT_METRES, pixels, turn_degrees=0)
