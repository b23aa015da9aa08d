"""What `track` and `train` share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import LipwrightError


def add_tracker(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tracker",
        type=Path,
        metavar="FILE",
        help="MediaPipe's face_landmarker.task (default: download it from Google)",
    )


@contextmanager
def training_packages() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise LipwrightError(
            f'This needs the package {error.name}. Run pip install ".[train]" in the checkout.'
        ) from error
