"""Reading a Performance's layers at the times of frames, and easing between values."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .performance import RATE, Floats, Times

_PIECE = 1000
_SHORT = 100
"""Up to this many samples, as in a step of a stream, numpy's calls cost more than its sums."""


def frame_times(seconds: float, fps: float) -> Times:
    """The frames that cover a sound which starts on frame 0."""
    return np.arange(math.ceil(seconds * fps - 1e-6) + 1, dtype=np.float64) / fps


def ramp(values: ArrayLike, start: float, end: float) -> NDArray[Any]:
    """Returns 0 at `start`, easing to 1 at `end`."""
    share = ((np.asarray(values) - start) / (end - start)).clip(0, 1)
    return share * share * (3 - 2 * share)


def sample(layer: Floats, times: Times) -> Floats:
    """Interpolate (samples, ...) to (frames, ...). The ends are held."""
    position = (times * RATE).clip(0, len(layer) - 1)
    before = position.astype(np.intp)
    after = np.minimum(before + 1, len(layer) - 1)
    share = (position - before).astype(np.float32).reshape(-1, *[1] * (layer.ndim - 1))
    return layer[before] * (1 - share) + layer[after] * share


def sample_peaks(envelope: Floats, times: Times) -> Floats:
    """Sample an envelope so that a peak that falls between frames shows in full on the
    nearest one.
    """
    values = sample(envelope, times)
    if len(times) < 2:
        return values
    # Runs of equal samples count as one, so that a flat top is a peak at its middle.
    starts = np.flatnonzero(np.diff(envelope, prepend=np.nan))
    ends = np.append(starts[1:], len(envelope)) - 1
    levels = envelope[starts]
    is_peak = (np.diff(levels, prepend=0) > 0) & (np.diff(levels, append=0) < 0)
    peak_times = (starts + ends)[is_peak] / 2 / RATE
    edges = np.r_[
        times[0] - (times[1] - times[0]) / 2,
        (times[:-1] + times[1:]) / 2,
        times[-1] + (times[-1] - times[-2]) / 2,
    ]
    frames = np.searchsorted(edges, peak_times) - 1
    shown = (frames >= 0) & (frames < len(times))
    np.maximum.at(values, frames[shown], levels[is_peak][shown])
    return values


def blur(values: NDArray[Any], spread: float) -> NDArray[Any]:
    """Smooth (samples, ...) by a Gaussian of `spread` samples. The ends are held."""
    reach = math.ceil(3 * spread)
    return convolved(values, np.exp(-0.5 * (np.arange(-reach, reach + 1) / spread) ** 2))


def convolved(values: NDArray[Any], kernel: Times) -> NDArray[Any]:
    """Average (samples, ...) under a kernel of odd length. The ends are held."""
    columns = values.reshape(len(values), -1)
    if len(values) <= _SHORT:
        smooth = kernel[::-1] / kernel.sum() @ columns[around(len(values), len(kernel) // 2)]
        return smooth.astype(values.dtype).reshape(values.shape)
    smooth = np.zeros_like(columns)
    for column in np.flatnonzero(columns.any(axis=0)):
        padded = np.pad(columns[:, column], len(kernel) // 2, "edge")
        smooth[:, column] = np.convolve(padded, kernel / kernel.sum(), "valid")
    return smooth.reshape(values.shape)


def around(samples: int, reach: int) -> NDArray[np.intp]:
    """(samples, 2 * reach + 1): the rows round each one. The ends are held."""
    rows = np.arange(samples)[:, None] + np.arange(-reach, reach + 1)
    return np.minimum(np.maximum(rows, 0), samples - 1)


def runs(mask: NDArray[np.bool_], bridge: int = 0) -> NDArray[np.intp]:
    """(runs, 2) the first row and the end of each. A gap of up to `bridge` rows does not count."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    gaps = edges[1:-1].reshape(-1, 2)
    return np.r_[edges[:1], gaps[gaps[:, 1] - gaps[:, 0] > bridge].ravel(), edges[-1:]].reshape(
        -1, 2
    )


def swollen(curve: NDArray[Any], before: int, after: int) -> NDArray[Any]:
    """Ease each value of (samples,) in over the samples `before` it, and out over those
    `after` it.
    """
    lags = np.arange(-after, before + 1)
    shares = ramp(np.abs(lags) / np.where(lags < 0, after + 1, before + 1), 1, 0)
    padded = np.pad(curve, (after, before + 1))  # One more, so that even no samples have a row.
    near = np.lib.stride_tricks.sliding_window_view(padded, len(lags))[:-1]
    pieces = np.array_split(near, len(near) // _PIECE + 1)
    return np.concatenate([(x * shares.astype(x.dtype)).max(axis=1, initial=0) for x in pieces])


def distance_to(moments: ArrayLike, times: Times) -> Times:
    """The distance from each time to the nearest of the rising `moments`.

    It is infinite if there are none.
    """
    moments = np.r_[-np.inf, moments, np.inf]
    after = np.searchsorted(moments, times)
    return np.minimum(moments[after] - times, times - moments[after - 1])
