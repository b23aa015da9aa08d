"""Pointing a camera at the face of any character."""

from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector

from ..scene.characters import Character
from ..scene.characters.controls import find, holder_of
from ..scene.characters.measure import coordinates, key_moves
from .studio import LENS_MM, SENSOR_MM

_FIELD_MOUTHS, _RISE_MOUTHS = 6.5, 0.9
"""What the camera sees, and how far above the lips it aims, in widths of the mouth."""

_View = tuple[Any, float, Any]
"""What a camera aims at, how wide it sees there, and its rotation."""


def add_camera(scene: Any, character: Character) -> Any:
    scene.frame_set(scene.frame_start)
    centre, field, turn = _face_view(scene, character) or _front_view(character)
    lens, distance = bpy.data.cameras.new("Camera"), field * LENS_MM / SENSOR_MM
    lens.lens, lens.sensor_width = LENS_MM, SENSOR_MM
    lens.clip_start, lens.clip_end = distance / 2, distance * 100
    camera = bpy.data.objects.new("Camera", lens)
    camera.location, camera.rotation_euler = centre + turn.col[2] * distance, turn.to_euler()
    scene.collection.objects.link(camera)
    return camera


def _face_view(scene: Any, character: Character) -> _View | None:
    mouth = None if character.own.cue_set else character.rig.mouth
    if mouth is None or not (mesh := scene.objects.get(character.rig.mesh)):
        return None
    posed = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    marks = (coordinates(posed.data.vertices)[mouth.vertices] * mouth.shares[..., None]).sum(axis=1)
    upper, _, left, right = (mesh.matrix_world @ Vector(each) for each in marks)
    across, width = (left - right).normalized(), (left - right).length
    forward = across.cross(mesh.matrix_world.to_3x3() @ Vector(mouth.axes[1])).normalized()
    up = forward.cross(across)
    turn = Matrix((across, up, forward)).transposed()
    return upper + up * width * _RISE_MOUTHS, width * _FIELD_MOUTHS, turn


def _front_view(character: Character) -> _View:
    """A view of a face whose lips were not found: of what its opening shape moves, or
    of all of it.
    """
    shown = [each for each in character.members if each.type != "ARMATURE"] or character.members
    points = np.array([obj.matrix_world @ Vector(at) for obj in shown for at in obj.bound_box])
    middle, field = (points.min(0) + points.max(0)) / 2, 1.1 * np.ptp(points, axis=0).max() or 1
    centre, members = middle, character.members
    control = next((k.control for k in character.own.links if k.source in ("jawOpen", "aa")), None)
    if control and isinstance(key := find(control, members).struct, bpy.types.ShapeKey):
        moved = coordinates(key.points)[key_moves(key).any(axis=1)]
        points = np.array([holder_of(control, members).matrix_world @ Vector(at) for at in moved])
        if len(points) > 1:
            centre, field = points.mean(axis=0), min(field, 4 * np.ptp(points, axis=0).max())
    # Older VRM characters have their backs to Blender's front view.
    turn = Euler((np.pi / 2, 0, np.pi * (centre[1] > middle[1])))
    return Vector(centre), float(field), turn.to_matrix()
