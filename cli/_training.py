"""What the commands that track, train and evaluate share."""

import argparse
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..training.captures import Source


def add_tracker(parser: argparse.ArgumentParser) -> None:
    """The tracker is built in. Scripts that were written for 0.1.0 may still name one."""
    parser.add_argument("--tracker", help=argparse.SUPPRESS)


def add_captures(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "captures",
        nargs="+",
        type=Path,
        metavar="CAPTURES",
        help="videos, track files, Live Link Face takes, VOCASET, BIWI, or folders of them",
    )
    parser.add_argument(
        "--speaker", default="", metavar="ID", help="only this one of an index or a mesh set"
    )
    add_tracker(parser)
    parser.add_argument(
        "--cache",
        type=Path,
        metavar="DIR",
        help="where tracked videos are remembered (default: in the user's cache folder)",
    )


def find_captures(options: argparse.Namespace, split: str) -> list["Source"]:
    from ..training.cache import Cache
    from ..training.captures.finder import Finder

    cache = Cache.at(options.cache)
    return Finder(cache, split).find(options.captures, options.speaker)


@contextmanager
def showing_progress() -> Iterator[None]:
    progress = logging.getLogger(f"{__name__.rsplit('.', 2)[0]}.training")
    progress.setLevel(logging.INFO)
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: not record.getMessage().startswith("Making landmarks/"))
    progress.addHandler(handler)
    try:
        yield
    finally:
        progress.removeHandler(handler)
