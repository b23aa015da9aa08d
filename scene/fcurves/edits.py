"""What the animator has done to a take's keys, and taking those keys out again."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np

from ...motion.keys import around
from ...motion.ownership import (
    Move,
    Polish,
    Record,
    Sorted,
    as_dragged,
    displaced,
    everything_by,
    is_as_written,
    sort_out,
)
from ...motion.reduction import Values
from ...motion.spans import NOWHERE
from ..characters.controls import Property
from ..characters.members import has_keys
from .actions import ActionRef, find_place, places
from .channel import Address
from .curves import is_cyclic, is_locked, read_keys, read_shapes, set_cyclic, write_keys

Relay = Callable[[str, Polish, Values, bool], Polish]
"""Takes a curve's label, its polish, the spans in which it is keyed now, and whether its keys were
dragged along with their strips. Returns the polish that plays, and looks after the rest."""


@dataclass(frozen=True, eq=False)
class WritePolicy:
    """What one writing may do beyond replacing the take's untouched keys. A slider has none."""

    shift: int = 0
    """Frames by which all the polish moves."""
    refill: bool = False
    """Bring back keys and curves that were deleted."""
    overwrite: Values = field(default_factory=lambda: NOWHERE)
    """Spans in which the animator has asked to have their keys replaced."""
    refit: bool = False
    """Put NLA strips back in step with the sound, and the keys into the action that plays."""
    sparing: bool = False
    """Leave the curves exactly as they are wherever they are still within tolerance."""
    partial: bool = False
    """Derive only the frames that have changed, if that can be told."""
    only: Values | None = None
    """Derive just this span for now, and leave the others due."""
    moves: Sequence[Move] = ()
    """Where the strips have gone, in case the keys were dragged along."""


def label(owner: Any, address: Address) -> str:
    """Names a curve in any copy of its character. A face and its teeth differ in their size."""
    size = _size(owner) if isinstance(owner, bpy.types.Key) else ""
    return f"{owner.id_type}{size} {address[0]} {address[1]}"


def relabelled(name: str, members: Sequence[Any]) -> str:
    """A label from before its mesh was edited goes to the mesh that is nearest in size."""
    kind, address = name.split(" ", 1)
    keys = [obj.data.shape_keys for obj in members if has_keys(obj)]
    if not (keys and kind.startswith("KEY")):
        return name
    nearest = min(map(_size, keys), key=lambda size: abs(size - int(kind[3:])))
    return f"KEY{nearest} {address}"


def _size(keys: Any) -> int:
    return len(keys.user.vertices)


def sorted_keys(keys: Values, record: Record, policy: WritePolicy) -> tuple[Sorted, bool]:
    """Sort the take's keys from the animator's, and say whether they were dragged along with their
    strips.
    """
    record, dragged = as_dragged(keys, record, policy.moves)
    found = sort_out(keys, record, policy.overwrite, policy.refill)
    if policy.shift:
        found = found._replace(polish=found.polish.moved(everything_by(policy.shift)))
    return found, dragged


def fingerprint(place: ActionRef) -> str:
    """Changes with any key that speech is laid over. Of a plain curve it counts only the keys."""
    total, owner, (ours, plain) = 0, place.owner, place.plain_addresses()
    paths = {path for path, _ in ours}
    for each in places(owner):
        is_ours = each == place
        for address, curve in each.curves().items():
            if not (address[0] in paths or isinstance(owner, bpy.types.Key)):
                continue
            if is_ours and address in plain:
                total = zlib.crc32(f"{address}{len(curve.keyframe_points)}".encode(), total)
            else:
                shapes = read_shapes(curve)
                numbers = shapes[:, :6].reshape(-1, 3, 2).swapaxes(0, 1).astype(np.float32, "C")
                total = zlib.crc32(numbers.tobytes(), total)
                total = zlib.crc32(shapes[:, 6].astype(np.int32).tobytes(), total)
            if is_ours and address in ours:
                total = zlib.crc32(b"L" * is_locked(curve) + b"C" * is_cyclic(curve), total)
    return f"{total:x}"


def was_edited(owner: bpy.types.ID, thorough: bool) -> bool:
    """Whether any key that speech is laid over has changed since it was.

    A key that was only changed, in a curve that was plain, is found if the search is `thorough`.
    """
    if not (place := find_place(owner)):
        return False
    if place.stored.get("seen") != fingerprint(place):
        return True
    curves, records = (place.curves(), place.records()) if thorough else ({}, {})
    return not all(
        is_as_written(read_shapes(curves[address]), record.written)
        for address, record in records.items()
        if record.is_plain and address in curves and not is_locked(curves[address])
    )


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


def lift(place: ActionRef, policy: WritePolicy) -> tuple[dict[Address, tuple[Polish, bool]], int]:
    """Take a take's keys out, and put back what was there.

    Returns each curve's polish with whether it was dragged, and how many locked curves are left.
    """
    place.make_own()
    curves, lifted, locked = place.curves(), {}, {}
    for address, record in place.records().items():
        if is_locked(curve := curves.get(address)):
            locked[address] = record
            continue
        refill = policy.refill or curve is None
        found, dragged = sorted_keys(read_keys(curve), record, replace(policy, refill=refill))
        lifted[address] = found.polish, dragged
        restore(place, address, curve, record, found.acting)
    place.stored.pop("take", None)
    place.store(locked)
    return lifted, len(locked)


def restore(
    place: ActionRef, address: Address, curve: bpy.types.FCurve | None, record: Record, keys: Values
) -> None:
    if curve is None:
        return
    if record.was_cyclic:
        set_cyclic(curve, True)
    keys = around(keys, record.replaced)
    if len(keys) or curve.modifiers:
        write_keys(curve, keys)
    else:
        place.remove_curve(curve)
    if not len(keys) and (found := Property.at(place.owner, *address)):
        found.set(record.static)
