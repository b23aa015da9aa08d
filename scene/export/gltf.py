"""A scene as binary glTF.

Blender writes the meshes and materials, and bakes the bones into one animation. The shape keys are
added to that, and the animation is cut into the clips.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...motion.formats._glb import Glb, Track
from ..strips.sound import fps
from .clips import Cut
from .doubles import Doubles
from .files import writing
from .morphs import add_targets, number_vertices
from .shapes import take_shapes

_STILL = 1e-5


def write_glb(doubles: Doubles, path: Path, cuts: Sequence[Cut], are_clips: bool) -> None:
    scene, rate = doubles.scene, fps(doubles.scene)
    shaped = {each.obj.name: each for each in take_shapes(doubles)}
    for shapes in shaped.values():
        number_vertices(shapes)
    file = _exported(scene, path)
    tracks = _take_tracks(file, scene)
    for number, node in enumerate(file.document.get("nodes", ())):
        if "mesh" in node and node["name"] in shaped:
            shapes = shaped.pop(node["name"])
            add_targets(file, node, shapes)
            if shapes.moves:
                is_drawn = bool(np.isin(shapes.weights, (0, 1)).all())
                tracks.append(Track(number, "weights", shapes.weights, stepped=is_drawn))
    # A clip leaves the rest of the body to the game's other animations.
    moving = [each for each in tracks if np.ptp(each.values, axis=0).max() > _STILL]
    tracks = (moving or tracks[-1:]) if are_clips else tracks
    for name, first, last, zero in cuts if tracks else ():
        frames = np.arange(first, last + 1)
        own = (each._replace(values=each.values[frames - scene.frame_start]) for each in tracks)
        file.add_animation(name, (frames - zero) / rate, own)
    file.document["scenes"][0]["name"] = "Scene"
    path.write_bytes(file.to_bytes())


def _exported(scene: Any, path: Path) -> Glb:
    scene.render.fps_base = 1  # The exporter multiplies by it where it should divide.
    for modifier in (each for obj in scene.objects for each in obj.modifiers):
        # Or each frame that is baked would deform the whole mesh.
        modifier.show_viewport &= modifier.type != "ARMATURE"
    with writing(path):
        bpy.ops.export_scene.gltf(
            filepath=str(path),
            export_format="GLB",
            use_active_scene=True,
            export_apply=True,
            export_attributes=True,
            export_morph=False,
            export_current_frame=True,
            export_animation_mode="SCENE",
            export_anim_scene_split_object=False,
        )
    scene.frame_set(scene.frame_start)
    return Glb.from_bytes(path.read_bytes())


def _take_tracks(file: Glb, scene: Any) -> list[Track]:
    """Remove the animation, and return it with a row for each of the scene's frames."""
    tracks, rows = [], np.arange(scene.frame_end + 1 - scene.frame_start)
    for animation in file.document.pop("animations", ()):
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            times, values = file.read(sampler["input"])[:, 0], file.read(sampler["output"])
            keyed = np.rint((times - times[0]) * scene.render.fps)
            shown = values[np.searchsorted(keyed, rows, side="right") - 1]
            tracks.append(Track(target["node"], target["path"], shown))
    return tracks
