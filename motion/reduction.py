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
    x, key = frames[keyed], np.cumsum(keyed) - 1
    y, s, square, cube = _terms(x, values[keyed], slope[keyed])
    along = frames - x[key]
    played: Values = y[key] + along * (s[key] + along * (square[key] + along * cube[key]))
    return played


def cubic(
    x: Values, y: Values, slope: Values, key: NDArray[np.intp], along: Values
) -> tuple[Values, Values]:
    """The values and the slopes of a curve with these keys, `along` frames after each `key`."""
    y, s, square, cube = (term[key] for term in _terms(x, y, slope))
    played = y + along * (s + along * (square + along * cube))
    return played, s + along * (2 * square + 3 * along * cube)


def _terms(x: Values, y: Values, s: Values) -> tuple[Values, Values, Values, Values]:
    width = np.diff(x)
    chord = np.diff(y) / width
    square = np.append((3 * chord - 2 * s[:-1] - s[1:]) / width, 0)
    return y, s, square, np.append((s[:-1] + s[1:] - 2 * chord) / width**2, 0)


def reduce(frames: Values, values: Values, slope: Values, tolerance: Values, fixed: Mask) -> Mask:
    """The frames to key, `fixed` ones among them, so that each frame is within its `tolerance`."""
    fixed = fixed | _peaks(values, _PEAK_TOLERANCES * tolerance.max())
    fixed[[0, -1]] = True

    def errors(keyed: Mask) -> tuple[Values, Values]:
        """Of each frame, and the worst from each key to the next, in tolerances."""
        error = np.abs(evaluate(frames, values, slope, keyed) - values) / tolerance
        return error, np.maximum.reduceat(error, np.flatnonzero(keyed))

    keyed = fixed.copy()
    while True:
        error, worst = errors(keyed)
        if worst.max() <= 1:
            break
        keyed |= (error > 1) & (error == worst[np.cumsum(keyed) - 1])
    # Later keys make some earlier ones needless. Every other key is tried, so no two interact.
    for parity in (0, 1):
        tried = np.flatnonzero(keyed)[parity::2]
        tried = tried[~fixed[tried]]
        keyed[tried] = False
        keyed[tried] = errors(keyed)[1][np.cumsum(keyed)[tried] - 1] > 1
    return keyed


def _peaks(values: Values, height: float) -> Mask:
    rise = np.diff(values)
    moves = np.flatnonzero(rise)
    turns = moves[1:][rise[moves[1:]] * rise[moves[:-1]] < 0]
    swing = np.abs(np.diff(values[np.r_[0, turns, -1]]))
    peaks = np.zeros(len(values), np.bool_)
    peaks[turns[np.minimum(swing[:-1], swing[1:]) > height]] = True
    return peaks
