"""Check Lipwright's files, run each engine on a short line, and show the device in use."""

import argparse

from ..options.settings import OPTIONS, Settings
from ..runtime.task import finish
from ._shared import add_options, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, {"device": OPTIONS["device"]}, Settings)
    # Scripts written for 0.1.0 may give it. There is nothing left to download again.
    parser.add_argument("--repair", action="store_true", help=argparse.SUPPRESS)


def run(options: argparse.Namespace) -> None:
    from ..runtime.worker import WORKER

    finish(WORKER.test(options.device))
    if WORKER.notice:
        say(WORKER.notice)
    print(f"Lipwright is ready, on {WORKER.description}")
