"""The sound that goes beside a file, as the Sequencer plays it."""

from pathlib import Path
from typing import Any

from .. import versions
from ..strips.copies import alone, set_lead_speeds, whole
from ..strips.sound import fps
from .files import try_room, writing


def write_sound(edit: Any, path: Path, first: int, end: int, strip_name: str = "") -> None:
    """A 16-bit WAV of the frames from `first` up to `end`: of one strip, or else of them all."""
    copy = alone(edit, strip_name, first) if strip_name else whole(edit, first)
    with copy as (scene, strip, moved):
        scene.frame_start, scene.frame_end = first + moved, end - 1 + moved
        mix: Any = scene.render.ffmpeg
        if strip and (strip.sound.channels == "MONO" or strip.sound.use_mono):
            mix.audio_channels = "MONO"
        channels = mix.bl_rna.properties["audio_channels"].enum_items[mix.audio_channels].value
        try_room(path, round((end - first) / fps(scene) * mix.audio_mixrate) * channels * 2)
        set_lead_speeds(scene)
        with writing(path):
            versions.mix_down(scene, str(path.absolute()), "S16")
