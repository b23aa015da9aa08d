"""Lighting and filming a head."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from ..mouths.parts import linear
from ..scene.export.movie import write_mp4

_BACKDROP = "39435a"
_LAMPS = (
    # Name, degrees round from the front and up, watts, metres across, colour.
    ("Key", -35, 25, 16, 0.9, "fff4e8"),
    ("Fill", 50, 0, 5, 1.2, "e8efff"),
    ("Rim", 135, 30, 15, 0.5, "dce8ff"),
)
_LAMP_METRES = 1.2
LENS_MM, SENSOR_MM = 100, 36


def add_studio(
    scene: Any, target: Vector, field_metres: float, pixels: int, turn_degrees: float = 8
) -> None:
    """Three lamps, a backdrop, and a camera that sees a square `field_metres` wide at `target`."""
    for name, turn, rise, watts, size, colour in _LAMPS:
        lamp: Any = bpy.data.lights.new(name, "AREA")
        lamp.energy, lamp.size, lamp.color = watts, size, linear(colour)
        _aim(scene, lamp, target, turn, rise, _LAMP_METRES)
    camera = bpy.data.cameras.new("Camera")
    camera.lens, camera.sensor_width, camera.clip_start = LENS_MM, SENSOR_MM, 0.01
    camera.display_size = 0.1
    distance = field_metres * LENS_MM / SENSOR_MM
    scene.camera = _aim(scene, camera, target, turn_degrees, 0, distance)
    scene.render.resolution_x = scene.render.resolution_y = pixels

    scene.world = bpy.data.worlds.new("Backdrop")
    scene.world.color = linear(_BACKDROP)
    if scene.world.node_tree:
        background = next(n for n in scene.world.node_tree.nodes if n.type == "BACKGROUND")
        background.inputs["Color"].default_value = (*linear(_BACKDROP), 1)
    scene.view_settings.view_transform = "Standard"


def look_through_camera() -> None:
    """Make the file open on the picture that the camera sees, in the head's own colours."""
    for screen in bpy.data.screens:
        for area in screen.areas:
            if area.type == "VIEW_3D":
                view: Any = area.spaces.active
                view.region_3d.view_perspective = "CAMERA"
                view.region_3d.view_camera_zoom = 5
                if view.shading.type == "SOLID":
                    view.shading.light, view.shading.color_type = "STUDIO", "VERTEX"
                    view.shading.studio_light = "paint.sl"
                view.overlay.show_extras = False  # Or the lamps' lines cross the face.


def use_workbench(scene: Any, anti_aliasing: str = "5") -> None:
    """Render as the solid viewport does, under portrait lighting. It needs no GPU to be quick."""
    scene.render.engine = "BLENDER_WORKBENCH"
    scene.render.dither_intensity = 0
    scene.display.render_aa = anti_aliasing
    scene.display.shading.color_type = "VERTEX"
    preferences: Any = bpy.context.preferences
    portrait = preferences.studio_lights.load(
        str(Path(__file__).with_name("portrait.sl")), "STUDIO"
    )
    scene.display.shading.studio_light = portrait.name


def film(scene: Any, path: Path, progress: Callable[[float], None]) -> None:
    """Render the scene's frames and its sound as an MP4."""

    def written(*_: Any) -> None:
        progress((scene.frame_current - scene.frame_start + 1) / frames)

    frames = scene.frame_end - scene.frame_start + 1
    bpy.app.handlers.render_post.append(written)
    try:
        write_mp4(scene, path)
    finally:
        bpy.app.handlers.render_post.remove(written)


def _aim(scene: Any, data: Any, target: Vector, turn: float, rise: float, metres: float) -> Any:
    added = bpy.data.objects.new(data.name, data)
    added.rotation_euler = (math.radians(90 - rise), 0, math.radians(turn))
    added.location = target + added.rotation_euler.to_matrix() @ Vector((0, 0, metres))
    scene.collection.objects.link(added)
    return added
