"""A take: all that one character says in a scene, stored so that it can be keyed with no model."""

from contextlib import suppress
from typing import Any

import bpy
import numpy as np

from ..errors import LipwrightError
from ..keying import Keying
from ..motion.performance import Performance
from ..settings import Settings
from . import gaze, hearing, overrides, sliders, staging
from .actions import find_place
from .characters import Character, find_character, root_of, speakers
from .characters.members import could_speak, members
from .lines import TAKE_VERSION, Line, Take, read_lines, store_lines
from .lines import staleness as strips_staleness
from .markers import mark_words
from .properties import read_options, write_gaze, write_options
from .sound import fps
from .timing import Clock
from .writer import Licence, Writer, lift

_is_keying = False


def chosen_character(context: bpy.types.Context) -> bpy.types.Object | None:
    """The one in the panel's field, or else the active one, or else the only one."""
    scene: Any = context.scene
    if (chosen := scene.lipwright.character) and chosen.name in scene.objects:
        return chosen
    active = context.view_layer.objects.active if context.view_layer else None
    if active:
        with suppress(LipwrightError):
            return active if active.instance_collection else find_character(active).root
    found = candidates(scene)
    return found[0] if len(found) == 1 else active


def candidates(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Each character that is recognised, and each instance of a linked collection with one."""
    instances = (each for each in scene.objects if each.instance_collection)
    linked = [each for each in instances if _holds_character(each.instance_collection)]
    return speakers(scene) + linked


def find_take(scene: Any, obj: bpy.types.Object | None) -> Take | None:
    """The take of `obj`, which is a character's root."""
    return next((take for take in scene.lipwright.takes if obj and take.character == obj), None)


def take_of(scene: bpy.types.Scene, obj: bpy.types.Object) -> Take | None:
    """The take of the character that `obj` is any part of."""
    return find_take(scene, obj) or find_take(scene, _root(obj))


def spoken_take(scene: bpy.types.Scene, character: bpy.types.Object) -> Take:
    if not (take := take_of(scene, character)) or not take.lines:
        raise LipwrightError(f'"{character.name}" has no lip sync. Generate some first.')
    return take


def staleness(take: Take) -> str:
    """What has changed since the take was keyed, or nothing."""
    moved = "it or its gaze target has moved" if take.lines and gaze.has_moved(take) else ""
    return strips_staleness(take) or hearing.change(take) or moved


def choices(scene: Any, obj: bpy.types.Object | None) -> Take:
    """Where the character's options are: in its take, or in the draft until it has one."""
    return (obj and take_of(scene, obj)) or scene.lipwright.draft


def cast(scene: Any) -> list[Take]:
    """The takes of those characters in the scene who have been given something to say."""
    takes = filter(_has_sound, scene.lipwright.takes)
    return [take for take in takes if take.character and take.character.name in scene.objects]


def choose(scene: Any, obj: bpy.types.Object) -> Take:
    """Make this the panel's character. One that is new starts from the draft's choices."""
    lipwright = scene.lipwright
    sliders.readdress(scene)
    for index, take in reversed(list(enumerate(lipwright.takes))):
        # Its pointer would keep a deleted object in the file.
        if not (take.character and take.character.users_scene):
            lipwright.takes.remove(index)
    sliders.readdress(scene)
    if not (take := take_of(scene, obj)):
        number, take, draft = staging.next_number(scene), lipwright.takes.add(), lipwright.draft
        take.version, take.character, take.number = TAKE_VERSION, _root(obj), number
        sliders.readdress(scene)
        sliders.adopt_draft(take)
        write_gaze(take, draft.gaze)
        write_options(take.options, *read_options(draft.options))
        for name in ("source", "strip", "channel", "script_text"):
            setattr(take, name, getattr(draft, name))
        lipwright.property_unset("draft")
    character = take.character
    if lipwright.character != character:
        lipwright.character = character
    return find_take(scene, character)


def hand_over(scene: Any, linked: bpy.types.Object, root: bpy.types.Object) -> None:
    """The choices made for a linked character go to its override."""
    if (take := take_of(scene, linked)) and not find_take(scene, root):
        take.character = root
    choose(scene, root)


def speaker(scene: bpy.types.Scene, obj: bpy.types.Object) -> Character:
    """The character that `obj` is part of, if it can be given keys of its own that will last."""
    overrides.check_not_linked(obj)
    character = find_character(obj)
    if overrides.shared_with(character.root, others_speaking(scene, character.root)):
        raise LipwrightError(
            f'"{obj.name}" shares its mesh with another character who speaks, so both would say '
            "the same. Click Make Editable."
        )
    return character


def needs_own_data(scene: bpy.types.Scene, root: bpy.types.Object) -> bool:
    """Whether Make Editable has anything to do."""
    shared = overrides.shared_with(root, others_speaking(scene, root))
    return bool(shared) or overrides.needs_overrides(root)


def key(
    scene: bpy.types.Scene,
    character: Character,
    lines: list[Line],
    options: tuple[Settings, Keying],
    licence: Licence,
) -> Take:
    """Write the keys of `lines`, and keep the options. If that is refused, nothing has changed."""
    global _is_keying
    was, _is_keying = _is_keying, True
    try:
        sliders.readdress(scene)
        character = character.for_settings(options[0])
        take, staged = _write(scene, character, lines, options, licence)
        if not gaze.target_of(take):
            take.aimed_at = ""
        elif len(staged.frames) and (licence.refit or gaze.is_due(take)):
            gaze.aim(take, character, staged.frames, staged.head)
            _write(scene, character, lines, options, Licence())
        write_options(take.options, *options)
        take.surroundings = staging.surroundings(take)
    finally:
        _is_keying = was
    return take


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
    former = take_of(scene, obj)
    lines = read_lines(former) if former else []
    lines.append(Line(name, "", "", "", 0, clock, performance.to_bytes()))
    take = key(scene, speaker(scene, obj), lines, options, Licence(refill=True))
    store_lines(take, scene, lines)
    return list(take.notices.splitlines())


def is_keying() -> bool:
    """Measuring a character updates the scene, and so calls the handlers that would key it."""
    return _is_keying


def _write(
    scene: bpy.types.Scene,
    character: Character,
    lines: list[Line],
    options: tuple[Settings, Keying],
    licence: Licence,
) -> tuple[Take, staging.Staged]:
    staged = staging.stage(choices(scene, character.root), character, lines, options)
    tracks, keying = staged.tracks, options[1]
    for owner in {channel.owner for channel, _ in tracks.channels}:
        overrides.check_editable(owner, character.root)
    take = take_of(scene, character.root)
    writer = Writer(tracks, keying, licence, character)
    keyed = writer.write(owners(take) if take else [], character.root.name)
    take = take or choose(scene, character.root)
    _set_owners(take, keyed)
    mark_words(take, lines if keying.word_markers else [])
    take.left_alone = " ".join(sorted(staged.left_alone))
    told = [notice for line in lines for notice in line.performance.notices]
    if not tracks.channels and tracks.presence.any():
        told.append("No speech was heard, so nothing moves. Check that this is the right strip.")
    told += [*character.notices, *staged.notices, *writer.notices]
    take.notices = "\n".join(dict.fromkeys(told))
    return take, staged


def rekey(
    take: Take, options: tuple[Settings, Keying] | None = None, licence: Licence | None = None
) -> None:
    """Key the stored lines again, as a slider does."""
    scene, options = take.id_data, options or read_options(take.options)
    key(scene, speaker(scene, take.character), read_lines(take), options, licence or Licence())


def clear(take: Take, keep_edits: bool) -> int:
    """Remove its keys and lines, and keep its choices. Returns how many edited keys it found."""
    edits = 0
    for place in filter(None, map(find_place, owners(take))):
        place.make_own()
        lifted = lift(place, Licence(refill=True), keep_edits)
        edits += sum(len(polish.edits) for polish in lifted.values())
    mark_words(take, [])
    for name in ("lines", "owners", "notices", "sound_scene", "manner", "aimed_at", "left_alone"):
        take.property_unset(name)
    return edits


def others_speaking(scene: bpy.types.Scene, root: bpy.types.Object) -> list[bpy.types.Object]:
    return [take.character for take in cast(scene) if take.lines and take.character != root]


def _holds_character(collection: Any) -> bool:
    for obj in filter(could_speak, collection.all_objects if collection.library else ()):
        with suppress(LipwrightError):
            return bool(find_character(obj))
    return False


def _has_sound(take: Take) -> bool:
    return bool(take.lines or take.strip or take.source == "CHANNEL")


def _root(obj: bpy.types.Object) -> bpy.types.Object:
    try:
        return obj if obj.instance_collection else root_of(obj)
    except LipwrightError:
        return obj


def owners(take: Take) -> list[bpy.types.ID]:
    keyed = []
    for each in take.owners:
        with suppress(ValueError):
            if each.holder:
                keyed.append(each.holder.path_resolve(each.path) if each.path else each.holder)
    return [owner for owner in keyed if owner and owner.is_editable]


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
