"""Make a character in a scene speak a sound, and save the scene under a new name.

A character that has a take keeps its options, but for those that are given.
"""

import argparse
from pathlib import Path

from ..batch.jobs import is_shot
from ..errors import LipwrightError
from ..options.exports import SCENE_FORMATS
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
    if is_shot(options.sound):
        raise LipwrightError(f"{options.sound} is a scene. Give a sound, and the scene as --scene.")
    return run_rows(options, [row_for(options, options.sound, options.out)], remember=False)
