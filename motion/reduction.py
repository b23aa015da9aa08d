"""Few Bezier keys in place of one a frame.

With handles a third of the way to the next key, a Bezier segment is the cubic that has the values
and slopes of its two keys, so the error of any choice of keys is known without Blender.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Mask = NDArray[np.bool_]

_PEAK_TOLERANCES = 10
"""A peak or trough that stands out by this many tolerances always gets a key."""


class Dense(NamedTuple):
    """A curve with a row for each frame."""

    frames: Values
    values: Values
    slope: Values
    tolerance: Values
    fixed: Mask
    """The frames that must have a key."""


def slopes(frames: Values, values: Values) -> Values:
    """The curve's slope on each frame.

    As with clamped handles, they are flat on peaks and never overshoot.
    """
    result = np.zeros_like(values)
    rise = (values[1:] - values[:-1]) / (frames[1:] - frames[:-1])
    before, after = rise[:-1], rise[1:]
    limit = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    result[1:-1] = np.minimum(np.maximum((before + after) / 2, -limit), limit)
    return result


def evaluate(frames: Values, values: Values, slope: Values, keyed: Mask) -> Values:
    """What a curve with keys on the `keyed` frames, the first and last among them, plays."""
    return _played(np.array([frames, values, slope]), np.flatnonzero(keyed))[0]


def _played(curve: Values, rows: NDArray[np.intp]) -> tuple[Values, NDArray[np.intp]]:
    """The (3, frames) curve as it plays with keys on these `rows`, and how many frames each key
    holds.
    """
    counts = np.ones(len(rows), np.intp)
    counts[:-1] = rows[1:] - rows[:-1]
    x, y, s, square, cube = _terms(curve.take(rows, axis=1)).repeat(counts, axis=1)
    along = curve[0] - x
    return y + along * (s + along * (square + along * cube)), counts


def cubic(
    x: Values, y: Values, slope: Values, key: NDArray[np.intp], along: Values
) -> tuple[Values, Values]:
    """The values and the slopes of a curve with these keys, `along` frames after each `key`."""
    _, y, s, square, cube = _terms(np.array([x, y, slope])).take(key, axis=1)
    played = y + along * (s + along * (square + along * cube))
    return played, s + along * (2 * square + 3 * along * cube)


def _terms(keys: Values) -> Values:
    """The keys' frames, values and slopes, and below them the square and cube terms of each."""
    terms = np.zeros((5, keys.shape[1]))
    terms[:3] = keys
    width, rise, turn = keys[:, 1:] - keys[:, :-1]
    bend = rise / width - keys[2, :-1]
    terms[3, :-1] = (3 * bend - turn) / width
    terms[4, :-1] = (turn - 2 * bend) / (width * width)
    return terms


def reduce(curves: Sequence[Dense]) -> list[Mask]:
    """For each, the frames to key so that every frame is within its tolerance.

    They are laid end to end and reduced as one, which is several times quicker than one by one.
    """
    if not curves:
        return []
    counts = np.array([len(each.frames) for each in curves])
    ends = counts.cumsum()
    starts = ends - counts
    *layers, fixed = map(np.concatenate, zip(*curves, strict=True))
    dense = np.array(layers)
    steps = dense[0, ends[:-1] - 1] + 1 - dense[0, starts[1:]]
    dense[0] += np.r_[0, steps.cumsum()].repeat(counts)
    fixed |= np.concatenate(
        [_peaks(e.values, _PEAK_TOLERANCES * e.tolerance.max()) for e in curves]
    )
    fixed[starts] = fixed[ends - 1] = True
    keyed, rows, left = fixed.copy(), np.arange(len(fixed)), dense
    while len(rows):
        error, worst = _errors(left, keyed[rows])
        is_open = worst > 1
        keyed[rows[is_open & (error == worst)]] = True
        # Only the stretches that were wrong are looked at again, each with the key that ends it.
        is_open[1:] |= is_open[:-1]
        rows, left = rows[is_open], left.compress(is_open, axis=1)
    # Later keys make some earlier ones needless. Every other key is tried, so no two interact.
    for parity in (0, 1):
        (rows,) = keyed.nonzero()
        firsts = rows.searchsorted(starts)
        numbers = np.arange(len(rows)) - firsts.repeat(np.diff(firsts, append=len(rows)))
        tried = rows[(numbers & 1 == parity) & ~fixed[rows]]
        keyed[tried] = False
        keyed[tried] = _errors(dense, keyed)[1][tried] > 1
    return np.split(keyed, ends[:-1])


def _errors(dense: Values, keyed: Mask) -> tuple[Values, Values]:
    """The error of each frame, and the worst between the keys on each side of it, in tolerances."""
    (rows,) = keyed.nonzero()
    played, counts = _played(dense[:3], rows)
    error = np.abs(played - dense[1]) / dense[3]
    return error, np.maximum.reduceat(error, rows).repeat(counts)


def _peaks(values: Values, height: float) -> Mask:
    rise = values[1:] - values[:-1]
    (moves,) = rise.nonzero()
    turns = moves[1:][rise[moves[1:]] * rise[moves[:-1]] < 0]
    swing = np.abs(np.diff(values[np.concatenate([[0], turns, [-1]])]))
    peaks = np.zeros(len(values), np.bool_)
    peaks[turns[np.minimum(swing[:-1], swing[1:]) > height]] = True
    return peaks
