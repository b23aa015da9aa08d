"""Few Bezier keys in place of one a frame.

With handles a third of the way to the next key, a Bezier segment is the cubic that has the values
and slopes of its two keys, so the error of any choice of keys is known without Blender.
"""

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Mask = NDArray[np.bool_]

_PEAK_TOLERANCES = 10
"""A peak or trough that stands out by this many tolerances always gets a key."""


def slopes(frames: Values, values: Values) -> Values:
    """Per frame. As with clamped handles, they are flat on peaks and never overshoot."""
    result = np.zeros_like(values)
    rise = np.diff(values) / np.diff(frames)
    before, after = rise[:-1], rise[1:]
    limit = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    result[1:-1] = ((before + after) / 2).clip(-limit, limit)
    return result


def evaluate(frames: Values, values: Values, slope: Values, keyed: Mask) -> Values:
    """What a curve with keys on the `keyed` frames, the first and last among them, plays."""
    return _played(np.array([frames, values, slope]), np.flatnonzero(keyed))[0]


def _played(curve: Values, rows: NDArray[np.intp]) -> tuple[Values, NDArray[np.intp]]:
    """With keys on these `rows` of a (3, frames) curve. Also how many frames each key holds."""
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


def reduce(frames: Values, values: Values, slope: Values, tolerance: Values, fixed: Mask) -> Mask:
    """The frames to key, `fixed` ones among them, so that each frame is within its `tolerance`."""
    fixed = fixed | _peaks(values, _PEAK_TOLERANCES * tolerance.max())
    fixed[[0, -1]] = True
    curve = np.array([frames, values, slope])

    def errors(keyed: Mask) -> tuple[Values, Values]:
        """Of each frame, and the worst between the keys on each side of it, in tolerances."""
        (rows,) = keyed.nonzero()
        played, counts = _played(curve, rows)
        error = np.abs(played - values) / tolerance
        return error, np.maximum.reduceat(error, rows).repeat(counts)

    keyed = fixed.copy()
    while True:
        error, worst = errors(keyed)
        if not (is_wrong := error > 1).any():
            break
        keyed |= is_wrong & (error == worst)
    # Later keys make some earlier ones needless. Every other key is tried, so no two interact.
    for parity in (0, 1):
        tried = np.flatnonzero(keyed)[parity::2]
        tried = tried[~fixed[tried]]
        keyed[tried] = False
        keyed[tried] = errors(keyed)[1][tried] > 1
    return keyed


def _peaks(values: Values, height: float) -> Mask:
    rise = np.diff(values)
    moves = np.flatnonzero(rise)
    turns = moves[1:][rise[moves[1:]] * rise[moves[:-1]] < 0]
    swing = np.abs(np.diff(values[np.concatenate([[0], turns, [-1]])]))
    peaks = np.zeros(len(values), np.bool_)
    peaks[turns[np.minimum(swing[:-1], swing[1:]) > height]] = True
    return peaks
