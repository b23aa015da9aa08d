"""Choosing which of an actor's footage to learn from, and trying the result on the rest."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...errors import LipwrightError
from ...inference.engine import Engine
from ...motion.face import mix
from ...motion.lips import REFERENCE
from ...motion.performance import RATE, Floats
from ...motion.phones import BILABIALS
from ...options.settings import Settings
from ..captures import Capture
from ..metrics import pooled, score_motion

LEAST_SECONDS = 20
_PIECE_FRAMES = 8 * RATE
_HELD_OUT_EVERY = 7
_LEAST_AGREEMENT = 0.2
"""The correlation of the captured opening with the one that the sound suggests."""
_SEALED_MM = 1.0
_MOST_SEALS_LOST = 0.05
_WIDE_PERCENTILE = 92


class Trial(NamedTuple):
    lve_mm: float
    mod_mm: float
    opening_mm: float
    """The mean opening on wide vowels."""
    sealed: int
    bilabials: int

    def shortfall(self, before: "Trial") -> str:
        """Why this is no improvement, if it is not."""
        if not self.lve_mm < before.lve_mm:
            return f"its LVE is {self.lve_mm:.2f} mm, against {before.lve_mm:.2f} before"
        if before.sealed - self.sealed > max(1, _MOST_SEALS_LOST * self.bilabials):
            return f"it seals {self.sealed} of the p, b and m, against {before.sealed} before"
        return ""


def usable_pieces(engine: Engine, captures: Sequence[Capture]) -> tuple[list[Capture], list[str]]:
    """A few seconds each, and why any were left out."""
    pieces, problems, first_with = [], [], dict[bytes, str]()
    for capture in captures:
        # A copy could be both learned and held out.
        first = first_with.setdefault(hashlib.sha256(capture.samples.data).digest(), capture.name)
        if first != capture.name:
            problems.append(f"{capture.name} has the same sound as {first}, which is used.")
            continue
        unfit_seconds = []
        for start_seconds, piece in _pieces(capture):
            if _agrees(engine, piece):
                pieces.append(piece)
            else:
                unfit_seconds.append((start_seconds, start_seconds + len(piece.motion.seen) / RATE))
        if unfit_seconds:
            spans = ", ".join(f"{start:.0f} to {end:.0f} s" for start, end in unfit_seconds)
            spans = spans if len(unfit_seconds) < 6 else f"{len(unfit_seconds)} stretches"
            problems.append(
                f"{capture.name} shows no face speaking in time with its sound, in {spans}."
            )
    return pieces, problems


def hold_out(pieces: Sequence[Capture]) -> tuple[list[Capture], list[Capture]]:
    """The pieces to learn from and those to try, which are spread evenly through the footage."""
    if (seconds := seen_seconds(pieces)) < LEAST_SECONDS:
        raise LipwrightError(
            f"Only {seconds:.0f} s of the captures can be used. "
            f"Give at least {LEAST_SECONDS} s of speech, and a few minutes if you can."
        )
    count = max(1, round(len(pieces) / _HELD_OUT_EVERY))
    held = {int((each + 0.5) * len(pieces) / count) for each in range(count)}
    learned = [piece for number, piece in enumerate(pieces) if number not in held]
    return learned, [pieces[number] for number in sorted(held)]


def seen_seconds(captures: Sequence[Capture]) -> float:
    return sum(int(each.motion.seen.sum()) for each in captures) / RATE


def try_model(engine: Engine, captures: Sequence[Capture], model: str) -> Trial:
    settings = Settings(engine="precise", model=model)
    scores, gaps_mm, nearest_mm = [], [], []
    for capture in captures:
        performance, times = engine.perform(capture.samples, settings), capture.motion.times
        face = mix(performance, times, settings)
        gap_mm = REFERENCE.gap_mm(face.weights)
        scores.append(score_motion(face.weights, face.head, capture.motion))
        gaps_mm.append(gap_mm[capture.motion.seen])
        nearest_mm += [
            gap_mm[abs(times - (start + end) / 2) <= (end - start) / 2 + 1 / RATE].min(initial=99)
            for start, end, name in performance.phones
            if name in BILABIALS
        ]
    mean, sealed = pooled(scores), sum(bool(each < _SEALED_MM) for each in nearest_mm)
    return Trial(mean.lve_mm, mean.mod_mm, _opening_mm(gaps_mm), sealed, len(nearest_mm))


def own_opening_mm(captures: Sequence[Capture]) -> float:
    return _opening_mm([REFERENCE.gap_mm(x.motion.weights[x.motion.seen]) for x in captures])


def _opening_mm(gaps_mm: list[Floats]) -> float:
    return float(np.percentile(np.concatenate(gaps_mm), _WIDE_PERCENTILE))


def _pieces(capture: Capture) -> Iterator[tuple[float, Capture]]:
    frames = len(capture.motion.seen)
    for start, end in pairwise(np.linspace(0, frames, -(-frames // _PIECE_FRAMES) + 1, dtype=int)):
        yield start / RATE, capture.cut(start, end)


def _agrees(engine: Engine, piece: Capture) -> bool:
    """Whether the face fits the sound.

    It does not where it is dubbed or far out of sync, or where somebody else speaks.
    """
    settings, seen = Settings(engine="precise"), piece.motion.seen
    if seen.sum() < RATE / 2:
        return False
    face = mix(engine.perform(piece.samples, settings), piece.motion.times, settings)
    gaps_mm = [REFERENCE.gap_mm(each[seen]) for each in (face.weights, piece.motion.weights)]
    return bool(np.ptp(gaps_mm, axis=1).all() and np.corrcoef(gaps_mm)[0, 1] > _LEAST_AGREEMENT)
