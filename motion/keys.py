"""Keyframes as arrays, and making a take's.

Keys are rows of an array whose columns are `COLUMNS`. Spans are rows of (first, last) frames.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .reduction import Dense, Mask, Values, cubic, reduce, slopes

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
_WAY = np.arange(8) / 8
_USUAL = np.array([ALIGNED, ALIGNED, GENERATED, 0, 1.70158, 0.8, 4.1, 0, 0, 0], np.float32)
"""The other columns of a take's key. Those of easing have Blender's defaults."""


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


class KeyRequest(NamedTuple):
    """The keys that `make_keys` is to make for one curve."""

    wanted: Plan | None
    sparse: bool
    held: bool
    neighbours: Values
    """The frames of the curve's other keys."""
    kept: Values
    """Keys of the take's that go with the new ones as they are."""


def none(width: int) -> Values:
    return np.zeros((0, width))


def within(frames: Values, spans: Values) -> Mask:
    """Spans may overlap, and be in any order."""
    if not len(spans) or not len(frames):
        return np.zeros(len(frames), np.bool_)
    if len(spans) == 1:
        return (spans[0, 0] < frames + SAME_FRAME) & (frames - SAME_FRAME <= spans[0, 1])
    begun = np.searchsorted(np.sort(spans[:, 0]), frames + SAME_FRAME)
    ended = np.searchsorted(np.sort(spans[:, 1]), frames - SAME_FRAME)
    return begun > ended


def at(frames: Values, others: Values) -> Mask:
    if not len(others) or not len(frames):
        return np.zeros(len(frames), np.bool_)
    ordered = np.sort(np.concatenate([others, [np.inf]]))
    following = np.minimum(ordered.searchsorted(frames - SAME_FRAME), len(others))
    near: Mask = ordered[following] < frames + SAME_FRAME
    return near


def merged(*parts: Values) -> Values:
    keys = np.concatenate(parts)
    if (keys[:-1, 0] <= keys[1:, 0]).all():
        return keys
    return keys[np.argsort(keys[:, 0], kind="stable")]


def around(keys: Values, others: Values) -> Values:
    """`keys`, and the `others` that are on other frames. Blender would merge two on one."""
    if not len(others):
        return merged(keys)
    return merged(keys, others[~at(others[:, 0], keys[:, 0])])


def plan(
    frames: Values, values: Values, free: Mask, ends: Mask, end_slope: Values, tolerance: Values
) -> Plan:
    """`ends` marks the first and last frame of each line, where the curve has `end_slope`."""
    fixed = ends.copy()
    fixed[1:] |= ~free[:-1]
    fixed[:-1] |= ~free[1:]
    fixed[:1] = fixed[-1:] = True
    slope = np.where(ends, end_slope, slopes(frames, values))
    return Plan(frames, values, slope, free, fixed, tolerance)


def cut(wanted: Plan, window: Values, ours: Values, theirs: Values, spans: Values) -> Plan:
    """Keep only the frames in `window`, and the way to them from the take's key on each side.

    The curve keeps its shape on that way. `theirs` are the frames of its other keys.
    """
    (first, last), x = window[0], ours[:, 0]
    inside = Plan._make(each[within(wanted.frames, window)] for each in wanted)
    tolerance = np.min(wanted.tolerance, initial=1.0)
    step = np.diff(wanted.frames).min() if len(wanted.frames) > 1 else 1.0
    parts = [inside]
    for outer, side in ((x[x < first - SAME_FRAME][-1:], 0), (x[x > last + SAME_FRAME][:1], -1)):
        edge = inside.frames[[side]] if len(inside.frames) else window[:, side]
        way = np.sort(np.concatenate([outer, edge]))[None]
        is_open = len(outer) and not within(theirs, way).any()
        if is_open and ((spans[:, 0] <= way[0, 0]) & (way[0, 1] <= spans[:, 1])).any():
            frames = np.unique(outer + np.trunc(_WAY * ((edge - outer) / step)) * step)
        else:
            frames = outer[: int(is_open)]
            inside.fixed[side:][:1] = True
        if len(frames):
            free, near = np.ones(len(frames), np.bool_), np.full(len(frames), tolerance)
            part = Plan(frames, *played(ours, frames), free, frames == outer, near)
            parts.insert(len(parts) * -side, part)
    return Plan._make(map(np.concatenate, zip(*parts, strict=True)))


def played(keys: Values, frames: Values) -> tuple[Values, Values]:
    """The values and the slopes of a curve with keys as the take writes them."""
    x, y = keys[:, :2].T
    segment = np.maximum(x.searchsorted(frames + SAME_FRAME) - 1, 0)
    if keys[0, INTERPOLATION] == CONSTANT:
        return y[segment], 0 * frames
    slope = (keys[:, 5] - keys[:, 3]) / np.maximum(keys[:, 4] - keys[:, 2], 1e-9)
    return cubic(x, y, slope, segment, np.maximum(frames - x[segment], 0))


def revalued(keys: Values, frames: Values, values: Values, window: Values) -> Values:
    """The keys, with those in the window moved onto the curve of these values, in
    single precision.
    """
    rows, keys = slice(*keys[:, 0].searchsorted(window[0])), keys.copy()
    x = keys[rows, :6:2]
    y, slope = (np.interp(x[:, :1], frames, each) for each in (values, slopes(frames, values)))
    keys[rows, 1:6:2] = (y + (x - x[:, :1]) * slope).astype(np.float32)
    return keys


def mend(wanted: Plan, former: Values, neighbours: Values) -> KeyRequest:
    """For sparse keys that play just as the `former` ones wherever those are near enough."""
    frames, x = wanted.frames, former[:, 0]
    playing, slope = played(former, frames)
    wrong = wanted.free & (np.abs(playing - wanted.values) > 1.01 * wanted.tolerance)
    keyed = at(frames, x)
    are_allowed = np.sum(keyed & wanted.free) == len(x)
    due = np.flatnonzero(wrong | (wanted.fixed & wanted.free & ~keyed))
    if are_allowed and not len(due):
        return KeyRequest(None, True, False, neighbours, former)
    first, end = 0, len(frames)
    if are_allowed:  # Only the stretch between two former keys is worked on.
        rows = np.flatnonzero(keyed)
        first, end = (
            rows[rows < due[0] - 1].max(initial=0),
            1 + rows[rows > due[-1] + 1].min(initial=end - 1),
        )
    changes = widened(wrong)
    mended = wanted._replace(
        values=np.where(changes, wanted.values, playing),
        slope=np.where(changes, wanted.slope, slope),
        # A key with a cubic's own value and slope splits it, and leaves it as it was.
        fixed=wanted.fixed | (~changes & (keyed | widened(changes))),
    )
    kept = former[are_allowed & ~within(x, frames[None, [first, end - 1]])]
    stretch = Plan._make(each[first:end] for each in mended)
    return KeyRequest(stretch, True, False, np.concatenate([neighbours, kept[:, 0]]), kept)


def make_keys(requests: Sequence[KeyRequest]) -> list[Values]:
    """For each, keys on every free frame, or on as few as will do."""
    curves = {
        n: _free(e.wanted) for n, e in enumerate(requests) if e.wanted and e.wanted.free.any()
    }
    sparse = [n for n in curves if requests[n].sparse and not requests[n].held]
    reduced = dict(zip(sparse, reduce([curves[n] for n in sparse]), strict=True))
    return [
        merged(each.kept, _keys(curves[n], reduced.get(n), each.held, each.neighbours))
        if n in curves
        else each.kept
        for n, each in enumerate(requests)
    ]


def _free(wanted: Plan) -> Dense:
    frames, values, slope, free, fixed, tolerance = wanted
    curve = Dense(frames, values, slope, tolerance, fixed)
    return curve if free.all() else Dense._make(each[free] for each in curve)


def _keys(curve: Dense, keyed: Mask | None, held: bool, neighbours: Values) -> Values:
    frames, values, slope, _, fixed = curve
    if held:
        keyed, slope = fixed | (np.diff(values, prepend=np.nan) != 0), 0 * slope
    elif keyed is None:
        keyed = np.ones_like(fixed)
    x, y, slope = frames[keyed], values[keyed], slope[keyed]
    every = np.sort(np.concatenate([x, neighbours]))
    gaps, place = np.ones(len(every) + 1), every.searchsorted(x)
    gaps[1:-1] = every[1:] - every[:-1]
    left, right = gaps[place] / 3, gaps[place + 1] / 3
    kind = np.full_like(x, CONSTANT if held else BEZIER)
    shapes = [x, y, x - left, y - left * slope, x + right, y + right * slope, kind]
    return generated(np.array(shapes).T)


def generated(shapes: Values) -> Values:
    """Complete a take's keys from their first columns."""
    keys = np.empty((len(shapes), WIDTH))
    keys[:, :SHAPE_WIDTH], keys[:, SHAPE_WIDTH:] = shapes, _USUAL
    return keys


def widened(mask: Mask) -> Mask:
    wider = mask.copy()
    wider[1:] |= mask[:-1]
    wider[:-1] |= mask[1:]
    return wider
