"""Writing a take's keys, and removing them."""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.performance import Performance
from ...options.keying import Keying
from ...options.settings import Settings
from ..characters import Character, overrides
from ..characters.members import members
from ..fcurves.actions import find_place
from ..fcurves.edits import WritePolicy, lift, was_dragged
from ..fcurves.writer import Writer
from ..properties import read_options, write_options
from ..strips.sound import fps
from ..strips.timing import Clock
from ..takes import sliders, takes
from ..takes.lines import Line, Take, moved_strip, read_lines, store_lines
from ..takes.markers import mark_words
from . import gaze, staging

_is_keying = False


def key(
    scene: bpy.types.Scene,
    character: Character,
    lines: list[Line],
    options: tuple[Settings, Keying],
    policy: WritePolicy,
) -> Take:
    """Write the keys of `lines`, and keep the options. If that is refused, nothing has changed."""
    global _is_keying
    take = takes.choices(scene, character.root)
    if not policy.refit and take.lines and (name := moved_strip(take)) and awaits_update(take):
        raise LipwrightError(f'"{name}" has moved, and the keys with it. Click Update first.')
    was, _is_keying = _is_keying, True
    try:
        sliders.readdress(scene)
        character = character.for_settings(options[0])
        take, staged = _write(scene, character, lines, options, policy)
        if not gaze.target_of(take):
            take.aimed_at = ""
        elif len(staged.frames) and (policy.refit or gaze.is_due(take)):
            gaze.aim(take, character, staged.frames, staged.head)
            _write(scene, character, lines, options, WritePolicy())
        write_options(take.options, *options)
        take.surroundings = staging.surroundings(take)
    finally:
        _is_keying = was
    return take


def rekey(
    take: Take, options: tuple[Settings, Keying] | None = None, policy: WritePolicy | None = None
) -> None:
    """Key the stored lines again, as a slider does."""
    scene, options = take.id_data, options or read_options(take.options)
    key(
        scene,
        takes.speaker(scene, take.character),
        read_lines(take),
        options,
        policy or WritePolicy(),
    )


def play(
    scene: bpy.types.Scene,
    obj: bpy.types.Object,
    name: str,
    performance: Performance,
    start_frame: int,
    options: tuple[Settings, Keying],
) -> list[str]:
    """Add a line that has no strip, such as a capture. Returns the notices."""
    seconds = np.array([0, performance.seconds])
    clock = Clock(start_frame + seconds * fps(scene), seconds)
    former = takes.take_of(scene, obj)
    lines = read_lines(former) if former else []
    lines.append(Line(name, "", "", "", 0, clock, performance.to_bytes()))
    take = key(scene, takes.speaker(scene, obj), lines, options, WritePolicy(refill=True))
    store_lines(take, scene, lines)
    return list(take.notices.splitlines())


def clear(take: Take, keep_edits: bool) -> int:
    """Remove its keys and lines, and keep its choices. Returns how many edited keys it found."""
    edits, is_copy = 0, takes.other_scene(take.id_data, take.character)
    for place in () if is_copy else filter(None, map(find_place, owners(take))):
        place.make_own()
        lifted = lift(place, WritePolicy(refill=True), keep_edits)
        edits += sum(len(polish.edits) for polish in lifted.values())
    mark_words(take, [])
    for name in ("lines", "owners", "notices", "sound_scene", "manner", "aimed_at", "left_alone"):
        take.property_unset(name)
    return edits


def awaits_update(take: Take) -> bool:
    """Until then, keys that were dragged along with a strip would all be taken for edits."""
    stretches = np.array([Clock.from_bytes(line["clock"]).frames[[0, -1]] for line in take.lines])
    return any(was_dragged(owner, stretches) for owner in owners(take))


def is_keying() -> bool:
    """Measuring a character updates the scene, and so calls the handlers that would key it."""
    return _is_keying


def owners(take: Take) -> list[bpy.types.ID]:
    keyed = []
    for each in take.owners:
        with suppress(ValueError):
            if each.holder:
                keyed.append(each.holder.path_resolve(each.path) if each.path else each.holder)
    return [owner for owner in keyed if owner and owner.is_editable]


def _write(
    scene: bpy.types.Scene,
    character: Character,
    lines: list[Line],
    options: tuple[Settings, Keying],
    policy: WritePolicy,
) -> tuple[Take, staging.Staged]:
    staged = staging.stage(takes.choices(scene, character.root), character, lines, options)
    tracks, keying = staged.tracks, options[1]
    for owner in {channel.owner for channel, _ in tracks.channels}:
        overrides.check_editable(owner, character.root)
    take = takes.take_of(scene, character.root)
    writer = Writer(tracks, keying, policy, character)
    keyed = writer.write(owners(take) if take else [], character.root.name)
    take = take or takes.choose(scene, character.root)
    if take.character != character.root:
        takes.reroot(take, character.root)
    _set_owners(take, keyed)
    mark_words(take, lines if keying.word_markers else [])
    take.left_alone = " ".join(sorted(staged.left_alone))
    told = [notice for line in lines for notice in line.performance.notices]
    if not tracks.channels and tracks.presence.any():
        told.append("No speech was heard, so nothing moves. Check that this is the right strip.")
    told += [*character.notices, *staged.notices, *writer.notices]
    take.notices = "\n".join(dict.fromkeys(told))
    return take, staged


def _set_owners(take: Take, keyed: list[bpy.types.ID]) -> None:
    """A pointer at a mesh would count as a second user of it, and one at a node tree may not be."""
    if keyed == owners(take):
        return
    root = take.character
    holders: dict[Any, tuple[bpy.types.ID, str]] = {}
    for material in bpy.data.materials:
        holders[material.node_tree] = material, "node_tree"
    for obj in (*take.id_data.objects, *members(root)[::-1]):
        holders[obj.data] = obj, "data"
        holders[getattr(obj.data, "shape_keys", None)] = obj, "data.shape_keys"
    take.owners.clear()
    for owner in keyed:
        each = take.owners.add()
        each.holder, each.path = holders.get(owner, (owner, ""))
