"""Making sure that keys really move the face, by evaluating it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...errors import LipwrightError
from ...rigs.mouth import Points
from ...rigs.sources import COLUMN
from ...rigs.witness import Witness
from ..fcurves.actions import find_place
from ..fcurves.curves import is_sampled
from . import Character, forget
from .controls import Property, find
from .measure import coordinates, is_evaluated
from .obstacles import obstacles
from .vrm import keep_expressions

_LEAST_OPENING = 0.08
"""The least weight of the opening shape. A take that plans less has no speech to look for."""
_LEAST_PLAYED, _LEAST_SHOWN = 0.1, 0.02
"""The least shares of the planned motion that must play and show.

A hum drops the jaw behind lips that hardly move.
"""
_MOST_FRAMES = 6
_MOST_COPIED_POINTS = 2_000_000
_HARMLESS = {"ARMATURE", "SUBSURF", "WEIGHTED_NORMAL", "SOLIDIFY", "PARTICLE_SYSTEM", "TRIANGULATE"}
_OVERRULING = {"MESH_CACHE", "MESH_SEQUENCE_CACHE", "NODES", "SHRINKWRAP", "MASK"}


def refuse_still(character: Character) -> list[str]:
    """Raise if a setting is known to keep the mouth still. Returns notices of the others."""
    found, name = obstacles(character), character.root.name
    if stops := [each for each in found if each.stops_speech]:
        raise LipwrightError(
            f'The mouth of "{name}" cannot move, because {", and ".join(e.cause for e in stops)}. '
            f"Click {' and '.join(dict.fromkeys(e.button for e in stops))} in the Lip Sync panel."
        )
    return [f'Part of "{name}" stays still, because {e.cause}. Click {e.button}.' for e in found]


def mend(character: Character, cause: str = "") -> list[str]:
    """Remove the obstacle with this cause, or all of them. Returns the causes."""
    found = [each for each in obstacles(character) if cause in ("", each.cause)]
    for each in found:
        if locked := [s.id_data for s, *_ in each.changes if not s.id_data.is_editable]:
            raise LipwrightError(
                f'"{locked[0].name}" is linked, and {each.cause}. Mend its own file.'
            )
    for each in found:
        each.mend()
    forget()
    return [each.cause for each in found]


def verify(scene: bpy.types.Scene, character: Character) -> list[str]:
    """Raise if the keys that are now on the character leave its mouth still. Returns notices."""
    notices = refuse_still(character)
    if not character.own.cue_set and (cause := _why_still(scene, character)):
        raise LipwrightError(
            f'The mouth of "{character.root.name}" does not follow its keys, because {cause}.'
        )
    keep_expressions(character.members)
    return notices


def _why_still(scene: bpy.types.Scene, character: Character) -> str:
    rig = character.rig
    if not (rig.opener and (witness := rig.witness) and is_evaluated(character.members)):
        return ""
    mesh: Any = next(obj for obj in character.members if obj.name == witness.mesh)
    gains = rig.gains[COLUMN[rig.opener]]
    targets = {n: find(rig.controls[n], character.members) for n in np.flatnonzero(gains)}
    # Best is a control that does nothing but open the mouth, and is on the face itself.
    is_own = np.abs(gains) > 0.5 * np.abs(rig.gains).sum(axis=0)
    shapes = mesh.data.shape_keys
    column = max(targets, key=lambda n: (is_own[n], targets[n].owner == shapes, abs(gains[n])))
    lead = targets[column]
    if not (keyed := _keys(lead)):
        return ""
    if _is_known_to_move(mesh, witness) and not lead.owner.animation_data.nla_tracks:
        return ""
    index, frames, moves = keyed
    opening = abs(moves[0] / gains[column])
    if opening < _LEAST_OPENING:
        return ""
    planned = min(opening, 1) * witness.change
    with _stage(scene, mesh) as stage:
        states = (_state(stage, frame, mesh, lead, index) for frame in frames)
        value, opened = next(states)
        plays = False
        # The first of these shut frames nearly always settles it.
        for other, shut in states:
            plays |= value is None or abs(value - other) > _LEAST_PLAYED * abs(moves[0])
            if plays and witness.changes(opened, shut) >= _LEAST_SHOWN * planned:
                return ""
    if not plays:
        return (
            f"other animation overrides {lead.data_path}. Set Output to Action, or put that "
            "animation below the lip sync in the NLA editor"
        )
    suspects = [f'the modifier "{m.name}"' for m in mesh.modifiers if m.type in _OVERRULING]
    suspects += [f'the constraint "{c.name}"' for c in getattr(lead.struct, "constraints", ())]
    named = " or ".join(suspects) or "a modifier, a constraint or a vertex group"
    return f'{named} keeps "{mesh.name}" still. Switch that off, and generate again'


def _is_known_to_move(mesh: Any, witness: Witness) -> bool:
    """Measuring has shown it to open, so a rig or a large mesh is not built again in another scene.

    Nothing but an obstacle or an NLA track can then hide the keys.
    """
    kinds, keys = {each.type for each in mesh.modifiers}, mesh.data.shape_keys
    is_large = keys and len(keys.key_blocks) * witness.size > _MOST_COPIED_POINTS
    return (
        kinds.isdisjoint(_OVERRULING) if witness.was_seen else bool(is_large and kinds <= _HARMLESS)
    )


def _keys(lead: Property) -> tuple[int, list[float], Points] | None:
    """Its busiest curve's index, and frames with their moves: the most open, then shut ones."""
    if not (place := find_place(lead.owner)):
        return None
    strip = place.user
    # The animator has chosen how much of it shows.
    if strip.use_animated_influence if place.in_nla else strip.action_influence < 1:
        return None
    found = {}
    for (path, index), curve in place.curves().items():
        if path == lead.data_path and len(curve.keyframe_points) > 2 and not is_sampled(curve):
            points = np.empty(2 * len(curve.keyframe_points), np.float32)
            curve.keyframe_points.foreach_get("co", points)
            found[index] = points[::2], points[1::2] - points[1]
    if not found:
        return None
    index = max(found, key=lambda each: np.abs(found[each][1]).max())
    frames, moves = found[index]
    order = np.argsort(np.abs(moves), kind="stable")
    order = np.r_[order[-1], order[:-1][:_MOST_FRAMES]]
    if place.in_nla:
        frames = strip.frame_start + (frames - strip.action_frame_start) * strip.scale
    return index, frames[order].tolist(), moves[order].astype(np.float64)


@contextmanager
def _stage(scene: Any, mesh: Any) -> Iterator[Any]:
    """A scene of the face alone. The animator's keeps its frame, and any pose not keyed yet."""
    stage: Any = bpy.data.scenes.new("Lipwright Check")
    try:
        stage.render.fps, stage.render.fps_base = scene.render.fps, scene.render.fps_base
        stage.render.use_simplify, stage.render.simplify_subdivision = True, 0
        stage.collection.objects.link(mesh)
        yield stage
    finally:
        bpy.data.scenes.remove(stage)


def _state(stage: Any, frame: float, mesh: Any, lead: Property, index: int) -> tuple[Any, Any]:
    """The lead's value and the mesh's vertices. Either is None if Blender does not evaluate it."""
    stage.frame_set(int(frame // 1), subframe=frame % 1)
    graph = stage.view_layers[0].depsgraph
    owner, obj = lead.owner.evaluated_get(graph), mesh.evaluated_get(graph)
    found = owner.is_evaluated and Property.at(owner, lead.data_path, index)
    is_shown = obj.is_evaluated and not mesh.hide_viewport
    return found.value if found and is_shown else None, coordinates(
        obj.data.vertices
    ) if is_shown else None
