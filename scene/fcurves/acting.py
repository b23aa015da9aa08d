"""Reading the animator's own animation of a character."""

from typing import Any, NamedTuple

import numpy as np

from ...motion.reduction import Values
from .actions import ActionRef, places
from .channel import Address
from .curves import play


class Acting(NamedTuple):
    """What one property would do on each frame without the take."""

    under: Values
    """The animator's values in the curve that the take writes."""
    beside: Values
    """What Blender's NLA adds to that curve."""
    keys: Values
    """(keys, 3) of that curve: the frame, 1 if it was set with the speech showing, and the speech
    that is usual there, or NaN if that is to be worked out."""
    is_locked: bool = False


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
        elif (curve := place.curves().get(address)) and place.is_heard:
            moments, weight = place.action_frames(frames), _weight(place, frames)
            added = np.zeros_like(frames) if added is None else added
            added += weight * (play(curve, moments) - rest - added * place.replaces)
    return added


def _weight(place: ActionRef, frames: Values) -> Values:
    """How much its action counts on each frame."""
    if not place.in_nla:
        return np.full_like(frames, place.user.action_influence)
    strip = place.user
    first = -np.inf if strip.extrapolation == "HOLD" else strip.frame_start
    last = strip.frame_end if strip.extrapolation == "NOTHING" else np.inf
    return np.asarray((first <= frames) & (frames <= last), np.float64)
