"""Filming takes of one sound on one character, and putting them side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from .. import api
from ..motion.performance import Performance
from ..options.given import Options
from ..options.settings import Settings
from ..scene import versions
from ..scene.bake import keyer
from ..scene.characters import Character
from ..scene.characters.files import open_scene
from ..scene.export.files import silenced
from ..scene.export.movie import write_mp4
from ..scene.takes import takes
from . import stage, studio
from .framing import add_camera

_CLAY = (0.45, 0.32, 0.26)
_ANTI_ALIASING = "FXAA"
"""With no graphics card, one pass takes a third of the time that five do."""


def demo_set(pixels: int) -> Any:
    """Replace the open file. Returns the character."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene: Any = bpy.context.scene
    scene.render.fps, head = stage.FPS, stage.add_rigged_head(scene)
    stage.frame_portrait(scene, pixels)
    studio.use_workbench(scene, _ANTI_ALIASING)
    return head


def own_set(path: Path, name: str | None, pixels: int) -> Any:
    """Open a character's file to film it. It is seen through its own camera, if it has one."""
    with silenced(1):
        scene = open_scene(path.absolute())
    character = takes.speaker(scene, api.only_character(scene, name))
    render = scene.render
    wide = render.resolution_x / render.resolution_y if scene.camera else 1
    render.resolution_x, render.resolution_y = 2 * round(pixels * wide / 2), pixels
    render.resolution_percentage, render.use_border = 100, False
    render.use_sequencer = render.use_compositing = False
    scene.camera = scene.camera or add_camera(scene, character)
    studio.use_workbench(scene, _ANTI_ALIASING)
    scene.display.shading.color_type = _colours(character)
    scene.display.shading.single_color = _CLAY
    scene.view_settings.view_transform = "Standard"
    return character.root


def fit_to_sound(heard: Path) -> None:
    """Make the open scene as long as the sound."""
    scene: Any = bpy.context.scene
    first, end = versions.handles(api.add_sound(scene, heard))
    scene.frame_end = scene.frame_start + end - first - 1


def film_take(
    character: Any, performance: Performance, settings: Settings, path: Path
) -> list[str]:
    """Film a Performance in place of any lip sync that the character has. Returns the notices."""
    scene: Any = bpy.context.scene
    if (take := takes.take_of(scene, character)) and take.lines:
        api.remove(scene, character, edits_too=True)
    notices = keyer.play(
        scene, character, "Take", performance, scene.frame_start, Options(settings, api.Keying())
    )
    write_mp4(scene, path)
    return notices


def side_by_side(movies: Sequence[Path], heard: Path, path: Path) -> None:
    """Join movies from left to right, at the size and rate of the open scene, which filmed them."""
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


def _colours(character: Character) -> str:
    """Workbench shows one kind of colour, and a texture that is missing as magenta."""
    images: list[Any] = [each for each in bpy.data.images if each.users and each.type == "IMAGE"]
    if images:
        return "TEXTURE" if all(each.size[0] for each in images) else "SINGLE"
    meshes: Any = (obj.data for obj in character.members if obj.type == "MESH")
    return "VERTEX" if any(mesh.color_attributes for mesh in meshes) else "SINGLE"
