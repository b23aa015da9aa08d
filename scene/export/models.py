"""The files that hold meshes as well as motion. The animator's scene is left as it was."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..characters import Character
from .clips import Cut, Motion, lay_out
from .doubles import doubled, rendered
from .face import face_controls
from .fbx import write_fbx
from .gltf import write_glb

_WRITERS = {"glb": write_glb, "fbx": write_fbx}


def write_scene(scene: Any, path: Path, kind: str, zero: int) -> None:
    """Write the scene with one animation over its frame range, whose time 0 is the frame `zero`."""
    cut = Cut(scene.name, scene.frame_start, scene.frame_end, min(zero, scene.frame_start))
    with doubled(scene, rendered(scene)) as doubles:
        doubles.scene.frame_set(cut.first)
        _WRITERS[kind](doubles, path.absolute(), [cut], False)


def write_clips(
    scene: Any,
    path: Path,
    kind: str,
    character: Character,
    motions: Mapping[str, Motion],
    fps: float,
) -> None:
    """The character alone, with an animation of each name."""
    members, rests = character.members, face_controls(character)
    visible = set(rendered(scene))
    shown = [each for each in members if each in visible]
    if not any(each.type == "MESH" for each in shown):
        shown = members
    with doubled(scene, shown, members) as doubles:
        cuts = lay_out(doubles, members, rests, motions, fps)
        _WRITERS[kind](doubles, path.absolute(), cuts, True)
