"""Reading an armature: which way its face looks, and where the face's bones are."""

from typing import Any

import bpy
import numpy as np

from ...rigs.mapping import Control
from ...rigs.mouth import Points
from ...rigs.skeleton import Bone, Skeleton, recognise_bones
from .controls import bone_path


def skeleton_of(root: Any) -> Skeleton:
    return recognise_bones(tuple(root.data.bones.keys()) if root.type == "ARMATURE" else ())


def read_bones(root: Any, skeleton: Skeleton, axes: Points | None = None) -> dict[str, Bone]:
    """`axes` are the face's left, up and forward in the armature's space, where they are known."""
    names = [*skeleton.roles.values(), *skeleton.followers]
    if not names:
        return {}
    axes = face_axes(root, skeleton) if axes is None else axes
    bones = {}
    for name in names:
        bone = root.data.bones[name]
        matrix, slides = (
            axes @ np.array(each.matrix_local if each else np.eye(4))[:3]
            for each in (bone, bone if bone.use_local_location else bone.parent)
        )
        control = Control(root.name, bone_path(name))
        bones[name] = Bone(control, matrix[:, 3], matrix[:, :3].T, slides[:, :3].T)
    return bones


def face_axes(root: Any, skeleton: Skeleton) -> Points:
    """Importers point bones any way, so go by where they are, and only then by convention."""
    bones = root.data.bones
    part = {role: bones[name] for role, name in skeleton.roles.items()}
    to_local = np.linalg.pinv(np.array(root.matrix_world)[:3, :3])
    top = part.get("head") or part.get("neck")
    below = (
        [np.array(top.head_local - each.head_local) for each in top.parent_recursive] if top else []
    )
    up = _square(next((each for each in below[::-1] if each.any()), to_local[:, 2]))
    if pair := _pair(bones, skeleton):
        left = np.array(pair[0].head_local - pair[1].head_local)
    elif "jaw" in part:
        left = np.cross(up, np.array(part["jaw"].tail_local - part["jaw"].head_local))
    else:
        left = np.eye(3)[0]
    left = left - up * (left @ up)
    length = np.linalg.norm(left)
    left = left / length if length > 1e-6 else np.roll(np.abs(up), 1)
    return np.array([left, up, np.cross(left, up)])


def _pair(bones: Any, skeleton: Skeleton) -> tuple[Any, Any] | None:
    """A bone on the left and its twin on the right."""
    if {"left_eye", "right_eye"} <= skeleton.roles.keys():
        return bones[skeleton.roles["left_eye"]], bones[skeleton.roles["right_eye"]]
    for bone in bones:
        is_left = "left" in bone.name.lower() or bone.name.lower().endswith((".l", "_l"))
        flipped = bpy.utils.flip_name(bone.name)
        if flipped == bone.name:  # Mixamo's side is in the middle.
            flipped = bone.name.replace("Left", "Right")
        if is_left and (twin := bones.get(flipped)) and twin.head_local != bone.head_local:
            return bone, twin
    return None


def _square(vector: Points) -> Points:
    """The nearest axis."""
    axis = int(np.abs(vector).argmax())
    square: Points = np.eye(3)[axis] * np.copysign(1, vector[axis])
    return square
