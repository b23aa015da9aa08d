"""Reading the animator's own animation of a character."""

import zlib
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...motion.reduction import Values
from .actions import ActionRef, places
from .channel import Address
from .curves import play


class Acting(NamedTuple):
    """What one property would do on each frame without the take."""

    under: Values
    """In the curve that the take writes."""
    beside: Values
    """What Blender's NLA adds to that curve."""
    keys: Values
    """(keys, 2) of that curve: the frame, and 1 if it was set with the speech showing."""


def combined(
    owner: Any, ours: ActionRef | None, address: Address, frames: Values, rest: float
) -> Values | None:
    """What other strips and actions add to the take's own, which is on top if it is yet to come.

    None if they do not have this curve.
    """
    added = None
    for place in sorted(places(owner), key=lambda place: not place.in_nla):
        if place == ours:
            added = None if place.replaces else added
        elif (curve := place.curves().get(address)) and not getattr(place.user, "mute", False):
            moments, weight = place.action_frames(frames), _weight(place, frames)
            added = np.zeros_like(frames) if added is None else added
            added += weight * (play(curve, moments) - rest - added * place.replaces)
    return added


def fingerprint(owner: Any, paths: set[str]) -> str:
    """Changes with any key of these properties, or of any shape key."""
    total = 0
    for place in places(owner):
        for (path, _), curve in place.curves().items():
            if path in paths or isinstance(owner, bpy.types.Key):
                points = curve.keyframe_points
                numbers = np.empty((3, 2 * len(points)), np.float32)
                for row, name in enumerate(("co", "handle_left", "handle_right")):
                    points.foreach_get(name, numbers[row])
                kinds = np.empty(len(points), np.int32)
                points.foreach_get("interpolation", kinds)
                total = zlib.crc32(kinds.data, zlib.crc32(numbers.data, total))
    return f"{total:x}"


def _weight(place: ActionRef, frames: Values) -> Values:
    """How much its action counts on each frame."""
    if not place.in_nla:
        return np.full_like(frames, place.user.action_influence)
    strip = place.user
    first = -np.inf if strip.extrapolation == "HOLD" else strip.frame_start
    last = strip.frame_end if strip.extrapolation == "NOTHING" else np.inf
    return np.asarray((first <= frames) & (frames <= last), np.float64)
