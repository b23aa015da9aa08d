"""The main job: strips to Performances to keys, in short steps that a window can poll.

The scene is changed only in the last step. Strips are held by name, since the animator may delete
one between two steps.
"""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
import numpy as np

from ..errors import LipwrightError
from ..motion.splice import splice
from ..options.keying import Keying
from ..options.settings import Settings
from ..runtime.task import Progress, Task, in_turn
from ..runtime.worker import WORKER
from ..scene import characters
from ..scene.bake import keyer
from ..scene.fcurves.edits import EVERYWHERE, NOWHERE, WritePolicy
from ..scene.properties import read_options
from ..scene.strips import sound
from ..scene.strips.timing import placement, read_clock
from ..scene.takes import hearing, takes
from ..scene.takes.dialogue import Handover
from ..scene.takes.following import follow
from ..scene.takes.lines import (
    Line,
    channel_of,
    edit_of,
    is_capture,
    moves,
    read_lines,
    spoken_strips,
    store_lines,
)


@dataclass(frozen=True)
class GenerateRequest:
    """What to generate for one character. Lines that it has already are brought up to date."""

    scene: bpy.types.Scene
    character: bpy.types.Object
    edit: bpy.types.Scene
    """The scene that holds the strips."""
    scripts: dict[str, str]
    """The strips that the model is to hear afresh, by name, each with its script."""
    channel: int | None
    options: tuple[Settings, Keying] | None = None
    """Without any, those of the take are used, as they are when the keys are written."""
    replace_keys: bool = False
    afresh: bool = False
    """Hear all the lines again, as a new style or take needs."""
    handover: Handover | None = None


def generating(request: GenerateRequest) -> Task[list[str]]:
    """Returns the notices."""
    return (yield from generating_together([request]))[0]


def generating_together(requests: list[GenerateRequest]) -> Task[list[list[str]]]:
    """No character is keyed until all have been heard, so that cancelling changes nothing."""
    characters.forget()
    heard = yield from in_turn([_hearing(request) for request in requests])
    yield Progress("Writing keys", 1, waiting=False)
    told = [_commit(request, *each) for request, each in zip(requests, heard, strict=True)]
    for scene in {request.scene for request in requests}:
        follow(scene)  # Those who listen to the new lines stay alive through them.
    return told


def _hearing(request: GenerateRequest) -> Task[tuple[list[Line], WritePolicy, str]]:
    scene, root = request.scene, takes.speaker(request.scene, request.character).root
    former, settings = _former_lines(request, root), _options(request)[0]
    manner = hearing.manner_of(settings) if request.scripts or request.afresh else ""
    with tempfile.TemporaryDirectory(prefix="lipwright-") as folder:
        for name in request.scripts:  # A missing file is told before any waiting.
            sound.sound_file(sound.still_there(request.edit, name).strip, Path(folder))
            yield Progress("Reading the sound", 0, waiting=False)
        lines = yield from in_turn(
            [_line(request, settings, *each, Path(folder)) for each in former.items()]
        )
    if given := request.handover:
        is_new = given.speaks and not former[given.strip]
        lines = [given.applied(n, is_new) if n.name == given.strip else n for n in lines]
    pairs = [(before, line) for line in lines if (before := former[line.name])]
    policy = WritePolicy(
        moves(pairs, sound.fps(scene)),
        refill=bool(request.scripts),
        overwrite=EVERYWHERE if request.replace_keys else NOWHERE,
        refit=True,
    )
    captures = filter(is_capture, read_lines(takes.choices(scene, root)))
    return [*lines, *captures], policy, manner


def redoing(
    request: GenerateRequest, first: int, last: int, style_strength: float | None
) -> Task[list[str]]:
    """Hear the frames from `first` to `last` again, and blend them into the stored lines."""
    take = takes.take_of(request.scene, request.character)
    lines, settings = read_lines(take), _options(request)[0]
    extra = 0 if style_strength is None else style_strength - settings.style_strength
    chosen = [i for i, line in enumerate(lines) if _is_heard_in(line, first, last)]
    if not chosen:
        raise LipwrightError(f"There is no lip sync from frame {first} to {last}. Choose others.")

    def redo(line: Line, folder: Path) -> Task[Line]:
        heard = sound.still_there(request.edit, line.name)
        if placement(heard, request.scene) != line.placement:
            raise LipwrightError(f'"{line.name}" has moved. Click Update first.')
        mark, file = sound.fingerprint(heard.strip), sound.sound_file(heard.strip, folder)
        stretch = line.start_seconds, line.start_seconds + line.performance.seconds
        stored = yield from WORKER.perform_stored(
            file, replace(hearing.for_worker(settings), transcript=line.script), stretch
        )
        new = replace(line, stored=stored).heard
        new = replace(new, neutral=new.neutral + np.float32(extra) * new.style)
        start, end = line.clock.seconds_at([first, last]) - line.start_seconds
        spliced = splice(line.heard, new, start, end)
        return replace(line, sound=mark, stored=spliced.to_bytes())

    with tempfile.TemporaryDirectory(prefix="lipwright-") as folder:
        redone = yield from in_turn([redo(lines[i], Path(folder)) for i in chosen])
    for index, line in zip(chosen, redone, strict=True):
        lines[index] = line
    overwrite = np.array([[first, last]], np.float64) if request.replace_keys else NOWHERE
    return _commit(request, lines, WritePolicy(overwrite=overwrite), "")


def _former_lines(request: GenerateRequest, root: bpy.types.Object) -> dict[str, Line | None]:
    """Every strip that the character is to speak, with the line that it has of it so far."""
    former: dict[str, Line | None] = {}
    if (take := takes.take_of(request.scene, root)) and take.lines:
        lines = read_lines(take)
        spoken = spoken_strips(take, request.channel)
        if spoken and edit_of(take) != request.edit:
            raise LipwrightError(
                f'"{root.name}" speaks strips of the scene "{edit_of(take).name}". Choose strips '
                "there, or click Remove Lip Sync first."
            )
        former = {each.strip.name: None if i is None else lines[i] for each, i in spoken}
    return former | {name: former.get(name) for name in request.scripts}


def _line(
    request: GenerateRequest, settings: Settings, name: str, former: Line | None, folder: Path
) -> Task[Line]:
    """The former line in its new place if it still holds the strip's sound, or else a new one."""
    heard = sound.still_there(request.edit, name)
    mark, place = sound.fingerprint(heard.strip), placement(heard, request.scene)
    is_same = former and mark in (former.sound, "")
    if former and is_same and former.placement == place:
        clock = former.clock
    else:
        clock = yield from read_clock(heard, request.scene)
    is_wanted = request.afresh or name in request.scripts
    if former and is_same and not is_wanted and former.covers(clock):
        return replace(former, name=name, placement=place, clock=clock)
    script = request.scripts.get(name, former.script if former else "")
    stored = yield from WORKER.perform_stored(
        sound.sound_file(sound.still_there(request.edit, name).strip, folder),
        replace(hearing.for_worker(settings), transcript=script),
        clock.heard,
    )
    line = Line(name, mark, place, script, clock.heard[0], clock, stored).inheriting(former)
    return replace(line, listening=former.listening) if former else line


def _commit(
    request: GenerateRequest, lines: list[Line], policy: WritePolicy, manner: str
) -> list[str]:
    options, character = _options(request), takes.speaker(request.scene, request.character)
    lines = sorted(lines, key=lambda line: line.clock.frames[0])
    take = keyer.key(request.scene, character, lines, options, policy)
    store_lines(take, request.edit, lines)
    take.manner = manner or take.manner
    if request.channel != channel_of(take):
        take.source, take.channel = (
            ("CHANNEL", request.channel) if request.channel else ("STRIPS", 1)
        )
    return list(take.notices.splitlines())


def _options(request: GenerateRequest) -> tuple[Settings, Keying]:
    return request.options or read_options(takes.choices(request.scene, request.character).options)


def _is_heard_in(line: Line, first: int, last: int) -> bool:
    start, end = line.clock.frames[[0, -1]]
    return bool(first < last and start < last and end > first and not is_capture(line))
