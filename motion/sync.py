"""Judging sync: from how well each moment of sound fits the lips at each delay, to a verdict."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arkit import columns
from .lips import REFERENCE
from .performance import RATE, Floats, Times

MEASURES = ("gap_mm", "width_mm", "rounding", "tuck")
REACH = 26
DELAYS = np.arange(-REACH, REACH + 1) / RATE
"""The seconds by which the lips may be late. The outermost only show that the best is inside."""

IN_SYNC_SECONDS = 0.03
"""Real speakers differ by this much in how far their lips lead their sound."""
MISMATCH = "the mouth does not follow this sound within half a second"

_LEAST_SPEECH = RATE // 2
_LEAST_MOVE_MM = 0.3
_SURE = 3.0
"""Sync is sure when the best delay's lead over the average, times the root of the samples of
speech, reaches this.
"""
_RIVAL_SHARE, _RIVAL_DISTANCE = 0.85, 5
_WEAK, _WEAK_WINDOW = 0.2, 41
_SHORTEST_WEAK, _SHORTEST_GOOD = 15, 20


def lip_measures(weights: Floats) -> Floats:
    """(..., 52) to (..., len(MEASURES)): what nearly any rig can show of speech."""
    rounding = weights[..., columns("mouthPucker", "mouthFunnel")].sum(axis=-1)
    tuck = weights[..., columns("mouthRollLower")[0]]
    gap_mm, width_mm = REFERENCE.gap_mm(weights).clip(0), REFERENCE.width_mm(weights)
    return np.stack([gap_mm, width_mm, rounding, tuck], axis=-1).astype(np.float32)


class Evidence(NamedTuple):
    """A row for each sample of sound in which there is speech."""

    times: Times
    """When it is heard, on the lips' clock."""
    fit: Floats
    """(samples, len(DELAYS)) from -1 to 1. It is NaN where the lips are not known."""
    moves_mm: Floats
    """How far the lips move in the moments round it."""

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return whole.rows(whole.times.argsort(kind="stable"))

    def rows(self, chosen: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Evidence":
        return Evidence(self.times[chosen], self.fit[chosen], self.moves_mm[chosen])

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, self.times, self.fit.astype(np.float16), self.moves_mm)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Evidence":
        with np.load(io.BytesIO(data)) as stored:
            times, fit, moves_mm = stored.values()
        return cls(times, fit.astype(np.float32), moves_mm)


class Stretch(NamedTuple):
    start: float
    end: float
    late_seconds: float | None
    """How late the lips are here, if they do fit at another delay."""


@dataclass(frozen=True)
class Verdict:
    late_seconds: float | None
    """How far the lips lag the sound. None if that cannot be told."""
    score: float
    """How well they fit at their best delay: about 0 for another line, and at most 1."""
    doubt: str = ""
    """Why the delay cannot be told."""

    @property
    def correction_seconds(self) -> float:
        """How much later the lips should be. It is 0 unless they are surely out of sync."""
        late = self.late_seconds or 0.0
        return -late if abs(late) > IN_SYNC_SECONDS else 0.0


def judge(evidence: Evidence) -> Verdict:
    known = ~np.isnan(evidence.fit)
    if known[:, REACH].sum() < _LEAST_SPEECH:
        return Verdict(None, 0, "there is too little speech")
    if evidence.moves_mm.max() < _LEAST_MOVE_MM:
        return Verdict(None, 0, "the mouth does not move")
    fit = evidence.fit[known.any(axis=1)]
    usual = np.nanmean(fit, axis=1, keepdims=True)
    leads = np.nansum(fit - usual, axis=0) / len(fit)
    best = int(leads.argmax())
    score = float(leads[best] + usual.mean())
    if leads[best] * np.sqrt(len(fit)) < _SURE or best in (0, 2 * REACH):
        return Verdict(None, score, MISMATCH)
    if (
        leads[np.abs(DELAYS - DELAYS[best]) * RATE > _RIVAL_DISTANCE].max()
        > _RIVAL_SHARE * leads[best]
    ):
        return Verdict(None, score, "the mouth fits the sound about as well at two different times")
    before, peak, after = leads[best - 1 : best + 2]
    between = (after - before) / (2 * (2 * peak - before - after) + 1e-9)
    return Verdict(float(DELAYS[best] + between / RATE), score)


def weak_stretches(evidence: Evidence, late_seconds: float) -> list[Stretch]:
    """Where the lips would fit the speech badly even if they were not `late_seconds` late."""
    best = REACH + round(late_seconds * RATE)
    near = np.fmax.reduce(evidence.fit[:, max(best - 1, 0) : best + 2], axis=1)
    rows = np.flatnonzero(~np.isnan(near))
    times = evidence.times[rows]
    first, end = (
        np.searchsorted(times, times + side * _WEAK_WINDOW / RATE / 2) for side in (-1, 1)
    )
    totals = np.append(0, near[rows].cumsum(dtype=np.float64))
    weak = rows[(totals[end] - totals[first]) / (end - first) < _WEAK]
    breaks = np.flatnonzero(np.diff(evidence.times[weak]) > _SHORTEST_GOOD / RATE) + 1
    return [
        Stretch(
            float(evidence.times[run[0]]),
            float(evidence.times[run[-1]]),
            judge(evidence.rows(slice(run[0], run[-1] + 1))).late_seconds,
        )
        for run in np.split(weak, breaks)
        if len(run) >= _SHORTEST_WEAK
    ]
