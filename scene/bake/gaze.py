"""Where a take's gaze target is, as its character sees it.

That is measured by playing the scene, and stored, so that a slider need not play it again.
"""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ...errors import LipwrightError
from ...motion.gaze import turned
from ...motion.keys import SHAPE_WIDTH, at
from ...motion.performance import Floats
from ...motion.reduction import Values
from ...rigs.mouth import Points
from ..characters import Character, find_character
from ..characters.bones import read_bones, skeleton_of
from ..characters.measure import coordinates
from ..characters.members import could_speak
from ..fcurves.actions import places
from ..fcurves.curves import read_keys
from ..properties import Take
from ..strips.sound import stretch

_EVERY = 2
"""Frames from one measurement to the next."""
_EYES_FROM_MOUTH = (0, 1.45, -0.5)
"""Where the eyes are from the mouth, in widths of the mouth."""
_USUAL_AXES = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)], np.float64)


class _Eyes(NamedTuple):
    """Where a character's eyes are, in the space of `holder`, at rest."""

    holder: Any
    bone: str | None
    """What carries them."""
    centre: Points
    axes: Points
    """(3, 3) the face's left, up and forward, as rows."""

    def matrix(self, graph: Any) -> Points:
        """The matrix from the face's axes, about the eyes, to the world."""
        holder, own = self.holder.evaluated_get(graph), np.eye(4)
        own[:3] = np.column_stack([self.axes.T, self.centre])
        posed = holder.matrix_world
        if bone := self.bone and holder.pose.bones[self.bone]:
            posed = posed @ bone.matrix @ bone.bone.matrix_local.inverted_safe()
        return np.array(posed) @ own


def target_of(take: Take) -> Any:
    target = take.gaze
    return target if target and target.name in take.id_data.objects else None


def sight(take: Take, frames: Values) -> Floats | None:
    """(frames, 3) the target's direction from the head as the animator has it."""
    if not target_of(take) or not (stored := take.get("sight")):
        return None
    measured, *axes = np.frombuffer(stored, "<f4").reshape(4, -1)
    return np.column_stack([np.interp(frames, measured, each) for each in axes]).astype(np.float32)


def aim(take: Take, character: Character, frames: Values, head: Floats) -> None:
    """Measure the sight. `head` is the take's own head motion, which the scene is playing."""
    scene, target = take.id_data, target_of(take)
    eyes, other = _eyes_of(character), _Eyes(target, None, np.zeros(3), _USUAL_AXES)
    with suppress(LipwrightError):
        if could_speak(target) and (found := find_character(target)).root != character.root:
            other = _eyes_of(found) if target == found.root or target.type == "MESH" else other
    layer, now = scene.view_layers[0], (scene.frame_current, scene.frame_subframe)

    def direction() -> Points:
        place = other.matrix(layer.depsgraph)[:, 3]
        return np.asarray(np.linalg.pinv(eyes.matrix(layer.depsgraph)) @ place)[:3]

    if _is_still(take):
        layer.update()
        measured, directions = np.array([sum(now)]), [direction()]
    else:
        measured, directions = frames[::_EVERY], []
        for frame in (measured / stretch(scene)).tolist():
            scene.frame_set(int(frame // 1), subframe=frame % 1)
            directions.append(direction())
        scene.frame_set(now[0], subframe=now[1])
    turns = np.column_stack([np.interp(measured, frames, each) for each in head.T])
    seen = turned(np.array(directions, np.float32), turns.astype(np.float32))
    seen /= np.linalg.norm(seen, axis=1, keepdims=True).clip(1e-9)
    take.pop("sight", None)  # Bytes that replace others are cut short at their first zero.
    take["sight"] = np.vstack([measured, seen.T]).astype("<f4").tobytes()
    take.aimed_at = digest(take)


def digest(take: Take) -> str:
    """Changes when the target or the character is moved or animated anew. Empty with no target."""
    if not (target := target_of(take)):
        return ""
    mark = zlib.crc32(f"{target.name} {take.id_data.frame_start} {take.id_data.frame_end}".encode())
    for obj in (*_family(target), *_family(take.character)):
        own = list(_own_keys(obj))
        parts = [keys for _, keys in own]
        if all("[" in path for path, _ in own):
            parts.append(np.array(obj.matrix_basis))
        for part in parts:
            mark = zlib.crc32(part.round(4).tobytes(), mark)
    return f"{mark:x}"


def has_moved(take: Take) -> bool:
    return bool(target_of(take) and take.aimed_at != digest(take))


def is_due(take: Take) -> bool:
    """Following what is animated means playing the whole scene, which waits for Update."""
    if not target_of(take):
        return bool(take.aimed_at)
    return not take.aimed_at or (_is_still(take) and has_moved(take))


def _is_still(take: Take) -> bool:
    """Whether nothing but takes moves the character and its target. One frame then tells all."""
    family = (*_family(target_of(take)), *_family(take.character))
    return not any(next(_own_keys(obj), None) or _is_driven(obj) for obj in family)


def _family(obj: Any) -> Iterator[Any]:
    while obj:
        yield obj
        obj = obj.parent


def _own_keys(obj: Any) -> Iterator[tuple[str, Values]]:
    """Each curve of the animator's, with its keys, though a take may have added to them."""
    for place in places(obj):
        records = place.records(written=False)
        for address, curve in place.curves().items():
            if not (record := records.get(address)):
                yield address[0], read_keys(curve)[:, :SHAPE_WIDTH]
            elif record.is_acted:
                keys = read_keys(curve)
                keys = keys[at(keys[:, 0], record.acted[:, 0])]
                yield address[0], np.vstack([keys, record.covered])[:, :2]


def _is_driven(obj: Any) -> bool:
    """A rig's own constraints and drivers move nothing by themselves."""
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    ties = [each for bone in (obj.pose.bones if obj.pose else ()) for each in bone.constraints]
    return bool(
        obj.constraints
        or any("[" not in driver.data_path for driver in drivers)
        or any(getattr(tie, "target", None) not in (None, obj) for tie in ties)
    )


def _eyes_of(character: Character) -> _Eyes:
    root: Any = character.root
    skeleton, rig = skeleton_of(root), None if character.own.cue_set else character.rig
    mesh: Any = next((obj for obj in character.members if rig and obj.name == rig.mesh), None)
    eyes = _Eyes(mesh or root, None, np.zeros(3), _USUAL_AXES)
    if rig and rig.mouth and mesh and rig.mouth.vertices.max() < len(mesh.data.vertices):
        mouth = rig.mouth
        points = coordinates(mesh.data.vertices)[mouth.vertices].astype(np.float64)
        centre = mouth.marks(points)[0] + np.multiply(_EYES_FROM_MOUTH, mouth.width(points))
        eyes = eyes._replace(centre=centre @ mouth.axes, axes=mouth.axes)
    if not (roles := skeleton.roles):
        return eyes
    bones = {role: root.data.bones[name] for role, name in roles.items()}
    balls = [bones[role] for role in ("left_eye", "right_eye") if role in bones]
    carrier = bones.get("head") or (balls[0].parent if balls else bones.get("neck"))
    if not (balls or carrier):
        return eyes
    known: Any = carrier if carrier in bones.values() else balls[0]
    in_face = read_bones(root, skeleton)[known.name].axes
    axes = in_face.T @ np.linalg.inv(np.array(known.matrix_local)[:3, :3])
    if balls:
        centre = np.mean([ball.head_local for ball in balls], axis=0)
    elif eyes.centre.any():
        to_root = np.array(root.matrix_world.inverted_safe() @ eyes.holder.matrix_world)
        centre = to_root[:3] @ np.append(eyes.centre, 1)
    else:
        centre = np.array(known.head_local)
    return _Eyes(root, carrier and carrier.name, centre, axes)
