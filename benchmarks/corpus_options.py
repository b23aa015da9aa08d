"""The options of the benchmarks that read a corpus, and share training's cache."""

import argparse
from pathlib import Path


def corpus_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--cache", type=Path, help="training's (default: the user's cache folder)")
    return parser
