"""A take: all that one character says in a scene, stored so that it can be keyed with no model."""

from contextlib import suppress
from typing import Any

import bpy

from ...errors import LipwrightError
from ..bake import gaze, staging
from ..characters import Character, find_character, overrides, root_of, speakers
from ..characters.members import could_speak, members
from ..fcurves.actions import ActionRef
from ..properties import Take, read_options, write_gaze, write_options
from ..session import SESSION
from . import hearing, lines, owners, passports, scripts, sliders
from .line import Line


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


def take_of(scene: Any, obj: bpy.types.Object) -> Take | None:
    """The take of the character that `obj` is any part of, though it was rigged afterwards."""
    if take := find_take(scene, obj) or find_take(scene, root := _root(obj)):
        return take
    parts = members(root) if scene.lipwright.takes else []
    inside = (take for take in cast(scene) if take.character in parts)
    return next((take for take in inside if _root(take.character) == root), None)


def adopted(scene: bpy.types.Scene, obj: bpy.types.Object) -> Take | None:
    """The character's take, after adopting any that it has brought from another scene or file."""
    if (take := take_of(scene, obj)) and (take.lines or take.owners):
        return take
    return choose(scene, obj) if _brought(scene, take.character if take else _root(obj)) else take


def spoken_take(scene: bpy.types.Scene, character: bpy.types.Object) -> Take:
    if not (take := adopted(scene, character)) or not take.lines:
        raise LipwrightError(f'"{character.name}" has no lip sync. Generate some first.')
    return take


def staleness(take: Take) -> str:
    """What has changed since the take was keyed, or nothing."""
    try:
        return (
            lines.staleness(take)
            or "a character that shared its strip was deleted" * bool(deserted(take))
            or "its keys are gone" * bool(take.lines and owners.has_lost_keys(take))
            or hearing.change(lines.read_lines(take), read_options(take.options).settings)
            or "its script has changed" * bool(take.lines and scripts.rewritten(take))
            or "it or its gaze target has moved" * bool(take.lines and gaze.has_moved(take))
        )
    except LipwrightError:  # Updating would not help, and the take's notice tells the cause.
        return ""


def deserted(take: Take) -> list[Line]:
    """The turns of its strips that it gave to characters who have been deleted since."""
    guests = [line for each in _orphans(take.id_data) for line in _guest_lines(each)]
    hosted = {e.id for e in lines.read_lines(take) if not e.is_guest} if guests else ()
    return [each for each in guests if each.id in hosted]


def forget_deserted(take: Take) -> None:
    """Once it has taken those turns back."""
    ids = {line.id for line in deserted(take)}
    for orphan in _orphans(take.id_data) if ids else ():
        left = [each for each in _guest_lines(orphan) if each.id not in ids]
        lines.store_lines(orphan, lines.edit_of(orphan), left)


def choices(scene: Any, obj: bpy.types.Object | None) -> Take:
    """Where the character's options are: in its take, or in the draft until it has one."""
    take: Take = (obj and take_of(scene, obj)) or scene.lipwright.draft
    return take


def cast(scene: Any) -> list[Take]:
    """The takes of those characters in the scene who have been given something to say."""
    takes = filter(_has_sound, scene.lipwright.takes)
    return [take for take in takes if take.character and take.character.name in scene.objects]


def choose(scene: Any, obj: bpy.types.Object) -> Take:
    """Make this the panel's character. One that is new starts from the draft's choices."""
    lipwright = scene.lipwright
    sliders.readdress(scene)
    orphans = _orphans(scene)
    owed = {line.id for take in cast(scene) for line in deserted(take)} if orphans else set()
    for index, take in reversed(list(enumerate(lipwright.takes))):
        # Its pointer would keep a deleted object in the file.
        if take in orphans and owed.isdisjoint(line.tag for line in take.lines):
            lipwright.takes.remove(index)
    sliders.readdress(scene)
    if not (take := take_of(scene, obj)):
        number, take, draft = staging.next_number(scene), lipwright.takes.add(), lipwright.draft
        take.version, take.character, take.number = lines.TAKE_VERSION, _root(obj), number
        sliders.readdress(scene)
        sliders.adopt_draft(take)
        write_gaze(take, draft.gaze)
        write_options(take.options, *read_options(draft.options))
        for name in ("source", "strip", "channel", "script_text", "use_text_strips"):
            setattr(take, name, getattr(draft, name))
        lipwright.property_unset("draft")
    if not (take.lines or take.owners) and (places := _brought(scene, take.character)):
        with SESSION.during("is_quiet"):
            passports.adopt(take, places)
        take.surroundings = staging.surroundings(take)
    if lipwright.character != take.character:
        with SESSION.during("is_quiet"):
            lipwright.character = take.character
    return take


def reroot(take: Take, root: bpy.types.Object) -> None:
    """A face that is given an armature is known by that from then on."""
    scene, former, take.character = take.id_data, take.character, root
    if scene.lipwright.character == former:
        scene.lipwright.character = root


def hand_over(scene: Any, linked: bpy.types.Object, root: bpy.types.Object) -> None:
    """The choices made for a linked character go to its override."""
    if (take := take_of(scene, linked)) and not find_take(scene, root):
        take.character = root
    choose(scene, root)


def speaker(scene: bpy.types.Scene, obj: bpy.types.Object) -> Character:
    """The character that `obj` is part of, if it can be given keys of its own that will last."""
    overrides.check_not_linked(obj)
    character = find_character(obj)
    if other := other_scene(scene, character.root):
        raise LipwrightError(
            f'"{obj.name}" speaks in the scene "{other.name}", and both scenes play the same '
            "keys. Work on its lip sync there, or in a Full Copy of that scene."
        )
    if overrides.shared_with(character.root, others_speaking(scene, character.root)):
        raise LipwrightError(
            f'"{obj.name}" shares its mesh with another character who speaks, so both would say '
            "the same. Click Make Editable."
        )
    return character


def other_scene(scene: bpy.types.Scene, root: bpy.types.Object) -> bpy.types.Scene | None:
    """The one whose take the character's keys belong to, if it is not this one.

    A copy of a scene that shares its objects has the take too, but none of the strips.
    """
    others = (each for each in root.users_scene if each != scene and each.is_editable)
    found = next((each for each in others if _is_played(find_take(each, root))), None)
    return None if not found or _is_played(find_take(scene, root)) else found


def needs_own_data(scene: bpy.types.Scene, root: bpy.types.Object) -> bool:
    """Whether Make Editable has anything to do."""
    shared = overrides.shared_with(root, others_speaking(scene, root))
    return bool(shared) or overrides.needs_overrides(root)


def others_speaking(scene: bpy.types.Scene, root: bpy.types.Object) -> list[bpy.types.Object]:
    return [take.character for take in cast(scene) if take.lines and take.character != root]


def _orphans(scene: Any) -> list[Take]:
    """The takes of characters that were deleted."""
    absent = (
        e for e in scene.lipwright.takes if not e.character or e.character.name not in scene.objects
    )
    return [each for each in absent if not (each.character and each.character.users_scene)]


def _guest_lines(take: Take) -> list[Line]:
    return [each for each in lines.read_lines(take) if each.is_guest]


def _holds_character(collection: Any) -> bool:
    for obj in filter(could_speak, collection.all_objects if collection.library else ()):
        with suppress(LipwrightError):
            return bool(find_character(obj))
    return False


def _is_played(take: Take | None) -> bool:
    if not (take and take.lines):
        return False
    tags = lines.tagged_strips(lines.edit_of(take))
    return any(not each.placement or each.tag in tags for each in take.lines)


def _brought(scene: bpy.types.Scene, root: bpy.types.Object) -> list[ActionRef]:
    """Where its keys are, if they carry a take that is in no scene of the character's here."""
    places = passports.places_of(root)
    is_own = not overrides.needs_overrides(root) if places else False
    return (
        places if is_own and passports.is_carried(places) and not other_scene(scene, root) else []
    )


def _has_sound(take: Take) -> bool:
    return bool(take.lines or take.strip or take.source == "CHANNEL")


def _root(obj: bpy.types.Object) -> bpy.types.Object:
    try:
        return obj if obj.instance_collection else root_of(obj)
    except LipwrightError:
        return obj
