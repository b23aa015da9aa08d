"""The action in which a take's keys lie, and its record of them, which that action carries."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.keys import GENERATED, SHAPE_WIDTH, TYPE
from ...motion.ownership import Record, count_intact
from ...motion.reduction import Values
from .. import versions
from .channel import Address
from .curves import read_keys

REST_MARK = "lipwright_rest"
"""A custom property of the action that `nla.py` puts under a take's strip."""

_VERSION = 1
_TRACK = "Lip Sync"
_PLAIN = Record(0.0, is_plain=True)
_BLANK = vars(_PLAIN)
_ARRAYS = {name: each.shape[1] for name, each in _BLANK.items() if isinstance(each, np.ndarray)}
_SCALARS = {name: type(each) for name, each in _BLANK.items() if name not in _ARRAYS}
_DAMAGE = (KeyError, ValueError, TypeError, AttributeError)


@dataclass(frozen=True)
class _Nobody:
    """Stands for the user of an action that the animator has switched away from."""

    action: Any
    action_slot: Any
    action_slot_handle: int


@dataclass(frozen=True)
class ActionRef:
    """The active action of `owner`, or that of one of its NLA strips."""

    owner: Any
    user: Any
    """The AnimData or the NLA strip."""

    @property
    def in_nla(self) -> bool:
        return isinstance(self.user, bpy.types.NlaStrip)

    @property
    def is_played(self) -> bool:
        return not isinstance(self.user, _Nobody)

    @property
    def track(self) -> Any:
        return next(e for e in self.owner.animation_data.nla_tracks if self.user in e.strips[:])

    @property
    def is_heard(self) -> bool:
        """A stashed clip lies on a muted track."""
        return not (self.in_nla and (self.user.mute or self.track.mute))

    @property
    def replaces(self) -> bool:
        """Whether it hides what lies below it in the NLA."""
        return bool(
            getattr(self.user, "blend_type" if self.in_nla else "action_blend_type") == "REPLACE"
        )

    @property
    def stored(self) -> Any:
        found = self.user.action and self.user.action.get(self._key)
        return found if hasattr(found, "keys") else None

    @property
    def mark(self) -> str:
        """Tells its action from others, whatever it is called and whoever plays it."""
        if "mark" not in self.stored:
            self.stored["mark"] = uuid.uuid4().hex
        return str(self.stored["mark"])

    @property
    def _key(self) -> str:
        return f"lipwright_{versions.slot_number(self.user)}"

    def curves(self) -> dict[Address, bpy.types.FCurve]:
        holder = versions.curves(self.user)
        return (
            {(each.data_path, each.array_index): each for each in holder.fcurves} if holder else {}
        )

    def add_curve(self, address: Address, group: str) -> bpy.types.FCurve:
        holder = versions.curves(self.user, create=True)
        curve: bpy.types.FCurve = holder.fcurves.new(address[0], index=address[1])
        curve.group = holder.groups.get(group) or holder.groups.new(group)
        return curve

    def remove_curve(self, curve: bpy.types.FCurve) -> None:
        holder = versions.curves(self.user)
        name = curve.group.name if curve.group else ""
        holder.fcurves.remove(curve)
        if (group := holder.groups.get(name)) and not group.channels:
            holder.groups.remove(group)

    def check_version(self) -> None:
        if isinstance(version := self.stored.get("version"), int) and version > _VERSION:
            raise LipwrightError(
                "These keys were made by a newer Lipwright. Update the add-on to change them."
            )

    def records(self, written: bool = True) -> dict[Address, Record]:
        """It is quick without the `written` keys, and then tells only of the animator's work."""
        if not self.stored:
            return {}
        self.check_version()
        curves, entries = self.curves(), self._entries()
        if entries is None:
            found = {address: _guessed(curve) for address, curve in curves.items()}
            return {address: each for address, each in found.items() if len(each.written)}
        is_whole = written or not entries.keys() <= curves.keys()
        records = {a: _record(each, curves.get(a), is_whole) for a, each in entries.items()}
        return _following_renames(records, curves)

    def plain_addresses(self) -> tuple[set[Address], set[Address]]:
        """The addresses of all the take's curves, and of the ones that hold nothing of the
        animator's.
        """
        entries = (self._entries() or {}) if self.stored else {}
        return set(entries), {address for address, each in entries.items() if each.get("is_plain")}

    def store(self, records: dict[Address, Record], same: set[Address] | None = None) -> None:
        """Store the records, of which those in `same` have not changed.

        With no records, clear all that was made for the take.
        """
        action, stored, entries = self.user.action, self.stored, self._entries() or {}
        same = (same or set()) & entries.keys()
        if entries.keys() == records.keys():
            for address in records.keys() - same:
                entries[address].clear()  # Bytes that replace others are cut at their first zero.
                entries[address].update(_entry(address, records[address]))
        else:
            made = [_entry(*each) for each in records.items()]
            stored.pop("curves", None)
            stored["curves"] = made
        action.update_tag()
        self.owner.update_tag()
        if not records:
            self._leave()

    def disown(self) -> None:
        """Make the take's keys the animator's own."""
        del self.user.action[self._key]

    def make_own(self) -> None:
        """Keys go into a copy of an action that is linked, or that moves something else too."""
        if self.is_played and (self.user.action.library or versions.is_shared(self.user)):
            self._play(self.user.action.copy())

    def fit(self) -> None:
        """Make an NLA strip play each key on its own frame."""
        if self.in_nla and (ranges := [curve.range() for curve in self.curves().values()]):
            strip, first, last = self.user, min(r[0] for r in ranges), max(r[1] for r in ranges)
            strip.scale = strip.repeat = 1
            for _ in range(2):  # Each end is held back by the other's old place.
                strip.action_frame_start, strip.action_frame_end = first, last
            strip.frame_start_ui = first
            strip.frame_end_ui = last

    def action_frames(self, frames: Values) -> Values:
        """The frame of its action that plays on each of the timeline's."""
        if not self.in_nla:
            return frames
        strip = self.user
        length = max(strip.action_frame_end - strip.action_frame_start, 1e-3)
        along = frames.clip(strip.frame_start, strip.frame_end - 1e-3) - strip.frame_start
        return np.asarray(strip.action_frame_start + along / strip.scale % length)

    def is_shifted(self) -> bool:
        strip = self.user
        return self.in_nla and bool(
            abs(strip.frame_start - strip.action_frame_start) + abs(strip.scale - 1) > 1e-3
        )

    def discard(self) -> None:
        """Stop playing its action, and delete that if it is empty."""
        animation, action = self.owner.animation_data, self.user.action
        if self.in_nla:
            track = self.track
            track.strips.remove(self.user)
            if not track.strips:
                animation.nla_tracks.remove(track)
        elif self.is_played:
            animation.action = None
        if animation and not (animation.action or animation.nla_tracks or animation.drivers):
            self.owner.animation_data_clear()
        if action.users == action.use_fake_user and not versions.all_curves(action):
            bpy.data.actions.remove(action)

    def _entries(self) -> dict[Address, Any] | None:
        """The stored entries by address, or None if the list is damaged."""
        try:
            return {(each["path"], each["index"]): each for each in self.stored["curves"]}
        except _DAMAGE:
            return None

    def _play(self, action: bpy.types.Action) -> None:
        versions.assign(self.user, action, self.owner, versions.slot_number(self.user))

    def _leave(self) -> None:
        action, stored, animation = self.user.action, self.stored, self.owner.animation_data
        made, clip = stored.get("made"), stored.get("clip")
        if stored.get("combines") and animation:
            animation.action_blend_type = "REPLACE"
        if rest := rest_place(self.owner):
            for curve in rest.curves().values():
                rest.remove_curve(curve)
            rest.discard()
        self.disown()
        if made and not self.curves():
            self.discard()
        elif clip and _are_alike(action, clip):  # Or else the copy has work of theirs in it.
            if self.is_played:
                self._play(clip)
            if not action.users:
                bpy.data.actions.remove(action)


def _entry(address: Address, record: Record) -> dict[str, Any]:
    arrays = {name: getattr(record, name) for name in _ARRAYS}
    return (
        {"path": address[0], "index": address[1]}
        | {name: kind(getattr(record, name)) for name, kind in _SCALARS.items()}
        | {name: np.asarray(each, "<f4").tobytes() for name, each in arrays.items() if len(each)}
    )


def _record(entry: Any, curve: bpy.types.FCurve | None, written: bool) -> Record:
    fields: dict[str, Any] = {}
    try:
        if not written and entry.get("is_plain") and not entry.get("was_cyclic"):
            return _PLAIN
        for name in entry.keys():  # noqa: SIM118 - it is no dict.
            if name in _SCALARS:
                fields[name] = _SCALARS[name](entry[name])
            elif name in _ARRAYS and (written or name != "written"):
                array = np.frombuffer(entry[name], "<f4").reshape(-1, _ARRAYS[name])
                fields[name] = array if name == "written" else array.astype(np.float64)
        return Record(**fields)
    except _DAMAGE:
        return _guessed(curve)


def _guessed(curve: bpy.types.FCurve | None) -> Record:
    """A record to replace a damaged one. Blender marks the keys that the take wrote as
    generated.
    """
    keys = read_keys(curve)
    ours = keys[keys[:, TYPE] == GENERATED, :SHAPE_WIDTH]
    if not len(ours):
        return Record(0.0)
    return Record(float(ours[0, 1]), written=ours, spans=ours[None, [0, -1], 0])


def _following_renames(
    records: dict[Address, Record], curves: dict[Address, bpy.types.FCurve]
) -> dict[Address, Record]:
    """Renaming a shape key or a bone gives its curves another path, so go by their keys."""
    for path, index in [address for address in records if address not in curves]:
        record, ending = records[path, index], path.rpartition(".")[2]
        for address, curve in curves.items():
            is_alike = (
                address not in records and address[1] == index and address[0].endswith(ending)
            )
            if is_alike and 2 * count_intact(read_keys(curve), record) > len(record.written):
                records[address] = records.pop((path, index))
                break
    return records


def _are_alike(action: Any, other: Any) -> bool:
    def shapes(action: Any) -> list[tuple[str, int, bytes]]:
        curves = versions.all_curves(action)
        return sorted((e.data_path, e.array_index, read_keys(e)[:, :2].tobytes()) for e in curves)

    return shapes(action) == shapes(other)


def _all_places(owner: Any) -> Iterator[ActionRef]:
    if animation := owner.animation_data:
        strips = (strip for track in animation.nla_tracks for strip in track.strips)
        yield from (ActionRef(owner, user) for user in (animation, *strips) if user.action)


def places(owner: Any) -> Iterator[ActionRef]:
    """The active action first."""
    return (each for each in _all_places(owner) if REST_MARK not in each.user.action)


def rest_place(owner: Any) -> ActionRef | None:
    return next((each for each in _all_places(owner) if REST_MARK in each.user.action), None)


def find_place(owner: bpy.types.ID) -> ActionRef | None:
    """Where a take's keys are now. The animator may have pushed them down into the NLA."""
    return next((place for place in places(owner) if place.stored), None)


def unplayed_place(owner: bpy.types.ID, mark: str) -> ActionRef | None:
    """The action with this mark, if the animator has switched away from it or from its mesh."""
    for action in bpy.data.actions if mark else ():
        for slot in getattr(action, "slots", [None]):
            place = ActionRef(owner, _Nobody(action, slot, slot.handle if slot else 0))
            is_ours = action.is_editable and place.stored and place.stored.get("mark") == mark
            users = filter(_is_in_use, slot.users()) if is_ours and slot else ()
            if is_ours and not (any(users) if slot else action.users > action.use_fake_user):
                return place
    return None


def _is_in_use(owner: Any) -> bool:
    holder = owner.user if isinstance(owner, bpy.types.Key) else owner
    return bool(holder.users > holder.use_fake_user)


def check_not_tweaked(owner: Any) -> None:
    if owner.animation_data and owner.animation_data.use_tweak_mode:
        raise LipwrightError(
            f'An NLA strip of "{owner.name}" is being edited. Leave tweak mode (Tab) first.'
        )


def new_place(owner: Any, output: str, name: str) -> ActionRef:
    animation = owner.animation_data or owner.animation_data_create()
    made = output == "nla" or animation.action is None
    action: Any = bpy.data.actions.new(f"{name} Lip Sync") if made else animation.action
    stored: dict[str, Any] = {"version": _VERSION, "output": output, "made": made, "curves": []}
    # With nothing else below it, an action plays the same when it combines, and hides no speech.
    combines = output == "nla" and ActionRef(owner, animation).replaces
    combines &= all(track.mute or not track.strips for track in animation.nla_tracks)
    if combines:
        animation.action_blend_type = "COMBINE"
    if output == "nla":
        animation.use_nla |= not animation.nla_tracks
        track = animation.nla_tracks.new()
        track.name = _TRACK
        place = ActionRef(owner, track.strips.new(_TRACK, 0, action))
        place.user.blend_type = "COMBINE"
    else:
        place = ActionRef(owner, animation)
    if not made and _is_clip(place):
        stored["clip"], action = action, action.copy()
        action.name, action.use_fake_user = f"{stored['clip'].name} Lip Sync", False
        action.asset_clear()
    place._play(action)
    action[place._key] = stored | {"combines": combines}
    return place


def _is_clip(place: ActionRef) -> bool:
    """Whether the action is more than this shot's: linked, shared, stashed, kept or an asset."""
    action = place.user.action
    strips = (each for each in places(place.owner) if each.in_nla)
    is_kept = action.use_fake_user or any(each.user.action == action for each in strips)
    return bool(action.library or action.asset_data or is_kept or versions.is_shared(place.user))
