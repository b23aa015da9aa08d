"""Sound strips: finding them, adding one, and getting at the sound that they play."""

import hashlib
import io
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import bpy

from ...common.wav_header import with_true_size
from ...errors import LipwrightError
from .. import versions
from ..session import SESSION
from ..versions import Strip

_BLOCKS, _BLOCK_BYTES = 2048, 32_768
_HIGHEST_CHANNEL, _LAST_FRAME = 128, 1_048_574


class SoundStrip(NamedTuple):
    """A sound strip, and what the meta strips around it leave of it."""

    strip: Strip
    first: int
    end: int
    """The frame after its last."""
    top: Strip
    """The outermost meta strip, or else the strip itself."""
    muted: bool


def fps(scene: bpy.types.Scene) -> float:
    return scene.render.fps / scene.render.fps_base


def stretch(scene: bpy.types.Scene) -> float:
    """Frames of keys for each frame of the scene. Time Stretching leaves sound alone."""
    return scene.render.frame_map_old / scene.render.frame_map_new


def key_fps(scene: bpy.types.Scene) -> float:
    return fps(scene) * stretch(scene)


def heard(scene: bpy.types.Scene, names: Collection[str] | None = None) -> list[SoundStrip]:
    """Every sound strip that has a frame to play on, or just these, in the timeline's order."""

    def walk(holder: Any, outer: SoundStrip | None) -> Iterator[SoundStrip]:
        for strip in versions.strips(holder):
            is_wanted = strip.type == "SOUND" and (names is None or strip.name in names)
            if not (is_wanted or strip.type == "META"):
                continue
            first, end = versions.handles(strip)
            muted = strip.mute or holder.channels[strip.channel].mute
            each = SoundStrip(strip, first, end, strip, muted)
            if outer:
                first, end = max(first, outer.first), min(end, outer.end)
                each = SoundStrip(strip, first, end, outer.top, outer.muted or muted)
            if strip.type == "META":
                yield from walk(strip, each)
            elif first < end:
                yield each

    found = walk(scene.sequence_editor, None) if scene.sequence_editor else ()
    return sorted(found, key=lambda each: each.first)


def heard_in(scene: bpy.types.Scene, strips: list[Strip]) -> list[SoundStrip]:
    """The sound of these strips: their own, or that which is not muted inside a meta strip."""
    names = {strip.name for strip in strips}
    metas = [strip for strip in strips if strip.type == "META"]
    inside = set()
    while metas:
        children = list(versions.strips(metas.pop()))
        inside |= {child.name for child in children}
        metas += [child for child in children if child.type == "META"]
    return [e for e in heard(scene, names | inside) if e.strip.name in names or not e.muted]


def on_channel(scene: bpy.types.Scene, channel: int) -> list[SoundStrip]:
    return [each for each in heard(scene) if each.top.channel == channel and not each.muted]


def selected(scene: bpy.types.Scene) -> list[SoundStrip]:
    """What is selected in the Sequencer, or else the only sound that there is."""
    if not (editor := scene.sequence_editor):
        return []
    shown = versions.strips(editor.meta_stack[-1] if editor.meta_stack else editor)
    chosen = heard_in(scene, [strip for strip in shown if strip.select])
    return chosen or (every if len(every := heard(scene)) == 1 else [])


def named(scene: bpy.types.Scene, name: str) -> list[SoundStrip]:
    strip = versions.find_strip(scene, name)
    return heard_in(scene, [strip]) if strip else []


def still_there(scene: bpy.types.Scene, name: str) -> SoundStrip:
    """A strip that is held by name, since the animator may delete it between two steps."""
    if not (found := named(scene, name)):
        raise LipwrightError(f'Strip "{name}" has gone. Click Update, or choose another strip.')
    return found[0]


def sound_scene(context: bpy.types.Context) -> bpy.types.Scene:
    """The scene whose strips the animator means: the Sequencer's own, if that has sound."""
    other = versions.sequencer_scene(context)
    assert context.scene is not None
    return other if other and other != context.scene and heard(other) else context.scene


def add_sound(scene: bpy.types.Scene, path: Path, frame: int = 1) -> Strip:
    """A new strip, above all the others."""
    with sound_on_trial(scene, path, frame) as name:
        return versions.find_strip(scene, name)


@contextmanager
def sound_on_trial(scene: bpy.types.Scene, path: Path, frame: int) -> Iterator[str]:
    """The name of a new strip, which goes again if anything goes wrong."""
    if not (path := Path(path)).is_file():
        raise LipwrightError(f"There is no sound file at {path}. Check the path.")
    if not (abs(frame) < _LAST_FRAME and frame == int(frame)):
        raise LipwrightError(f"A strip cannot start on frame {frame}. Give a whole frame.")
    had_editor = scene.sequence_editor is not None
    strips = versions.strips(scene.sequence_editor or scene.sequence_editor_create())
    channel = min(max((strip.channel for strip in strips), default=0) + 1, _HIGHEST_CHANNEL)
    strip = _new_strip(strips, path, channel, int(frame))
    name, sound, strip.show_waveform = strip.name, strip.sound, True
    try:
        # Blender makes a strip one frame long of a file that it cannot read.
        if sound.samplerate <= 0:
            raise LipwrightError(f"{path} has no readable sound. Choose a sound file.")
        yield name
    except BaseException:
        if strip := versions.find_strip(scene, name):
            versions.strips(scene.sequence_editor).remove(strip)
        if not sound.users:
            bpy.data.sounds.remove(sound)
        if not had_editor:
            scene.sequence_editor_clear()
        raise


def _new_strip(strips: Any, path: Path, channel: int, frame: int) -> Strip:
    """Blender ends a WAV where its header says, so one that understates is put right and packed."""
    if not (mended := with_true_size(path)):
        return strips.new_sound(path.stem, str(path.absolute()), channel, frame)
    with tempfile.TemporaryDirectory(prefix="lipwright-") as folder:
        (copy := Path(folder, path.name)).write_bytes(mended)
        strip = strips.new_sound(path.stem, str(copy), channel, frame)
        strip.sound.pack()
    strip.sound.filepath = str(path.absolute())
    return strip


def is_untrimmed(heard: SoundStrip) -> bool:
    """Whether it plays to the end of the sound that it was made for, at that sound's speed."""
    strip = heard.strip
    return not (versions.end_trim(strip) or versions.retiming(strip) or heard.top != strip)


def fit_to_sound(strip: Strip) -> bool:
    """Make it as long as its new sound. Returns whether the next strip left room for all of it."""
    channel, (first, _) = strip.channel, versions.handles(strip)
    others = (each for each in versions.strips(strip.id_data.sequence_editor) if each != strip)
    starts = (versions.handles(each)[0] for each in others if each.channel == channel)
    room = min((start for start in starts if start > first), default=None)
    strip.sound.filepath = strip.sound.filepath  # Blender reads the file again.
    versions.reload(strip)
    if room is None or versions.handles(strip)[1] <= room:
        return True
    versions.trim_end(strip, room)
    strip.channel = channel
    return False


def sound_file(strip: Strip, folder: Path) -> Path:
    """The file that the strip plays. A packed one is written into `folder`."""
    mark, sound = fingerprint(strip), strip.sound
    if not mark:
        missing = f"its sound, {_path(sound)}, is missing" if sound else "it has no sound"
        raise LipwrightError(
            f'Strip "{strip.name}" cannot be heard: {missing}. '
            "Use File > External Data > Find Missing Files, or choose another strip."
        )
    if not sound.packed_file:
        return _path(sound)
    path = folder / f"{mark}{Path(sound.filepath).suffix}"
    if not path.exists():
        path.write_bytes(sound.packed_file.data)
    return path


def fingerprint(strip: Strip) -> str:
    """Tells sounds apart by their bytes, whether packed, moved or copied. Empty if it is gone."""
    if not (sound := strip.sound):
        return ""
    if packed := sound.packed_file:
        key = (sound.session_uid, packed.as_pointer(), packed.size)
        return SESSION.recent(
            "packed sounds", key, lambda: _digest(io.BytesIO(packed.data), packed.size), 4096
        )
    return file_fingerprint(_path(sound))


def file_fingerprint(path: Path) -> str:
    try:
        status = path.stat()
        return _file_fingerprint(path, status.st_size, status.st_mtime_ns)
    except OSError:
        return ""


def _path(sound: bpy.types.Sound) -> Path:
    return Path(bpy.path.abspath(bpy.path.native_pathsep(sound.filepath), library=sound.library))


@lru_cache(maxsize=4096)
def _file_fingerprint(path: Path, size: int, _changed: int) -> str:
    with path.open("rb") as file:
        return _digest(file, size)


def _digest(file: BinaryIO, size: int) -> str:
    """A digest of the whole of a file up to 64 MB, and of blocks spread evenly through a larger
    one.
    """
    digest = hashlib.sha1(str(size).encode(), usedforsecurity=False)
    for start in range(0, size, max(_BLOCK_BYTES, size // _BLOCKS)):
        file.seek(start)
        digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()
