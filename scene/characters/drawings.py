"""Drawn mouths: cut-outs, Grease Pencil, image sequences, sprite sheets and plain numbers."""

import re
from collections.abc import Iterator
from typing import Any

import bpy

from ...errors import LipwrightError
from ...rigs.drawings import recognise_drawings
from ...rigs.mapping import Control, Link, Mapping, sources_of
from ..versions import layer_filter
from .controls import Property, custom_path
from .members import cut_outs_under

HIDING = ("hide_viewport", "hide_render")

_MODIFIER = "Lip Sync"


def named_layers(members: list[Any]) -> Mapping | None:
    """Show one Grease Pencil layer at a time, where the layers are named after cues."""
    for obj in (obj for obj in members if obj.type == "GREASEPENCIL"):
        cue_set, layers = recognise_drawings(obj.data.layers.keys())
        if cue_set:
            paths = {cue: f"data.layers{custom_path(name)}.hide" for cue, name in layers.items()}
            links = (Link(cue, Control(obj.name, path), -1, 1) for cue, path in paths.items())
            return Mapping(tuple(links), cue_set)
    return None


def cut_outs(members: list[Any]) -> Mapping | None:
    """Show one child object at a time, where the children are named after cues."""
    for parent in dict.fromkeys(obj.parent for obj in members if obj.parent in members):
        cue_set, drawings = cut_outs_under(parent)
        links = [
            Link(cue, Control(each.name, path), -1, 1)
            for cue, obj in drawings.items()
            for each in (obj, *obj.children_recursive)
            for path in HIDING
        ]
        if links:
            return Mapping(tuple(links), cue_set)
    return None


def is_hidden_by_eye(obj: Any) -> bool:
    """Whether it is hidden by the Outliner's eye, which cannot be keyed."""
    layer = bpy.context.view_layer
    return bool(layer and obj.name in layer.objects and obj.hide_get())


def grease_pencil_frames(obj: Any, cue_set: str) -> Mapping:
    """The active layer's drawings, in order, each picked by a Time Offset modifier."""
    layer = obj.data.layers.active if obj.type == "GREASEPENCIL" else None
    if not layer or len(layer.frames) < 2:
        raise LipwrightError(
            f'"{obj.name}" has no active Grease Pencil layer with several drawings. '
            "Select the mouth, and make the layer that holds its drawings active."
        )
    modifier = obj.modifiers.get(_MODIFIER) or obj.modifiers.new(_MODIFIER, "GREASE_PENCIL_TIME")
    modifier.mode = "FIX"
    setattr(modifier, layer_filter(modifier), layer.name)
    frames = sorted(frame.frame_number for frame in layer.frames)
    return _in_order(Control(obj.name, modifier.path_from_id("offset")), frames, cue_set)


def image_sequence(obj: Any, cue_set: str) -> Mapping:
    """The pictures of an image sequence, in order from the first."""
    users = [("image_user", obj.image_user, obj.data)] if obj.type == "EMPTY" else []
    users += [(f"{path}.image_user", n.image_user, n.image) for path, n in _nodes(obj, "TEX_IMAGE")]
    for path, user, image in users:
        if image and image.source == "SEQUENCE":
            # With one frame that repeats, the offset alone chooses the picture.
            user.frame_duration, user.frame_start = 1, 1
            user.use_cyclic = user.use_auto_refresh = True
            first = _first_number(image)
            offsets = [first - 1 + n for n in range(len(sources_of(cue_set)))]
            return _in_order(Control(obj.name, f"{path}.frame_offset"), offsets, cue_set)
    raise LipwrightError(
        f'"{obj.name}" shows no image sequence. Give it an Image Texture whose source is '
        "Image Sequence."
    )


def sprite_sheet(obj: Any, cue_set: str, columns: int, rows: int) -> Mapping:
    """The cells of a sheet in reading order. The object's UVs cover the top left one."""
    path = next((path for path, _ in _nodes(obj, "MAPPING")), None)
    if path is None:
        raise LipwrightError(
            f'"{obj.name}" has no Mapping node to slide its sprite sheet. Add one before the image.'
        )
    across, down = (Control(obj.name, f"{path}.inputs[1].default_value", item) for item in (0, 1))
    links = []
    for cell, cue in enumerate(sources_of(cue_set)[: columns * rows]):
        row, column = divmod(cell, columns)
        links += [Link(cue, across, column / columns), Link(cue, down, -row / rows)]
    return Mapping(tuple(links), cue_set)


def numbered(obj: Any, cue_set: str, path: str, first: int) -> Mapping:
    """A mapping to any number on the object, counting up from `first`.

    A bare name is a custom property's.
    """
    path = custom_path(path) if path in obj else path
    if not Property.at(obj, path):
        raise LipwrightError(
            f'"{obj.name}" has no number at {path or "an empty path"}. Give the name of a custom '
            "property, or a data path that starts at the object."
        )
    numbers = [first + n for n in range(len(sources_of(cue_set)))]
    return _in_order(Control(obj.name, path), numbers, cue_set)


def _in_order(control: Control, numbers: list[int], cue_set: str) -> Mapping:
    pairs = zip(sources_of(cue_set), numbers, strict=False)
    return Mapping(tuple(Link(cue, control, number) for cue, number in pairs), cue_set)


def _nodes(obj: Any, kind: str) -> Iterator[tuple[str, Any]]:
    """Yield the nodes of a kind with their paths from the object, the active material's first."""
    slots = sorted(enumerate(obj.material_slots), key=lambda x: x[0] != obj.active_material_index)
    for index, slot in slots:
        tree = slot.material and slot.material.node_tree
        for node in (node for node in (tree.nodes if tree else ()) if node.type == kind):
            yield f"material_slots[{index}].material.node_tree.{node.path_from_id()}", node


def _first_number(image: bpy.types.Image) -> int:
    """The number in the name of the file that was opened."""
    digits = re.findall(r"\d+", bpy.path.display_name_from_filepath(image.filepath))
    return int(digits[-1]) if digits else 1
