"""The sound that goes beside a file, as the Sequencer plays it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from .. import versions
from ..strips.retiming import alone
from ..strips.sound import fps
from .files import try_room, writing


def write_sound(edit: Any, path: Path, first: int, end: int, strip_name: str = "") -> None:
    """A 16-bit WAV of the frames from `first` up to `end`: of one strip, or else of them all."""
    copy = alone(edit, strip_name, first) if strip_name else _whole(edit, first)
    with copy as (scene, strip, moved):
        scene.frame_start, scene.frame_end = first + moved, end - 1 + moved
        mix: Any = scene.render.ffmpeg
        if strip and (strip.sound.channels == "MONO" or strip.sound.use_mono):
            mix.audio_channels = "MONO"
        channels = mix.bl_rna.properties["audio_channels"].enum_items[mix.audio_channels].value
        try_room(path, round((end - first) / fps(scene) * mix.audio_mixrate) * channels * 2)
        mixdown: Any = bpy.ops.sound.mixdown
        # From Blender 5 the operator has settings of its own, in place of the scene's.
        own = {"channels": mix.audio_channels, "mixrate": mix.audio_mixrate}
        own = {
            name: each for name, each in own.items() if name in mixdown.get_rna_type().properties
        }
        with writing(path), bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            mixdown(
                filepath=str(path.absolute()),
                relative_path=False,
                container="WAV",
                codec="PCM",
                format="S16",
                accuracy=64,
                **own,
            )


@contextmanager
def _whole(edit: Any, first: int) -> Iterator[tuple[Any, None, int]]:
    later = max(-first, 0)  # A scene cannot start before frame 0, and a strip can.
    scene = edit.copy()
    try:
        # Or the mixdown would evaluate them on every frame.
        for contents in (scene.collection.children, scene.collection.objects):
            for each in list(contents):
                contents.unlink(each)
        for strip in versions.strips(scene.sequence_editor) if later else ():
            versions.shift(strip, later)
        yield scene, None, later
    finally:
        bpy.data.scenes.remove(scene)
