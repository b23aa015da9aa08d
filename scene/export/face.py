"""What is animated on a character's face, as apart from its body, and how that plays."""

from contextlib import suppress
from typing import Any

from ...errors import LipwrightError
from ...motion.performance import Times
from ...rigs.mapping import Control
from ..characters import Character
from ..characters.bones import skeleton_of
from ..characters.controls import Track, bone_path, channels, find, key_control
from ..characters.members import has_keys
from ..characters.playback import control_values, rigs_of
from ..fcurves.actions import places
from ..fcurves.channel import Channel

_BONE_RESTS = {"location": 0.0, "rotation": 0.0, "scale": 1.0}


def face_controls(character: Character) -> dict[Control, float]:
    """The face's controls with their values at rest: what speech moves, any shape key, and bones
    from the neck up.
    """
    rests: dict[Control, float] = {}
    for obj in filter(has_keys, character.members):
        keys: Any = obj.data
        rests |= {key_control(obj, key.name): 0.0 for key in keys.shape_keys.key_blocks[1:]}
    root: Any = character.root
    roles = skeleton_of(root).roles
    for top in (root.data.bones[roles[role]] for role in ("neck", "head") if role in roles):
        for bone in (top, *top.children_recursive):
            for name, rest in _BONE_RESTS.items():
                path = f"{bone_path(bone.name)}.{name}"
                rests |= {Control(root.name, path, item): rest for item in range(3)}
    rigs = [rig for rig, _ in rigs_of(character)]
    if not character.own.cue_set:
        with suppress(LipwrightError):  # It has the controls that drivers read.
            rigs.append(character.rig)
    for rig in rigs:
        rests |= zip(rig.controls, rig.rest.tolist(), strict=True)
    # A control may be named in two ways, and the later has its true rest.
    found, animated = {}, dict[Any, set[str]]()
    for control, rest in rests.items():
        target = find(control, character.members)
        if target.owner not in animated:
            animated[target.owner] = _animated_paths(target.owner)
        if target.data_path in animated[target.owner]:
            found[target.owner, target.data_path, target.item] = control, rest
    return dict(found.values())


def played_channels(
    scene: Any, character: Character, rests: dict[Control, float], frames: Times
) -> list[Channel]:
    """The channels of the `face_controls` that leave their rest on these frames."""
    values = control_values(scene, character.members, list(rests), frames)
    is_drawn = bool(character.own.cue_set)
    return channels(
        [
            Track(find(control, character.members), column, rest, "", stepped=is_drawn)
            for (control, rest), column in zip(rests.items(), values.T, strict=True)
        ]
    )


def _animated_paths(owner: Any) -> set[str]:
    drivers = owner.animation_data.drivers if owner.animation_data else ()
    keyed = {path for place in places(owner) for path, _ in place.curves()}
    return keyed | {each.data_path for each in drivers}
