"""Keying a take's tracks around the animator's own keys."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np

from ..errors import LipwrightError
from ..keying import Keying
from ..motion.keys import (
    SHAPE_WIDTH,
    Move,
    Polish,
    Record,
    at,
    make_keys,
    merged,
    sort_out,
    within,
)
from ..motion.reduction import Values
from .actions import Address, Place, find_place, new_place, places
from .channel import Channel
from .curves import get_value, read_keys, set_value, write_keys
from .tracks import Tracks

EVERYWHERE = np.array([[-1e9, 1e9]])
NOWHERE = np.zeros((0, 2))

_SPOKEN_GROUPS = ("Jaw", "Tongue", "Mouth")
"""While a line plays these follow it alone. Other channels add it to the animator's acting."""
_MOUTH_GROUPS = (*_SPOKEN_GROUPS, "Lips")
_SHARE_OF_TOLERANCE = 0.5
"""Many channels move the same lips, and their errors add up."""
_CLOSURE_TOLERANCE = 0.5
"""Where the lips are sealed, keys keep within this share of the usual tolerance."""


@dataclass(frozen=True, eq=False)
class Licence:
    """What one writing may do beyond replacing the take's untouched keys. A slider has none."""

    moves: Sequence[Move] = ()
    refill: bool = False
    """Bring back keys and curves that were deleted."""
    overwrite: Values = field(default_factory=lambda: NOWHERE)
    """Spans in which the animator has asked to have their keys replaced."""
    refit: bool = False
    """Put NLA strips back in step with the sound."""


class Writer:
    def __init__(self, tracks: Tracks, keying: Keying, licence: Licence) -> None:
        self._tracks, self._keying, self._licence = tracks, keying, licence
        self._kept = self._hidden = self._hiding = 0

    def write(self, former_owners: list[bpy.types.ID], name: str) -> list[bpy.types.ID]:
        """Key the tracks, and clear what else the take had keyed. Returns the owners now."""
        owners: dict[Any, dict[Address, tuple[Channel, Values]]] = {o: {} for o in former_owners}
        for channel, values in self._tracks.channels:
            address = channel.data_path, channel.index
            owners.setdefault(channel.owner, {})[address] = channel, values
        for owner in owners:
            self._check(owner)
        for owner, channels in owners.items():
            self._write_owner(owner, channels, name)
        return [owner for owner in owners if find_place(owner)]

    @property
    def notices(self) -> list[str]:
        counts = {
            "Keys of yours kept within the speech: {}. Replace My Keys would overwrite them.": (
                self._kept
            ),
            "The active action hides {} of the Lip Sync strip's curves. Push it down, or Flatten "
            "to Action.": self._hidden,
            "The lip sync hides {} curves of your NLA strips. Set Output to NLA to play both.": (
                self._hiding
            ),
        }
        return [text.format(count) for text, count in counts.items() if count]

    def _check(self, owner: Any) -> None:
        """All that can refuse does so before anything is changed."""
        if owner.animation_data and owner.animation_data.use_tweak_mode:
            raise LipwrightError(
                f'An NLA strip of "{owner.name}" is being edited. Leave tweak mode (Tab) first.'
            )
        if place := find_place(owner):
            place.records()
            if self._leaves(place) and place.is_shifted() and not self._licence.refit:
                raise LipwrightError(
                    f'The Lip Sync strip of "{owner.name}" was moved or scaled in the NLA. Move '
                    "the sound with it and click Update, or bake it with Blender's Bake Action."
                )

    def _leaves(self, place: Place) -> bool:
        return bool(place.stored["output"] != self._keying.output)

    def _write_owner(
        self, owner: Any, channels: dict[Address, tuple[Channel, Values]], name: str
    ) -> None:
        place, carried = find_place(owner), {}
        if place:
            place.make_own()
            if self._leaves(place):
                carried, place = lift(place, self._licence, keep_edits=False), None
        if not place and not channels:
            return
        is_new = place is None
        place = place or new_place(owner, self._keying.output, name)
        curves, records = place.curves(), place.records()
        others = [each for each in places(owner) if each != place]
        elsewhere = {address for each in others for address in each.curves()}
        if place.in_nla:
            active = {address for each in others if not each.in_nla for address in each.curves()}
            self._hidden += len(active & channels.keys())
        elif below := (elsewhere & channels.keys()) - (curves.keys() - records.keys()):
            # An active action hides NLA strips: worth it for the mouth, not for a blink or a nod.
            spared = {each for each in below if channels[each][0].group not in _MOUTH_GROUPS}
            channels = {each: channels[each] for each in channels if each not in spared}
            self._hiding += len(below - spared)
        for address in dict.fromkeys([*channels, *records]):
            curve, record = curves.get(address), records.get(address)
            if address in channels:
                if curve or not record or self._licence.refill:
                    records[address] = self._write_curve(
                        place, curve, record, *channels[address], carried.get(address)
                    )
            elif record and (left := self._withdraw(place, address, curve, record)):
                records[address] = left
            else:
                del records[address]
        if is_new or self._licence.refit:
            place.fit()
        place.store(records)

    def _withdraw(
        self, place: Place, address: Address, curve: bpy.types.FCurve | None, record: Record
    ) -> Record | None:
        """Clear a curve that no longer moves. Edits of it keep it in the take."""
        own, polish = _sort_out(curve, record, replace(self._licence, refill=True))
        _restore(place, address, curve, record, merged(own, polish.keys))
        earlier = merged(own, record.replaced)[:, :1]
        left = Record(record.static, polish.written, polish.spans, earlier, record.under)
        return left if len(polish.keys) else None

    def _write_curve(
        self,
        place: Place,
        curve: bpy.types.FCurve | None,
        record: Record | None,
        channel: Channel,
        speech: Values,
        carried: Polish | None,
    ) -> Record:
        tracks, address = self._tracks, (channel.data_path, channel.index)
        frames, spans = tracks.frames, tracks.spans
        record = record or Record(get_value(place.owner, *address))
        own, polish = _sort_out(curve, record, self._licence)
        if carried:
            polish = replace(carried, keys=carried.keys[~at(carried.keys[:, 0], own[:, 0])])
        under = self._under(curve if len(own) else None, record, channel, place.in_nla)
        doomed = within(own[:, 0], spans) & within(own[:, 0], self._licence.overwrite)
        if doomed.any():
            under[within(frames, self._licence.overwrite)] = channel.rest
        own, replaced = own[~doomed], merged(record.replaced, own[doomed])
        tolerance = _SHARE_OF_TOLERANCE * channel.tolerance * self._keying.key_tolerance
        keys = make_keys(
            frames,
            self._over(under, speech, channel),
            free=~within(frames, polish.spans) & ~within(frames, own[:, :1] + [-0.47, 0.47]),
            ends=tracks.ends,
            tolerance=tolerance * (1 - (1 - _CLOSURE_TOLERANCE) * tracks.closure)
            if self._keying.keys == "sparse"
            else None,
            held=channel.stepped or self._keying.keys == "on-twos",
        )
        curve = curve or place.add_curve(address, channel.group)
        write_keys(curve, merged(own, polish.keys, keys))
        self._kept += len(polish.edits) + int(within(own[:, 0], spans).sum())
        return Record(
            record.static,
            written=merged(polish.written, keys[:, :SHAPE_WIDTH]),
            spans=np.concatenate([spans, polish.spans]),
            earlier=own[:, :1],
            under=np.column_stack([frames, under])[under != channel.rest],
            replaced=replaced,
        )

    def _under(
        self, acting: bpy.types.FCurve | None, record: Record, channel: Channel, in_nla: bool
    ) -> Values:
        """What would play on each frame without the take."""
        frames = self._tracks.frames
        if acting is None:
            # A mouth that is not keyed is often still where some deleted key left it.
            posed = channel.group not in _MOUTH_GROUPS and not in_nla
            return np.full(len(frames), record.static if posed else channel.rest, np.float64)
        under = np.full(len(frames), channel.rest, np.float64)
        if len(record.under):
            known = within(frames, record.under[:, :1] + [-0.5, 0.5])
            under[known] = np.interp(frames[known], *record.under.T)
        fresh = ~within(frames, record.spans)
        under[fresh] = [acting.evaluate(frame) for frame in frames[fresh]]
        return under

    def _over(self, under: Values, speech: Values, channel: Channel) -> Values:
        tracks = self._tracks
        if channel.stepped:
            return np.where(tracks.presence == 1, speech, under)
        acting = 0 if channel.group in _SPOKEN_GROUPS else under - channel.rest
        return under + tracks.presence * (speech + acting - under)


def lift(place: Place, licence: Licence, keep_edits: bool) -> dict[Address, Polish]:
    """Take a take's keys out, and put back what was there. Returns the polish of each curve."""
    curves, lifted = place.curves(), {}
    for address, record in place.records().items():
        curve = curves.get(address)
        own, lifted[address] = _sort_out(curve, record, licence)
        keys = merged(own, lifted[address].edits) if keep_edits else own
        _restore(place, address, curve, record, keys)
    place.store({})
    return lifted


def _sort_out(
    curve: bpy.types.FCurve | None, record: Record, licence: Licence
) -> tuple[Values, Polish]:
    return sort_out(read_keys(curve), record, licence.moves, licence.overwrite, licence.refill)


def _restore(
    place: Place, address: Address, curve: bpy.types.FCurve | None, record: Record, keys: Values
) -> None:
    if curve is None:
        return
    keys = merged(keys, record.replaced[~at(record.replaced[:, 0], keys[:, 0])])
    if len(keys) or curve.modifiers:
        write_keys(curve, keys)
    else:
        place.remove_curve(curve)
        set_value(place.owner, *address, record.static)
