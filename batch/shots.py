"""Jobs that need a character: a shot on its scene's timeline, or clips for a game."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from .. import api, register
from ..common.files import file_version
from ..errors import LipwrightError
from ..motion.clips import MixedClip
from ..motion.formats import game_json, importer
from ..scene.bake import keyer
from ..scene.characters import Character, forget
from ..scene.characters.files import open_scene
from ..scene.export import clips as export_clips
from ..scene.export.fbx import write_fbx
from ..scene.export.gltf import write_glb
from ..scene.export.movie import no_stdout, write_mp4
from ..scene.fcurves.channel import Channel
from ..scene.takes import takes
from ..scene.takes.lines import Line, read_lines
from .jobs import GAME_FORMAT, Job, Row, RowResult, identity
from .making import hear

_SCRIPTS_OFF = "The scene has scripts or Python drivers. They run only with --run-scripts."
_GAME_FILES = ("glb", "fbx")
_only_read: dict[int, object] = {}


def write_shot(job: Job, path: Path) -> tuple[list[RowResult], list[Path]]:
    """Returns a result for each row, and the other files that the scene uses."""
    register()
    with no_stdout():
        scene, links = _open(job)
        told = [_SCRIPTS_OFF] if bpy.app.autoexec_fail else []
        maker = _Clips(scene, job) if _is_clips(job) else _Timeline(scene, job)
        results = [_attempt(maker.add, row) for row in job.rows]
        if not all(result.error for result in results):
            path.touch()  # A folder that cannot be written is told in our words.
            path.unlink()
            maker.write(path)
    return [replace(each, notices=[*each.notices, *told]) for each in results], links


def _open(job: Job) -> tuple[Any, list[Path]]:
    source = job.target.scene
    assert source is not None
    scene: Any = bpy.context.scene
    # A game's JSON only reads the character, so it is opened and measured once for all its lines.
    if _only_read.pop(scene.session_uid, None) != (wanted := (job.target, file_version(source))):
        scene = open_scene(source.absolute(), job.target.run_scripts)
        forget()
    if job.target.format == GAME_FORMAT:
        _only_read[scene.session_uid] = wanted
    links = [Path(path) for path in bpy.utils.blend_paths(absolute=True)]
    if identity(job.out) in map(identity, links):
        raise LipwrightError(f"{source} uses {job.out}. Give out another name.")
    if job.target.format == "mp4" and not scene.camera:
        raise LipwrightError(f"{source} has no camera to render {job.out.name} with. Add one.")
    if source.suffix.lower() != ".blend":  # It has no frame range of its own.
        ends = [math.ceil(action.frame_range[1]) for action in bpy.data.actions]
        scene.frame_end = max([scene.frame_start, *ends])
    return scene, links


def _is_clips(job: Job) -> bool:
    if job.target.format not in _GAME_FILES:
        return job.target.format == GAME_FORMAT
    is_placed = any(row.start_frame is not None for row in job.rows)
    return any(row.clip for row in job.rows) or (len(job.rows) > 1 and not is_placed)


def _speaker(scene: Any, row: Row) -> Character:
    character = takes.speaker(scene, api.only_character(scene, row.object))
    if row.target.format in _GAME_FILES:
        export_clips.check_playable(character)
    return character


def _attempt(add: Callable[[Row], RowResult], row: Row) -> RowResult:
    try:
        return add(row)
    except LipwrightError as error:
        return RowResult.of(row, "failed", error)


class _Timeline:
    """Each line plays from its start frame, or else after the one before."""

    def __init__(self, scene: Any, job: Job) -> None:
        self._scene, self._format = scene, job.target.format
        self._next_frame: int = scene.frame_start
        self._manners: dict[Any, object] = {}

    def add(self, row: Row) -> RowResult:
        scene, root = self._scene, _speaker(self._scene, row).root
        is_capture = bool(importer(row.audio))
        manner = replace(row.settings, transcript=""), row.keying, is_capture
        if self._manners.get(root, manner) != manner:
            raise LipwrightError(
                f'The lines of "{root.name}" in {row.out} are one take. Give them the same '
                "options, and either sounds or captures."
            )
        start = self._next_frame if row.start_frame is None else row.start_frame
        before = {line.name for line in self._lines(root)}
        if is_capture:
            name, options = f"{row.audio.stem} at {start}", (row.settings, row.keying)
            notices = keyer.play(scene, root, name, hear(row), start, options)
        else:
            notices = api.speak_file(scene, root, row.audio, start, row.settings, row.keying)
        lines = self._lines(root)
        line = next(line for line in lines if line.name not in before)
        self._manners[root], self._next_frame = manner, math.ceil(line.clock.frames[-1])
        scene.frame_end = max(scene.frame_end, self._next_frame - 1)
        of_lines = {notice for each in lines for notice in each.performance.notices}
        return RowResult.heard(row, line.performance, (n for n in notices if n not in of_lines))

    def write(self, path: Path) -> None:
        if self._format == "blend":
            bpy.ops.wm.save_as_mainfile(filepath=str(path.absolute()), copy=True, compress=True)
        else:
            _WRITERS[self._format](self._scene, path.absolute())

    def _lines(self, root: bpy.types.Object) -> list[Line]:
        take = takes.take_of(self._scene, root)
        return read_lines(take) if take else []


class _Clips:
    """One character, and each of its lines under a name."""

    def __init__(self, scene: Any, job: Job) -> None:
        self._scene, self._target = scene, job.target
        self._character: Character | None = None
        self._lines: dict[str, tuple[int, list[Channel]]] = {}
        self._json = b""

    def add(self, row: Row) -> RowResult:
        character, name, fps = self._own_speaker(row), row.clip or row.audio.stem, self._target.fps
        if name in self._lines:
            raise LipwrightError(f'{row.out} has a clip "{name}" already. Name this one in `clip`.')
        performance = hear(row)
        channels = export_clips.clip_channels(character, performance, fps, row.settings)
        clip = MixedClip(performance, fps, row.settings, from_rest=True)
        self._lines[name] = len(clip.times), channels
        if self._target.format == GAME_FORMAT:
            curves = export_clips.curves(character, channels)
            self._json = game_json.encode(replace(clip, rig_curves=curves))
        return RowResult.heard(row, performance, character.notices)

    def write(self, path: Path) -> None:
        if self._json:
            path.write_bytes(self._json)
            return
        assert self._character is not None
        clips = export_clips.lay_out(self._scene, self._character, self._lines, self._target.fps)
        _WRITERS[self._target.format](self._scene, path.absolute(), clips)

    def _own_speaker(self, row: Row) -> Character:
        found = _speaker(self._scene, row)
        if self._character is None:
            self._character = found
            if (take := takes.take_of(self._scene, found.root)) and take.lines:
                api.remove(self._scene, found.root, edits_too=True)
        if found.root != self._character.root:
            raise LipwrightError(
                f'{row.out} holds the clips of "{self._character.root.name}". '
                f'Give "{found.root.name}" a file of its own.'
            )
        return self._character


_WRITERS: dict[str, Callable[..., None]] = {"mp4": write_mp4, "glb": write_glb, "fbx": write_fbx}
