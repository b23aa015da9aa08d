"""What each button asks to have generated, as a task in short steps that a window can poll."""

from dataclasses import replace
from pathlib import Path

import bpy

from ..errors import LipwrightError
from ..options.keying import Keying
from ..options.settings import OPTIONS, Settings
from ..runtime.task import Task
from ..scene.properties import read_options
from ..scene.strips import sound
from ..scene.takes import dialogue, hearing, lines, takes
from ..scene.takes.lines import Take
from . import generation
from .generation import GenerateRequest, generating


def speaking_file(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    path: Path,
    frame: int,
    settings: Settings | None,
    keying: Keying | None,
) -> Task[list[str]]:
    takes.speaker(scene, character)
    options = options_for(takes.choices(scene, character), settings, keying)
    with sound.sound_on_trial(scene, path, frame) as name:
        scripts = {name: settings.transcript if settings else ""}
        notices = yield from generating(
            GenerateRequest(scene, character, scene, scripts, None, options)
        )
    scene.frame_end = max(scene.frame_end, sound.named(scene, name)[0].end - 1)
    return notices


def generating_all(scene: bpy.types.Scene, edit: bpy.types.Scene) -> Task[list[str]]:
    """`edit` holds the strips of those who have no lines yet."""
    requests = []
    for take in takes.cast(scene):
        takes.speaker(scene, take.character)
        own_edit, channel = lines.edit_of(take) if take.lines else edit, lines.channel_of(take)
        scripts = {line.name: line.script for line in take.lines}
        heard = [each for each, _ in lines.spoken_strips(take, channel)] if take.lines else []
        if channel or take.strip:
            chosen = lines.chosen_strips(own_edit, channel, take.strip)
            scripts |= scripts_for(chosen, script_of(take)) if script_of(take) else {}
            heard += chosen
        names = {each.strip.name: scripts.get(each.strip.name, "") for each in heard}
        requests.append(GenerateRequest(scene, take.character, own_edit, names, channel))
    if not requests:
        raise LipwrightError("No character has been given sound. Choose a strip for each.")
    return (yield from _together(requests))


def updating(scene: bpy.types.Scene, character: bpy.types.Object) -> Task[list[str]]:
    take = takes.spoken_take(scene, character)
    others = dialogue.sharing(takes.cast(scene), lines.edit_of(take), dialogue.strips_of(take))
    requests = [_standing_request(scene, each.character) for each in others if each != take]
    own = replace(_standing_request(scene, character), afresh=bool(hearing.change(take)))
    return _together([own, *requests]) if requests else generating(own)


def taking_anew(scene: bpy.types.Scene, character: bpy.types.Object) -> Task[list[str]]:
    settings, keying = read_options(takes.spoken_take(scene, character).options)
    limits = OPTIONS["seed"].limits
    assert limits is not None
    options = replace(settings, seed=(settings.seed + 1) % int(limits[1] + 1)), keying
    return generating(replace(_standing_request(scene, character), options=options, afresh=True))


def giving_range(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    first: int,
    last: int,
    edit: bpy.types.Scene,
    strip_name: str,
) -> Task[list[str]]:
    if first > last:
        raise LipwrightError(f"The first frame, {first}, is after the last, {last}. Swap them.")
    cast, root = takes.cast(scene), takes.speaker(scene, character).root
    name = strip_name or dialogue.strip_at(cast, edit, first, last)
    if len(heard := lines.chosen_strips(edit, None, name)) > 1:
        raise LipwrightError(f'"{name}" holds several sounds. Choose one of them.')
    name = heard[0].strip.name
    sharing, take = dialogue.sharing(cast, edit, {name}), takes.choices(scene, root)
    scripts = (line.script for each in sharing for line in each.lines if line.name == name)
    channel = lines.channel_of(take) if take in sharing else None
    unheard = {} if take in sharing else {name: next(scripts, "")}
    given = dialogue.Handover(name, first, last, speaks=True)
    taken = given._replace(speaks=False)
    others = [_standing_request(scene, each.character) for each in sharing if each != take]
    own = GenerateRequest(scene, root, edit, unheard, channel, handover=given)
    return _together([own, *(replace(request, handover=taken) for request in others)])


def redoing_range(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    first: int,
    last: int,
    style_strength: float | None,
    replace_keys: bool,
) -> Task[list[str]]:
    request = replace(_standing_request(scene, character), replace_keys=replace_keys)
    return generation.redoing(request, first, last, style_strength)


def script_of(take: Take) -> str:
    return str(take.script_text.as_string() if take.script_text else take.options.transcript)


def scripts_for(heard: list[sound.SoundStrip], script: str) -> dict[str, str]:
    """One strip has the whole script, and several have a line of it each."""
    names = [each.strip.name for each in heard]
    parts = [script] if len(names) == 1 else list(filter(str.strip, script.splitlines()))
    if parts and len(parts) != len(names):
        raise LipwrightError(
            f"There are {len(names)} strips and {len(parts)} lines of script. Give a text block "
            "with a line for each strip, or clear the script."
        )
    return dict(zip(names, parts or [""] * len(names), strict=True))


def options_for(
    take: Take, settings: Settings | None, keying: Keying | None
) -> tuple[Settings, Keying]:
    own = read_options(take.options)
    return settings or own[0], keying or own[1]


def _together(requests: list[GenerateRequest]) -> Task[list[str]]:
    told = yield from generation.generating_together(requests)
    return [
        f"{request.character.name}: {notice}"
        for request, notices in zip(requests, told, strict=True)
        for notice in notices
    ]


def _standing_request(scene: bpy.types.Scene, character: bpy.types.Object) -> GenerateRequest:
    take = takes.spoken_take(scene, character)
    return GenerateRequest(scene, character, lines.edit_of(take), {}, lines.channel_of(take))
