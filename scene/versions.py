"""Everything that differs between Blender 4.3 and 5.x."""

from typing import Any

import bpy

Strip = Any
"""`bpy.types.Sequence` in 4.3, and `bpy.types.Strip` from 4.4."""

_HAS_SLOTS = bpy.app.version >= (4, 4)
_STRIPS = "strips" if bpy.app.version >= (4, 4) else "sequences"
ALL_STRIPS = _STRIPS + "_all"
_STRIP_NUMBERS = (
    ("content_start", "content_trim_start", "left_handle", "right_handle")
    if "left_handle" in getattr(bpy.types, "Strip", bpy.types.ID).bl_rna.properties
    else ("frame_start", "animation_offset_start", "frame_final_start", "frame_final_end")
)


def strips(holder: Any) -> Any:
    """The strips directly inside a sequence editor or a meta strip."""
    return getattr(holder, _STRIPS)


def find_strip(scene: bpy.types.Scene, name: str) -> Strip | None:
    """Find a strip by name, at any depth of meta strips."""
    editor = scene.sequence_editor
    return getattr(editor, ALL_STRIPS).get(name) if editor else None


def origin(strip: Strip) -> float:
    """The frame on which the very start of the strip's source would play."""
    return float(getattr(strip, _STRIP_NUMBERS[0]) - getattr(strip, _STRIP_NUMBERS[1]))


def shift(strip: Strip, frames: float) -> None:
    setattr(strip, _STRIP_NUMBERS[0], getattr(strip, _STRIP_NUMBERS[0]) + frames)


def reload(strip: Strip) -> None:
    """Make a strip with no trim at its end reach the end of its source."""
    setattr(strip, _STRIP_NUMBERS[1], getattr(strip, _STRIP_NUMBERS[1]))


def handles(strip: Strip) -> tuple[int, int]:
    """A strip's first frame, and the frame after its last."""
    return getattr(strip, _STRIP_NUMBERS[2]), getattr(strip, _STRIP_NUMBERS[3])


def end_trim(strip: Strip) -> float:
    """How many frames are trimmed or cut off its end."""
    names = ("right_handle_offset", "content_trim_end")
    if not hasattr(strip, names[0]):
        names = ("frame_offset_end", "animation_offset_end")
    return float(sum(max(getattr(strip, name), 0) for name in names))


def trim_end(strip: Strip, end: int) -> None:
    setattr(strip, _STRIP_NUMBERS[3], end)


def retiming(strip: Strip) -> list[int] | None:
    """The frames of its retiming keys, or None on 4.3, which does not show them to Python."""
    keys = getattr(strip, "retiming_keys", None)
    return None if keys is None else [key.timeline_frame for key in keys]


def sequencer_scene(context: bpy.types.Context) -> bpy.types.Scene | None:
    """The scene that the Sequencer shows, where that is not simply the current one."""
    return getattr(context.workspace, "sequencer_scene", None)


def show_in_sequencer(context: Any, scene: bpy.types.Scene) -> None:
    """Show a scene in the Sequencer. From 5.0 the Sequencer is blank until it is given a scene."""
    if getattr(context.workspace, "sequencer_scene", scene) is None:
        context.workspace.sequencer_scene = scene


def turn_off_pitch_correction(scene: Any) -> None:
    """From Blender 5, a retimed strip may be time stretched to keep its pitch."""
    for strip in getattr(scene.sequence_editor, ALL_STRIPS):
        if hasattr(strip, "pitch_correction"):
            strip.pitch_correction = False


def mix_down(scene: Any, path: str, sample_format: str) -> None:
    """The scene's sound as a WAV, with the scene's own rate and channels."""
    mixdown: Any = bpy.ops.sound.mixdown
    mix = scene.render.ffmpeg
    # From Blender 5 the operator has settings of its own, in place of the scene's.
    own = {"channels": mix.audio_channels, "mixrate": mix.audio_mixrate}
    own = {name: each for name, each in own.items() if name in mixdown.get_rna_type().properties}
    with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
        mixdown(
            filepath=path,
            relative_path=False,
            container="WAV",
            codec="PCM",
            format=sample_format,
            accuracy=64,
            **own,
        )


def slot_number(user: Any) -> int:
    """Which part of its action an AnimData or NLA strip plays."""
    return user.action_slot_handle if _HAS_SLOTS else 0


def assign(user: Any, action: bpy.types.Action, owner: bpy.types.ID, slot: int | None) -> None:
    """Make an AnimData or NLA strip play that slot of `action`, or a new one."""
    user.action = action
    if not _HAS_SLOTS:
        return
    found = (each for each in action.slots if each.handle == slot)
    user.action_slot = next(found, None) or action.slots.new(owner.id_type, owner.name)


def is_shared(user: Any) -> bool:
    """Whether what an AnimData or NLA strip plays also moves something else."""
    if _HAS_SLOTS:
        return user.action_slot is not None and len(user.action_slot.users()) > 1
    return bool(user.action.users - user.action.use_fake_user > 1)


def curves(user: Any, create: bool = False) -> Any:
    """What holds the `fcurves` and `groups` that an AnimData or NLA strip plays, if anything."""
    action = user.action
    if action is None or not _HAS_SLOTS:
        return action
    if user.action_slot is None or not (create or (action.layers and action.layers[0].strips)):
        return None
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(user.action_slot, ensure=create)


def all_curves(action: Any) -> list[Any]:
    """The action's F-curves, in all its slots."""
    if not _HAS_SLOTS:
        return list(action.fcurves)
    bags = [bag for layer in action.layers for each in layer.strips for bag in each.channelbags]
    return [curve for bag in bags for curve in bag.fcurves]


def layer_filter(modifier: Any) -> str:
    """The property that limits a Grease Pencil modifier to one layer."""
    return "tree_node_filter" if hasattr(modifier, "tree_node_filter") else "layer_filter"


def fbx_importers() -> list[Any]:
    """The one that every version has, which on 5.0 fails on a light, and then any newer one."""
    newer: Any = bpy.ops.wm
    return [bpy.ops.import_scene.fbx, *([newer.fbx_import] if "fbx_import" in dir(newer) else [])]
