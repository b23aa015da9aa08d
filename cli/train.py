"""Train the networks in weights/ on videos and speech. A stopped run goes on where it was."""

import argparse
from pathlib import Path

from ..errors import LipwrightError
from ..options.settings import OPTIONS
from ._shared import needing
from ._training import add_tracker, showing_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        type=Path,
        help="with an index.tsv in video, speech and perhaps acting",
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
    origin = parser.add_mutually_exclusive_group()
    origin.add_argument(
        "--start",
        type=Path,
        metavar="DIR",
        help="refine the weights in this folder, in place of training new ones first",
    )
    origin.add_argument(
        "--new-encoder",
        action="store_true",
        help="begin from wav2vec2 itself, in place of the encoder that ships",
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
        from ..training.refinement import Refinement

        pipeline = Pipeline(
            options.corpus,
            options.cache,
            options.device,
            options.seed,
            options.effort,
            options.new_encoder,
        )
        for path in Refinement(pipeline, options.start or pipeline.train()).train(options.out):
            print(path)
