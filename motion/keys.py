"""Telling a take's keys from the animator's, and merging new ones in around theirs.

Keys are rows of an array whose columns are `COLUMNS`. Spans are rows of (first, last) frames.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .reduction import Mask, Values, reduce, slopes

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

_CONSTANT, _BEZIER, _ALIGNED = 0, 2, 3
_XS, _YS = [0, 2, 4], [1, 3, 5]
_SAME_FRAME = 0.02


def _none(width: int) -> Values:
    return np.zeros((0, width))


class Move(NamedTuple):
    """A strip that played from `first` to `last` now plays `by` frames later."""

    first: float
    last: float
    by: float


@dataclass(frozen=True, eq=False)
class Record:
    """What a take remembers of one curve."""

    static: float
    """The property's value before the take keyed it."""
    written: Values = field(default_factory=lambda: _none(SHAPE_WIDTH))
    spans: Values = field(default_factory=lambda: _none(2))
    """Where the take plays. A key that appears here is an edit of it."""
    earlier: Values = field(default_factory=lambda: _none(1))
    """Frames of keys that were there before the take."""
    under: Values = field(default_factory=lambda: _none(2))
    """(frame, value) of what played before the take, where that was not rest."""
    replaced: Values = field(default_factory=lambda: _none(WIDTH))
    """Earlier keys that the animator asked to have replaced. Removing the take restores them."""


@dataclass(frozen=True, eq=False)
class Polish:
    """The animator's edits of a take, with the take's key on each side, which holds their shape."""

    keys: Values = field(default_factory=lambda: _none(WIDTH))
    spans: Values = field(default_factory=lambda: _none(2))
    written: Values = field(default_factory=lambda: _none(SHAPE_WIDTH))
    """The take's keys in these spans as it wrote them, so that the edits stay known as such."""

    @property
    def edits(self) -> Values:
        return self.keys[_match(self.keys, self.written) < 0]


def within(frames: Values, spans: Values) -> Mask:
    """Spans may overlap, and be in any order."""
    begun = np.searchsorted(np.sort(spans[:, 0]), frames + _SAME_FRAME)
    ended = np.searchsorted(np.sort(spans[:, 1]), frames - _SAME_FRAME)
    return begun > ended


def at(frames: Values, others: Values) -> Mask:
    return within(frames, np.column_stack([others, others]))


def merged(*parts: Values) -> Values:
    keys = np.concatenate(parts)
    return keys[np.argsort(keys[:, 0], kind="stable")]


def sort_out(
    keys: Values, record: Record, moves: Sequence[Move], overwrite: Values, refill: bool
) -> tuple[Values, Polish]:
    """A curve's keys as the animator's own and their polish. The rest are the take's to replace.

    Polish follows `moves`, and is given up in the spans `overwrite`. A key that was deleted is
    polish too, unless the take is to `refill`.
    """
    if moves:
        followed = replace(
            record, written=_moved(record.written, moves), spans=_moved_spans(record.spans, moves)
        )
        if np.sum(_match(keys, followed.written) >= 0) > np.sum(_match(keys, record.written) >= 0):
            record, moves = followed, ()  # The animator has moved the keys with the strip already.
    frames, match = keys[:, 0], _match(keys, record.written)
    ours = match >= 0
    own = ~ours & (at(frames, record.earlier[:, 0]) | ~within(frames, record.spans))
    marks = frames[~ours & ~own]
    if not refill:
        marks = np.r_[marks, np.delete(record.written[:, 0], match[ours])]
    marks = marks[~within(marks + _offsets(marks, moves), overwrite)]
    if not len(marks):
        return keys[own], Polish()
    fences = np.unique(np.r_[frames[ours], record.spans.ravel(), marks.min(), marks.max()])
    first = fences[(np.searchsorted(fences, marks) - 1).clip(0)]
    last = fences[np.searchsorted(fences, marks, "right").clip(max=len(fences) - 1)]
    # No span reaches across the pause between two lines.
    first, last = (
        np.where(within((end + marks) / 2, record.spans), end, marks) for end in (first, last)
    )
    spans = np.unique(np.column_stack([first, last]), axis=0)
    kept = _moved(keys[~own & within(frames, spans)], moves)
    # Blender would merge two keys on one frame.
    kept[at(kept[:, 0], frames[own]), :6:2] += 3 * _SAME_FRAME
    written = record.written[within(record.written[:, 0], spans)]
    return keys[own], Polish(merged(kept), _moved_spans(spans, moves), _moved(written, moves))


def make_keys(
    frames: Values, values: Values, free: Mask, ends: Mask, tolerance: Values | None, held: bool
) -> Values:
    """Keys on the `free` frames: all of them, or as few as `tolerance` allows.

    `ends` marks the first and last frame of each line.
    """
    if not free.any():
        return _none(WIDTH)
    slope = np.where(ends | held, 0, slopes(frames, values))
    fixed = (ends | np.r_[True, ~free[:-1]] | np.r_[~free[1:], True])[free]
    frames, values, slope = frames[free], values[free], slope[free]
    if held:
        keyed = fixed | (np.diff(values, prepend=np.nan) != 0)
    elif tolerance is None:
        keyed = np.ones_like(fixed)
    else:
        keyed = reduce(frames, values, slope, tolerance[free], fixed)
    x, y, slope = frames[keyed], values[keyed], slope[keyed]
    left, right = np.diff(x, prepend=x[0] - 1) / 3, np.diff(x, append=x[-1] + 1) / 3
    keys = np.zeros((len(x), WIDTH))
    keys[:, _XS] = np.column_stack([x, x - left, x + right])
    keys[:, _YS] = np.column_stack([y, y - left * slope, y + right * slope])
    keys[:, 6:9] = _CONSTANT if held else _BEZIER, _ALIGNED, _ALIGNED
    keys[:, 11:14] = 1.70158, 0.8, 4.1  # Blender's defaults, for when easing is switched on.
    return keys


def _match(keys: Values, written: Values) -> np.ndarray[tuple[int], np.dtype[np.intp]]:
    """For each key, which of `written` it is, unchanged, or -1."""
    if not len(written):
        return np.full(len(keys), -1)
    index = np.searchsorted(written[:, 0], keys[:, 0] - _SAME_FRAME).clip(max=len(written) - 1)
    was = written[index]
    # Blender aligns handles again in single precision at every edit, which nudges them.
    leeway = np.full(was.shape, 1e-5)
    leeway[:, _XS] = _SAME_FRAME + 1e-6 * np.abs(was[:, :1])
    leeway[:, [3, 5]] += 2 * leeway[:, :1] * np.abs(was[:, [3, 5]] - was[:, 1:2])
    return np.where((np.abs(keys[:, :SHAPE_WIDTH] - was) <= leeway).all(axis=1), index, -1)


def _offsets(frames: Values, moves: Sequence[Move]) -> Values:
    offsets = np.zeros_like(frames)
    for move in reversed(moves):  # The first that holds a frame wins.
        offsets[(frames >= move.first) & (frames <= move.last)] = move.by
    return offsets


def _moved(keys: Values, moves: Sequence[Move]) -> Values:
    keys = keys.copy()
    keys[:, :6:2] += _offsets(keys[:, 0], moves)[:, None]
    return merged(keys)


def _moved_spans(spans: Values, moves: Sequence[Move]) -> Values:
    return spans + _offsets(spans.mean(axis=1), moves)[:, None]
