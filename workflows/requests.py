"""What each button asks to have generated, as a task in short steps that a window can poll."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ..errors import LipwrightError
from ..options.given import Given, given_in
from ..options.keying import Keying
from ..options.settings import OPTIONS, Settings
from ..runtime.task import Task
from ..scene.properties import Take, read_options
from ..scene.strips import sound
from ..scene.strips.sound import SoundStrip
from ..scene.takes import dialogue, lines, scripts, takes
from ..scene.takes.dialogue import Casting, Handover, Turn
from ..scene.takes.line import ALWAYS
from .generation import generating, standing_request
from .listening import GenerateRequest, RedoRange


def speaking(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    heard: Sequence[SoundStrip],
    channel: int | None,
    given: Given,
    replace_keys: bool = False,
    in_panel: bool = False,
) -> Task[list[str]]:
    """`in_panel` says that the user sees the panel's script, and so means it to be used."""
    take = takes.adopted(scene, character) or takes.choices(scene, character)
    chosen = scripts.chosen_scripts(take, heard, given.get("transcript"), in_panel)
    edit = heard[0].strip.id_data
    return generating(GenerateRequest(scene, character, edit, chosen, channel, given, replace_keys))


def speaking_file(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    path: Path,
    frame: int,
    settings: Settings | None = None,
    keying: Keying | None = None,
    *,
    in_panel: bool = False,
    **options: Any,
) -> Task[list[str]]:
    takes.speaker(scene, character)
    given = given_in(settings, keying) | options
    with sound.sound_on_trial(scene, path, frame) as name:
        heard = sound.named(scene, name)
        notices = yield from speaking(scene, character, heard, None, given, in_panel=in_panel)
    scene.frame_end = max(scene.frame_end, sound.named(scene, name)[0].end - 1)
    return notices


def generating_all(scene: bpy.types.Scene, edit: bpy.types.Scene) -> Task[list[str]]:
    """`edit` holds the strips of those who have no lines yet."""
    requests = []
    for take in takes.cast(scene):
        own_edit, channel = lines.edit_of(take) if take.lines else edit, lines.channel_of(take)
        names: scripts.Scripts = {each.strip.name: None for each in lines.spoken_strips(take)}
        if channel or take.strip:
            chosen = _chosen(take, own_edit)
            names |= scripts.chosen_scripts(take, chosen, None, True) if chosen else {}
        requests.append(GenerateRequest(scene, take.character, own_edit, names, channel))
    if not requests:
        raise LipwrightError("No character has been given sound. Choose a strip for each.")
    return generating(*requests)


def updating(
    scene: bpy.types.Scene, character: bpy.types.Object, **options: Any
) -> Task[list[str]]:
    take, script = takes.spoken_take(scene, character), options.get("transcript")
    heard = scripts.rewritten(take) if script is None else lines.spoken_strips(take)
    chosen = scripts.chosen_scripts(take, heard, script, True) if heard else {}
    return generating(replace(standing_request(take), scripts=chosen, given=options, restyles=True))


def taking_anew(scene: bpy.types.Scene, character: bpy.types.Object) -> Task[list[str]]:
    seed = read_options(takes.spoken_take(scene, character).options).settings.seed
    _, most = OPTIONS["seed"].limits or (0, 0)
    return updating(scene, character, seed=(seed + 1) % int(most + 1))


def giving_range(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    first: int,
    last: int,
    edit: bpy.types.Scene,
    strip_name: str,
) -> Task[list[str]]:
    _check_range(first, last)
    name = strip_name or dialogue.strip_at(takes.cast(scene), edit, first, last)
    name, root = _one_sound(edit, name), takes.speaker(scene, character).root
    turns: dict[Any, Handover | Casting] = {root: Handover(name, first, last, speaks=True)}
    for take in _speakers(scene, edit, name):
        turns.setdefault(take.character, Handover(name, first, last, speaks=False))
    return _sharing_out(scene, edit, name, turns, None)


def giving_turns(
    scene: bpy.types.Scene,
    edit: bpy.types.Scene,
    strip_name: str,
    turns: Sequence[Turn],
    script: str | None = None,
) -> Task[list[str]]:
    """Replace who speaks when in a strip. The first and the last turn reach beyond its sound."""
    name, ordered = _one_sound(edit, strip_name), sorted(turns, key=lambda turn: turn[0])
    speakers = _speakers(scene, edit, name)
    own: dict[Any, list[tuple[float, float]]] = {take.character: [] for take in speakers}
    for index, (start, end, who) in enumerate(ordered):
        start, end = start if index else ALWAYS[0], end if index + 1 < len(ordered) else ALWAYS[1]
        if who:
            own.setdefault(takes.speaker(scene, who).root, []).append((start, end))
    if not own:
        raise LipwrightError(f'Nobody is given a turn of "{name}". Choose a character for one.')
    host = next(iter(own))
    cast = {root: Casting(name, tuple(each), root == host) for root, each in own.items()}
    return _sharing_out(scene, edit, name, cast, script)


def redoing_range(
    scene: bpy.types.Scene,
    character: bpy.types.Object,
    first: int,
    last: int,
    style_strength: float | None,
    replace_keys: bool,
) -> Task[list[str]]:
    _check_range(first, last)
    if style_strength is not None:
        Settings(style_strength=style_strength)  # It checks the limits.
    request = standing_request(takes.spoken_take(scene, character))
    redo = RedoRange(first, last, style_strength)
    return generating(replace(request, replace_keys=replace_keys, redo=redo))


def _check_range(first: float, last: float) -> None:
    if not math.isfinite(first + last):
        raise LipwrightError(f"{first} to {last} is no range of frames. Give two numbers.")
    if first > last:
        raise LipwrightError(f"The first frame, {first}, is after the last, {last}. Swap them.")


def _chosen(take: Take, edit: bpy.types.Scene) -> list[SoundStrip]:
    """The panel's strips, but for those whose lines are parked: that takes a click of their own."""
    found = lines.matches(take, lines.channel_of(take))
    parked = {each.heard.strip for each in found if each.heard and each.parked}
    try:
        chosen = lines.chosen_strips(edit, lines.channel_of(take), take.strip)
    except LipwrightError:
        if not take.lines:
            raise
        return []
    return [each for each in chosen if each.strip not in parked]


def _one_sound(edit: bpy.types.Scene, name: str) -> str:
    if len(heard := lines.chosen_strips(edit, None, name)) > 1:
        raise LipwrightError(f'"{name}" holds several sounds. Choose one of them.')
    return str(heard[0].strip.name)


def _speakers(scene: bpy.types.Scene, edit: bpy.types.Scene, name: str) -> list[Take]:
    """The takes that have a line of the strip, and first the one who spoke it before the others."""
    tag = lines.tag_of(sound.still_there(edit, name))
    found = dialogue.sharing(takes.cast(scene), edit, {tag})
    return sorted(found, key=lambda t: any(e.is_guest for e in lines.read_lines(t) if e.id == tag))


def _sharing_out(
    scene: bpy.types.Scene,
    edit: bpy.types.Scene,
    name: str,
    turns: dict[Any, Any],
    script: str | None,
) -> Task[list[str]]:
    """Share a strip out.

    A character who is new to the strip takes the script of those who speak it.
    """
    tag, speakers = lines.tag_of(sound.still_there(edit, name)), _speakers(scene, edit, name)
    known = {take.character: e for take in speakers for e in lines.read_lines(take) if e.id == tag}
    first, requests = next(iter(known.values()), None), []
    for root, own in turns.items():
        request = GenerateRequest(scene, root, edit, {}, None, turns=own)
        if root in known:
            request = replace(request, channel=lines.channel_of(takes.choices(scene, root)))
        elif first:
            request = replace(request, given={"language": first.language})
        if root not in known or script not in (None, known[root].script):
            request = replace(
                request, scripts={name: first.script if first and script is None else script}
            )
        requests.append(request)
    return generating(*requests)
