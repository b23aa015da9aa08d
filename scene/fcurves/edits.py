"""What the animator has done to a take's keys, and taking those keys out again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import bpy
import numpy as np

from ...motion.keys import around
from ...motion.ownership import Move, Polish, Record, Sorted, displaced, sort_out
from ...motion.reduction import Values
from ..characters.controls import Property
from .acting import fingerprint
from .actions import ActionRef, find_place
from .channel import Address
from .curves import read_keys, write_keys

EVERYWHERE = np.array([[-1e9, 1e9]])
NOWHERE = np.zeros((0, 2))


@dataclass(frozen=True, eq=False)
class WritePolicy:
    """What one writing may do beyond replacing the take's untouched keys. A slider has none."""

    moves: Sequence[Move] = ()
    refill: bool = False
    """Bring back keys and curves that were deleted."""
    overwrite: Values = field(default_factory=lambda: NOWHERE)
    """Spans in which the animator has asked to have their keys replaced."""
    refit: bool = False
    """Put NLA strips back in step with the sound."""
    sparing: bool = False
    """Leave the curves exactly as they are wherever they are still within tolerance."""


def sorted_keys(keys: Values, record: Record, policy: WritePolicy) -> Sorted:
    return sort_out(keys, record, policy.moves, policy.overwrite, policy.refill)


def was_edited(owner: bpy.types.ID) -> bool:
    """Whether any key that speech is laid over has changed since it was."""
    place = find_place(owner)
    paths = {each["path"] for each in place.stored["curves"]} if place else set()
    return bool(place and place.stored.get("seen") != fingerprint(owner, paths))


def was_dragged(owner: bpy.types.ID, stretches: Values) -> bool:
    """Whether most keys of any one line have just left their places, as if to follow its strip."""
    if not (place := find_place(owner)):
        return False
    curves, strays = place.curves(), 0
    written, lost = np.zeros((2, len(stretches)), np.intp)
    for address, record in place.records().items():
        frames, count = displaced(read_keys(curves.get(address)), record)
        written += np.diff(record.written[:, 0].searchsorted(stretches))[:, 0]
        lost += np.diff(frames.searchsorted(stretches))[:, 0]
        strays += count
    return bool((2 * lost.clip(max=strays) > written).any())


def lift(place: ActionRef, policy: WritePolicy, keep_edits: bool) -> dict[Address, Polish]:
    """Take a take's keys out, and put back what was there. Returns the polish of each curve."""
    curves, lifted = place.curves(), {}
    for address, record in place.records().items():
        curve = curves.get(address)
        acting, _, lifted[address], _ = sorted_keys(read_keys(curve), record, policy)
        keys = around(acting, lifted[address].edits) if keep_edits else acting
        restore(place, address, curve, record, keys)
    place.store({})
    return lifted


def restore(
    place: ActionRef, address: Address, curve: bpy.types.FCurve | None, record: Record, keys: Values
) -> None:
    if curve is None:
        return
    keys = around(keys, record.replaced)
    if len(keys) or curve.modifiers:
        write_keys(curve, keys)
    else:
        place.remove_curve(curve)
        if found := Property.at(place.owner, *address):
            found.set(record.static)
