"""Keying a take's tracks around the animator's own keys."""

from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...errors import LipwrightError
from ...motion.keys import (
    INTERPOLATION,
    SHAPE_WIDTH,
    TYPE,
    around,
    at,
    make_keys,
    mend,
    merged,
    plan,
    within,
)
from ...motion.ownership import Polish, Record, Sorted
from ...motion.reduction import Values
from ...options.keying import Keying
from ..bake.tracks import Tracks
from ..characters import Character
from ..characters.controls import Property
from .acting import Acting, combined, fingerprint
from .actions import ActionRef, check_not_tweaked, find_place, new_place, places
from .channel import Address, Channel, Name
from .curves import play, read_keys, write_keys
from .edits import WritePolicy, lift, restore, sorted_keys
from .layering import MOUTH_GROUPS, Layered, Layering

_SHARE_OF_TOLERANCE = 0.5
"""Many channels move the same lips, and their errors add up."""
_CLOSURE_TOLERANCE = 0.5
"""Where the lips are sealed, keys keep within this share of the usual tolerance."""


class _Home(NamedTuple):
    """Where an owner's keys will go, as it is before any is written."""

    place: ActionRef | None
    curves: dict[Address, bpy.types.FCurve]
    records: dict[Address, Record]
    carried: dict[Address, Polish]
    """Polish from the place that the take has left."""


class _Found(NamedTuple):
    record: Record
    keys: Values
    sorted: Sorted


class Writer:
    def __init__(
        self, tracks: Tracks, keying: Keying, policy: WritePolicy, character: Character
    ) -> None:
        self._tracks, self._keying, self._licence = tracks, keying, policy
        self._layering = Layering(character, tracks, keying)
        self._homes: dict[Any, _Home] = {}
        self._found: dict[Name, _Found] = {}
        self._kept = self._doubled = self._hidden = self._hiding = 0

    def write(self, former_owners: list[bpy.types.ID], name: str) -> list[bpy.types.ID]:
        """Key the tracks, and clear what else the take had keyed. Returns the owners now."""
        keyed = [*former_owners, *(channel.owner for channel, _ in self._tracks.channels)]
        owners: dict[Any, dict[Address, Layered]] = {owner: {} for owner in keyed}
        for owner in owners:
            self._check(owner)
        for each in self._layering.layer(self._acting):
            owners.setdefault(each.channel.owner, {})[each.channel.address] = each
        for owner, layers in owners.items():
            self._write_owner(owner, layers, name)
        return [owner for owner in owners if find_place(owner)]

    @property
    def notices(self) -> list[str]:
        counts = {
            "Keys of yours kept within the speech: {}. Replace My Keys would overwrite them.": (
                self._kept
            ),
            "Speech is added to your own keys of the mouth: {}. Replace My Keys would take "
            "their place.": self._doubled,
            "The active action hides {} of the Lip Sync strip's curves. Push it down, or Flatten "
            "to Action.": self._hidden,
            "The lip sync hides {} curves of your NLA strips. Set Output to NLA to play both.": (
                self._hiding
            ),
        }
        return [text.format(count) for text, count in counts.items() if count]

    def _check(self, owner: Any) -> None:
        """All that can refuse does so before anything is changed."""
        check_not_tweaked(owner)
        if place := find_place(owner):
            place.check_version()
            if self._leaves(place) and place.is_shifted() and not self._licence.refit:
                raise LipwrightError(
                    f'The Lip Sync strip of "{owner.name}" was moved or scaled in the NLA. Move '
                    "the sound with it and click Update, or bake it with Blender's Bake Action."
                )

    def _leaves(self, place: ActionRef) -> bool:
        return bool(place.stored["output"] != self._keying.output)

    def _home(self, owner: Any) -> _Home:
        if owner not in self._homes:
            place, carried = find_place(owner), {}
            if place:
                place.make_own()
                if self._leaves(place):
                    carried, place = lift(place, self._licence, keep_edits=False), None
            if not place and self._keying.output == "action" and owner.animation_data:
                place = ActionRef(owner, owner.animation_data)
            curves, records = (place.curves(), place.records()) if place else ({}, {})
            self._homes[owner] = _Home(place, curves, records, carried)
        return self._homes[owner]

    def _acting(self, channel: Channel) -> Acting:
        owner, address, frames = channel.owner, channel.address, self._tracks.frames
        place, curves, records, _ = self._home(owner)
        curve, record, beside = curves.get(address), records.get(address), None
        in_nla = place.in_nla if place else self._keying.output == "nla"
        if in_nla:
            beside = combined(owner, place, address, frames, channel.rest)
        is_expression = self._layering.is_expression(channel)
        if not record:
            unkeyed = not curve and beside is None and Property.at(owner, *address)
            static = float(unkeyed.value) if unkeyed else channel.rest
            record = Record(static, pose=static - channel.rest if static else 0.0)
        new_keys = self._keying.new_keys
        if in_nla or channel.stepped or (new_keys == "automatic" and not is_expression):
            new_keys = "polish"
        keys, record = read_keys(curve), replace(record, new_keys=new_keys)
        found = sorted_keys(keys, record, self._licence)
        spans = self._tracks.of(channel)[0].spans
        doomed = within(found.acting[:, 0], spans)
        doomed &= within(found.acting[:, 0], self._licence.overwrite)
        record = replace(record, replaced=around(found.acting[doomed], record.replaced))
        found = found._replace(acting=found.acting[~doomed], is_posed=found.is_posed[~doomed])
        self._found[channel.name] = _Found(record, keys, found)
        if curve and len(found.acting):
            under = play(curve, frames, found.acting)
            for first, last in spans if len(record.replaced) else ():
                span = np.array([[first, last]])
                if (
                    within(record.replaced[:, 0], span).any()
                    > within(found.acting[:, 0], span).any()
                ):
                    under[within(frames, span)] = channel.rest
        else:
            # A mouth that is not keyed is often still where some deleted key left it.
            is_pose = is_expression or channel.group not in MOUTH_GROUPS
            under = np.full_like(frames, channel.rest + record.pose * is_pose)
        marks = np.column_stack([found.acting[:, 0], found.is_posed])
        return Acting(under, 0 * frames if beside is None else beside, marks)

    def _write_owner(self, owner: Any, layers: dict[Address, Layered], name: str) -> None:
        records, place = self._home(owner).records, find_place(owner)
        if not place and not layers:
            return
        is_new = place is None
        place = place or new_place(owner, self._keying.output, name)
        curves, others = place.curves(), [each for each in places(owner) if each != place]
        elsewhere = {address for each in others for address in each.curves()}
        if place.in_nla:
            above = (each for each in others if each.replaces and not each.in_nla)
            self._hidden += sum(len(each.curves().keys() & layers.keys()) for each in above)
        elif below := (elsewhere & layers.keys()) - (curves.keys() - records.keys()):
            # An active action hides NLA strips: worth it for the mouth, not for a blink or a nod.
            spared = {each for each in below if layers[each].channel.group not in MOUTH_GROUPS}
            layers = {each: layers[each] for each in layers if each not in spared}
            self._hiding += len(below - spared)
        for address in dict.fromkeys([*layers, *records]):
            curve, record = curves.get(address), records.get(address)
            if address in layers:
                if curve or not record or self._licence.refill:
                    records[address] = self._write_curve(place, curve, layers[address])
            elif record and (left := self._withdraw(place, address, curve, record)):
                records[address] = left
            else:
                del records[address]
        if is_new or self._licence.refit:
            place.fit()
        if records:
            place.stored["seen"] = fingerprint(owner, {path for path, _ in records})
        place.store(records)

    def _withdraw(
        self, place: ActionRef, address: Address, curve: bpy.types.FCurve | None, record: Record
    ) -> Record | None:
        """Clear a curve that no longer moves. Edits of it keep it in the take."""
        known = self._found.get((place.owner.session_uid, *address))
        if known:
            record, found = known.record, known.sorted
        else:
            found = sorted_keys(read_keys(curve), record, replace(self._licence, refill=True))
        polish = found.polish if len(found.polish.edits) else Polish()
        restore(place, address, curve, record, around(found.acting, polish.keys))
        acted = merged(found.acting, record.replaced)[:, :1]
        scalars = record.static, record.pose, record.new_keys
        left = Record(*scalars, polish.written, polish.spans, acted, polish.edits[:, :1])
        return left if len(polish.keys) else None

    def _write_curve(
        self, place: ActionRef, curve: bpy.types.FCurve | None, layered: Layered
    ) -> Record:
        channel, address = layered.channel, layered.channel.address
        record, before, (acting, is_posed, polish, ours) = self._found[channel.name]
        part, rows = self._tracks.of(channel)
        frames, spans = part.frames, part.spans
        # A drawing of theirs shows in place of ours. Other keys get the speech added.
        is_covered = within(acting[:, 0], spans) & ~is_posed & (not channel.stepped)
        own, covered = acting[~is_covered], acting[is_covered]
        if carried := self._home(place.owner).carried.get(address):
            polish = replace(carried, keys=carried.keys[~at(carried.keys[:, 0], own[:, 0])])
        stand_ins = frames[np.searchsorted((frames[:-1] + frames[1:]) / 2, covered[:, 0])]
        tolerance = _SHARE_OF_TOLERANCE * channel.tolerance * self._keying.key_tolerance
        wanted = plan(
            frames,
            layered.values[rows],
            free=~within(frames, polish.spans) & ~within(frames, own[:, :1] + [-0.47, 0.47]),
            ends=part.ends,
            end_slope=np.gradient(layered.acting.under[rows], frames)
            if len(acting)
            else 0 * frames,
            tolerance=tolerance * (1 - (1 - _CLOSURE_TOLERANCE) * part.closure),
        )
        wanted = wanted._replace(fixed=wanted.fixed | at(frames, stand_ins))
        theirs = around(own, polish.keys)
        held = channel.stepped or self._keying.keys == "on-twos"
        sparse = self._keying.keys == "sparse" and not held
        if self._licence.sparing and sparse and len(ours):
            keys = mend(wanted, ours.copy(), theirs[:, 0])
        else:
            keys = make_keys(wanted, sparse, held, theirs[:, 0])
        _join(keys, acting, spans, held)
        shown = np.searchsorted(keys[:, 0], stand_ins)[is_shown := at(stand_ins, keys[:, 0])]
        keys[shown, TYPE] = covered[is_shown, TYPE]
        after = merged(theirs, keys)
        if not np.array_equal(after, before):
            write_keys(curve or place.add_curve(address, channel.group), after)
        is_speech = channel.group in MOUTH_GROUPS and not self._layering.is_expression(channel)
        self._kept += len(polish.edits) + channel.stepped * int(within(own[:, 0], spans).sum())
        self._doubled += len(covered) * is_speech
        intact = np.r_[keys[:, 0], polish.keys[~polish.is_edit, 0]]
        return replace(
            record,
            written=merged(polish.written, keys[:, :SHAPE_WIDTH]),
            spans=np.concatenate([spans, polish.spans]),
            acted=own[:, :1],
            polished=polish.edits[:, :1],
            covered=covered,
            stand_ins=np.where(at(stand_ins, intact), stand_ins, np.nan)[:, None],
        )


def _join(keys: Values, acting: Values, spans: Values, held: bool) -> None:
    """After a line, the curve goes on to their next key as it did: stepped, straight or curved."""
    if len(acting) and not held:
        last = at(keys[:, 0], spans[:, 1]) & (keys[:, 0] >= acting[0, 0])
        before = np.searchsorted(acting[:, 0], keys[last, 0], "right") - 1
        keys[last, INTERPOLATION] = acting[before, INTERPOLATION]
