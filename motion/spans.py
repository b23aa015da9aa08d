"""Stretches of frames or seconds, as rows of a first and a last that are both included."""

from typing import Any

import numpy as np

from .reduction import Values

EVERYWHERE = np.array([[-1e9, 1e9]])
NOWHERE = np.zeros((0, 2))


def spans_of(pairs: Any) -> Values:
    return np.reshape(np.asarray(pairs, np.float64), (-1, 2))


def united(*parts: Values, gap: float = 0.0) -> Values:
    """Sort spans, and join those that are at most `gap` apart."""
    spans = np.concatenate(parts)
    if len(spans) < 2:
        return spans
    firsts, lasts = np.sort(spans, axis=0).T
    apart = firsts[1:] - lasts[:-1] > gap
    return np.column_stack([firsts[np.r_[True, apart]], lasts[np.r_[apart, True]]])


def overlap(spans: Values, others: Values) -> Values:
    first = np.maximum(spans[:, None, 0], others[:, 0])
    last = np.minimum(spans[:, None, 1], others[:, 1])
    return np.column_stack([first[first <= last], last[first <= last]])


def minus(spans: Values, holes: Values) -> Values:
    """What is left shares its edges with the holes, but is never just such an edge."""
    if not len(holes):
        return spans
    edges = united(holes).ravel()
    left = overlap(spans, np.r_[-np.inf, edges, np.inf].reshape(-1, 2))
    return left[(left[:, 0] < left[:, 1]) | ~np.isin(left[:, 0], edges)]
