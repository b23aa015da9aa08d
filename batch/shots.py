"""Jobs that need a scene: a shot on its timeline, clips for a game, or the takes that it holds."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from .. import api, register
from ..common.files import file_version
from ..common.outputs import identity
from ..errors import LipwrightError
from ..motion.clips import Clip, MixedClip
from ..motion.formats import importer
from ..options.exports import AVATAR_FORMATS, GAME_FORMAT, MODEL_FORMATS, SCENE_FORMATS
from ..options.given import Options
from ..scene.bake import keyer
from ..scene.characters import Character, forget
from ..scene.characters.files import open_scene
from ..scene.export import models
from ..scene.export.clips import Motion, check_playable, curves, mixed_motion
from ..scene.export.files import save_blend, silenced
from ..scene.export.lines import Speaker, speaker_of, speakers
from ..scene.export.movie import write_mp4
from ..scene.export.played import PlayedClip
from ..scene.properties import read_options
from ..scene.strips import sound
from ..scene.takes import takes
from ..scene.takes.lines import Line
from .curves import hear, mixed, write_curves
from .jobs import Job, Row, RowResult
from .ledger import is_worth_writing

_SCRIPTS_OFF = "The scene has scripts or Python drivers. They run only with --run-scripts."
_APART_SECONDS = 60
_unchanged: dict[int, object] = {}


def write_shot(
    job: Job, path: Path, wait_for_model: Callable[[], None]
) -> tuple[list[RowResult], list[Path]]:
    """Returns a result for each row, and the other files that the scene uses."""
    with silenced(1):
        scene, links = _open(job)
        maker = _maker_of(job)(scene, job, wait_for_model)
        results = [_attempt(maker.add, row) for row in job.rows]
        if is_worth_writing(job, results):
            maker.write(path)
    return [replace(each, notices=[*each.notices, *_told()]) for each in results], links


def export_shot(job: Job) -> RowResult:
    """The takes that a .blend holds."""
    row, target = job.rows[0], job.target
    with silenced(1):
        scene, _ = _open(job)
        result = _Timeline(scene, job, lambda: None).add(row)
        files, notices = api.export(
            scene,
            job.out,
            format=target.format,
            character=api.only_character(scene, row.object) if row.object else None,
            clips=target.clips,
            fps=target.fps,
            with_sound=target.with_sound,
            overwrite=job.overwrite,
            flame_model=target.flame_model,
            flame_vertices=target.flame_vertices,
        )
    return replace(result, notices=[*result.notices, *notices, *_told()], files=[*map(str, files)])


def _told() -> list[str]:
    return [_SCRIPTS_OFF] if bpy.app.autoexec_fail else []


def _open(job: Job) -> tuple[Any, list[Path]]:
    register()
    source = job.target.scene
    assert source is not None
    scene: Any = bpy.context.scene
    # A scene that is only read is opened and measured once, for all the jobs that read it.
    wanted = job.target.scene, job.target.run_scripts, file_version(source)
    if _unchanged.get(scene.session_uid) != wanted:
        _unchanged.clear()
        scene = open_scene(source.absolute(), job.target.run_scripts)
        forget()
    if job.target.format not in SCENE_FORMATS and not job.rows[0].is_shot:
        _unchanged[scene.session_uid] = wanted
    else:
        _unchanged.clear()
    links = [Path(path) for path in bpy.utils.blend_paths(absolute=True)]
    if identity(job.out) in map(identity, links):
        raise LipwrightError(f"{source} uses {job.out}. Give out another name.")
    if job.target.format == "mp4" and not scene.camera:
        raise LipwrightError(f"{source} has no camera to render {job.out.name} with. Add one.")
    if source.suffix.lower() != ".blend":  # It has no frame range of its own.
        ends = [math.ceil(action.frame_range[1]) for action in bpy.data.actions]
        scene.frame_end = max([scene.frame_start, *ends])
    return scene, links


def _maker_of(job: Job) -> "type[_Timeline | _Clips | _Curves]":
    if job.target.format not in SCENE_FORMATS:
        return _Curves
    is_placed = any(row.start_frame is not None for row in job.rows)
    are_clips = any(row.clip for row in job.rows) or (len(job.rows) > 1 and not is_placed)
    return _Clips if are_clips and job.target.format in MODEL_FORMATS else _Timeline


def _attempt(add: Callable[[Row], RowResult], row: Row) -> RowResult:
    try:
        return add(row)
    except LipwrightError as error:
        return RowResult.of(row, "failed", error)


class _Maker:
    def __init__(self, scene: Any, job: Job, wait_for_model: Callable[[], None]) -> None:
        self._scene, self._job, self._target = scene, job, job.target
        self._wait_for_model = wait_for_model
        self._stored = {(s.character.root, n.id) for s in speakers(scene) for n in s.lines}
        """The lines that the scene came with, until a row has claimed them."""

    def _speaker(self, row: Row) -> Character:
        character = takes.speaker(self._scene, api.only_character(self._scene, row.object))
        if row.target.format in MODEL_FORMATS:
            check_playable(character)
        return character

    def _own_options(self, row: Row, root: Any) -> Options:
        """The character keeps every option that the row does not give."""
        return read_options(takes.choices(self._scene, root).options).changed(**row.changes)

    def _spoken(self, row: Row) -> tuple[Speaker, Line] | None:
        """The line of this sound that the scene has already, with the row's options applied."""
        scene, mark = self._scene, sound.file_fingerprint(row.audio)
        named = scene.objects.get(row.object or "")
        cast = filter(None, [named and speaker_of(scene, named)]) if row.object else speakers(scene)
        found = [
            (speaker, line)
            for speaker in cast
            for line in speaker.lines_of(mark, row.start_frame)
            if (speaker.character.root, line.id) in self._stored
        ]
        if len({speaker for speaker, _ in found}) > 1:
            raise LipwrightError(
                f"Several characters of {self._target.scene} speak {row.audio.name}. Name one with "
                "--object."
            )
        if not found:
            return None
        root, line = found[0][0].character.root, found[0][1]
        self._stored.remove((root, line.id))
        self._change(row, found[0][0], line)
        speaker = speaker_of(scene, root)
        assert speaker is not None
        return speaker, next(each for each in speaker.lines if each.id == line.id)

    def _change(self, row: Row, speaker: Speaker, line: Line | None = None) -> None:
        """Give a take the options that the row names. All that was done to it stays."""
        scene, root, changes = self._scene, speaker.character.root, row.changes
        heard = speaker.strip_of(line) if line and "transcript" in row.given else None
        if line and heard and row.settings.transcript != line.script:
            self._will_change()
            api.generate(scene, root, [heard.strip], transcript=row.settings.transcript, **changes)
        elif self._own_options(row, root) != read_options(speaker.take.options):
            self._will_change()
            api.update(scene, root, **changes)

    def _will_change(self) -> None:
        _unchanged.clear()
        self._wait_for_model()

    def _speak(self, row: Row, root: Any, start: int) -> tuple[Speaker, Line, list[str]]:
        self._will_change()
        scene, before = self._scene, speaker_of(self._scene, root)
        if importer(row.audio):
            name, options = f"{row.audio.stem} at {start}", self._own_options(row, root)
            notices = keyer.play(scene, root, name, hear(row), start, options)
        else:
            script = row.settings.transcript
            notices = api.speak_file(
                scene, root, row.audio, start, transcript=script, **row.changes
            )
        speaker, known = speaker_of(scene, root), {n.id for n in before.lines} if before else ()
        assert speaker is not None
        of_lines = {notice for each in speaker.lines for notice in each.performance.notices}
        line = next(each for each in speaker.lines if each.id not in known)
        return speaker, line, [notice for notice in notices if notice not in of_lines]

    def _mixed(self, row: Row, character: Character, fps: float) -> tuple[MixedClip, RowResult]:
        self._wait_for_model()
        own = self._own_options(row, character.root).settings
        settings = replace(own, transcript=row.settings.transcript)
        clip, result = mixed(replace(row, settings=settings), fps)
        notices = [*result.notices, *character.for_settings(settings).notices]
        return clip, replace(result, notices=notices)


class _Timeline(_Maker):
    """Makes a shot. Each line plays from its start frame, or else after the one before."""

    def __init__(self, scene: Any, job: Job, wait_for_model: Callable[[], None]) -> None:
        super().__init__(scene, job, wait_for_model)
        self._next_frame: int = scene.frame_start
        self._manners: dict[Any, object] = {}

    def add(self, row: Row) -> RowResult:
        scene, notices = self._scene, list[str]()
        if row.is_shot:
            return self._add_shot(row)
        if spoken := self._spoken(row):
            speaker, line = spoken
            if self._target.format in MODEL_FORMATS:
                check_playable(speaker.character)
        else:
            root = self._speaker(row).root
            manner = replace(row.settings, transcript=""), row.keying, bool(importer(row.audio))
            if self._manners.get(root, manner) != manner:
                raise LipwrightError(
                    f'The lines of "{root.name}" in {row.out} are one take. Give them the same '
                    "options, and either sounds or captures."
                )
            start = self._next_frame if row.start_frame is None else row.start_frame
            speaker, line, notices = self._speak(row, root, start)
            self._manners[root] = manner
        self._next_frame = math.ceil(line.clock.frames[-1])
        scene.frame_end = max(scene.frame_end, self._next_frame - 1)
        return RowResult.heard(row, line.performance, notices)

    def write(self, path: Path) -> None:
        api.settle(self._scene)
        kind = self._target.format
        if kind == "blend":
            save_blend(path)
        elif kind == "mp4":
            write_mp4(self._scene, path.absolute())
        else:  # So Blender's importers put each key back on its frame.
            cast = [each.character for each in speakers(self._scene)]
            models.write_scene(self._scene, path, kind, int(kind == "fbx"), cast)

    def _add_shot(self, row: Row) -> RowResult:
        """Export a shot's own takes. Its confidence is that of its most doubtful line."""
        scene = self._scene
        named = api.only_character(scene, row.object) if row.object else None
        cast = list(filter(None, [speaker_of(scene, named)])) if named else speakers(scene)
        for speaker in cast:
            self._change(row, speaker)
        heard = [RowResult.heard(row, line.performance) for each in cast for line in each.lines]
        return replace(
            RowResult.of(row, "made"),
            seconds=round(sum(each.seconds or 0 for each in heard), 3),
            confidence=min((each.confidence or 0 for each in heard), default=1),
            flags=sorted({flag for each in heard for flag in each.flags}),
            notices=row.notices,
        )


class _Clips(_Maker):
    """Makes a named clip of each line, for one character."""

    def __init__(self, scene: Any, job: Job, wait_for_model: Callable[[], None]) -> None:
        super().__init__(scene, job, wait_for_model)
        self._character: Character | None = None
        self._motions: dict[str, Motion] = {}
        marks = {line.sound for speaker in speakers(scene) for line in speaker.lines}
        is_spoken = any(sound.file_fingerprint(row.audio) in marks for row in job.rows)
        self._fps = job.target.rate(sound.fps(scene) if is_spoken else None)

    def add(self, row: Row) -> RowResult:
        name, spoken = row.clip or row.audio.stem, self._spoken(row)
        found = spoken[0].character if spoken else self._speaker(row)
        character = self._character = self._character or found
        check_playable(found)
        if found.root != character.root:
            raise LipwrightError(
                f'{row.out} holds the clips of "{character.root.name}". '
                f'Give "{found.root.name}" a file of its own.'
            )
        if name in self._motions:
            raise LipwrightError(f'{row.out} has a clip "{name}" already. Name this one in `clip`.')
        if spoken:
            self._motions[name] = PlayedClip.of(*spoken, self._fps).motion
            return RowResult.heard(row, spoken[1].performance)
        clip, result = self._mixed(row, character, self._fps)
        self._motions[name] = mixed_motion(character, clip)
        return result

    def write(self, path: Path) -> None:
        assert self._character is not None
        kind = self._target.format
        models.write_clips(self._scene, path, kind, self._character, self._motions, self._fps)


class _Curves(_Maker):
    """A curve file of one line: as the scene has it, or else made for the file."""

    _clip: Clip

    def add(self, row: Row) -> RowResult:
        scene, target = self._scene, self._target
        if spoken := self._spoken(row):
            self._clip = PlayedClip.of(*spoken, target.rate(sound.fps(scene)))
            return RowResult.heard(row, spoken[1].performance)
        if target.format == GAME_FORMAT:
            character = self._speaker(row)
            clip, result = self._mixed(row, character, target.rate())
            channels = mixed_motion(character, clip).channels
            self._clip = replace(clip, rig_curves=curves(character, channels))
            return result
        if target.format in AVATAR_FORMATS:
            return self._add_for_avatar(row)
        self._wait_for_model()
        self._clip, result = mixed(row, target.rate())
        return result

    def write(self, path: Path) -> None:
        write_curves(self._target, path, self._clip)

    def _add_for_avatar(self, row: Row) -> RowResult:
        """The avatar speaks it, at the file's rate and well after all else, to show its shapes."""
        scene, fps, root = self._scene, self._target.rate(), self._speaker(row).root
        self._will_change()
        scene.render.fps, scene.render.fps_base = round(fps), round(fps) / fps
        ends = [each.end for each in sound.heard(scene)]
        start = max(ends) + round(_APART_SECONDS * fps) if ends else scene.frame_start
        speaker, line, notices = self._speak(row, root, start)
        self._clip = PlayedClip.of(speaker, line, fps)
        return RowResult.heard(row, line.performance, notices)
