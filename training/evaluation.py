"""Engines side by side, on the same captures."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..inference.engine import Engine
from ..inference.rates import SAMPLE_RATE
from ..options.settings import Settings
from .captures import Capture
from .metrics import Scores, pooled, score, score_still

STILL = "still face"


class Result(NamedTuple):
    clips: list[Scores]
    speed: float | None
    """Seconds of sound for each second that the loaded engine took."""

    @property
    def scores(self) -> Scores:
        return pooled(self.clips)


def evaluate(engine: Engine, captures: Sequence[Capture], settings: Settings) -> Result:
    engine.perform(captures[0].samples[:SAMPLE_RATE], settings)  # It loads what it needs.
    clips, spent_seconds = [], 0.0
    for capture in captures:
        engine.forget()
        start = time.perf_counter()
        performance = engine.perform(capture.samples, settings)
        spent_seconds += time.perf_counter() - start
        clips.append(score(performance, capture.motion, settings))
    return Result(clips, sum(len(each.samples) for each in captures) / SAMPLE_RATE / spent_seconds)


def still_face(captures: Sequence[Capture]) -> Result:
    return Result([score_still(each.motion) for each in captures], None)


def table(results: Mapping[str, Result]) -> str:
    """The results as a Markdown table."""
    rows = [["Engine", "LVE (mm)", "FDD (mm)", "MOD (mm)", "BA", "Speed"]]
    for name, result in results.items():
        figures = [f"{value:.2f}".replace("nan", "-") for value in result.scores[:-1]]
        rows.append([name, *figures, f"{result.speed:.1f}x" if result.speed else "-"])
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
