"""What several commands share: their messages, and the options made from `settings.OPTIONS`."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import LipwrightError
from ..options.paths import located
from ..options.settings import OPTIONS, Option, Settings
from ..screenplay.files import script_beside, script_from

_METAVARS = {"language": "CODE", "direction": "WORDS"}


def say(message: object) -> None:
    print(f"lipwright: {message}", file=sys.stderr)


@contextmanager
def needing(extra: str = "") -> Iterator[None]:
    """Wrap this round the imports of a command that runs a model itself, or uses an `extra`'s
    packages.
    """
    from ..runtime.worker import THREADS

    for name, value in THREADS.items():
        os.environ.setdefault(name, value)
    try:
        yield
    except ModuleNotFoundError as error:
        wanted = f'".[{extra}]"' if extra else "."
        raise LipwrightError(
            f"This needs the package {error.name}. Run pip install {wanted} in the checkout, "
            "and use the command outside Blender."
        ) from error


def check_size(pixels: int, most: int) -> None:
    """Refuse a size that a movie cannot have."""
    if pixels not in range(64, most + 1, 2):
        raise LipwrightError(f"--size is {pixels}. Give an even number from 64 to {most}.")


def add_settings(parser: argparse.ArgumentParser) -> None:
    add_options(parser.add_argument_group("performance"), OPTIONS, Settings)


def add_options(group: Any, options: dict[str, Option], defaults: type) -> None:
    for name, option in options.items():
        flag, default = "--" + name.replace("_", "-"), getattr(defaults, name)
        about = option.help.replace("%", "%%")
        if name == "transcript":
            about += ". Give text or a file (default: a .txt or subtitles beside the sound)"
            group.add_argument(flag, "--script", metavar="TEXT_OR_FILE", help=about)
        elif isinstance(default, bool):
            action = argparse.BooleanOptionalAction
            group.add_argument(flag, action=action, default=default, help=about)
        else:
            group.add_argument(
                flag,
                type=type(default),
                default=default,
                choices=option.choices or None,
                metavar=_METAVARS.get(name, None if isinstance(default, str) else "N"),
                help=f"{about} (default: {default})",
            )


def settings_for(options: argparse.Namespace, sound: Path) -> Settings:
    values = {name: getattr(options, name) for name in OPTIONS}
    values["transcript"] = _script(options.transcript, sound)
    return located(Settings(**values), Path())


def _script(given: str | None, sound: Path) -> str:
    return script_beside(sound) if given is None else script_from(given, Path())
