"""A scene as FBX, with a take for each clip."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy

from .clips import Clip


def write_fbx(scene: Any, path: Path, clips: Sequence[Clip] = ()) -> None:
    """With no clips there is one take, whose time 0 is frame 1, as Blender's importer assumes."""
    exporter: Any = importlib.import_module("io_scene_fbx.export_fbx_bin")
    takes = clips or [Clip(scene.name, min(1, scene.frame_start), scene.frame_end)]

    def bake(data: Any) -> tuple[list[Any], set[Any], int, int]:
        stacks: list[Any] = []
        for name, first, last in takes:
            # A take's ids come from a data block's name. One in which nothing moves is kept too.
            arguments = data, bpy.data.actions.new(name), first, last, True
            stack = exporter.fbx_animations_do(*arguments)
            stack = stack or exporter.fbx_animations_do(*arguments, force_keep=True)
            stacks.append((*stack[:3], name.encode(), *stack[4:]))
        animated = {
            (element, name)
            for stack in stacks
            for element, (_, nodes) in stack[1].items()
            for name in nodes
        }
        return stacks, animated, 0, max(last - first for _, first, last in takes)

    # The exporter's own takes come from objects' NLA strips, which cannot hold shape keys.
    usual, exporter.fbx_animations = exporter.fbx_animations, bake
    try:
        bpy.ops.export_scene.fbx(
            filepath=str(path),
            use_mesh_modifiers=False,  # Applying them drops the shape keys.
            add_leaf_bones=False,
            path_mode="COPY",
            embed_textures=True,
            bake_anim_use_all_bones=not clips,
            bake_anim_simplify_factor=0.1,
        )
    finally:
        exporter.fbx_animations = usual
