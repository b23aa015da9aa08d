"""Keyframes as arrays, and making a take's.

Keys are rows of an array whose columns are `COLUMNS`. Spans are rows of (first, last) frames.
"""

from typing import NamedTuple

import numpy as np

from .reduction import Mask, Values, cubic, reduce, slopes

COLUMNS = {
    "co": 2,
    "handle_left": 2,
    "handle_right": 2,
    "interpolation": 1,
    "handle_left_type": 1,
    "handle_right_type": 1,
    "type": 1,
    "easing": 1,
    "back": 1,
    "amplitude": 1,
    "period": 1,
    "select_control_point": 1,
    "select_left_handle": 1,
    "select_right_handle": 1,
}
"""Every attribute of a Blender keyframe, with its width."""
WIDTH = sum(COLUMNS.values())
SHAPE_WIDTH = 7
"""The first columns, which decide a curve's shape. A take remembers these of each key."""

XS, YS, INTERPOLATION, HANDLES, TYPE = [0, 2, 4], [1, 3, 5], 6, [7, 8], 9
CONSTANT, BEZIER, ALIGNED, AUTO_CLAMPED, KEYFRAME, GENERATED = 0, 2, 3, 4, 0, 5
"""Blender's numbers for interpolations, handles and types of key."""
SAME_FRAME = 0.02


class Plan(NamedTuple):
    """What a curve is to play. Each array has a row for each frame."""

    frames: Values
    values: Values
    slope: Values
    free: Mask
    """Where the take may put a key."""
    fixed: Mask
    """Where it must, if it may."""
    tolerance: Values


def none(width: int) -> Values:
    return np.zeros((0, width))


def within(frames: Values, spans: Values) -> Mask:
    """Spans may overlap, and be in any order."""
    if not len(spans) or not len(frames):
        return np.zeros(len(frames), np.bool_)
    begun = np.searchsorted(np.sort(spans[:, 0]), frames + SAME_FRAME)
    ended = np.searchsorted(np.sort(spans[:, 1]), frames - SAME_FRAME)
    return begun > ended


def at(frames: Values, others: Values) -> Mask:
    if not len(others) or not len(frames):
        return np.zeros(len(frames), np.bool_)
    ordered = np.sort(np.concatenate([others, [np.inf]]))
    following = ordered.searchsorted(frames - SAME_FRAME).clip(max=len(others))
    near: Mask = ordered[following] < frames + SAME_FRAME
    return near


def merged(*parts: Values) -> Values:
    keys = np.concatenate(parts)
    if (keys[:-1, 0] <= keys[1:, 0]).all():
        return keys
    return keys[np.argsort(keys[:, 0], kind="stable")]


def around(keys: Values, others: Values) -> Values:
    """`keys`, and the `others` that are on other frames. Blender would merge two on one."""
    return merged(keys, others[~at(others[:, 0], keys[:, 0])])


def plan(
    frames: Values, values: Values, free: Mask, ends: Mask, end_slope: Values, tolerance: Values
) -> Plan:
    """`ends` marks the first and last frame of each line, where the curve has `end_slope`."""
    fixed = ends.copy()
    fixed[1:] |= ~free[:-1]
    fixed[:-1] |= ~free[1:]
    fixed[0] = fixed[-1] = True
    slope = np.where(ends, end_slope, slopes(frames, values))
    return Plan(frames, values, slope, free, fixed, tolerance)


def mend(wanted: Plan, former: Values, neighbours: Values) -> Values:
    """Sparse keys that play just as the `former` ones wherever those are near enough."""
    frames, (x, y) = wanted.frames, former[:, :2].T
    rise, run = (former[:, [5, 4]] - former[:, [3, 2]]).T
    segment = (np.searchsorted(x, frames + SAME_FRAME) - 1).clip(0)
    played, slope = cubic(x, y, rise / run.clip(1e-9), segment, (frames - x[segment]).clip(0))
    wrong = wanted.free & (np.abs(played - wanted.values) > 1.01 * wanted.tolerance)
    keyed = at(frames, x)
    are_allowed = np.sum(keyed & wanted.free) == len(x)
    due = np.flatnonzero(wrong | (wanted.fixed & wanted.free & ~keyed))
    if are_allowed and not len(due):
        return former
    first, end = 0, len(frames)
    if are_allowed:  # Only the stretch between two former keys is worked on.
        rows = np.flatnonzero(keyed)
        first, end = (
            rows[rows < due[0] - 1].max(initial=0),
            1 + rows[rows > due[-1] + 1].min(initial=end - 1),
        )
    changes = widened(wrong)
    mended = wanted._replace(
        values=np.where(changes, wanted.values, played),
        slope=np.where(changes, wanted.slope, slope),
        # A key with a cubic's own value and slope splits it, and leaves it as it was.
        fixed=wanted.fixed | (~changes & (keyed | widened(changes))),
    )
    kept = former[are_allowed & ~within(x, frames[None, [first, end - 1]])]
    stretch = Plan._make(each[first:end] for each in mended)
    return merged(kept, make_keys(stretch, True, False, np.r_[neighbours, kept[:, 0]]))


def make_keys(wanted: Plan, sparse: bool, held: bool, neighbours: Values) -> Values:
    """On every free frame, or on as few as will do. `neighbours` are the curve's other frames."""
    frames, values, slope, _, fixed, tolerance = Plan._make(each[wanted.free] for each in wanted)
    if not len(frames):
        return none(WIDTH)
    if held:
        keyed, slope = fixed | (np.diff(values, prepend=np.nan) != 0), 0 * slope
    else:
        keyed = reduce(frames, values, slope, tolerance, fixed) if sparse else np.ones_like(fixed)
    x, y, slope = frames[keyed], values[keyed], slope[keyed]
    every = np.sort(np.r_[x, neighbours])
    gaps, place = np.diff(every, prepend=every[0] - 1, append=every[-1] + 1), every.searchsorted(x)
    left, right = gaps[place] / 3, gaps[place + 1] / 3
    keys = np.zeros((len(x), WIDTH))
    keys[:, XS] = np.column_stack([x, x - left, x + right])
    keys[:, YS] = np.column_stack([y, y - left * slope, y + right * slope])
    keys[:, INTERPOLATION], keys[:, HANDLES] = CONSTANT if held else BEZIER, ALIGNED
    keys[:, TYPE] = GENERATED
    keys[:, 11:14] = 1.70158, 0.8, 4.1  # Blender's defaults, for when easing is switched on.
    return keys


def widened(mask: Mask) -> Mask:
    wider = mask.copy()
    wider[1:] |= mask[:-1]
    wider[:-1] |= mask[1:]
    return wider
