"""Settings that leave a face still although it has keys, and mending them.

They are read from flags alone, so the panel can ask at any time.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy

from ...rigs.mapping import Control
from ...rigs.sources import OPENERS
from ..fcurves.actions import ActionRef, find_place
from ..fcurves.curves import is_locked, is_sampled, read_shapes
from . import Character
from .bones import skeleton_of
from .controls import Property, bone_path, find
from .drawings import is_hidden_by_eye
from .drivers import driver_of, inputs_of
from .members import has_keys
from .recognition import is_muted, some

_LEAST_RANGE = 0.1


class Obstacle(NamedTuple):
    """A setting that keeps a face still. Like any Blender data, it must not be kept
    past an undo.
    """

    cause: str
    button: str
    stops_speech: bool
    changes: list[tuple[Any, str, Any]]
    """Each (struct, property, value) that mends it."""

    def mend(self) -> None:
        for struct, name, value in self.changes:
            if name == "hide_set":
                struct.hide_set(value)
            else:
                setattr(struct, name, value)
            struct.id_data.update_tag()


def obstacles(character: Character) -> list[Obstacle]:
    """The settings that keep the face still. Those that stop speech come first."""
    moved = _moved(character)
    opening = [target for target, opens in moved.items() if opens]
    found = [*_of_keys(list(moved), opening)]
    for owner in dict.fromkeys(target.owner for target in moved):
        own = [target for target in opening if target.owner == owner]
        found += _of_animation(owner, own)
        if isinstance(owner, bpy.types.Key):
            found += _of_mesh(owner, character.members, bool(own))
        elif getattr(owner, "pose", None):
            by_bone = any(isinstance(each.struct, bpy.types.PoseBone) for each in own)
            found += _of_armature(owner, character.members, by_bone)
    if character.own.cue_set:
        found += _of_cut_outs([each.owner for each in moved if each.name == "hide_viewport"])
    return sorted(found, key=lambda each: not each.stops_speech)


def _moved(character: Character) -> dict[Property, bool]:
    """What the take keys or drives, and whether each opens the mouth. Nothing is measured."""
    members, own = character.members, character.own
    links = (*own.links, *character.muted)
    controls = [(link.control, bool(own.cue_set) or link.source in OPENERS) for link in links]
    skeleton = skeleton_of(character.root)
    by_jaw = skeleton.jaw_goes_with_shapes or not any(opens for _, opens in controls)
    for role, bone in () if own.cue_set else skeleton.roles.items():
        if role != "jaw" or (by_jaw and not character.is_edited):
            control = Control(character.root.name, f"{bone_path(bone)}.rotation")
            controls.append((control, role == "jaw"))
    moved: dict[Property, bool] = {}
    for control, opens in controls:
        target = find(control, members)
        inputs = inputs_of(target, members) if opens and driver_of(target) else ()
        for each in (target, *(found for _, found in inputs)):
            moved[each] = opens or moved.get(each, False)
    if flame := character.flame:
        moved[
            Property(flame.mesh.data.shape_keys.key_blocks[flame.expressions[0]], "value", False)
        ] = True
    return moved


def _of_keys(targets: list[Property], opening: list[Property]) -> Iterator[Obstacle]:
    if muted := [each.struct for each in targets if is_muted(each.struct)]:
        stops = [each.struct for each in opening if is_muted(each.struct)]
        names = some(list(dict.fromkeys(f'"{key.name}"' for key in stops + muted)))
        changes: list[Any] = [(key, "mute", False) for key in muted]
        yield Obstacle(f"shape keys are muted: {names}", "Unmute Shape Keys", bool(stops), changes)
    for key in (each.struct for each in opening if isinstance(each.struct, bpy.types.ShapeKey)):
        low, high = key.slider_min, key.slider_max
        if high - low < _LEAST_RANGE or high <= 0 or low >= _LEAST_RANGE:
            cause = f'the range of the shape key "{key.name}" is only {low:.2g} to {high:.2g}'
            changes = [(key, "slider_max", max(high, 1)), (key, "slider_min", min(low, 0))]
            yield Obstacle(cause, "Widen Range", True, changes)


def _of_mesh(keys: Any, members: list[Any], speaks: bool) -> Iterator[Obstacle]:
    for obj in (obj for obj in members if has_keys(obj) and obj.data.shape_keys == keys):
        if obj.show_only_shape_key:
            cause = f'a shape key of "{obj.name}" is pinned, so only that one shows'
            yield Obstacle(cause, "Unpin Shape Key", speaks, [(obj, "show_only_shape_key", False)])
    if not keys.use_relative:
        cause = f'Relative is off for the shape keys of "{keys.user.name}"'
        yield Obstacle(cause, "Turn On Relative", speaks, [(keys, "use_relative", True)])


def _of_armature(rig: Any, members: list[Any], speaks: bool) -> Iterator[Obstacle]:
    if rig.data.pose_position == "REST":
        cause = f'the armature "{rig.name}" is in Rest Position'
        yield Obstacle(cause, "Use Pose Position", speaks, [(rig.data, "pose_position", "POSE")])
    skins = [
        m for obj in members for m in obj.modifiers if m.type == "ARMATURE" and m.object == rig
    ]
    # One that is off on a spare mesh, or beside another that is on, does no harm.
    working = {each.id_data for each in skins if each.show_viewport and each.show_render}
    if off := [
        each for each in skins if each.id_data not in working and each.id_data.visible_get()
    ]:
        cause = f'the Armature modifier of "{off[0].id_data.name}" is switched off'
        changes = [(each, name, True) for each in off for name in ("show_viewport", "show_render")]
        yield Obstacle(cause, "Switch On Modifier", speaks and not working, changes)


def _of_animation(owner: Any, opening: list[Property]) -> Iterator[Obstacle]:
    if not (animation := owner.animation_data):
        return
    place, speaks = find_place(owner), bool(opening)
    name = owner.user.name if isinstance(owner, bpy.types.Key) else owner.name
    ours = next((t for t in animation.nla_tracks if place and place.user in t.strips[:]), None)
    if solo := next((t for t in animation.nla_tracks if t.is_solo and t != ours), None):
        cause = f'the NLA track "{solo.name}" of "{name}" is soloed, so nothing else plays'
        yield Obstacle(cause, "Unsolo Track", speaks, [(solo, "is_solo", False)])
    # Until there are keys, this may not matter. Its button must be there after a refusal.
    if not animation.use_nla and (ours or (not place and animation.nla_tracks)):
        cause = f'the NLA of "{name}" is muted'
        yield Obstacle(cause, "Unmute NLA", speaks and bool(ours), [(animation, "use_nla", True)])
    if not ours and animation.action_influence == 0:
        cause = f'the action of "{name}" has an influence of 0'
        changes: list[Any] = [(animation, "action_influence", 1)]
        yield Obstacle(cause, "Restore Influence", speaks, changes)
    if place and ours and (ours.mute or place.user.mute):
        cause = f'the NLA track "{ours.name}" of "{name}" is muted'
        changes = [(ours, "mute", False), (place.user, "mute", False)]
        yield Obstacle(cause, "Unmute Track", speaks, changes)
    curves, paths = (place or ActionRef(owner, animation)).curves(), {e.data_path for e in opening}
    own = [curve for (path, _), curve in curves.items() if path in paths]
    yield from _of_curves(own, name)
    keyed = {path for path, _ in curves} if place else set()
    for each in (each for each in opening if each.is_rotation and each.data_path not in keyed):
        start = each.data_path.rpartition("rotation_")[0] + "rotation_"
        if any(path.startswith(start) for path in keyed):  # Any keying mends this one.
            cause = f'the rotation mode of "{each.struct.name}" was changed'
            yield Obstacle(cause, "Key Again", False, [])
            break


def _of_curves(curves: list[Any], name: str) -> Iterator[Obstacle]:
    """Of those that open the mouth."""
    what = f'the curves that open the mouth of "{name}"'
    if muted := [each for curve in curves for each in (curve, curve.group) if each and each.mute]:
        changes = [(each, "mute", False) for each in muted]
        yield Obstacle(f"{what} are muted", "Unmute Curves", True, changes)
    if overruling := [each for curve in curves for each in curve.modifiers if _overrules(each)]:
        changes = [(each, "mute", True) for each in overruling]
        yield Obstacle(f"a modifier overrules {what}", "Mute Curve Modifier", True, changes)
    # One that moves is the animator's own mouth, or a take that they want to keep.
    if curves and all(is_locked(e) and not is_sampled(e) and _is_flat(e) for e in curves):
        changes = [(each, "lock", False) for e in curves for each in (e, e.group) if each]
        yield Obstacle(f"{what} are locked", "Unlock Curves", True, changes)


def _overrules(modifier: Any) -> bool:
    if modifier.mute or modifier.use_restricted_range or modifier.use_influence:
        return False
    if modifier.type == "LIMITS":
        return bool(modifier.use_max_y and abs(modifier.max_y) < _LEAST_RANGE / 2)
    return modifier.type in ("GENERATOR", "FNGENERATOR") and not modifier.use_additive


def _is_flat(curve: Any) -> bool:
    values = read_shapes(curve)[:, 1]
    return bool((values == values[:1]).all())


def _of_cut_outs(drawings: list[Any]) -> Iterator[Obstacle]:
    if hidden := [obj for obj in drawings if is_hidden_by_eye(obj)]:
        cause = f"drawings are hidden with the Outliner's eye: {some([o.name for o in hidden])}"
        changes = [(obj, "hide_set", False) for obj in hidden]
        yield Obstacle(cause, "Reveal Drawings", False, changes)
