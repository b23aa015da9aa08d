"""The options that several commands share, made from `settings.OPTIONS`."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any

from ..errors import LipwrightError
from ..files import read_text
from ..references import located
from ..settings import OPTIONS, Option, Settings


def say(message: object) -> None:
    print(f"lipwright: {message}", file=sys.stderr)


def add_settings(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument_group("performance"), OPTIONS, Settings)


def add_options(group: Any, options: dict[str, Option], defaults: type) -> None:
    for name, option in options.items():
        flag, default = "--" + name.replace("_", "-"), getattr(defaults, name)
        about = option.help.replace("%", "%%")
        if name == "transcript":
            about += ": text, or a file (default: the .txt beside the sound)"
            group.add_argument(flag, metavar="TEXT_OR_FILE", help=about)
        elif isinstance(default, bool):
            action = argparse.BooleanOptionalAction
            group.add_argument(flag, action=action, default=default, help=about)
        else:
            group.add_argument(
                flag,
                type=type(default),
                default=default,
                choices=option.choices or None,
                metavar=None if option.choices or isinstance(default, str) else "N",
                help=f"{about} (default: {default})",
            )


def settings_for(options: argparse.Namespace, sound: Path) -> Settings:
    values = {name: getattr(options, name) for name in OPTIONS}
    values["transcript"] = _script(options.transcript, sound)
    return located(Settings(**values), Path())


def _script(given: str | None, sound: Path) -> str:
    path = sound.parent / f"{sound.stem}.txt" if given is None else Path(given)
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a long sentence.
        return read_text(path)
    if given and given.lower().endswith(".txt"):
        raise LipwrightError(f"There is no script at {given}. Check the path.")
    return given or ""
