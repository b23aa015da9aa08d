"""Choosing which pose to show on each frame, when a pose must be held to be seen."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .phones import Span


def best_sequence(earned: NDArray[np.float64], holds: ArrayLike, change_cost: float) -> list[int]:
    """The poses that earn most, each kept for at least its number of frames in `holds`.

    `earned[f, p]` is the worth of showing pose p on all frames before f.
    """
    frames, poses = len(earned) - 1, np.arange(earned.shape[1])
    holds = np.broadcast_to(holds, len(poses)).clip(1, frames)
    best = np.full(frames + 1 + holds.max(), -np.inf)  # Its tail stands for before the start.
    best[0] = 0
    starts = np.arange(frames + 1)[:, None] - holds
    forgone = earned[starts.clip(0), poses] + change_cost
    # For each pose, the best score so far of a run that is long enough, and where that run began.
    running, began = np.full(len(poses), -np.inf), np.zeros(len(poses), int)
    last_run = [(0, 0)] * (frames + 1)
    for end in range(1, frames + 1):
        fresh = best[starts[end]] - forgone[end]
        np.copyto(began, starts[end], where=fresh > running)
        np.maximum(running, fresh, out=running)
        scores = running + earned[end]
        pose = int(scores.argmax())
        best[end], last_run[end] = scores[pose], (began[pose], pose)
    sequence: list[int] = []
    while frames:
        start, pose = last_run[frames]
        sequence += [pose] * (frames - start)
        frames = start
    return sequence[::-1]


def earnings(
    spans: Sequence[Span], worth: NDArray[np.float64], edges: NDArray[np.float64]
) -> NDArray[np.float64]:
    """`earned` at each of the frames' `edges`, from each pose's `worth` a second in each span."""
    ends = np.array([spans[0].start, *(span.end for span in spans)])
    totals = np.pad((worth * np.diff(ends)[:, None]).cumsum(axis=0), ((1, 0), (0, 0)))
    return np.stack([np.interp(edges, ends, total) for total in totals.T], axis=1)
