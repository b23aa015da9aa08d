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
from ..scene.fcurves.edits import EVERYWHERE, NOWHERE, Licence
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
class Order:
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


def generating(order: Order) -> Task[list[str]]:
    """Returns the notices."""
    return (yield from generating_together([order]))[0]


def generating_together(orders: list[Order]) -> Task[list[list[str]]]:
    """No character is keyed until all have been heard, so that cancelling changes nothing."""
    characters.forget()
    heard = yield from in_turn([_hearing(order) for order in orders])
    yield Progress("Writing keys", 1, waiting=False)
    told = [_commit(order, *each) for order, each in zip(orders, heard, strict=True)]
    for scene in {order.scene for order in orders}:
        follow(scene)  # Those who listen to the new lines stay alive through them.
    return told


def _hearing(order: Order) -> Task[tuple[list[Line], Licence, str]]:
    scene, root = order.scene, takes.speaker(order.scene, order.character).root
    former, settings = _former_lines(order, root), _options(order)[0]
    manner = hearing.manner_of(settings) if order.scripts or order.afresh else ""
    with tempfile.TemporaryDirectory(prefix="lipwright-") as folder:
        for name in order.scripts:  # A missing file is told before any waiting.
            sound.sound_file(sound.still_there(order.edit, name).strip, Path(folder))
            yield Progress("Reading the sound", 0, waiting=False)
        lines = yield from in_turn(
            [_line(order, settings, *each, Path(folder)) for each in former.items()]
        )
    if given := order.handover:
        is_new = given.speaks and not former[given.strip]
        lines = [given.applied(n, is_new) if n.name == given.strip else n for n in lines]
    pairs = [(before, line) for line in lines if (before := former[line.name])]
    licence = Licence(
        moves(pairs, sound.fps(scene)),
        refill=bool(order.scripts),
        overwrite=EVERYWHERE if order.replace_keys else NOWHERE,
        refit=True,
    )
    captures = filter(is_capture, read_lines(takes.choices(scene, root)))
    return [*lines, *captures], licence, manner


def redoing(order: Order, first: int, last: int, style_strength: float | None) -> Task[list[str]]:
    """Hear the frames from `first` to `last` again, and blend them into the stored lines."""
    take = takes.take_of(order.scene, order.character)
    lines, settings = read_lines(take), _options(order)[0]
    extra = 0 if style_strength is None else style_strength - settings.style_strength
    chosen = [i for i, line in enumerate(lines) if _is_heard_in(line, first, last)]
    if not chosen:
        raise LipwrightError(f"There is no lip sync from frame {first} to {last}. Choose others.")

    def redo(line: Line, folder: Path) -> Task[Line]:
        heard = sound.still_there(order.edit, line.name)
        if placement(heard, order.scene) != line.placement:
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
    overwrite = np.array([[first, last]], np.float64) if order.replace_keys else NOWHERE
    return _commit(order, lines, Licence(overwrite=overwrite), "")


def _former_lines(order: Order, root: bpy.types.Object) -> dict[str, Line | None]:
    """Every strip that the character is to speak, with the line that it has of it so far."""
    former: dict[str, Line | None] = {}
    if (take := takes.take_of(order.scene, root)) and take.lines:
        lines = read_lines(take)
        spoken = spoken_strips(take, order.channel)
        if spoken and edit_of(take) != order.edit:
            raise LipwrightError(
                f'"{root.name}" speaks strips of the scene "{edit_of(take).name}". Choose strips '
                "there, or click Remove Lip Sync first."
            )
        former = {each.strip.name: None if i is None else lines[i] for each, i in spoken}
    return former | {name: former.get(name) for name in order.scripts}


def _line(
    order: Order, settings: Settings, name: str, former: Line | None, folder: Path
) -> Task[Line]:
    """The former line in its new place if it still holds the strip's sound, or else a new one."""
    heard = sound.still_there(order.edit, name)
    mark, place = sound.fingerprint(heard.strip), placement(heard, order.scene)
    is_same = former and mark in (former.sound, "")
    if former and is_same and former.placement == place:
        clock = former.clock
    else:
        clock = yield from read_clock(heard, order.scene)
    is_wanted = order.afresh or name in order.scripts
    if former and is_same and not is_wanted and former.covers(clock):
        return replace(former, name=name, placement=place, clock=clock)
    script = order.scripts.get(name, former.script if former else "")
    stored = yield from WORKER.perform_stored(
        sound.sound_file(sound.still_there(order.edit, name).strip, folder),
        replace(hearing.for_worker(settings), transcript=script),
        clock.heard,
    )
    line = Line(name, mark, place, script, clock.heard[0], clock, stored).inheriting(former)
    return replace(line, listening=former.listening) if former else line


def _commit(order: Order, lines: list[Line], licence: Licence, manner: str) -> list[str]:
    options, character = _options(order), takes.speaker(order.scene, order.character)
    lines = sorted(lines, key=lambda line: line.clock.frames[0])
    take = keyer.key(order.scene, character, lines, options, licence)
    store_lines(take, order.edit, lines)
    take.manner = manner or take.manner
    if order.channel != channel_of(take):
        take.source, take.channel = ("CHANNEL", order.channel) if order.channel else ("STRIPS", 1)
    return list(take.notices.splitlines())


def _options(order: Order) -> tuple[Settings, Keying]:
    return order.options or read_options(takes.choices(order.scene, order.character).options)


def _is_heard_in(line: Line, first: int, last: int) -> bool:
    start, end = line.clock.frames[[0, -1]]
    return bool(first < last and start < last and end > first and not is_capture(line))
