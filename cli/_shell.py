"""What the command line does where the shell does not, as on Windows."""

import argparse
import errno
import glob
import io
import os
import sys
from pathlib import Path


def expand_wildcards(options: argparse.Namespace) -> None:
    """Expand wildcards in every list of paths.

    One that exists or matches nothing stays as it was typed.
    """
    for name, value in vars(options).items():
        if isinstance(value, list) and all(isinstance(each, Path) for each in value):
            setattr(options, name, [found for each in value for found in _matches(each)])


def _matches(path: Path) -> list[Path]:
    pattern = str(path).replace("[", "[[]")  # Brackets are common in folders' names.
    found = [] if os.path.exists(path) else sorted(glob.glob(pattern))  # noqa: PTH110, PTH207
    return [Path(each) for each in found] or [path]


def print_any_text() -> None:
    """Windows gives a pipe or a file the local code page, which lacks most of the world's names."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8":
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def reader_has_gone(error: OSError) -> bool:
    """Whether an error is that of printing to a closed pipe. If so, the rest is printed nowhere."""
    is_windows_way = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
    if has_gone := isinstance(error, BrokenPipeError) or is_windows_way:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return has_gone
