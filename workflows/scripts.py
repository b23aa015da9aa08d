"""What is done with a script's text: speaking it in a scratch voice, and editing its directions."""

import hashlib
import re
from dataclasses import replace

import bpy

from ..common.files import library, replacing
from ..errors import LipwrightError
from ..motion.manners import with_value
from ..options.given import Given
from ..runtime.task import Task, finish
from ..runtime.worker import WORKER
from ..scene.properties import Take, read_options
from ..scene.strips import captions, sound
from ..scene.takes import scripts, takes
from ..scene.takes.hearing import blend_folder
from ..screenplay.files import script_from
from ..screenplay.notes import directions_in
from . import requests, speakers
from .generation import generating, standing_request


def speak_script(
    scene: bpy.types.Scene, character: bpy.types.Object, script: str | None = None, frame: int = 1
) -> list[str]:
    """Add a strip in which a scratch voice says a script, or the panel's, and generate for it."""
    return finish(speaking_script(scene, character, frame, script))


def speaking_script(
    scene: bpy.types.Scene, character: bpy.types.Object, frame: int, given: str | None = None
) -> Task[list[str]]:
    """Where the script names characters of the scene they speak it, and otherwise `character`."""
    takes.speaker(scene, character)
    take = takes.choices(scene, character)
    script = scripts.script_of(take) if given is None else script_from(given, blend_folder())
    script = script or (captions.script_after(scene, frame) if take.use_text_strips else "")
    settings = replace(read_options(take.options).settings, transcript=script)
    data, names = yield from WORKER.run("speak", settings)
    # It is a file and not packed, so that its path can be changed to the real recording's.
    folder = blend_folder() / "scratch_voice" if bpy.data.filepath else library("scratch_voice")
    with replacing(path := folder / f"Scratch {hashlib.sha256(data).hexdigest()[:8]}.wav") as part:
        part.write_bytes(data)
    if not speakers.cast_of(scene, names):
        options: Given = {} if given is None else {"transcript": script}
        task = requests.speaking_file(scene, character, path, frame, in_panel=True, **options)
        return (yield from task)
    with sound.sound_on_trial(scene, path, frame) as name:
        notices = yield from speakers.splitting_by_names(scene, scene, name, script, settings)
    scene.frame_end = max(scene.frame_end, sound.still_there(scene, name).end - 1)
    return notices


def written_directions(take: Take) -> list[tuple[re.Match[str], str]]:
    """The directions in the panel's field or text block."""
    text = take.script_text
    return directions_in(text.as_string() if text else take.options.transcript)


def written_direction(take: Take, number: int) -> tuple[re.Match[str], str]:
    if not 0 <= number < len(directions := written_directions(take)):
        raise LipwrightError("The script has no such direction. Write one in parentheses.")
    return directions[number]


def editing_direction(take: Take, number: int, values: dict[str, float]) -> Task[list[str]]:
    """Write values into one of the script's directions. All who speak that script follow."""
    scene, (note, _) = take.id_data, written_direction(take, number)
    before, words = note.string, note[0][1:-1]
    for name, value in values.items():
        words = with_value(words, name, value)
    script = f"{before[: note.start()]}({words}){before[note.end() :]}"
    if take.script_text:
        take.script_text.from_string(script)
    else:
        take.options.transcript = script
    wanted = [
        replace(standing_request(each), scripts=changed)
        for each in takes.cast(scene)
        if (changed := {line.name: script for line in each.lines if line.script == before})
    ]
    if wanted:
        return (yield from generating(*wanted))
    return (yield from requests.updating(scene, take.character)) if take.lines else []
