"""Speech laid over the animator's acting, curve by curve, with the lips sealed afterwards."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import bpy
import numpy as np

from ...motion.keys import none
from ...motion.reduction import Values
from ...motion.sampling import ramp
from ...options.keying import Keying
from ...rigs.rotations import in_mode
from ...rigs.sealing import Wiring, reseal
from ...rigs.sources import COLUMN, MOUTH, starting
from ..bake.tracks import Tracks
from ..characters import Character
from ..characters.controls import Property, channels, find
from ..characters.measure import animated_shapes, key_moves
from .acting import Acting
from .actions import places
from .channel import Channel, Name

MOUTH_GROUPS = ("Jaw", "Tongue", "Lips", "Mouth")
_REGIONS = {
    "jaw": ("Jaw", "Tongue", "Correctives"),
    "lips": ("Lips", "Mouth"),
    "brows": ("Brows", "Cheeks", "Emotion"),
    "eyes": ("Eyes",),
    "head": ("Head",),
}
_ACTED_GROUPS = ("Brows", "Cheeks", "Emotion", "Head")
_EXPRESSIONS = starting("mouthSmile", "mouthFrown", "mouthDimple")
_SPEECH = sorted({COLUMN[name] for name in MOUTH} - set(_EXPRESSIONS))
_FULLY_SEALED_INFLUENCE = 0.25
_USUAL_FRAMES, _PASSING_FRAMES = np.arange(-30, 31, 2), 10
_NUDGE = 0.02
"""Small enough that a rotation's channels are linear in it."""
_NO_TURN = {"rotation_quaternion": (1, 0, 0, 0), "rotation_axis_angle": (0, 0, 1, 0)}


@dataclass(eq=False)
class Layered:
    channel: Channel
    acting: Acting
    speech: Values
    """The speech alone, measured from rest, as it would be with no acting."""
    share: Values
    """How much of the speech shows."""
    values: Values
    held: Values = field(default_factory=lambda: none(2))
    """This is the same as a Record's `held`."""

    @property
    def moves(self) -> bool:
        # A drawing that is never shown must still be keyed as hidden.
        if self.channel.stepped:
            return bool(self.share.any())
        return bool(np.abs(self.values - self.acting.under).max(initial=0) > self.channel.tolerance)


class Layering:
    def __init__(self, character: Character, tracks: Tracks, keying: Keying) -> None:
        self._character, self._tracks = character, tracks
        self.is_drawn = bool(character.own.cue_set)
        regions = (
            groups for name, groups in _REGIONS.items() if not getattr(keying, f"key_{name}")
        )
        self._masked = {group for groups in regions for group in groups}

    def is_expression(self, channel: Channel) -> bool:
        """Whether animators act with it, more than they polish speech."""
        return channel.group in _ACTED_GROUPS or channel.name[:2] in self._expressions

    def layer(
        self, acting_of: Callable[[Channel], Acting], still: list[Channel]
    ) -> dict[Name, Layered]:
        """Layer each channel that speech may change, and the `still` ones, on all the frames."""
        layers: dict[Name, Layered] = {}

        def get(channel: Channel, values: Values | None = None) -> Layered:
            if (name := channel.name) not in layers:
                layers[name] = self.added(channel, values, acting_of(channel))
            return layers[name]

        for channel, values in self._tracks.channels:
            get(channel, values)
        for channel in still:
            get(channel)
        for whole in list(_turns(layers)) if len(self._tracks.frames) else ():
            _compose([get(channel) for channel in whole], self._tracks.frames)
        if not self.is_drawn and self._may_be_unsealed(layers):
            self._reseal(get)
        return layers

    def added(self, channel: Channel, values: Values | None, acting: Acting) -> Layered:
        part, rows = self._tracks.of(channel)
        share = np.zeros_like(self._tracks.frames)
        is_free = channel.group not in self._masked and not acting.is_locked
        share[rows] = part.presence * part.influence * is_free
        speech = 0 * share if values is None else values - channel.rest
        if channel.stepped:
            shows = np.zeros(len(share), bool)
            shows[rows] = (part.presence == 1) & (share[rows] >= 0.5)
            shown = np.where(shows, channel.rest + speech, acting.under)
            return Layered(channel, acting, speech, 1.0 * shows, shown)
        made = Layered(channel, acting, speech, share, acting.under + share * speech)
        if (acting.under != channel.rest).any() or len(acting.keys):
            low, high = _limits(channel)
            held = _held_speech(made, self._tracks.frames, high)
            under = acting.under - held
            if channel.group in MOUTH_GROUPS and not self.is_expression(channel):
                # Shutting the jaw on one vowel must not muffle all the others.
                under = np.maximum(under, np.minimum(acting.under, channel.rest))
            made.values = (under + share * speech).clip(
                np.minimum(low, acting.under), np.maximum(high, acting.under)
            )
        return made

    @cached_property
    def _expressions(self) -> set[tuple[int, str]]:
        if self.is_drawn:
            return set()
        rig = self._character.rig
        only = rig.gains[_EXPRESSIONS].any(axis=0) & ~rig.gains[_SPEECH].any(axis=0)
        targets = (find(rig.controls[n], self._character.members) for n in np.flatnonzero(only))
        return {(each.owner.session_uid, each.data_path) for each in targets}

    def _may_be_unsealed(self, layers: dict[Name, Layered]) -> bool:
        """Quick to tell, so that a face with no acting on it costs nothing."""
        if not self._tracks.closure.any() or self._masked >= {"Jaw", "Lips"}:
            return False
        if self._masked & {"Jaw", "Lips"} or self._tracks.influence.min() < 1:
            return True
        mouth = [each for each in layers.values() if each.channel.group not in ("Head", "Eyes")]
        if any((e.acting.under + e.acting.beside != e.channel.rest).any() for e in mouth):
            return True
        owners = {each.channel.owner for each in mouth}
        curves = ((o, address) for o in owners for p in places(o) for address in p.curves())
        return any((owner.session_uid, *address) not in layers for owner, address in curves)

    def _reseal(self, get: Callable[[Channel], Layered]) -> None:
        tracks, rig = self._tracks, self._character.rig
        mesh: Any = next(
            (obj.data for obj in self._character.members if obj.name == rig.mesh), None
        )
        shapes = mesh.shape_keys if mesh else None
        wired = [get(channel) for channel in self._wired]
        if not wired:
            return
        is_elsewhere = [
            bool(mesh) and isinstance(each.owner, bpy.types.Key) and each.owner != shapes
            for each in self._wired
        ]
        paths = [channel.name[:2] for channel in self._wired]
        wiring = Wiring(
            np.column_stack([(each.values - each.rest) / _NUDGE for each in self._wired]),
            np.array([paths.index(path) for path in paths]),
            ~np.array(is_elsewhere),
            np.array(
                [e.channel.group not in self._masked and not e.acting.is_locked for e in wired]
            ),
        )
        known = {channel.name for channel in self._wired}
        foreign = [
            (get(channel), effect_mm)
            for channel, effect_mm in self._foreign(shapes, known)
            if abs(effect_mm) > 0.1
        ]
        parted_mm = np.array([_shown(each) * mm for each, mm in foreign]).reshape(
            -1, len(tracks.frames)
        )
        poses = [
            [each.speech * tracks.presence for each in wired],
            [each.acting.under + each.acting.beside - each.channel.rest for each in wired],
            [_shown(each) for each in wired],
        ]
        presence = tracks.presence * (tracks.influence / _FULLY_SEALED_INFLUENCE).clip(max=1)
        change, left_mm = reseal(
            rig, wiring, np.swapaxes(poses, 1, 2), parted_mm.sum(axis=0), tracks.closure * presence
        )
        for each, column in zip(wired, change.T, strict=True):
            each.values = each.values + column
        # Where nothing else can shut the lips, the shapes that part them give way.
        yielded = (left_mm / parted_mm.clip(0).sum(axis=0).clip(1e-3)).clip(max=1)
        for (each, _), own_mm in zip(foreign, parted_mm, strict=True):
            if "Lips" not in self._masked:
                each.values = each.values - _shown(each) * yielded * (own_mm > 0)

    @cached_property
    def _wired(self) -> list[Channel]:
        """Each channel that moves the lips, with the value that a nudge of each source gives it."""
        rig = self._character.rig
        gains = np.zeros_like(rig.gains)
        rows = [COLUMN[name] for name in rig.lip_sources]
        gains[rows] = rig.gains[rows]
        made = channels(self._character.tracks(rig, rig.rest + _NUDGE * gains))
        # A quaternion's w hardly changes, and an axis does not change in proportion.
        return [
            each
            for each in made
            if each.owner.is_editable
            and not each.data_path.endswith("rotation_axis_angle" if each.index else "quaternion")
        ]

    def _foreign(self, shapes: Any, known: set[Name]) -> Iterator[tuple[Channel, float]]:
        """Each shape key that is animated but not in the mapping, and how far it parts the lips."""
        rig, mouth = self._character.rig, self._character.rig.mouth
        if not (shapes and mouth and shapes.is_editable):
            return
        ours = known | {channel.name for channel, _ in self._tracks.channels}
        for found in animated_shapes(shapes):
            channel = Channel(shapes, found.data_path, 0, np.zeros(0, np.float32), "Lips")
            if channel.name not in ours and not found.struct.mute:
                moves = key_moves(found.struct)[mouth.vertices].astype(np.float64)
                yield channel, float(mouth.gap(moves)) * rig.mm_per_unit


def _shown(layered: Layered) -> Values:
    return layered.values + layered.acting.beside - layered.channel.rest


def _limits(channel: Channel) -> tuple[float, float]:
    found = Property.at(channel.owner, channel.data_path, channel.index)
    return found.limits if found else (-np.inf, np.inf)


def _held_speech(layered: Layered, frames: Values, high: float = np.inf) -> Values:
    """The speech that is in their curve already, since they set keys while it showed.

    What is usual around such a key lasts to the next one. A passing syllable or nod counts only
    near it, or the whole pose would depend on the frame that they happened to key.
    """
    keyed, is_posed, known = layered.acting.keys.T
    if not is_posed.any() or not len(frames):
        return np.zeros_like(frames)
    speech = layered.values - layered.acting.under
    counts = is_posed * (np.interp(keyed, frames, layered.acting.under) < high - 1e-3)
    # The silence beyond the take's ends says nothing of what is usual within it.
    around = np.interp(keyed[:, None] + _USUAL_FRAMES, frames, speech, np.nan, np.nan)
    around[np.isnan(around).all(axis=1)] = 0
    usual = np.nanmedian(around, axis=1)
    passing = np.interp(keyed, frames, speech) - np.where(np.isnan(known), usual, known)
    usual = np.where(np.isnan(known), usual * counts, known)
    layered.held = np.column_stack([keyed, usual])
    place = np.interp(frames, keyed, np.arange(len(keyed)))
    apart = np.abs(frames - keyed[np.rint(place).astype(np.intp)])
    lasting, fading = np.interp(frames, keyed, usual), np.interp(frames, keyed, passing * counts)
    held: Values = lasting + fading * ramp(apart, _PASSING_FRAMES, 0)
    return held


def _turns(layers: dict[Name, Layered]) -> Iterator[list[Channel]]:
    """The four channels of each rotation that is posed, and whose numbers cannot just be added."""
    rotations: dict[tuple[int, str], dict[int, Channel]] = {}
    for (owner, path, index), each in layers.items():
        if path.rpartition(".")[2] in _NO_TURN:
            rotations.setdefault((owner, path), {})[index] = each.channel
    for parts in rotations.values():
        some = next(iter(parts.values()))
        rests = _NO_TURN[some.data_path.rpartition(".")[2]]
        if all(abs(part.rest - rests[index]) < 1e-6 for index, part in parts.items()):
            yield [
                parts.get(n) or replace(some, index=n, rest=rest) for n, rest in enumerate(rests)
            ]


def _compose(parts: list[Layered], frames: Values) -> None:
    """Turn by the speech within the pose, so that a head that looks aside still nods."""
    under = np.column_stack([each.acting.under for each in parts])
    rest = np.array([each.channel.rest for each in parts])
    if (under == rest).all():
        return
    speech = np.column_stack([each.speech for each in parts])
    share = np.max([each.share for each in parts], axis=0)[:, None]
    if rest[0] == 0:
        turn = under[:, :1] * under[:, 1:] + share * speech[:, :1] * (rest + speech)[:, 1:]
        turned = in_mode(turn, "AXIS_ANGLE")
    else:
        turned = _product(under, rest + share * speech)
    for each, column in zip(parts, turned.T, strict=True):
        each.values = column
        each.values = column - _held_speech(each, frames)


def _product(first: Values, second: Values) -> Values:
    (a, u), (b, v) = ((each[:, :1], each[:, 1:]) for each in (first, second))
    return np.hstack([a * b - (u * v).sum(axis=1, keepdims=True), a * v + b * u + np.cross(u, v)])
