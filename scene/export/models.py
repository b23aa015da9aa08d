"""The files that hold meshes as well as motion. The animator's scene is left as it was."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..characters import Character
from ..strips.sound import stretch
from .clips import Cut, Motion, lay_out
from .doubles import doubled, rendered
from .face import face_controls
from .fbx import write_fbx
from .gltf import write_glb

_WRITERS = {"glb": write_glb, "fbx": write_fbx}


def write_scene(
    scene: Any, path: Path, kind: str, zero: int, cast: Sequence[Character], with_set: bool = True
) -> None:
    """Write the scene with one animation over its frame range, whose time 0 is the frame `zero`.

    The file holds the `cast`, and `with_set` everything else that a render would show.
    """
    visible = rendered(scene)
    shown = [*(visible if with_set else ()), *(o for each in cast for o in _shown(each, visible))]
    with doubled(scene, list(dict.fromkeys(shown))) as doubles:
        first, last = doubles.scene.frame_start, doubles.scene.frame_end
        cut = Cut(scene.name, first, last, min(round(zero * stretch(scene)), first))
        doubles.scene.frame_set(first)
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
    with doubled(scene, _shown(character, rendered(scene)), members) as doubles:
        cuts = lay_out(doubles, members, rests, motions, fps)
        _WRITERS[kind](doubles, path.absolute(), cuts, True)


def _shown(character: Character, visible: Sequence[Any]) -> list[Any]:
    """Its parts that a render would show. One that is hidden altogether is wanted all the same."""
    shown = [each for each in character.members if each in visible]
    return shown if any(each.type == "MESH" for each in shown) else list(character.members)
