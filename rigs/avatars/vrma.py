"""VRM Animation 1.0: a glTF whose nodes stand for any avatar's bones, expressions and gaze."""

from typing import Any

import numpy as np

from ...motion.clips import Clip
from ...motion.formats._glb import Glb, Track
from . import PRESETS, VOWELS, clip_expressions, turns

SUFFIX = ".vrma"

_EXTENSION = "VRMC_vrm_animation"
_GAZE = ("lookup", "lookdown", "lookleft", "lookright")
"""The format holds these as a direction, and not as expressions."""
_TRUNK = {
    "hips": ("", (0, 0.9, 0)),
    "spine": ("hips", (0, 0.1, 0)),
    "neck": ("spine", (0, 0.4, 0)),
    "head": ("neck", (0, 0.1, 0)),
}
_LIMBS = {
    "UpperArm": ("spine", (0.15, 0.35, 0)),
    "LowerArm": ("UpperArm", (0.25, 0, 0)),
    "Hand": ("LowerArm", (0.25, 0, 0)),
    "UpperLeg": ("hips", (0.1, 0, 0)),
    "LowerLeg": ("UpperLeg", (0, -0.4, 0)),
    "Foot": ("LowerLeg", (0, -0.4, 0)),
}
"""The format requires a whole body in a T-pose, though only the neck and the head will move."""


def encode(clip: Clip) -> bytes:
    clip = clip.for_games()
    face, nodes = clip.face, _skeleton()
    bones = {node["name"]: {"node": number} for number, node in enumerate(nodes)}
    roots, tracks, rotations = [0], [], turns(face)

    def add_node(name: str, path: str, values: Any) -> dict[str, int]:
        roots.append(len(nodes))
        nodes.append({"name": name})
        tracks.append(Track(roots[-1], path, values))
        return {"node": roots[-1]}

    groups: dict[str, dict[str, Any]] = {}
    for name, weights in clip_expressions(clip, face).items():
        # One that is left out stays free for the program that plays the file.
        if name.lower() not in _GAZE and (weights.any() or name in VOWELS):
            moves = np.pad(weights.clip(0, 1)[:, None], ((0, 0), (0, 2)))
            group = groups.setdefault("preset" if name in PRESETS else "custom", {})
            group[name] = add_node(f"expression_{len(tracks)}", "translation", moves)
    extension = {"specVersion": "1.0", "humanoid": {"humanBones": bones}, "expressions": groups}
    if rotations["eyes"][:, :3].any():
        extension["lookAt"] = add_node("lookAt", "rotation", rotations["eyes"])
    if face.head.any():
        tracks += [Track(bones[n]["node"], "rotation", rotations[n]) for n in ("neck", "head")]
    file = Glb(
        {
            "asset": {"version": "2.0", "generator": "Lipwright"},
            "extensionsUsed": [_EXTENSION],
            "extensions": {_EXTENSION: extension},
            "scene": 0,
            "scenes": [{"nodes": roots}],
            "nodes": nodes,
        }
    )
    file.add_animation("Lip Sync", clip.times, tracks)
    return file.to_bytes()


def _skeleton() -> list[dict[str, Any]]:
    bones: dict[str, Any] = dict(_TRUNK)
    for side, sign in (("left", 1), ("right", -1)):
        for name, (parent, (x, y, z)) in _LIMBS.items():
            bones[side + name] = parent if parent in _TRUNK else side + parent, (sign * x, y, z)
    nodes: dict[str, dict[str, Any]] = {}
    for name, (parent, place) in bones.items():
        if parent:
            nodes[parent].setdefault("children", []).append(len(nodes))
        nodes[name] = {"name": name, "translation": place}
    return list(nodes.values())
