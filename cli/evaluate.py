"""Measure the engines, and a still face, against captures: LVE, FDD, MOD, BA and speed."""

import argparse
import json
import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..common.files import replacing
from ..errors import LipwrightError
from ..options.actors import find_actor
from ..options.settings import OPTIONS, Settings
from ._shared import add_options, needing, say
from ._training import add_captures, find_captures, showing_progress

if TYPE_CHECKING:
    from ..training.evaluation import Result
    from ..training.metrics import Scores

FORMAT_VERSION = 1
_SHARED = {name: OPTIONS[name] for name in OPTIONS if name not in ("engine", "model", "transcript")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_captures(parser)
    parser.add_argument("--split", default="dev", help="the rows of an index (default: dev)")
    parser.add_argument(
        "--engine",
        action="append",
        choices=OPTIONS["engine"].choices,
        help="may be given several times (default: all)",
    )
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="ACTOR",
        help="add rows for an actor's model, by name or path. May be given several times",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write each clip's figures")
    add_options(parser.add_argument_group("performance"), _SHARED, Settings)


def run(options: argparse.Namespace) -> int:
    shared = Settings(**{name: getattr(options, name) for name in _SHARED})
    rows = {
        f"{name}, {model}" if model else name: replace(shared, engine=name, model=model)
        for name in options.engine or OPTIONS["engine"].choices
        for model in ["", *options.model]
        if not (model and name == "streaming")  # It has no use for an actor's model.
    }
    for model in options.model:
        find_actor(model)
    with needing("train"), showing_progress():
        from ..inference.engine import Engine
        from ..training import evaluation
        from ..training.captures import read_captures

        sources, engine = find_captures(options, options.split), Engine(shared.device)
        captures, problems = read_captures(sources, engine)
    for problem in problems:
        say(problem)
    if not captures:
        raise LipwrightError("None of the captures can be used.")
    results = {evaluation.STILL: evaluation.still_face(captures)}
    results |= {name: evaluation.evaluate(engine, captures, each) for name, each in rows.items()}
    seconds = results[evaluation.STILL].scores.seconds
    print(f"{len(captures)} clips, {seconds:.0f} s, on {engine.description}\n")
    print(evaluation.table(results))
    if options.json:
        _write(options.json, results, [each.name for each in captures], problems)
    return int(bool(problems))


def _write(path: Path, results: dict[str, "Result"], clips: list[str], problems: list[str]) -> None:
    def figures(scores: "Scores") -> dict[str, float | None]:
        return {name: None if math.isnan(x) else x for name, x in scores._asdict().items()}

    engines = {
        name: {
            **figures(result.scores),
            "speed": result.speed,
            "clips": dict(zip(clips, map(figures, result.clips), strict=True)),
        }
        for name, result in results.items()
    }
    report = {"version": FORMAT_VERSION, "engines": engines, "left_out": problems}
    with replacing(path) as partial:
        partial.write_bytes(json.dumps(report, indent=1).encode())
