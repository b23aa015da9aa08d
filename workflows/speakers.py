"""Sharing a strip out among characters: by a script's names, by voice, or a turn at a time."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from ..errors import LipwrightError
from ..options.settings import Settings
from ..runtime.task import Task, finish
from ..runtime.worker import WORKER
from ..scene.properties import Take
from ..scene.strips import captions, sound
from ..scene.strips.timing import read_clock
from ..scene.takes import dialogue, lines, scripts, takes
from ..scene.takes.dialogue import Turn
from ..scene.takes.hearing import blend_folder
from ..scene.versions import Strip
from ..screenplay import casting
from ..screenplay.files import script_from
from . import requests

_MOST_NAMED = 6


def split_by_names(scene: bpy.types.Scene, strip: Strip, script: str) -> list[str]:
    """Give each speech of a script, which is text or a file, to the character of its name."""
    script = script_from(script, blend_folder())
    return finish(splitting_by_names(scene, strip.id_data, strip.name, script, Settings()))


def split_by_voice(
    scene: bpy.types.Scene, strip: Strip, characters: Sequence[bpy.types.Object]
) -> list[str]:
    """Share a strip out by its voices or channels. The first character gets the first of them."""
    return finish(splitting_by_voice(scene, strip.id_data, strip.name, characters, Settings()))


def give_turn(
    scene: bpy.types.Scene, character: bpy.types.Object | None, frame: float
) -> list[str]:
    """Give the turn at a frame to this character, or to nobody."""
    return finish(giving_turn(scene, scene, "", frame, character))


def splitting_by_names(
    scene: bpy.types.Scene, edit: bpy.types.Scene, strip_name: str, script: str, settings: Settings
) -> Task[list[str]]:
    """Give each speech to the character of its name.

    With no `script`, the text strips over the sound are read.
    """
    heard = _one_strip(edit, strip_name)
    name, script = heard.strip.name, script or captions.script_of(edit, heard, scene)
    scripted = Settings(
        device=settings.device,
        language=settings.language,
        audio_channel=settings.audio_channel,
        transcript=script,
    )
    named = yield from _turns(scene, edit, name, scripted, None)
    names = list(dict.fromkeys(speaker for _, _, speaker in named))
    if not (cast := cast_of(scene, names)):
        raise LipwrightError(
            f"No character has a name from the script ({_listed(names)}). "
            "Rename the characters' objects, or change the names in the script."
        )
    turns = [(start, end, cast.get(speaker)) for start, end, speaker in named]
    notices = yield from _giving(scene, edit, name, turns, script)
    if missing := _listed([each for each in names if each not in cast]):
        notices.append(f"No character is named {missing}, so nobody says those lines.")
    if "" in names:
        notices.append("The script's first words have no name before them, so nobody says them.")
    return notices


def splitting_by_voice(
    scene: bpy.types.Scene,
    edit: bpy.types.Scene,
    strip_name: str,
    characters: Sequence[bpy.types.Object],
    settings: Settings,
    all_speak: bool = True,
) -> Task[list[str]]:
    """The first of the characters gets the first voice, or the first channel."""
    name = _one_strip(edit, strip_name).strip.name
    roots = list(dict.fromkeys(takes.speaker(scene, each).root for each in characters))
    if len(roots) < 2:
        raise LipwrightError("Split by Voice needs two characters or more. Add another.")
    voices = len(roots) if all_speak else 2, len(roots)
    named = yield from _turns(scene, edit, name, Settings(device=settings.device), voices)
    if not named:
        raise LipwrightError(f'No speech was heard in "{name}". Choose another strip.')
    turns: list[Turn] = [(start, end, roots[int(voice)]) for start, end, voice in named]
    notices = yield from _giving(scene, edit, name, turns)
    if silent := _listed([root.name for root in roots if root not in (turn[2] for turn in turns)]):
        notices.append(f"No voice was found for {silent}. Click a turn to give it away.")
    return notices


def giving_turn(
    scene: bpy.types.Scene,
    edit: bpy.types.Scene,
    strip_name: str,
    frame: float,
    character: bpy.types.Object | None,
    whole_voice: bool = False,
) -> Task[list[str]]:
    """Give a turn to a character.

    With `whole_voice`, the character and the one who has the turn swap all of their turns.
    """
    name, turns, chosen = turn_at(scene, edit, strip_name, frame)
    root = character and takes.speaker(scene, character).root
    swapped = {chosen[2]: root, root: chosen[2]}
    given = [
        (*turn[:2], swapped.get(turn[2], turn[2])) if whole_voice or turn is chosen else turn
        for turn in turns
    ]
    return _giving(scene, edit, name, given)


def turn_at(
    scene: bpy.types.Scene, edit: bpy.types.Scene, strip_name: str, frame: float
) -> tuple[str, list[Turn], Turn]:
    """The strip's name, all of its turns, and the one at this frame."""
    name = strip_name or dialogue.strip_at(takes.cast(scene), edit, int(frame), int(frame))
    clock = finish(read_clock(sound.still_there(edit, name), scene))
    turns, seconds = dialogue.turns_of(scene, edit, name), clock.seconds_at(frame)
    chosen = next((turn for turn in turns if turn[0] <= seconds < turn[1]), None)
    if not (chosen and clock.frames[0] <= frame < clock.frames[-1]):
        raise LipwrightError(f"There is no turn at frame {frame:.0f}. Split the strip first.")
    return name, turns, chosen


def cast_of(scene: bpy.types.Scene, names: list[str]) -> dict[str, bpy.types.Object]:
    """A character goes by its own name, and by those of its parts, parent and collections."""
    others = {}
    for root in takes.candidates(scene):
        related = *root.children, root.parent, root.instance_collection, *root.users_collection
        others[root.name] = [each.name for each in related if each]
    return {name: scene.objects[root] for name, root in casting.cast(names, others).items()}


def script_for(take: Take, edit: bpy.types.Scene, strip_name: str) -> str:
    """The panel's, or else the one that the strip was heard with."""
    tag = lines.tag_of(_one_strip(edit, strip_name))
    own = (
        line.script for each in takes.cast(take.id_data) for line in each.lines if line.tag == tag
    )
    return scripts.script_of(take) or next(filter(None, own), "")


def _giving(
    scene: Any, edit: bpy.types.Scene, name: str, turns: list[Turn], script: str | None = None
) -> Task[list[str]]:
    """The panel stays with its character, or goes to the first speaker, who has its script."""
    shown = scene.lipwright.character or next((who for *_, who in turns if who), None)
    notices = yield from requests.giving_turns(scene, edit, name, turns, script)
    if shown:
        takes.choose(scene, shown)
    return notices


def _one_strip(edit: bpy.types.Scene, strip_name: str) -> sound.SoundStrip:
    """The strip of that name, or else the selected one."""
    if len(heard := lines.chosen_strips(edit, None, strip_name)) > 1:
        raise LipwrightError(f"{len(heard)} sounds are chosen. Choose the one with the dialogue.")
    return heard[0]


def _turns(
    scene: bpy.types.Scene,
    edit: bpy.types.Scene,
    strip_name: str,
    settings: Settings,
    voices: tuple[int, int] | None,
) -> Task[list[tuple[float, float, str]]]:
    clock = yield from read_clock(sound.still_there(edit, strip_name), scene)
    with tempfile.TemporaryDirectory(prefix="lipwright-") as folder:
        heard = sound.still_there(edit, strip_name)
        file = sound.sound_file(heard.strip, Path(folder))
        whole = scripts.whole_stretch(heard, settings.transcript, clock.heard)
        for stretch in (clock.heard, whole) if whole else ():
            if turns := (yield from WORKER.run("turns", settings, file, stretch, or_none=True)):
                return turns
        return (yield from WORKER.run("turns", settings, file, clock.heard, voices=voices))


def _listed(names: list[str]) -> str:
    return ", ".join([*filter(None, names)][:_MOST_NAMED])
