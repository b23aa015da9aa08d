"""The Sequencer's text strips, as the subtitles of a sound strip."""

import math
from typing import Any

import bpy

from .. import versions
from .sound import SoundStrip, fps


def script_of(edit: bpy.types.Scene, heard: SoundStrip, _scene: bpy.types.Scene) -> str:
    """SubRip text, in the time of the sound's file, of those that show while it plays."""
    origin, offset = versions.origin(heard.strip), heard.strip.sound_offset
    return _as_subtitles(edit, heard.first, heard.end, origin + offset * fps(edit))


def script_after(edit: bpy.types.Scene, frame: int) -> str:
    """The same of all that show after a frame, for a sound that is to start there."""
    return _as_subtitles(edit, frame, math.inf, frame)


def _as_subtitles(edit: bpy.types.Scene, first: float, end: float, zero: float) -> str:
    editor: Any = edit.sequence_editor
    shown = sorted(
        (*versions.handles(strip), strip.text)
        for strip in (getattr(editor, versions.ALL_STRIPS) if editor else ())
        if strip.type == "TEXT" and not (strip.mute or editor.channels[strip.channel].mute)
    )
    cues = [
        f"{_stamp((start - zero) / fps(edit))} --> {_stamp((stop - zero) / fps(edit))}\n{text}"
        for start, stop, text in shown
        if start < end and stop > first and text.strip()
    ]
    return "".join(f"{number}\n{cue}\n\n" for number, cue in enumerate(cues, 1))


def _stamp(seconds: float) -> str:
    whole, milliseconds = divmod(max(round(seconds * 1000), 0), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02},{milliseconds:03}"
