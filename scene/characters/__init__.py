"""Reading a Blender character, and turning a Performance into the channels that move it."""

import re
from dataclasses import dataclass

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.arkit import SHAPES
from ...motion.face import mix
from ...motion.lips import REFERENCE
from ...motion.performance import Performance, Times
from ...settings import Settings
from ..channel import Channel

_SHAPES = (*SHAPES, "tongueUp")
_PLAIN = {name.lower(): name for name in _SHAPES}
_GROUPS = {"jaw": "Jaw", "mou": "Lips", "ton": "Tongue", "eye": "Eyes", "bro": "Brows"}


@dataclass(frozen=True, eq=False)
class Character:
    root: bpy.types.Object
    keys: list[tuple[bpy.types.ShapeKey, str]]
    description: str
    notices: tuple[str, ...] = ()

    def channels(self, performance: Performance, times: Times, settings: Settings) -> list[Channel]:
        face = mix(performance, times, settings)
        weights = np.column_stack([face.weights, face.tongue_up])
        reach = np.append(np.abs(REFERENCE.gap_effect_mm), 0)
        return [
            Channel(
                key.id_data,
                key.path_from_id("value"),
                0,
                weights[:, _SHAPES.index(shape)],
                _GROUPS.get(shape[:3], "Cheeks"),
                tolerance=min(0.02, 0.15 / max(float(reach[_SHAPES.index(shape)]), 1)),
            )
            for key, shape in self.keys
            if weights[:, _SHAPES.index(shape)].any()
        ]


def find_character(obj: bpy.types.Object) -> Character:
    root = obj
    while root.parent:
        root = root.parent
    blocks = [
        block
        for each in (root, *root.children_recursive)
        if isinstance(each.data, bpy.types.Mesh) and each.data.shape_keys
        for block in each.data.shape_keys.key_blocks[1:]
    ]
    keys = [(block, shape) for block in blocks if (shape := _shape(block.name))]
    if not any(shape == "jawOpen" for _, shape in keys):
        found = ", ".join(block.name for block in blocks[:8]) or "no shape keys"
        raise LipwrightError(
            f'"{obj.name}" has no mouth shapes that Lipwright knows (found: {found}). '
            "Pick a character with ARKit shape keys."
        )
    return Character(root, keys, f"ARKit, {len({shape for _, shape in keys})} shapes")


def speakers(scene: bpy.types.Scene) -> list[bpy.types.Object]:
    found = []
    for obj in scene.objects:
        if obj.parent is None:
            try:
                found.append(find_character(obj).root)
            except LipwrightError:
                continue
    return found


def _shape(name: str) -> str | None:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    words = [{"l": "left", "r": "right"}.get(word.lower(), word.lower()) for word in words]
    tails = ("".join(words[start:]) for start in range(len(words)))
    return next((_PLAIN[tail] for tail in tails if tail in _PLAIN), None)
