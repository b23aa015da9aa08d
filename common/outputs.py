"""The record of each file that Lipwright makes, so that it never replaces anyone else's work.

Each file has a record of its own, in a folder beside it, so machines never write to one record.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import LipwrightError
from .files import file_version, is_file, replacing

_VERSION = 1
OVERWRITE = "turn on Overwrite"


def identity(path: Path) -> str:
    """The same for all ways to name a file, on disks that ignore case as well."""
    return os.path.realpath(path).casefold()


def is_ours(path: Path) -> bool:
    """Whether it is just as Lipwright made it. Replacing an empty file loses nothing either."""
    if not is_file(path) or not path.stat().st_size:
        return True
    record = read_record(path) or {}
    return digest(path) in (record.get("output"), record.get("former"))


def check_ours(path: Path) -> None:
    if not is_ours(path):
        cause = "has been edited since it was made"
        cause = cause if read_record(path) else "exists, and Lipwright has no record of making it"
        raise LipwrightError(f"{path} {cause}. Move it away, or {OVERWRITE} to replace it.")


@contextmanager
def recording(path: Path) -> Iterator[Path]:
    """Replace a file and record it. Even after a crash, the record knows the file that is left."""
    with replacing(path) as partial:
        yield partial
        former = digest(path) if is_file(path) and is_ours(path) else None
        write_record(path, recipe="", links={}, output=digest(partial), rows=[], former=former)


def record_path(path: Path) -> Path:
    return path.parent / ".lipwright" / f"{path.name}.done"


def read_record(path: Path) -> dict[str, Any] | None:
    """The file's record, or None if that is missing, damaged or of another version."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads(record_path(path).read_bytes())
        if record["version"] == _VERSION and record.keys() >= {"recipe", "links", "output", "rows"}:
            return record
    return None


def write_record(path: Path, **record: object) -> None:
    with replacing(record_path(path)) as partial:
        partial.write_text(json.dumps({"version": _VERSION, **record}))


def digest(path: Path) -> str:
    """The file's SHA-256, or an empty string if there is no such file."""
    try:
        return _digest_once(path.stat().st_ino, *file_version(path), path=path)
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=256)
def _digest_once(*_version: int, path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
