"""Choosing which pose to show on each frame, when a pose must be held to be seen."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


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
