"""2D mouth cues as stretches of time."""

import itertools

import numpy as np

from ..clips import Clip
from ..performance import Times
from ..phones import Span

_RHUBARB_RATE = 100


def cue_runs(clip: Clip, times: Times, cue_set: str) -> list[tuple[int, int, str]]:
    """Each cue, with the index of its first time and of the one after its last."""
    runs, start = [], 0
    for name, run in itertools.groupby(clip.cues(times, cue_set)):
        runs.append((start, start := start + len(list(run)), name))
    return runs


def rhubarb_spans(clip: Clip) -> list[Span]:
    """The cues in hundredths of a second whatever the frame rate, as Rhubarb's own are."""
    count = max(1, round(clip.seconds * _RHUBARB_RATE))
    times = (np.arange(count) + 0.5) / _RHUBARB_RATE
    return [
        Span(start / _RHUBARB_RATE, end / _RHUBARB_RATE, name)
        for start, end, name in cue_runs(clip, times, "rhubarb")
    ]
