"""Make a character in a scene speak a sound, and save the scene under a new name."""

import argparse
from pathlib import Path

from ..batch.jobs import SCENE_FORMATS
from ..errors import LipwrightError
from ._jobs import add_row_options, row_for, run_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sound", type=Path, metavar="AUDIO")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="OUT.blend", help="or a .mp4, .glb or .fbx"
    )
    add_row_options(parser, needs_scene=True)


def run(options: argparse.Namespace) -> int:
    if options.out.suffix.lower().removeprefix(".") not in SCENE_FORMATS:
        raise LipwrightError(
            f"{options.out} is not a .blend, .mp4, .glb or .fbx file. Give --out such an ending."
        )
    return run_rows(options, [row_for(options, options.sound, options.out)], remember=False)
