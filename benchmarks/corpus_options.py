"""The options of the benchmarks that read a corpus, and share training's cache."""

import argparse
from pathlib import Path

from lipwright.cli._training import add_tracker


def corpus_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path)
    add_tracker(parser)
    parser.add_argument("--cache", type=Path, help="training's (default: the user's cache folder)")
    return parser
