"""Lines as clips for a game, laid end to end on the timeline so that one pass bakes them all."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.clips import Curve, MixedClip
from ...motion.performance import Performance
from ...options.settings import Settings
from ..characters import Character
from ..characters.controls import Property, find
from ..characters.members import has_keys
from ..fcurves.actions import new_place
from ..fcurves.channel import Channel


class Clip(NamedTuple):
    name: str
    first: int
    last: int


def clip_channels(
    character: Character, performance: Performance, fps: float, settings: Settings
) -> list[Channel]:
    """What the line moves, from rest to rest."""
    clip = MixedClip(performance, fps, settings, from_rest=True)
    times, shown = clip.times, clip.presence

    def rested(channel: Channel) -> Channel:
        share = shown > 0 if channel.stepped else shown
        return replace(channel, values=channel.rest + (channel.values - channel.rest) * share)

    life = clip.life
    return list(map(rested, character.channels(performance, times, settings, life=life)))


def curves(character: Character, channels: list[Channel]) -> list[Curve]:
    """Named as a game engine knows them: by object, and by shape key or bone."""
    names: dict[Any, str] = {}
    for obj in character.members:
        names[obj.data] = names[getattr(obj.data, "shape_keys", None)] = obj.name

    def curve(channel: Channel) -> Curve:
        found = Property.at(channel.owner, channel.data_path, channel.index)
        assert found is not None
        part = "" if found.struct == channel.owner else getattr(found.struct, "name", "")
        holder = names.get(channel.owner, channel.owner.name)
        return Curve(holder, part, found.name, channel.index, channel.rest, channel.values)

    return [curve(channel) for channel in channels]


def check_playable(character: Character) -> None:
    """Drawings that are switched by hiding them or by a material would export as a still mouth."""
    if not character.own.cue_set:
        return
    targets = (find(link.control, character.members) for link in character.own.links)
    if not any(
        isinstance(each.owner, bpy.types.Key | bpy.types.Object) and "hide" not in each.name
        for each in targets
    ):
        raise LipwrightError(
            f'glTF and FBX cannot hold the drawn mouth of "{character.root.name}". '
            "Make a game-json or a file of cues for it."
        )


def lay_out(
    scene: Any, character: Character, lines: Mapping[str, tuple[int, list[Channel]]], fps: float
) -> list[Clip]:
    """Leave only the character, moved only by the `lines`: each a count of frames and channels."""
    _isolate(scene, character)
    total = sum(frames for frames, _ in lines.values())
    tracks: dict[Any, dict[tuple[str, int], Any]] = {}
    clips, first = [], 0
    for name, (frames, channels) in lines.items():
        for channel in channels:
            own, address = tracks.setdefault(channel.owner, {}), (channel.data_path, channel.index)
            if address not in own:
                own[address] = np.full(total, channel.rest, np.float32)
            own[address][first : first + frames] = channel.values
        clips.append(Clip(name, first, first + frames - 1))
        first += frames
    for owner, own in tracks.items():
        _still(owner)
        place = new_place(owner, "action", character.root.name)
        for address, values in own.items():
            curve = place.add_curve(address, "Clips")
            curve.keyframe_points.add(total)
            curve.keyframe_points.foreach_set("co", np.c_[:total, values].astype("f4").ravel())
            curve.update()
    scene.render.fps = round(fps)
    scene.render.fps_base = round(fps) / fps
    scene.frame_start, scene.frame_end = 0, total - 1
    scene.frame_set(0)
    return clips


def _isolate(scene: Any, character: Character) -> None:
    top = scene.collection
    for held in (top.children, top.objects):
        for each in list(held):
            held.unlink(each)
    kept = list(character.members)
    for obj in kept:  # It grows, since an object is exported only with its parents.
        kept += [obj.parent] if obj.parent and obj.parent not in kept else []
        top.objects.link(obj)
        _still(obj)
        if has_keys(obj):
            _still(getattr(obj.data, "shape_keys", None))


def _still(owner: Any) -> None:
    """Drivers stay, since speech may reach the face through them."""
    if (animation := owner.animation_data) and owner.is_editable:
        animation.use_tweak_mode, animation.use_nla, animation.action = False, False, None
