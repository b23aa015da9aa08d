"""Filming takes of one sound on one character, and putting them side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from .. import api
from ..errors import LipwrightError
from ..motion.performance import Performance
from ..scene import takes, versions
from ..scene.characters import Character
from ..scene.characters.files import open_scene
from ..scene.characters.measure import coordinates
from ..scene.export_movie import no_stdout, write_mp4
from ..settings import Settings
from . import stage, studio

_FIELD_MOUTHS, _RISE_MOUTHS = 6.5, 0.9
"""In widths of the mouth: what the camera sees, and how far above the lips it aims."""
_LENS_MM, _SENSOR_MM = 100, 36


def demo_set(pixels: int) -> Any:
    """Replace the open file. Returns the character."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.render.fps, head = stage.FPS, stage.add_rigged_head(scene)
    stage.frame_portrait(scene, pixels)
    studio.use_workbench(scene)
    return head


def own_set(path: Path, name: str | None, pixels: int) -> Any:
    """As `demo_set`, for a character's file. It is seen through its own camera, if it has one."""
    with no_stdout():
        scene = open_scene(path.absolute())
    character = takes.speaker(scene, api.only_character(scene, name))
    render = scene.render
    wide = render.resolution_x / render.resolution_y if scene.camera else 1
    render.resolution_x, render.resolution_y = 2 * round(pixels * wide / 2), pixels
    render.resolution_percentage, render.use_border = 100, False
    render.use_sequencer = render.use_compositing = False
    scene.camera = scene.camera or _face_camera(scene, character)
    studio.use_workbench(scene)
    scene.display.shading.color_type, scene.view_settings.view_transform = "TEXTURE", "Standard"
    return character.root


def fit_to_sound(heard: Path) -> None:
    """Make the open scene as long as the sound."""
    scene: Any = bpy.context.scene
    first, end = versions.handles(api.add_sound(scene, heard))
    scene.frame_end = scene.frame_start + end - first - 1


def film_take(
    character: Any, performance: Performance, settings: Settings, path: Path
) -> list[str]:
    """In place of any lip sync that it has. Returns the notices."""
    scene: Any = bpy.context.scene
    if (take := takes.take_of(scene, character)) and take.lines:
        api.remove(scene, character, edits_too=True)
    notices = takes.play(
        scene, character, "Take", performance, scene.frame_start, (settings, api.Keying())
    )
    write_mp4(scene, path)
    return notices


def side_by_side(movies: Sequence[Path], heard: Path, path: Path) -> None:
    """From left to right, at the size and rate of the open scene, which filmed them."""
    shot: Any = bpy.context.scene
    edit: Any = bpy.data.scenes.new("Comparison")
    wide, render = shot.render.resolution_x, edit.render
    render.resolution_x, render.resolution_y = len(movies) * wide, shot.render.resolution_y
    render.fps, render.fps_base = shot.render.fps, shot.render.fps_base
    render.dither_intensity, edit.view_settings.view_transform = 0, "Standard"
    edit.frame_end = shot.frame_end - shot.frame_start + 1
    strips = versions.strips(edit.sequence_editor_create())
    for number, movie in enumerate(movies):
        strip = strips.new_movie(movie.stem, str(movie), number + 1, 1)
        strip.blend_type = "ALPHA_OVER"
        strip.transform.offset_x = (number - (len(movies) - 1) / 2) * wide
    api.add_sound(edit, heard)
    write_mp4(edit, path)


def _face_camera(scene: Any, character: Character) -> Any:
    mouth = None if character.own.cue_set else character.rig.mouth
    if mouth is None or not (mesh := scene.objects.get(character.rig.mesh)):
        raise LipwrightError(
            f'The face of "{character.root.name}" cannot be found to film. Give its scene a camera.'
        )
    scene.frame_set(scene.frame_start)
    posed = mesh.evaluated_get(bpy.context.evaluated_depsgraph_get())
    to_world = np.array(mesh.matrix_world)[:3]
    corners = coordinates(posed.data.vertices)[mouth.vertices]
    upper, _, left, right = (corners * mouth.shares[..., None]).sum(axis=1) @ to_world[:, :3].T
    width = float(np.linalg.norm(left - right))
    across, up = Vector(left - right).normalized(), Vector(to_world[:, :3] @ mouth.axes[1])
    forward = across.cross(up).normalized()
    up, distance = forward.cross(across), width * _FIELD_MOUTHS * _LENS_MM / _SENSOR_MM
    lens = bpy.data.cameras.new("Camera")
    lens.lens, lens.sensor_width = _LENS_MM, _SENSOR_MM
    lens.clip_start, lens.clip_end = distance / 2, distance * 100
    camera = bpy.data.objects.new("Camera", lens)
    camera.rotation_euler = Matrix((across, up, forward)).transposed().to_euler()
    camera.location = (
        Vector(upper + to_world[:, 3]) + up * width * _RISE_MOUTHS + forward * distance
    )
    scene.collection.objects.link(camera)
    return camera
