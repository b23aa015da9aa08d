"""A scene as FBX, with a take for each clip."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .clips import Cut, key_frames
from .doubles import Doubles
from .files import writing
from .shapes import Shapes, take_shapes


def write_fbx(doubles: Doubles, path: Path, cuts: Sequence[Cut], are_clips: bool) -> None:
    exporter: Any = importlib.import_module("io_scene_fbx.export_fbx_bin")
    for shapes in take_shapes(doubles, only_modified=True):
        _add_keys(shapes, doubles.scene.frame_start)

    def bake(data: Any) -> tuple[list[Any], set[Any], int, int]:
        stacks: list[Any] = []
        for name, _, last, zero in cuts:
            # A take's ids come from a data block's name. One in which nothing moves is kept too.
            arguments = data, bpy.data.actions.new(name), zero, last, True
            stack = exporter.fbx_animations_do(*arguments)
            stack = stack or exporter.fbx_animations_do(*arguments, force_keep=True)
            stacks.append((*stack[:3], name.encode(), *stack[4:]))
        animated = {
            (element, name)
            for stack in stacks
            for element, (_, nodes) in stack[1].items()
            for name in nodes
        }
        return stacks, animated, 0, max(cut.last - cut.zero for cut in cuts)

    # The exporter's own takes come from objects' NLA strips, which cannot hold shape keys.
    usual, exporter.fbx_animations = exporter.fbx_animations, bake
    try:
        with writing(path):
            bpy.ops.export_scene.fbx(
                filepath=str(path),
                add_leaf_bones=False,
                path_mode="COPY",
                embed_textures=True,
                bake_anim_use_all_bones=not are_clips,
                bake_anim_simplify_factor=0.1,
            )
    finally:
        exporter.fbx_animations = usual


def _add_keys(shapes: Shapes, first_frame: int) -> None:
    obj, tracks = shapes.obj, {}
    obj.shape_key_add(name="Basis")
    for (name, moves), weights in zip(shapes.moves.items(), shapes.weights.T, strict=True):
        key = obj.shape_key_add(name=name, from_mix=False)
        key.points.foreach_set("co", (shapes.rest + moves).ravel())
        key.slider_min, key.slider_max = min(weights.min(), 0), max(weights.max(), 1)
        key.value = weights[0]
        if np.ptp(weights):
            tracks[key.path_from_id("value"), 0] = weights
    key_frames(obj.data.shape_keys, tracks, first_frame)
