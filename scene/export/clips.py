"""Lines as clips for a game, laid end to end on the timeline so that one pass bakes them all."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.clips import Curve, MixedClip
from ...motion.performance import Floats
from ...rigs.mapping import Control
from .. import versions
from ..characters import Character
from ..characters.controls import Property, find
from ..fcurves.channel import Address, Channel
from .doubles import Doubles


class Motion(NamedTuple):
    """What a character does through one line."""

    frames: int
    channels: list[Channel]
    is_evaluated: bool = False
    """Whether it has the values that drivers gave, as well as those that they read."""


class Cut(NamedTuple):
    """The frames of one animation in a file."""

    name: str
    first: int
    last: int
    zero: int
    """The frame that is its time 0."""


def mixed_motion(character: Character, clip: MixedClip) -> Motion:
    """What a line that stands alone moves, from rest to rest."""
    clip = clip.for_games()
    shown = clip.presence

    def rested(channel: Channel) -> Channel:
        share = shown > 0 if channel.stepped else shown
        return replace(channel, values=channel.rest + (channel.values - channel.rest) * share)

    made = character.channels(clip.performance, clip.times, clip.settings, life=clip.life)
    return Motion(len(shown), list(map(rested, made)))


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
    doubles: Doubles,
    members: Sequence[Any],
    rests: Mapping[Control, float],
    motions: Mapping[str, Motion],
    fps: float,
) -> list[Cut]:
    """Make the copy of a character move only by the `motions`, after one frame at rest."""
    for copy in doubles.of.values():
        if animation := copy.animation_data:  # Drivers stay, since speech may go through them.
            animation.use_tweak_mode, animation.use_nla, animation.action = False, False, None
    copies, own = [doubles.of[each] for each in members], set(doubles.of.values())
    for control, rest in rests.items():
        if (target := find(control, copies)).owner in own:
            target.set(rest)
    total = 1 + sum(motion.frames for motion in motions.values())
    tracks: dict[Any, dict[Address, Floats]] = {}
    cuts, first = [], 1
    for name, (frames, channels, _) in motions.items():
        for channel in (each for each in channels if each.owner in doubles.of):
            keyed = tracks.setdefault(doubles.of[channel.owner], {})
            if channel.address not in keyed:
                keyed[channel.address] = np.full(total, channel.rest, np.float32)
            keyed[channel.address][first : first + frames] = channel.values
        cuts.append(Cut(name, first, first + frames - 1, first))
        first += frames
    is_evaluated = all(motion.is_evaluated for motion in motions.values())
    for owner, keyed in tracks.items():
        key_frames(owner, keyed, 0)
        for driver in owner.animation_data.drivers if is_evaluated else ():
            values = keyed.get((driver.data_path, driver.array_index))
            driver.mute |= values is not None and bool(np.ptp(values[1:]))
    scene = doubles.scene
    scene.render.fps, scene.render.fps_base = round(fps), round(fps) / fps
    scene.frame_start, scene.frame_end = 0, total - 1
    scene.frame_set(0)
    return cuts


def key_frames(owner: Any, tracks: Mapping[Address, Floats], first_frame: int) -> None:
    """Give it an action with a key on every frame."""
    animation = owner.animation_data or owner.animation_data_create()
    versions.assign(animation, bpy.data.actions.new("Clips"), owner, None)
    animation.action_blend_type, animation.action_influence = "REPLACE", 1
    for (path, index), values in tracks.items():
        curve = versions.curves(animation, create=True).fcurves.new(path, index=index)
        points = np.c_[first_frame : first_frame + len(values), values]
        curve.keyframe_points.add(len(values))
        curve.keyframe_points.foreach_set("co", points.astype(np.float32).ravel())
        curve.update()
