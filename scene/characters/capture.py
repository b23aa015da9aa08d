"""Making a mapping from poses: whatever differs from the resting pose is that shape."""

import json
from collections.abc import Iterator
from typing import Any

import bpy

from ...errors import LipwrightError
from ...motion.visemes import VISEMES
from ...options.settings import EMOTIONS
from ...rigs.drawings import CAPTURED_CUES
from ...rigs.mapping import VERSION, Control, Link, Mapping, sources_of
from ...rigs.sources import CORNERS, MOUTH
from ..versions import all_curves
from . import find_character
from .controls import Property, bone_path, find, key_control, restoring, update
from .drawings import HIDING, is_hidden_by_eye
from .drivers import driver_of
from .holders import custom_properties
from .members import has_keys, members, stored_mapping
from .stored import editable_mapping, read_mapping, write_mapping

_STILL = 1e-5


def capture_rest(root: Any) -> None:
    stored = editable_mapping(root)
    pose = [(*control, value) for control, value in _pose(root).items()]
    stored.version, stored.rest_pose = VERSION, json.dumps(pose)


def capture(root: Any, source: str) -> None:
    """Keep the present pose as `source`, and return the character to rest for the next one."""
    if not stored_mapping(root).rest_pose:
        raise LipwrightError(
            f'Pose "{root.name}" with its mouth at rest, and click Capture Rest first.'
        )
    _keep(root, source, _rest(root), _pose(root))
    show(root, None)


def capture_action(root: Any, source: str, action: bpy.types.Action) -> None:
    """Keep a pose asset, or the first frame of any action, as `source`."""
    keyed = [
        (target, curve.evaluate(action.frame_range[0]))
        for curve in all_curves(action)
        for start in _owners(root)
        if (target := Property.at(start, curve.data_path, curve.array_index))
    ]
    with restoring([target for target, _ in keyed]):
        for target, _ in keyed:
            target.set(_default(target))
        rest = _pose(root) | _rest(root)
        before = _pose(root)
        for target, value in keyed:
            target.set(value)
        pose = {c: value for c, value in _pose(root).items() if value != before[c]}
    _keep(root, source, rest, pose)


def show(root: Any, source: str | None) -> None:
    """Pose the character in one shape of its mapping, or at rest."""
    mapping, parts = read_mapping(root), members(root)
    stored_mapping(root).previewed = source or ""
    if mapping and mapping.cue_set:
        source = source or sources_of(mapping.cue_set)[-1]
    values: dict[Control, float] = {}
    for link in mapping.links if mapping else ():
        start = values.get(link.control, link.offset)
        values[link.control] = start + link.gain * (link.source in (source, f"{source}Mouth"))
    for control, value in values.items():
        find(control, parts).set(value)
    update()


def _keep(root: Any, source: str, rest: dict[Control, float], pose: dict[Control, float]) -> None:
    # A resting pose that has no visibility in it says nothing of that.
    rest = {c: pose[c] if c.path in HIDING else unmoved(c) for c in pose} | rest
    moved = [
        Link(source, control, value - rest[control], rest[control])
        for control, value in pose.items()
        if abs(value - rest[control]) > _STILL
    ]
    posed = [link for link in moved if link.control.path not in HIDING]
    swaps = {link.gain < 0 for link in moved if link.control.path in HIDING}
    # Hair that was hidden to see the lips, or shown again, is no part of the pose.
    is_drawing = source not in EMOTIONS and (len(swaps) == 2 or (True in swaps and not posed))
    if not (moved := moved if is_drawing else posed):
        raise LipwrightError(
            f'That pose is the same as the resting one, so "{root.name}" would not move. '
            "Change its shape keys, bones, custom properties or visible objects, and try again."
        )
    if source in EMOTIONS:
        _check_takes_emotions(root)
        write_mapping(root, Mapping((*_without(root, source), *moved)))
        return
    old = read_mapping(root)
    if is_drawing:
        _keep_drawing(root, CAPTURED_CUES[source], moved, old)
        return
    if not old or old.is_only_emotions:
        old = _recognised(root) or old or Mapping(())
    # Visemes, drawings and ARKit's shapes each describe the whole mouth, so they do not mix.
    # Only a closure can be laid over ARKit's.
    whole = {source} if source == "PP" else (MOUTH - {*VISEMES, *CORNERS}) | {source}
    kept = [] if old.cue_set else [link for link in old.links if link.source not in whole]
    write_mapping(root, Mapping((*kept, *moved)))


def _keep_drawing(root: Any, cue: str, moved: list[Link], old: Mapping | None) -> None:
    """Objects cannot be half shown, so a pose that swaps them is one of a set of drawings."""
    links = [link for link in moved if link.control.path not in HIDING]
    swapped = {link.control.object: link for link in moved if link.control.path in HIDING}
    for obj in (obj for obj in members(root) if obj.name in swapped):
        links += [swapped[obj.name]._replace(control=Control(obj.name, path)) for path in HIDING]
        if is_hidden_by_eye(obj):  # Keys cannot undo that.
            obj.hide_set(False)
    kept = [k for k in old.links if k.source != cue] if old and old.cue_set == "rhubarb" else []
    write_mapping(root, Mapping((*kept, *(k._replace(source=cue) for k in links)), "rhubarb"))


def forget_emotion(root: Any, emotion: str) -> None:
    write_mapping(root, Mapping(_without(root, emotion)))


def _without(root: Any, emotion: str) -> tuple[Link, ...]:
    """The stored links, but for this emotion's."""
    stored = read_mapping(root) or Mapping(())
    return tuple(link for link in stored.links if link.source.removesuffix("Mouth") != emotion)


def _recognised(root: Any) -> Mapping | None:
    """The mapping that was recognised, so that capturing one shape keeps the others."""
    try:
        character = find_character(root)
    except LipwrightError:
        return None
    if character.is_guessed:  # Whoever captures a mouth is not content with the guess.
        return Mapping(tuple(link for link in character.mapping.links if link.source not in MOUTH))
    return None if character.flame else character.mapping


def _check_takes_emotions(root: Any) -> None:
    try:
        character = find_character(root)
    except LipwrightError:  # Its mouth shapes may be captured next.
        return
    if character.flame or character.own.cue_set:
        kind = "a FLAME head" if character.flame else "a drawn mouth"
        raise LipwrightError(
            f'"{root.name}" is {kind}, which takes no captured emotions. Key that pose yourself.'
        )


def _rest(root: Any) -> dict[Control, float]:
    stored = json.loads(stored_mapping(root).rest_pose or "[]")
    parts = members(root)
    rest: dict[Control, float] = {}
    named = {obj.name for obj in parts}
    for name, path, item, value in stored:
        # An object that has been renamed since is known by what it holds.
        holders = [name] if name in named else [o.name for o in parts if Property.at(o, path, item)]
        rest |= {Control(holder, path, item): value for holder in holders}
    return rest


def _pose(root: Any) -> dict[Control, float]:
    parts = members(root)
    objects = {obj.name: obj for obj in parts}
    found = {c: Property.at(objects[c.object], c.path, c.item) for c in controls(parts)}
    pose = {c: float(each.value) for c, each in found.items() if each and not driver_of(each)}
    by_eye = (Control(obj.name, HIDING[0]) for obj in parts if is_hidden_by_eye(obj))
    return pose | {control: 1.0 for control in by_eye if control in pose}


def unmoved(control: Control) -> float:
    return float(control.path.endswith("scale"))


def controls(parts: list[Any]) -> Iterator[Control]:
    """Every control that an animator might pose."""
    for obj in parts:
        if has_keys(obj):
            yield from (key_control(obj, key.name) for key in obj.data.shape_keys.key_blocks[1:])
        movable = [bone_path(bone.name) + "." for bone in obj.pose.bones] if obj.pose else []
        for start in movable + [""] * (obj != parts[0]):
            for name in ("location", "rotation", "scale"):
                yield from (Control(obj.name, start + name, item) for item in range(3))
        if obj != parts[0] and obj.type != "ARMATURE":
            yield from (Control(obj.name, path) for path in HIDING)
    yield from (control for _, control in custom_properties(parts, float))


def _owners(root: Any) -> list[Any]:
    meshes: list[Any] = [obj.data for obj in members(root) if has_keys(obj)]
    return [root, *(mesh.shape_keys for mesh in meshes)]


def _default(target: Property) -> float:
    if target.is_custom:
        return float(target.struct.id_properties_ui(target.name).as_dict().get("default", 0))
    if isinstance(target.struct, bpy.types.ShapeKey):
        return 0.0
    about = target.struct.bl_rna.properties[target.name]
    return float(about.default_array[target.item] if about.is_array else about.default)
