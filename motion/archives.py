"""The form in which takes and styles are stored: arrays in an npz, under a versioned header."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import LipwrightError, damaged, refuse_newer

Arrays = Mapping[str, NDArray[Any]]

DAMAGE = (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)
"""What reading an npz that is cut short, altered or of another kind raises."""


def archive(version: int, header: Mapping[str, object], arrays: Arrays) -> bytes:
    file, text = io.BytesIO(), json.dumps({"version": version, **header})
    np.savez_compressed(file, allow_pickle=False, header=np.bytes_(text), **arrays)
    return file.getvalue()


@contextmanager
def opened(data: bytes, name: object, newest: int, remedy: str) -> Iterator[tuple[Any, Arrays]]:
    """The header and the arrays. Whatever is found to be missing from them counts as damage."""
    try:
        with np.load(io.BytesIO(data)) as arrays:
            header = json.loads(arrays["header"].item())
            refuse_newer(name, header["version"], newest)
            yield header, arrays
    except DAMAGE as error:
        raise LipwrightError(f"{name} is damaged. {remedy}") from error


def read_shipped(path: Path) -> dict[str, NDArray[Any]]:
    """All of an npz that comes with Lipwright. Reading an array checks its checksum."""
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except (OSError, *DAMAGE) as error:
        raise damaged(path) from error
