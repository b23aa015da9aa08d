"""Which moment of its sound a retimed strip plays on each frame.

Python cannot read which moment a retiming key points at. So a copy of the strip plays a dial: a
stereo sound whose left and right go once round a circle, and so tell the time.
"""

import tempfile
import wave
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...motion.performance import Times
from ...runtime.task import Progress, Task
from .. import versions
from .copies import alone
from .sound import fps

_SLICE_SECONDS = 15
"""Blender stands still during a mixdown, so a long strip is measured in pieces."""
_MIX_RATE = 8000
_DIAL_RATE = 1000
_SPARE_SECONDS = 2
"""The dial's turn is this much longer than the sound at each end."""


def measure_seconds(edit: bpy.types.Scene, name: str, first: int, end: int) -> Task[Times]:
    """The seconds of sound that play at the start of each frame from `first` to `end`, both
    included.
    """
    step, parts = round(_SLICE_SECONDS * fps(edit)), []
    with tempfile.TemporaryDirectory(prefix="lipwright-") as folder:
        dial = Path(folder, "dial.wav")
        turn_seconds = _sound_seconds(edit, name, dial) + 2 * _SPARE_SECONDS
        _write_dial(dial, turn_seconds)
        for start in range(first, end, step):
            yield Progress("Timing the strip", 0, waiting=False)
            parts.append(_play(edit, name, dial, start, min(start + step, end)))
    pointer = np.concatenate(parts)
    # It is silent on a freeze frame, and before the sound begins.
    sounding = np.abs(pointer) >= 0.5 * np.abs(pointer).max()
    turns = np.angle(pointer[sounding]) / (2 * np.pi) % 1
    middles = np.maximum.accumulate(turns * turn_seconds - _SPARE_SECONDS)
    middles = np.interp(np.arange(len(pointer)), np.flatnonzero(sounding), middles)
    middles = np.pad(middles, 1, "reflect", reflect_type="odd")
    return (middles[:-1] + middles[1:]) / 2


def _write_dial(path: Path, turn_seconds: float) -> None:
    seconds = np.arange(_SPARE_SECONDS, turn_seconds, 1 / _DIAL_RATE)
    angles = 2 * np.pi / turn_seconds * seconds
    pointer = np.column_stack([np.cos(angles), np.sin(angles)]) * 2**30
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 4, _DIAL_RATE, 0, "NONE", ""))
        file.writeframes(pointer.astype("<i4").tobytes())


def _sound_seconds(edit: bpy.types.Scene, name: str, spare: Path) -> float:
    """The length of the strip's whole sound, which only a strip that is not retimed shows."""
    _write_dial(spare, 2 * _SPARE_SECONDS)
    with alone(edit, name) as (scene, strip, _):
        plain = versions.strips(scene.sequence_editor).new_sound("", str(spare), 1, 0)
        placeholder, plain.sound = plain.sound, strip.sound
        bpy.data.sounds.remove(placeholder)
        versions.reload(plain)
        first, end = versions.handles(plain)
        return (end - first) / fps(edit)


def _play(
    edit: bpy.types.Scene, name: str, dial: Path, first: int, end: int
) -> NDArray[np.complex128]:
    """Where the dial points in the middle of each frame."""
    output = dial.with_name("played.wav")
    pointer = np.zeros(end - first, np.complex128)
    with alone(edit, name) as (scene, strip, moved):
        start, stop = max(first + moved, 0), end + moved
        if stop <= 0:
            return pointer
        strip.sound = sound = strip.sound.copy()  # A copy keeps the slip given to a movie's sound.
        try:
            if sound.packed_file:
                sound.unpack(method="REMOVE")
            sound.filepath, sound.use_mono, strip.volume, strip.pan = str(dial), False, 1, 0
            scene.frame_start, scene.frame_end = start, stop
            mix: Any = scene.render.ffmpeg
            mix.audio_mixrate, mix.audio_channels = _MIX_RATE, "STEREO"
            versions.turn_off_pitch_correction(scene)
            versions.mix_down(scene, str(output), "F32")
        finally:
            bpy.data.sounds.remove(sound)
    samples = np.frombuffer(output.read_bytes().partition(b"data")[2][4:], "<c8")
    middles = ((np.arange(stop - start) + 0.5) / fps(edit) * _MIX_RATE).astype(np.intp)
    pointer[-len(middles) :] = samples[middles]
    return pointer
