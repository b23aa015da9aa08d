"""Fetch what the model needs, as the Set Up button does, and show the device in use."""

import argparse

from ..runtime.setup import setting_up
from ..runtime.task import finish


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repair", action="store_true", help="download everything again")


def run(options: argparse.Namespace) -> None:
    print(f"Lipwright is ready, on {finish(setting_up(options.repair))}")
