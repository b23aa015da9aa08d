"""F-curves read and written: in bulk, or key by key where only a few of many keys matter."""

from bisect import bisect_left
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...motion.keys import COLUMNS, SHAPE_WIDTH, WIDTH, at
from ...motion.reduction import Values

_TYPES: dict[str, Any] = {"ENUM": np.int32, "BOOLEAN": np.bool_, "FLOAT": np.float32}
_BULK_GAIN = 12
"""A key costs about this many times more by itself than among all of its curve's."""


class _Attribute(NamedTuple):
    name: str
    columns: slice
    kind: Any
    items: dict[int, str]
    """The names of an enum's numbers. Blender gives numbers in bulk, and names for a single key."""


def _attribute(name: str, end: int) -> _Attribute:
    about: Any = bpy.types.Keyframe.bl_rna.properties[name]
    items = {item.value: item.identifier for item in getattr(about, "enum_items", ())}
    return _Attribute(name, slice(end - COLUMNS[name], end), _TYPES[about.type], items)


_ATTRIBUTES = list(map(_attribute, COLUMNS, np.cumsum([*COLUMNS.values()]).tolist()))
_FIRST_COLUMNS = [each.columns.start for each in _ATTRIBUTES]
_SHAPES = [each for each in _ATTRIBUTES if each.columns.stop <= SHAPE_WIDTH]
_INTERPOLATIONS = {name: number for number, name in _SHAPES[-1].items.items()}


def read_keys(curve: bpy.types.FCurve | None) -> Values:
    """A curve that is baked to samples has none, though Blender counts those as its keys."""
    has_keys = curve and not is_sampled(curve)
    return _read(curve.keyframe_points, _ATTRIBUTES) if curve and has_keys else np.zeros((0, WIDTH))


def read_shapes(curve: bpy.types.FCurve, rows: slice = slice(None)) -> Values:
    """Read only the columns that decide the curve's shape, of the keys in `rows`."""
    points: Any = () if is_sampled(curve) else curve.keyframe_points
    chosen = range(len(points))[rows]
    if len(chosen) * _BULK_GAIN >= len(points):
        return _read(points, _SHAPES)[rows]
    shapes = [
        (*key.co[:], *key.handle_left[:], *key.handle_right[:], _INTERPOLATIONS[key.interpolation])
        for key in map(points.__getitem__, chosen)
    ]
    return np.array(shapes).reshape(-1, SHAPE_WIDTH)


def write_keys(curve: bpy.types.FCurve, keys: Values) -> None:
    points = curve.keyframe_points
    points.clear()
    points.add(len(keys))
    for name, columns, kind, _ in _ATTRIBUTES:
        points.foreach_set(name, keys[:, columns].astype(kind).ravel())
    curve.update()


def change_keys(curve: bpy.types.FCurve, before: Values, after: Values, first: int = 0) -> None:
    """Make the keys `before`, which start at the index `first`, into `after`.

    Only what differs is set, and automatic handles are left for the caller to update.
    """
    points, most = curve.keyframe_points, min(len(before), len(after))
    head = _same_rows(before[:most], after[:most])
    tail = _same_rows(before[::-1][: most - head], after[::-1][: most - head])
    is_whole = len(before) == len(points)
    if not is_whole or (len(after) - head - tail) * _BULK_GAIN < len(points) > 1000:
        slots = _resized_between(points, before, after, first, head, len(before) - tail)
    elif len(after) * 2 > len(before):
        slots = _resized_at_end(points, before, len(after))
    else:
        return write_keys(curve, after)
    differs = slots != after
    changed = np.logical_or.reduceat(differs.any(axis=0), _FIRST_COLUMNS)
    key_at = cache(points.__getitem__)
    for name, columns, kind, items in compress(_ATTRIBUTES, changed):
        rows = np.flatnonzero(differs[:, columns].any(axis=1))
        if is_whole and len(rows) * _BULK_GAIN > len(after):
            points.foreach_set(name, after[:, columns].astype(kind).ravel())
        else:
            numbers = after[rows, columns].astype(kind)
            values = (numbers if COLUMNS[name] > 1 else numbers[:, 0]).tolist()
            keys = map(key_at, (first + rows).tolist())
            for key, value in zip(keys, map(items.get, values) if items else values, strict=True):
                setattr(key, name, value)
    return None


def move_keys(curve: bpy.types.FCurve, before: Values, after: Values, first: int) -> None:
    """As `change_keys`, and quicker, for a few keys of which only the points and handles move."""
    points, rows = curve.keyframe_points, np.flatnonzero((before != after).any(axis=1))
    for row, places in zip(rows.tolist(), after[rows, :6].reshape(-1, 3, 2).tolist(), strict=True):
        key = points[first + row]
        key.co, key.handle_left, key.handle_right = places


def rows_around(frames: Values, window: Values) -> slice:
    """The rows of the keys on these `frames` that are in the window, and two more on each side."""
    first, end = (bisect_left(frames, each) for each in (window[0, 0] - 0.5, window[0, 1] + 0.5))
    return slice(max(first - 2, 0), min(end + 2, len(frames)))


def play(curve: bpy.types.FCurve, frames: Values, keys: Values | None = None) -> Values:
    """What the curve plays, or would with only these `keys`. It is left as it was."""
    # Noise and the like go on playing over whatever is keyed, so they must not be counted twice.
    silenced = [each for each in curve.modifiers if each.type != "CYCLES" and not each.mute]
    held = None if keys is None else read_keys(curve)
    try:
        for each in silenced:
            each.mute = True
        if keys is not None:
            write_keys(curve, keys)
        return np.array(list(map(curve.evaluate, frames.tolist())))
    finally:
        for each in silenced:
            each.mute = False
        if held is not None:
            write_keys(curve, held)


def is_locked(curve: bpy.types.FCurve | None) -> bool:
    """Or baked to samples, which cannot be edited either."""
    return bool(curve and (curve.lock or (curve.group and curve.group.lock) or is_sampled(curve)))


def is_sampled(curve: bpy.types.FCurve) -> bool:
    return next(iter(curve.sampled_points), None) is not None


def is_cyclic(curve: bpy.types.FCurve | None) -> bool:
    return (
        any(each.type == "CYCLES" and not each.mute for each in curve.modifiers) if curve else False
    )


def set_cyclic(curve: bpy.types.FCurve, is_on: bool) -> None:
    for each in curve.modifiers:
        if each.type == "CYCLES":
            each.mute = not is_on


def _read(points: Any, attributes: list[_Attribute]) -> Values:
    count = len(points)
    keys = np.empty((count, attributes[-1].columns.stop))
    for name, columns, kind, _ in attributes if count else ():
        values = np.empty(count * COLUMNS[name], kind)
        points.foreach_get(name, values)
        keys[:, columns] = values.reshape(count, -1)
    return keys


def _same_rows(some: Values, others: Values) -> int:
    """How many are the same from the start."""
    return int(np.argmax(np.append((some != others).any(axis=1), True)))


def _resized_at_end(points: Any, before: Values, count: int) -> Values:
    """Returns what the keys now hold, with NaN for what is unknown."""
    for row in range(len(before) - 1, count - 1, -1):
        points.remove(points[row], fast=True)
    if (more := count - len(before)) > 0:
        points.add(more)
    return np.concatenate([before[:count], np.full((max(more, 0), WIDTH), np.nan)])


def _resized_between(
    points: Any, before: Values, after: Values, first: int, start: int, end: int
) -> Values:
    """The same, among the rows from `start` to `end`. Each new key moves all those after it."""
    more = len(after) - len(before)
    if first + end == len(points):
        points.add(max(more, 0))
        for row in range(end - 1, end - 1 + more, -1):
            points.remove(points[first + row], fast=True)
        return np.concatenate([before[: len(after)], np.full((max(more, 0), WIDTH), np.nan)])
    if more <= 0:
        gone = start + np.flatnonzero(~at(before[start:end, 0], after[:, 0]))[:-more]
        for row in gone[::-1].tolist():
            points.remove(points[first + row], fast=True)
        return np.delete(before, gone, axis=0)
    frames = after[~at(after[:, 0], before[:, 0]), 0][:more]
    for frame in frames.tolist():
        points.insert(frame, 0, options={"FAST"})
    rows = before[:, 0].searchsorted(frames)
    slots = np.insert(before, rows, np.nan, axis=0)
    beside = np.add.outer(rows + np.arange(more), (-1, 1)).clip(0, len(slots) - 1)
    slots[beside, :SHAPE_WIDTH] = np.nan  # Blender shortens their handles.
    return slots
