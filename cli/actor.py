"""Fine-tune the mouth on your own actor's captures, as a model for --model and the Actor list."""

import argparse
import os

from ..errors import LipwrightError
from ..options.actors import actor_path
from ..options.settings import OPTIONS, Settings
from ._shared import add_options, needing, say
from ._training import add_captures, find_captures, showing_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_captures(parser)
    parser.add_argument(
        "--name",
        default="",
        help="of the model, or a path that ends in .safetensors (default: the speaker or folder)",
    )
    parser.add_argument("--replace", action="store_true", help="if there is one of that name")
    add_options(parser, {"device": OPTIONS["device"]}, Settings)


def run(options: argparse.Namespace) -> None:
    first = options.captures[0].resolve()
    path = actor_path(options.name or options.speaker or (first.stem, first.name)[first.is_dir()])
    if os.path.exists(path) and not options.replace:  # noqa: PTH110 - it never raises.
        raise LipwrightError(f"{path} is there already. Choose another --name, or add --replace.")
    nearest = next(each for each in path.absolute().parents if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):  # Better known before the work.
        raise LipwrightError(f"{path} cannot be written. Choose another place with --name.")
    with needing("train"), showing_progress():
        from ..inference.engine import Engine
        from ..training.actor import train_actor

        sources = find_captures(options, "train")
        report = train_actor(
            Engine(options.device), sources, path, lambda why: say(f"Left out: {why}")
        )
    print(f"{report}\nSaved {path}")
