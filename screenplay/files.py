"""A script that is given as words or as a file."""

import os
import re
from pathlib import Path

from ..common.files import is_file, read_text
from ..errors import LipwrightError

MOST_CHARACTERS = 1_000_000
"""Subtitles for the longest sound that can be heard."""
SUFFIXES = (".txt", ".srt", ".vtt", ".ass", ".ssa", ".fountain")
_OTHER_SUFFIXES = (".doc", ".docx", ".fdx", ".odt", ".pages", ".pdf", ".rtf")
_MOST_BYTES_PER_CHARACTER = 4
_PATH = re.compile(
    r"""
      (\.{0,2}|~|//|[A-Za-z]:)[/\\]\S.*      # from a root
    | [^\s/\\]+[/\\].*\.[A-Za-z]\w{1,7}      # a folder, and a suffix
    | \S+\.(csv|json|lab|lrc|md|sbv|sub|text|tsv|ttml|xml)
    """,
    re.VERBOSE,
)


def script_from(given: str, folder: Path) -> str:
    """The text of the file that `given` names, from `folder`; or else `given` itself."""
    check_size(given)
    return read_script_file(path) if (path := file_named(given, folder)) else given


def script_beside(sound: Path) -> str:
    """The text of the script that has the sound's name, if there is one."""
    paths = (sound.parent / f"{sound.stem}{suffix}" for suffix in SUFFIXES)
    return next((read_script_file(path) for path in paths if is_file(path)), "")


def file_named(given: str, folder: Path) -> Path | None:
    """The file that is meant, whether or not it exists. None if these are the words themselves."""
    name = given.strip().strip('"')
    if not name or "\n" in name or "\0" in name:
        return None
    # Blender starts a relative path with //, and Windows writes backslashes.
    plain = name.removeprefix("//").replace("\\", os.sep)
    path = folder / os.path.expanduser(plain)  # noqa: PTH111 - Path's may raise.
    is_meant = name.lower().endswith(SUFFIXES + _OTHER_SUFFIXES) or _PATH.fullmatch(name)
    return path if is_meant or is_file(path) else None


def check_size(script: str) -> None:
    if len(script) > MOST_CHARACTERS:
        raise _too_long("The script")


def read_script_file(path: Path) -> str:
    if not is_file(path):
        raise LipwrightError(f"There is no script at {path}. Check the path.")
    if path.suffix.lower() in _OTHER_SUFFIXES:
        raise LipwrightError(f"{path} is not plain text. Save it as a .txt file in UTF-8.")
    too_large = path.stat().st_size > MOST_CHARACTERS * _MOST_BYTES_PER_CHARACTER
    try:
        if too_large or len(text := read_text(path)) > MOST_CHARACTERS:
            raise _too_long(path)
    except OSError as error:
        raise LipwrightError(f"{path} cannot be read ({error.strerror}). Check it.") from error
    return text


def _too_long(name: object) -> LipwrightError:
    return LipwrightError(
        f"{name} is over {MOST_CHARACTERS:,} characters long. Give only this recording's words."
    )
