"""Train the networks in weights/ on videos and speech. A stopped run goes on where it was."""

import argparse
from pathlib import Path

from ..errors import LipwrightError
from ..options.settings import OPTIONS
from ._shared import needing
from ._training import add_tracker, showing_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", type=Path, help="a folder with video/index.tsv and speech/index.tsv"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where the weights go"
    )
    add_tracker(parser)
    parser.add_argument(
        "--cache",
        type=Path,
        metavar="DIR",
        help="for tracks, features and checkpoints (default: in the user's cache folder)",
    )
    parser.add_argument(
        "--new-encoder",
        action="store_true",
        help="distil the front end too, in place of using the frozen one",
    )
    parser.add_argument("--device", choices=OPTIONS["device"].choices, default="auto")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument(
        "--effort",
        type=float,
        default=1.0,
        metavar="N",
        help="scales every stage's steps (default: 1)",
    )


def run(options: argparse.Namespace) -> None:
    if not (0 < options.effort <= 1000 and options.seed >= 0):
        raise LipwrightError("--effort must be above 0 and at most 1000, and --seed not negative.")
    with needing("train"), showing_progress():
        from ..training.pipeline import Pipeline

        pipeline = Pipeline(
            options.corpus,
            options.tracker,
            options.cache,
            options.device,
            options.seed,
            options.effort,
            options.new_encoder,
        )
        for path in pipeline.train(options.out):
            print(path)
