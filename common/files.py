"""Finding and reading users' files, and writing outputs whole or not at all."""

import codecs
import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import LipwrightError


def is_file(path: str | Path) -> bool:
    """Whether any text names a file. `Path.is_file` raises on a very long one."""
    return os.path.isfile(path)  # noqa: PTH113


def file_version(path: Path) -> tuple[int, ...]:
    """A value that changes when the file does. It is empty if there is no file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns


def read_text(path: Path) -> str:
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeError as error:
        raise LipwrightError(f"{path} is not Unicode text. Save it as UTF-8.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, beside `path`, which it replaces if all goes well."""
    partial = path.with_name(f"{partial_prefix(path)}-{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise LipwrightError(
            f"{path} cannot be written ({error.strerror}). Choose another place."
        ) from error


def partial_prefix(path: Path) -> str:
    """What `path`'s partial files are called, up to the first dash. A killed process leaves one."""
    return f".{zlib.crc32(os.fsencode(path.name)):08x}"


def library(kind: str) -> Path:
    """Where the user's own things of a kind are kept, for every Blender and the command line."""
    return Path(os.environ.get("LIPWRIGHT_LIBRARY") or Path.home() / ".lipwright") / kind
