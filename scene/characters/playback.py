"""Whatever animation a character has, ours or hand-keyed, read back as a Performance."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.arkit import SHAPES
from ...motion.formats._capture import captured
from ...motion.performance import LONGEST_HOURS, Floats, Performance, Times
from ...options.settings import Settings
from ...rigs.drawings import drawn_values
from ...rigs.mapping import Control, sources_of
from ...rigs.reading import drawn_source_values, source_values
from ...rigs.rig import Rig
from ...rigs.sources import COLUMN, EYES, HEAD, SOURCES
from ...runtime.task import Progress, Task, finish
from ..fcurves.actions import ActionRef
from ..strips.sound import key_fps
from . import Character, find_character
from .controls import Property, find, holder_of, rotation_vector
from .drivers import driver_of

_SLICE_FRAMES = 500
_POSED = Settings(pose_to_pose=True)


class Reading(NamedTuple):
    sources: Floats
    """(frames, sources) on the reference head, whose lips part as far as the character's."""
    own: dict[str, Floats]
    """The weights, as they are, of the sources that have a shape key or a property of their own."""


def read_animation(
    scene: bpy.types.Scene, character: bpy.types.Object, first: int, last: int
) -> Performance:
    """Frames `first` to `last` on the reference head, with `first` at 0 s. Nothing is changed."""
    return finish(reading_animation(scene, character, first, last))


def reading_animation(
    scene: bpy.types.Scene, character: bpy.types.Object, first: int, last: int
) -> Task[Performance]:
    if not 0 < (last - first) / key_fps(scene) <= LONGEST_HOURS * 3600:
        raise LipwrightError(
            f"Frames {first} to {last} cannot be read. Choose a range of at least two frames, "
            f"and of at most {LONGEST_HOURS} hours."
        )
    frames = np.arange(first, last + 1.0)
    sources = (yield from reading_sources(scene, find_character(character), frames)).sources
    head, eyes = (sources[:, [COLUMN[name] for name in names]] for names in (HEAD, EYES))
    layers = (each.astype(np.float64) for each in (sources[:, : len(SHAPES)], head, eyes))
    return captured(Path(character.name), (frames - first) / key_fps(scene), *layers)


def reading_sources(scene: bpy.types.Scene, character: Character, frames: Times) -> Task[Reading]:
    sources, own = np.zeros((len(frames), len(SOURCES)), np.float32), dict[str, Floats]()
    for number, (rig, view) in enumerate(rigs_of(character)):
        parts = []
        for start in range(0, len(frames), _SLICE_FRAMES):
            yield Progress("Reading the animation", start / len(frames), waiting=False)
            some = frames[start : start + _SLICE_FRAMES]
            parts.append(control_values(scene, character.members, rig.controls, some))
        values = np.concatenate(parts)
        if character.own.cue_set:
            shown = dict(zip(rig.controls, values.T, strict=True))
            sources = drawn_source_values(character.own, shown)
        elif number == 0 or (values != rig.rest).any():
            sources += source_values(rig, values, _lips(view, rig))
            own |= _own_weights(rig, values)
    return Reading(sources, own)


def read_cues(scene: bpy.types.Scene, character: Character, frames: Times) -> list[str]:
    """The drawing that a drawn mouth shows on each frame."""
    mapping = character.own
    # Of two cues that share a drawing, the later is the resting one.
    cues = [cue for cue in sources_of(mapping.cue_set) if cue in {k.source for k in mapping.links}]
    tables = drawn_values(mapping, cues[::-1])
    values = control_values(scene, character.members, list(tables), frames)
    misses = np.abs(values[..., None] - np.array([table for _, table in tables.values()]))
    return [cues[-1 - nearest] for nearest in misses.sum(axis=1).argmin(axis=1)]


def _own_weights(rig: Rig, values: Floats) -> dict[str, Floats]:
    own = {}
    for column in np.flatnonzero(np.count_nonzero(rig.gains, axis=0) == 1)[::-1]:
        row = int(np.flatnonzero(rig.gains[:, column])[0])
        if rig.controls[column].path.endswith((".value", '"]')):
            own[SOURCES[row]] = (values[:, column] - rig.rest[column]) / rig.gains[row, column]
    return own


def rigs_of(character: Character) -> list[tuple[Rig, Character]]:
    """The controls that show its animation, driven or not: its own, then any visemes as well."""
    if character.own.cue_set:
        # A Rig knows no cues, so this one only lists the controls.
        links = (link._replace(source="jawOpen") for link in character.own.links)
        return [(Rig.of(links), character)]
    if character.flame:
        return [(character.rig, character)]
    rig, posed = Rig.of(character.mapping.links), character.for_settings(_POSED)
    others = [link for link in posed.mapping.links if link.control not in rig.controls]
    return [(rig, character), *([(Rig.of(others), posed)] if others else [])]


def _lips(character: Character, unmeasured: Rig) -> Rig:
    try:
        return character.rig
    except LipwrightError:  # A mouth that keys cannot move can still be watched.
        return unmeasured


def control_values(
    scene: bpy.types.Scene, members: Sequence[Any], controls: Sequence[Control], at: Times
) -> Floats:
    """(frames, controls) as Blender evaluates them `at` some frames, which need not be whole."""
    if not controls:
        return np.zeros((len(at), 0), np.float32)
    targets, frames = [find(control, members) for control in controls], at.tolist()
    stored: dict[tuple[Any, str, int], Floats] = {}
    probed: dict[tuple[Any, str, int], tuple[Any, str]] = {}
    curves = {owner: _plain_curves(owner) for owner in {target.owner for target in targets}}
    for control, target in zip(controls, targets, strict=True):
        owner, path = target.owner, target.data_path
        for index, value in _numbers(target):
            if (owner, path, index) in stored:
                continue
            if (plain := curves[owner]) is None or driver_of(target):
                probed[owner, path, index] = _address(members, control, target, index)
            elif (curve := plain.get((path, index))) and not curve.mute and not curve.is_empty:
                stored[owner, path, index] = np.fromiter(map(curve.evaluate, frames), np.float32)
            else:
                stored[owner, path, index] = np.full(len(frames), value, np.float32)
    if probed:
        stored |= zip(probed, _probe(scene, list(probed.values()), frames).T, strict=True)
    turns: dict[Any, Floats] = {}
    columns = []
    for target in targets:
        numbers = [stored[target.owner, target.data_path, index] for index, _ in _numbers(target)]
        if target.is_rotation and target.struct not in turns:
            mode, rows = target.struct.rotation_mode, np.transpose(numbers).tolist()
            turns[target.struct] = np.array([rotation_vector(mode, row)[:] for row in rows]).T
        columns.append(turns[target.struct][target.item] if target.is_rotation else numbers[0])
    return np.array(columns, np.float32).T.clip(*np.transpose([each.limits for each in targets]))


def _numbers(target: Property) -> list[tuple[int, float]]:
    """The index and present value of each number that Blender stores for it."""
    if target.is_rotation:
        return list(enumerate(target.stored_rotation()))
    return [(target.item, target.value)]


def _address(
    members: Sequence[Any], control: Control, target: Property, index: int
) -> tuple[Any, str]:
    """Where a driver finds one of its numbers. It cannot point at a material's node tree."""
    owner, path = target.owner, target.data_path
    item = f"[{index}]" if hasattr(owner.path_resolve(path), "__len__") else ""
    if owner.is_embedded_data:
        return holder_of(control, members), control.path + item
    return owner, path + item


def _plain_curves(owner: Any) -> dict[tuple[str, int], bpy.types.FCurve] | None:
    """The owner's F-curves, or None if they alone do not say how it moves."""
    if not (animation := owner.animation_data):
        return {}
    is_blended = animation.action_influence < 1 or animation.action_blend_type != "REPLACE"
    if animation.nla_tracks or is_blended:
        return None
    curves = ActionRef(owner, animation).curves()
    return {at: each for at, each in curves.items() if not (each.group and each.group.mute)}


def _probe(scene: bpy.types.Scene, paths: list[tuple[Any, str]], frames: list[float]) -> Floats:
    """(frames, paths) as Blender evaluates them, through NLA strips and drivers.

    They drive an empty in a scene of its own. So no mesh is deformed, and the animator's scene
    keeps its frame and any pose that is not keyed yet.
    """
    stage: Any = bpy.data.scenes.new("Lipwright Probe")
    probe: Any = bpy.data.objects.new("Lipwright Probe", None)
    try:
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        stage.collection.objects.link(probe)
        probe["values"] = [0.0] * len(paths)
        for curve, (owner, path) in zip(probe.driver_add('["values"]'), paths, strict=True):
            curve.keyframe_points.clear()
            curve.driver.type = "SUM"
            source = curve.driver.variables.new().targets[0]
            source.id_type = owner.id_type
            source.id, source.data_path = owner, path
        values = np.empty((len(frames), len(paths)), np.float32)
        for row, frame in zip(values, frames, strict=True):
            stage.frame_set(math.floor(frame), subframe=frame % 1)
            row[:] = probe.evaluated_get(stage.view_layers[0].depsgraph)["values"]
        return values
    finally:
        bpy.data.objects.remove(probe)
        bpy.data.scenes.remove(stage)
