"""The action in which a take's keys lie, and its record of them, which that action carries."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.ownership import Record, count_intact
from ...motion.reduction import Values
from .. import versions
from .channel import Address
from .curves import read_keys

_VERSION = 1
_TRACK = "Lip Sync"
_SCALARS = ("static", "pose", "new_keys")
_ARRAYS = {name: each.shape[1] for name, each in vars(Record(0)).items() if name not in _SCALARS}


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
    def replaces(self) -> bool:
        """Whether it hides what lies below it in the NLA."""
        return bool(
            getattr(self.user, "blend_type" if self.in_nla else "action_blend_type") == "REPLACE"
        )

    @property
    def stored(self) -> Any:
        return self.user.action and self.user.action.get(self._key)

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
        if self.stored["version"] > _VERSION:
            raise LipwrightError(
                "These keys were made by a newer Lipwright. Update the add-on to change them."
            )

    def records(self) -> dict[Address, Record]:
        if not (stored := self.stored):
            return {}
        self.check_version()
        records = {(each["path"], each["index"]): _record(each) for each in stored["curves"]}
        return _following_renames(records, self.curves())

    def store(self, records: dict[Address, Record]) -> None:
        """With none, whatever was made only for the take goes too."""
        action, stored = self.user.action, self.stored
        stored["curves"] = [
            {"path": path, "index": index}
            | {name: getattr(record, name) for name in _SCALARS}
            | {
                name: array.astype("<f4").tobytes()
                for name in _ARRAYS
                if len(array := getattr(record, name))
            }
            for (path, index), record in records.items()
        ]
        action.update_tag()
        self.owner.update_tag()
        if records:
            return
        made = stored["made"]
        if stored.get("combines"):
            self.owner.animation_data.action_blend_type = "REPLACE"
        del action[self._key]
        if made and not self.curves():
            self._discard()

    def make_own(self) -> None:
        """Keys go into a copy of an action that is linked, or that moves something else too."""
        action = self.user.action
        if action.library or versions.is_shared(self.user):
            slot = versions.slot_number(self.user)
            versions.assign(self.user, action.copy(), self.owner, slot)

    def fit(self) -> None:
        """Make an NLA strip play each key on its own frame."""
        ranges = [curve.range() for curve in self.curves().values()]
        if self.in_nla and ranges:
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

    def _discard(self) -> None:
        animation, action = self.owner.animation_data, self.user.action
        if self.in_nla:
            track = next(each for each in animation.nla_tracks if self.user in each.strips[:])
            track.strips.remove(self.user)
            if not track.strips:
                animation.nla_tracks.remove(track)
        else:
            animation.action = None
        if not (animation.action or animation.nla_tracks or animation.drivers):
            self.owner.animation_data_clear()
        if action.users == action.use_fake_user and not versions.all_curves(action):
            bpy.data.actions.remove(action)


def _record(stored: Any) -> Record:
    fields = {name: stored[name] for name in _SCALARS}
    for name, width in _ARRAYS.items():
        if name in stored:
            fields[name] = np.frombuffer(stored[name], "<f4").reshape(-1, width).astype(np.float64)
    return Record(**fields)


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


def places(owner: Any) -> Iterator[ActionRef]:
    """The active action first."""
    if animation := owner.animation_data:
        strips = (strip for track in animation.nla_tracks for strip in track.strips)
        yield from (ActionRef(owner, user) for user in (animation, *strips) if user.action)


def find_place(owner: bpy.types.ID) -> ActionRef | None:
    """Where a take's keys are now. The animator may have pushed them down into the NLA."""
    return next((place for place in places(owner) if place.stored), None)


def check_not_tweaked(owner: Any) -> None:
    if owner.animation_data and owner.animation_data.use_tweak_mode:
        raise LipwrightError(
            f'An NLA strip of "{owner.name}" is being edited. Leave tweak mode (Tab) first.'
        )


def new_place(owner: Any, output: str, name: str) -> ActionRef:
    animation = owner.animation_data or owner.animation_data_create()
    made = output == "nla" or animation.action is None
    action = bpy.data.actions.new(f"{name} Lip Sync") if made else animation.action
    # With nothing else below it, an action plays the same when it combines, and hides no speech.
    combines = output == "nla" and ActionRef(owner, animation).replaces
    combines &= not any(track.strips for track in animation.nla_tracks)
    if combines:
        animation.action_blend_type = "COMBINE"
    if output == "nla":
        track = animation.nla_tracks.new()
        track.name = _TRACK
        place = ActionRef(owner, track.strips.new(_TRACK, 0, action))
        place.user.blend_type = "COMBINE"
    else:
        place = ActionRef(owner, animation)
    if not made:
        place.make_own()
    versions.assign(
        place.user, place.user.action or action, owner, versions.slot_number(place.user)
    )
    place.user.action[place._key] = {"version": _VERSION, "output": output, "made": made}
    place.stored["curves"], place.stored["combines"] = [], combines
    return place
