"""Which moment of its sound a strip plays on each frame of the character's scene."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...motion.performance import Times
from ...runtime.task import Task
from .. import versions
from .retiming import measure_seconds
from .sound import SoundStrip, fps, stretch

_MOVIES = (".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".mxf", ".ts", ".webm")


@dataclass(frozen=True, eq=False)
class Clock:
    """Seconds of the sound file at some frames, from where a strip starts to where it ends."""

    frames: Times
    seconds: Times

    def seconds_at(self, frames: Any) -> Times:
        return np.asarray(np.interp(frames, self.frames, self.seconds))

    def frames_at(self, seconds: Any) -> Times:
        return np.asarray(np.interp(seconds, self.seconds, self.frames))

    @property
    def heard(self) -> tuple[float, float]:
        """The stretch of the file that plays."""
        return max(float(self.seconds[0]), 0.0), max(float(self.seconds[-1]), 0.0)

    def is_like(self, other: "Clock") -> bool:
        return self is other or self.to_bytes() == other.to_bytes()

    def to_bytes(self) -> bytes:
        return np.array([self.frames, self.seconds], "<f8").tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Clock":
        numbers = np.frombuffer(data, "<f8").reshape(2, -1)
        if numbers.shape[1] < 2 or not (np.abs(numbers) < 1e7).all():
            raise ValueError("not a clock")
        return cls(*numbers)


def placement(heard: SoundStrip, scene: bpy.types.Scene) -> str:
    """Changes whenever the strip's Clock in `scene` would."""
    strip = heard.strip
    numbers = [heard.first, heard.end, versions.origin(strip), strip.sound_offset]
    numbers += [fps(strip.id_data), fps(scene), *_into(heard, scene)]
    return " ".join(f"{each:.4f}" for each in numbers + (versions.retiming(strip) or []))


def read_clock(heard: SoundStrip, scene: bpy.types.Scene) -> Task[Clock]:
    """Read which moment of its sound a strip plays on each frame.

    It pauses between slices of work, and holds on to no strip while it does.
    """
    strip, edit = heard.strip, heard.strip.id_data
    scale, shift = _into(heard, scene)
    # Importing a movie can slip its sound by part of a frame, which Python cannot read either.
    is_movie = strip.sound and Path(strip.sound.filepath).suffix.lower() in _MOVIES
    if versions.retiming(strip) == [] and not is_movie:
        frames = np.array([heard.first, heard.end], np.float64)
        seconds = (frames - versions.origin(strip)) / fps(edit) - strip.sound_offset
        return Clock(frames * scale + shift, seconds)
    seconds = yield from measure_seconds(edit, strip.name, heard.first, heard.end)
    return Clock(np.arange(heard.first, heard.end + 1.0) * scale + shift, seconds)


def _into(heard: SoundStrip, scene: bpy.types.Scene) -> tuple[float, float]:
    """The scale and shift from frames of the strip's own scene to those of keys in `scene`."""
    edit, scale = heard.strip.id_data, stretch(scene)
    if edit == scene:
        return scale, 0.0

    def overlap(shot: versions.Strip) -> int:
        first, end = versions.handles(shot)
        return min(end, heard.end) - max(first, heard.first)

    strips = versions.strips(edit.sequence_editor)
    if shots := [each for each in strips if each.type == "SCENE" and each.scene == scene]:
        return scale, scale * (scene.frame_start - versions.origin(max(shots, key=overlap)))
    return scale * fps(scene) / fps(edit), 0.0
