"""Export: the takes in a scene as they play, with their sound beside them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ..common.files import is_file
from ..common.outputs import check_ours, identity, recording
from ..errors import LipwrightError
from ..motion.formats import Format
from ..options.exports import FORMATS, MODEL_FORMATS, SHOT_FORMATS, check_fps, format_of
from ..rigs.formats import curve_format, fixed_fps
from ..scene import versions
from ..scene.export import models
from ..scene.export.clips import check_playable
from ..scene.export.lines import Speaker, clip_name, speaker_of, speakers
from ..scene.export.played import PlayedClip
from ..scene.export.sound import write_sound
from ..scene.strips import sound
from ..scene.takes import following
from ..scene.takes.lines import Line

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')
_RESERVED = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.IGNORECASE)


class Exported(NamedTuple):
    files: list[Path]
    notices: list[str]


class _Output(NamedTuple):
    path: Path
    write: Callable[[Path], object]


def export(
    scene: bpy.types.Scene,
    path: Path | str,
    *,
    format: str | None = None,
    character: bpy.types.Object | None = None,
    clips: bool = False,
    fps: float | None = None,
    with_sound: bool = True,
    overwrite: bool = False,
    flame_model: Path | None = None,
    flame_vertices: bool = False,
) -> Exported:
    """Write the scene's takes as they play: all the files, or none. The scene is left as it was.

    The ending of `path` gives the format, and `format` chooses among those that share one. With
    `clips`, each line is a clip of its own name. With `character`, all else is left out.
    """
    path = Path(path)
    kind = format_of(path, format)
    if format not in (None, kind) or kind in SHOT_FORMATS:
        choices = ", ".join(name for name in FORMATS if name not in SHOT_FORMATS)
        raise LipwrightError(
            f"Takes cannot be exported to {path.name} as {format or kind}. Choose a format, and "
            f"give the file its ending: {choices}."
        )
    rate = fixed_fps(kind) or (sound.fps(scene) if fps is None else check_fps(fps))
    following.follow(scene, thorough=True)
    cast = list(filter(None, [speaker_of(scene, character)])) if character else speakers(scene)
    if not cast:
        who = f'"{character.name}" has' if character else "The scene has"
        raise LipwrightError(f"{who} no lip sync to export. Generate some first.")
    for speaker in cast if kind in MODEL_FORMATS else ():
        check_playable(speaker.character)
    encoder = None if kind in MODEL_FORMATS else curve_format(kind, flame_model, flame_vertices)
    plan = _Plan(scene, path, kind, encoder, rate, cast, [])
    outputs = list(plan.clips() if clips else plan.whole(with_set=not character))
    outputs += (plan.line_sounds() if clips else plan.whole_sound()) if with_sound else []
    _check(outputs, overwrite)
    with ExitStack() as stack:
        for out, write in outputs:
            write(stack.enter_context(recording(out)))
    plan.notices.extend(notice for speaker in cast for notice in speaker.notices)
    return Exported([each.path for each in outputs], plan.notices)


@dataclass(frozen=True)
class _Plan:
    scene: Any
    path: Path
    kind: str
    encoder: Format | None
    fps: float
    cast: list[Speaker]
    notices: list[str]

    def whole(self, with_set: bool) -> Iterator[_Output]:
        scene, first, last = self.scene, self.scene.frame_start, self.scene.frame_end
        scale = sound.stretch(scene)
        for speaker, line in self._lines():
            start, end = (line.clock.frames[[0, -1]] / scale).round(3)
            if not first <= start <= end <= last + 1:
                self.notices.append(
                    f'"{line.name}" of "{speaker.character.root.name}" plays outside the scene\'s '
                    f"frames, {first} to {last}, and is cut. Widen that range, or export clips."
                )
        if not self.encoder:
            cast = [speaker.character for speaker in self.cast]
            about: Any = {"kind": self.kind, "zero": first, "cast": cast, "with_set": with_set}
            yield _Output(self.path, partial(models.write_scene, scene, **about))
        for speaker in self.cast if self.encoder else ():
            clip = PlayedClip(speaker, first * scale, last * scale, self.fps)
            yield self._curves(self._named(self.path.stem, speaker, len(self.cast) > 1), clip)

    def clips(self) -> Iterator[_Output]:
        names = self._names()
        shares = Counter(names[speaker, line] for speaker, line in self._lines())
        for speaker in self.cast:
            played = {
                names[speaker, line]: PlayedClip.of(speaker, line, self.fps)
                for line in speaker.lines
            }
            if self.encoder:
                for name, clip in played.items():
                    yield self._curves(self._named(name, speaker, shares[name] > 1), clip)
            else:
                out = self._named(self.path.stem, speaker, len(self.cast) > 1)
                yield _Output(out, partial(self._write_clips, speaker, played))

    def whole_sound(self) -> list[_Output]:
        scene = self.scene
        heard = [(s, line, strip) for s, line in self._lines() if (strip := s.strip_of(line))]
        if not heard or not all([self._is_there(strip) for *_, strip in heard]):  # noqa: C419
            return []
        speaker, line, strip = heard[0]
        frames = [scene.frame_start, scene.frame_end + 1]
        if speaker.edit != scene:  # The shot is a stretch of an edit that holds the sound.
            scale = sound.fps(speaker.edit) / sound.fps(scene)
            start = line.clock.frames[0] / sound.stretch(scene)
            frames = [round(strip.first + (n - start) * scale) for n in frames]
        write = partial(write_sound, speaker.edit, first=frames[0], end=frames[1])
        return [_Output(self.path.with_suffix(".wav"), write)]

    def line_sounds(self) -> list[_Output]:
        outputs = {}
        for (speaker, line), name in self._names().items():
            if (strip := speaker.strip_of(line)) and self._is_there(strip):
                out = self.path.with_name(f"{name}.wav")
                if not _is_whole_of(strip, line, out):
                    about = {"first": strip.first, "end": strip.end, "strip_name": strip.strip.name}
                    outputs[name] = _Output(out, partial(write_sound, speaker.edit, **about))
        return list(outputs.values())

    def _lines(self) -> list[tuple[Speaker, Line]]:
        return [(speaker, line) for speaker in self.cast for line in speaker.lines]

    def _names(self) -> dict[tuple[Speaker, Line], str]:
        """A name for each strip that any disk can hold, whoever speaks it."""
        names: dict[object, str] = {}
        taken, found = set[str](), {}
        for speaker, line in self._lines():
            strip = line.id if speaker.strip_of(line) else line
            if strip not in names:
                name = wanted = _safe(clip_name(line))
                for number in range(2, len(taken) + 3):
                    if name.casefold() not in taken:
                        break
                    name = f"{wanted}.{number}"
                names[strip] = name
                taken.add(name.casefold())
            found[speaker, line] = names[strip]
        return found

    def _named(self, stem: str, speaker: Speaker, is_one_of_several: bool) -> Path:
        who = f".{_safe(speaker.character.root.name)}" * is_one_of_several
        return self.path.with_name(stem + who + self.path.suffix)

    def _curves(self, path: Path, clip: PlayedClip) -> _Output:
        encoder = self.encoder
        assert encoder is not None
        # A copy of the clip, so that its frames are let go once they are written.
        return _Output(path, lambda to: to.write_bytes(encoder.encode(replace(clip))))

    def _write_clips(self, speaker: Speaker, played: dict[str, PlayedClip], path: Path) -> None:
        motions = {name: clip.motion for name, clip in played.items()}
        models.write_clips(self.scene, path, self.kind, speaker.character, motions, self.fps)

    def _is_there(self, heard: sound.SoundStrip) -> bool:
        """Blender would mix a missing file as silence."""
        if not (mark := sound.fingerprint(heard.strip)):
            self.notices.append(
                f'The sound of "{heard.strip.name}" is missing, so none is written for it. '
                "Use File > External Data > Find Missing Files."
            )
        return bool(mark)


def _is_whole_of(heard: sound.SoundStrip, line: Line, path: Path) -> bool:
    """Whether this file is the strip's own sound, played as it is, and so is beside it already."""
    start, end = line.clock.seconds[[0, -1]]
    seconds = (heard.end - heard.first) / sound.fps(heard.strip.id_data)
    is_plain = abs(start) < 1e-3 and math.isclose(end, seconds, abs_tol=1e-3)
    is_whole = heard.end == versions.handles(heard.strip)[1] and not versions.end_trim(heard.strip)
    return is_plain and is_whole and sound.file_fingerprint(path) == sound.fingerprint(heard.strip)


def _safe(name: str) -> str:
    return _RESERVED.sub(r"\1_", _UNSAFE.sub("_", name))


def _check(outputs: Sequence[_Output], overwrite: bool) -> None:
    used = {identity(Path(each)) for each in bpy.utils.blend_paths(absolute=True)}
    written = Counter(identity(each.path) for each in outputs)
    for path, _ in outputs:
        if identity(path) in used and is_file(path):
            raise LipwrightError(f"The scene uses {path}, so it is not replaced. Export elsewhere.")
        if written[identity(path)] > 1:
            raise LipwrightError(f"Two characters would both be written to {path}. Rename one.")
        if not overwrite:
            check_ours(path)
